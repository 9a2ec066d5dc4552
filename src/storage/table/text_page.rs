//! Pages whose keys are bytes, each coded as what it adds to the one before. `schema/README.md` gives the bytes.

use super::restarts::{self, Heads, OpenPage};
use super::{Format, Numbers, Page, PageBuilder, malformed_page, varint};
use crate::support::error::Result;
use crate::support::sort::rank_of;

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
    page: OpenPage,
    entries: usize,
    width: usize,
    last: Vec<u8>,
}

impl PageBuilder<u8> for TextPageBuilder {
    fn new(width: u8) -> Self {
        Self { page: OpenPage::new(width), entries: 0, width: width.into(), last: Vec::new() }
    }

    fn push(&mut self, key: &[u8], value: &Numbers) {
        if self.entries.is_multiple_of(RESTART_INTERVAL) {
            self.page.restart();
            self.last.clear();
        }
        self.entries += 1;
        let shared = key.iter().zip(&self.last).take_while(|(a, b)| a == b).count();
        let added = &key[shared..];
        self.page.bytes.push((shared.min(LONG) << 4 | added.len().min(LONG)) as u8);
        for length in [shared, added.len()].into_iter().filter(|&length| length >= LONG) {
            varint::write(&mut self.page.bytes, (length - LONG) as u64);
        }
        self.page.bytes.extend_from_slice(added);
        value[..self.width].iter().for_each(|&number| varint::write(&mut self.page.bytes, number));
        self.last.truncate(shared);
        self.last.extend_from_slice(added);
    }

    fn is_full(&self) -> bool {
        self.page.is_full()
    }

    fn flush(&mut self, sink: impl FnOnce(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        self.entries = 0;
        self.page.flush(|bytes| sink(&self.last, bytes))
    }
}

#[derive(Default)]
pub(crate) struct TextPage {
    entries: Vec<u8>,
    restarts: Vec<usize>,
    heads: Heads,
    /// No restart before this one is ahead.
    next_restart: usize,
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

/// How many bytes two keys start with alike, and whether the first key is the lesser.
#[inline(always)]
fn compare(key: &[u8], target: &[u8]) -> (usize, bool) {
    let same = key.iter().zip(target).take_while(|(a, b)| a == b).count();
    (same, key.get(same) < target.get(same))
}

impl TextPage {
    #[inline(always)]
    fn read_value(&mut self) {
        for number in &mut self.value[..self.width] {
            *number = varint::read(&self.entries, &mut self.at);
        }
    }

    /// Moves to the last restart that is not beyond `target`, if that is ahead.
    #[inline(always)]
    fn pass_restarts(&mut self, target: &[u8]) {
        let key_at = |mut at| read_key(&self.entries, &mut at).map_or(&[][..], |(_, key)| key);
        self.heads.fill(|| self.restarts.iter().map(|&at| rank_of(key_at(at))));
        let is_reached = |restart: usize| key_at(self.restarts[restart]) <= target;
        self.next_restart = self.heads.first_beyond(self.next_restart, rank_of(target), is_reached);
        if let Some(&at) = self.restarts.get(self.next_restart.wrapping_sub(1)).filter(|&&at| at >= self.at) {
            self.at = at;
            self.advance();
        }
    }
}

impl Page<u8> for TextPage {
    fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let (width, entries, restarts) = restarts::split(bytes)?;
        entries.clone_into(&mut self.entries);
        self.restarts.clear();
        self.restarts.extend(restarts.iter().map(|&at| usize::from(u16::from_le_bytes(at))));
        self.heads.clear();
        (self.width, self.at, self.next_restart) = (width, 1, 0);
        if self.width <= self.value.len() && self.advance() { Ok(()) } else { Err(malformed_page()) }
    }

    #[inline]
    fn advance(&mut self) -> bool {
        let Some((shared, added)) = read_key(&self.entries, &mut self.at) else { return false };
        self.key.truncate(shared);
        self.key.extend_from_slice(added);
        self.read_value();
        true
    }

    fn seek(&mut self, target: &[u8]) -> Option<bool> {
        self.pass_restarts(target);
        let (mut matched, is_less) = compare(&self.key, target);
        if !is_less {
            return Some(matched == self.key.len());
        }
        // The keys on the way are not spelled out. One that keeps the byte where the last fell short is less too.
        let mut at = self.at;
        loop {
            let (shared, added) = read_key(&self.entries, &mut at)?;
            if shared <= matched {
                let (same, is_less) = compare(added, &target[shared..]);
                if !is_less {
                    self.key.clear();
                    self.key.extend_from_slice(&target[..shared]);
                    self.key.extend_from_slice(added);
                    self.at = at;
                    self.read_value();
                    return Some(shared + same == self.key.len());
                }
                matched = shared + same;
            }
            at = varint::skip(&self.entries, at, self.width);
        }
    }

    fn rewind(&mut self) {
        (self.at, self.next_restart) = (1, 0);
        self.advance();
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
