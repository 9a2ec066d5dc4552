//! Searching text for a class of bytes, many bytes at a time.

const BLOCK: usize = 16;

/// The place of the first byte that `is_wanted`, which is also shown the byte after it, or 0 at the end. It should have
/// no branches, so that it compiles to vector instructions.
#[inline(always)]
pub(crate) fn find_byte(bytes: &[u8], is_wanted: impl Fn(u8, u8) -> bool) -> Option<usize> {
    let mut passed = 0;
    while let Some(block) = bytes[passed..].first_chunk::<{ BLOCK + 1 }>() {
        let mut marks = [0u8; BLOCK];
        for at in 0..BLOCK {
            marks[at] = u8::from(is_wanted(block[at], block[at + 1])).wrapping_neg();
        }
        // Without this, the compiler works on the number below a byte at a time.
        let marks = std::hint::black_box(marks);
        match u128::from_le_bytes(marks) {
            0 => passed += BLOCK,
            marks => return Some(passed + marks.trailing_zeros() as usize / 8),
        }
    }
    (passed..bytes.len()).find(|&at| is_wanted(bytes[at], bytes.get(at + 1).copied().unwrap_or(0)))
}
