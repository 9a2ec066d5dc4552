//! Choosing the rows of a vector file to keep. As in gensim, a repeated token keeps its first vector.
//!
//! The tokens may not fit in memory, so repeats are found by sorting them on disk while the rows wait in a scratch file.

use super::VectorReader;
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::sort::{ScratchSpace, SortedStrings, StringSorter};
use crate::support::spool::Spool;

const ROWS_PER_REPORT: u64 = 1024;
/// Further rows that are left out are only counted.
const MAX_WARNINGS: u64 = 10;
/// What follows a token in the sorter: a NUL and its row's offset in the scratch file.
const TRAILER_BYTES: usize = 1 + size_of::<u64>();

/// Reads the whole file, then hands `each` the tokens and vectors to keep, in the file's order. It warns of the other
/// rows, and takes half of `space`.
pub(crate) fn for_each_distinct(
    reader: &mut VectorReader,
    space: &ScratchSpace,
    monitor: &Monitor,
    mut each: impl FnMut(&str, &[f32]) -> Result<()>,
) -> Result<()> {
    let mut left_out = 0;
    let mut leave_out = |reader: &VectorReader, place: u64, cause: String| {
        left_out += 1;
        if left_out <= MAX_WARNINGS {
            monitor.warn(reader.fault_at(place, &cause).to_string());
        }
    };

    let (mut rows, mut tokens, mut count) = (Spool::new(&space.folder), StringSorter::new(space.part(4)), 0);
    while reader.advance()? {
        let token = &reader.token;
        if token.is_empty() || token.bytes().any(|byte| byte == 0 || byte.is_ascii_whitespace()) {
            let cause = format!("no query can hold the token {token:?}, so its vector is left out");
            leave_out(reader, reader.place(), cause);
            continue;
        }
        tokens.push(&[token.as_bytes(), &[0], &rows.end().to_be_bytes()])?;
        rows.write(&[reader.place()])?;
        rows.write_frame(token.as_bytes())?;
        rows.write(&reader.vector)?;
        count += 1;
        if count % ROWS_PER_REPORT == 0 {
            monitor.progress("reading vectors", count, reader.declared, "")?;
        }
    }
    if count == 0 {
        return Err(reader.fault("no vector has a token; write each row as a token, a space and the numbers"));
    }
    if let Some(warning) = reader.warning.take() {
        monitor.warn(warning);
    }

    let (mut offset, mut place, mut token, mut vector) = (0, [0u64], Vec::<u8>::new(), vec![0f32; reader.dim]);
    // Hands on the rows before the one at `repeat`, and leaves that one out.
    let mut replay_through = |repeat: u64| -> Result<()> {
        while offset <= repeat && offset < rows.end() {
            monitor.check()?;
            let is_repeat = offset == repeat;
            rows.read(&mut offset, &mut place)?;
            rows.read_frame(&mut offset, &mut token)?;
            rows.read(&mut offset, &mut vector)?;
            let token = String::from_utf8_lossy(&token);
            if is_repeat {
                leave_out(reader, place[0], format!("the token {token:?} occurs again; its first vector is kept"));
            } else {
                each(&token, &vector)?;
            }
        }
        Ok(())
    };
    repeats(tokens, space)?.for_each(|repeat| replay_through(u64::from_be(bytemuck::pod_read_unaligned(repeat))))?;
    replay_through(u64::MAX)?;
    if left_out > MAX_WARNINGS {
        monitor.warn(format!("{left_out} vectors are left out in all"));
    }
    Ok(())
}

/// The offsets of the rows whose tokens came before, in ascending order.
fn repeats(tokens: StringSorter, space: &ScratchSpace) -> Result<SortedStrings> {
    let (mut repeats, mut last) = (StringSorter::new(space.part(4)), Vec::new());
    tokens.finish()?.for_each(|record| {
        let (token, trailer) = record.split_at(record.len() - TRAILER_BYTES);
        if token == last {
            return repeats.push(&[&trailer[1..]]);
        }
        token.clone_into(&mut last);
        Ok(())
    })?;
    repeats.finish()
}
