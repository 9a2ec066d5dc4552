//! Pages whose keys are bytes, each coded as what it adds to the one before. `schema/README.md` gives the bytes.

use super::{Format, Numbers, PAGE_BYTES, Page, PageBuilder, malformed_page, varint};
use crate::error::Result;

/// Every so many entries one spells out its key, for a search to start from.
const RESTART_INTERVAL: usize = 16;
/// A length of this or more in a header's half is followed by the rest of it as a varint.
const LONG: usize = 15;

/// Keys of bytes.
pub(crate) struct Texts;

impl Format for Texts {
    type Item = u8;
    type Page = TextPage;
    type Builder = TextPageBuilder;

    fn write_key(key: &[u8], bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(key);
    }

    fn read_key(bytes: &[u8], key: &mut Vec<u8>) {
        key.extend_from_slice(bytes);
    }
}

pub(crate) struct TextPageBuilder {
    bytes: Vec<u8>,
    restarts: Vec<u16>,
    entries: usize,
    width: usize,
    last: Vec<u8>,
}

impl PageBuilder<u8> for TextPageBuilder {
    fn new(width: u8) -> Self {
        Self { bytes: vec![width], restarts: Vec::new(), entries: 0, width: width.into(), last: Vec::new() }
    }

    fn push(&mut self, key: &[u8], value: &Numbers) {
        if self.entries.is_multiple_of(RESTART_INTERVAL) {
            self.restarts.push(self.bytes.len() as u16);
            self.last.clear();
        }
        self.entries += 1;
        let shared = key.iter().zip(&self.last).take_while(|(a, b)| a == b).count();
        let added = &key[shared..];
        self.bytes.push((shared.min(LONG) << 4 | added.len().min(LONG)) as u8);
        for length in [shared, added.len()].into_iter().filter(|&length| length >= LONG) {
            varint::write(&mut self.bytes, (length - LONG) as u64);
        }
        self.bytes.extend_from_slice(added);
        value[..self.width].iter().for_each(|&number| varint::write(&mut self.bytes, number));
        self.last.truncate(shared);
        self.last.extend_from_slice(added);
    }

    fn is_full(&self) -> bool {
        self.bytes.len() >= PAGE_BYTES
    }

    fn flush(&mut self, sink: impl FnOnce(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        if self.restarts.is_empty() {
            return Ok(());
        }
        let restarts = self.restarts.len() as u8;
        self.bytes.extend(self.restarts.drain(..).flat_map(u16::to_le_bytes));
        self.bytes.push(restarts);
        let outcome = sink(&self.last, &self.bytes);
        self.bytes.truncate(1);
        self.entries = 0;
        outcome
    }
}

#[derive(Default)]
pub(crate) struct TextPage {
    entries: Vec<u8>,
    restarts: Vec<usize>,
    width: usize,
    /// Where the next entry starts.
    at: usize,
    key: Vec<u8>,
    value: Numbers,
}

/// Reads the entry at `at` as far as its value: the length that it shares, and the bytes that it adds.
#[inline]
fn read_key<'a>(entries: &'a [u8], at: &mut usize) -> Option<(usize, &'a [u8])> {
    let header = usize::from(*entries.get(*at)?);
    *at += 1;
    let [shared, added] = [header >> 4, header & LONG]
        .map(|length| if length == LONG { LONG + varint::read(entries, at) as u32 as usize } else { length });
    let added = entries.get(*at..)?.get(..added)?;
    *at += added.len();
    Some((shared, added))
}

impl Page<u8> for TextPage {
    fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let (&restarts, rest) = bytes.split_last().ok_or_else(malformed_page)?;
        let end = rest.len().checked_sub(2 * usize::from(restarts)).ok_or_else(malformed_page)?;
        self.entries.clear();
        self.entries.extend_from_slice(&rest[..end]);
        self.restarts.clear();
        self.restarts.extend(rest[end..].as_chunks().0.iter().map(|&at| usize::from(u16::from_le_bytes(at))));
        (self.width, self.at) = (bytes[0].into(), 1);
        if self.width <= self.value.len() && self.advance() { Ok(()) } else { Err(malformed_page()) }
    }

    #[inline]
    fn advance(&mut self) -> bool {
        let Some((shared, added)) = read_key(&self.entries, &mut self.at) else { return false };
        self.key.truncate(shared);
        self.key.extend_from_slice(added);
        for number in &mut self.value[..self.width] {
            *number = varint::read(&self.entries, &mut self.at);
        }
        true
    }

    fn seek(&mut self, target: &[u8]) -> bool {
        let ahead = &self.restarts[self.restarts.partition_point(|&at| at < self.at)..];
        let reaches = |&(mut at): &usize| read_key(&self.entries, &mut at).is_some_and(|(_, key)| key <= target);
        if ahead.first().is_some_and(reaches) {
            self.at = ahead[ahead[1..].partition_point(reaches)];
        }
        while self.advance() {
            if self.key.as_slice() >= target {
                return true;
            }
        }
        false
    }

    #[inline]
    fn key(&self) -> &[u8] {
        &self.key
    }

    #[inline]
    fn value(&self) -> Numbers {
        self.value
    }
}
