//! LEB128 numbers inside pages. Reading never fails: past the end it sees zeros, and the page's own bounds check
//! ends the scan.

#[inline]
pub(super) fn write(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline(always)]
pub(super) fn read(bytes: &[u8], at: &mut usize) -> u64 {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = bytes.get(*at).copied().unwrap_or(0);
        *at += 1;
        number |= u64::from(byte & 0x7f) << shift;
        shift += 7;
        if byte < 0x80 || shift > 63 {
            return number;
        }
    }
}

/// The eight bytes from `at` on, the first lowest. Zero if there are fewer.
#[inline(always)]
pub(super) fn word(bytes: &[u8], at: usize) -> u64 {
    bytes.get(at..at.wrapping_add(8)).and_then(<[u8]>::first_chunk).map_or(0, |&word| u64::from_le_bytes(word))
}

/// The top bit of each byte of a word that ends a number.
#[inline(always)]
fn ends(word: u64) -> u64 {
    !word & 0x8080_8080_8080_8080
}

/// The bytes of the id that a word starts with.
#[inline(always)]
pub(super) fn id_bytes(word: u64) -> usize {
    (ends(word) | 0x80 << 32).trailing_zeros() as usize / 8 + 1
}

/// [`read`] for a number of up to 32 bits, without a branch on its length. Eight bytes must follow its start.
#[inline(always)]
pub(super) fn read_id(bytes: &[u8], at: &mut usize) -> u32 {
    let word = word(bytes, *at);
    *at += id_bytes(word);
    let own = word & (ends(word) ^ ends(word).wrapping_sub(1));
    (0..5).fold(0, |id, byte| id | (own >> byte & 0x7f << (7 * byte))) as u32
}

/// Where so many numbers from `at` on end.
#[inline(always)]
pub(super) fn skip(bytes: &[u8], mut at: usize, numbers: usize) -> usize {
    let last = (1..numbers).fold(ends(word(bytes, at)), |ends, _| ends & ends.wrapping_sub(1));
    if last != 0 && numbers > 0 && at + 8 <= bytes.len() {
        return at + last.trailing_zeros() as usize / 8 + 1;
    }
    for _ in 0..numbers {
        read(bytes, &mut at);
    }
    at
}
