//! Blocks of sequences, and reading them in order.

use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::caching::Caching;
use super::db::{Db, Scan};
use super::keys::{self, BlockList, Family};
use super::record::{decode, encode};
use crate::support::error::{Error, Result};
use crate::support::metadata::Metadata;
use crate::support::unit::View;

/// Announces a line number before the text. No UTF-8 text starts with this byte.
const LINE_FOLLOWS: u8 = 0xff;
/// Announces metadata, after its length.
const METADATA_FOLLOWS: u8 = 0xfe;

/// Consecutive sequences of one document, or a part of one long sequence.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    /// The number of its first sequence.
    pub first: u64,
    /// How many parts of its sequence come before it.
    pub part: u32,
    /// A hash that serves as a random draw: a share of the corpus is held out by taking the lots below that share of
    /// 2³². It is the hash of the document's name or, for `sequences`, of the block's text.
    pub lot: u32,
    /// For `sequences`, how many lines of its file come before it. Each line then has a lot of its own too.
    pub line: Option<u64>,
    /// A line for each sequence, with single spaces between units. It ends with a space if another part follows.
    pub text: String,
    /// In a removed block, its document's metadata. A model of a selection tells by that whether it counted the block.
    pub metadata: Metadata,
}

impl Block {
    fn decode(part: u32, value: &[u8]) -> Option<Self> {
        let (first, rest) = value.split_first_chunk()?;
        let (lot, rest) = rest.split_first_chunk()?;
        let (metadata, text) = match rest.strip_prefix(&[METADATA_FOLLOWS]) {
            Some(rest) => {
                let (length, rest) = rest.split_first_chunk()?;
                let (record, text) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
                (decode(record).ok()?, text)
            }
            None => (Metadata::new(), rest),
        };
        let (line, text) = match text.strip_prefix(&[LINE_FOLLOWS]) {
            Some(rest) => rest.split_first_chunk().map(|(line, text)| (Some(u64::from_be_bytes(*line)), text))?,
            None => (None, text),
        };
        let text = str::from_utf8(text).ok().filter(|text| text.ends_with(['\n', ' ']))?.to_owned();
        Some(Self { first: u64::from_be_bytes(*first), part, lot: u32::from_be_bytes(*lot), line, text, metadata })
    }

    pub(super) fn encode(&self) -> Result<Vec<u8>> {
        let mut bytes = [&self.first.to_be_bytes()[..], &self.lot.to_be_bytes()].concat();
        if !self.metadata.is_empty() {
            let record = encode(&self.metadata)?;
            bytes.extend([&[METADATA_FOLLOWS][..], &(record.len() as u32).to_be_bytes(), &record].concat());
        }
        if let Some(line) = self.line {
            bytes.push(LINE_FOLLOWS);
            bytes.extend(line.to_be_bytes());
        }
        bytes.extend(self.text.as_bytes());
        Ok(bytes)
    }

    /// The number from which its lines draw lots of their own, or `None` if they share the block's.
    fn first_line_number(&self) -> Option<u64> {
        // Format 1 kept no line numbers. Its blocks of `sequences` are those whose lot is the hash of their text.
        let is_of_lines = || xxh3_64(self.text.as_bytes()) as u32 == self.lot && self.sequences() > 1;
        self.line.or_else(|| is_of_lines().then_some(self.lot.into()))
    }

    /// Each sequence's own lot, or `None` if they all have the block's. A line's lot depends on its text and its number
    /// in its file. So it is the same however the file arrived, and equal lines fall on both sides of a split.
    pub fn line_lots(&self) -> Option<impl Iterator<Item = u32>> {
        let numbers = self.first_line_number()?..;
        Some(self.lines().zip(numbers).map(|(line, number)| xxh3_64_with_seed(line.as_bytes(), number) as u32))
    }

    /// Leaves out its first sequences. The others keep their lots.
    pub fn drop_first(&mut self, count: u64) {
        if count > 0 {
            self.line = self.first_line_number().map(|line| line + count);
            self.first += count;
            self.text.drain(..self.text.split_inclusive('\n').take(count as usize).map(str::len).sum::<usize>());
        }
    }

    /// Whether another part of its sequence follows.
    pub fn goes_on(&self) -> bool {
        self.text.ends_with(' ')
    }

    /// The sequences, without their line ends.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator('\n')
    }

    /// How many sequences end in it.
    pub fn sequences(&self) -> u64 {
        memchr::memchr_iter(b'\n', self.text.as_bytes()).count() as u64
    }

    pub fn units(&self) -> u64 {
        self.sequences() + memchr::memchr_iter(b' ', self.text.as_bytes()).count() as u64
    }
}

/// A range of one list as it is stored, so that no block is large: a long sequence comes in parts.
pub(crate) struct Parts<'a> {
    scan: Scan<'a>,
    list: BlockList,
    view: View,
    next_part: u32,
}

impl Parts<'_> {
    /// Goes on from the block that holds this sequence, or from the next if it was removed.
    pub fn skip_to(&mut self, sequence: u64) {
        self.scan.seek(&keys::block(self.list, self.view, sequence));
        self.next_part = 0;
    }

    /// The next block, and its key.
    pub(super) fn next_keyed(&mut self) -> Result<Option<(Vec<u8>, Block)>> {
        let malformed = || Error::Damaged(format!("a block of sequences in the view {} is malformed", self.view));
        let Some((key, value)) = self.scan.item()? else {
            return if std::mem::take(&mut self.next_part) == 0 { Ok(None) } else { Err(malformed()) };
        };
        let part = keys::part_of(key).filter(|&part| part == self.next_part);
        let (key, block) = (key.to_vec(), part.and_then(|part| Block::decode(part, value)).ok_or_else(malformed)?);
        self.next_part = if block.goes_on() { block.part + 1 } else { 0 };
        self.scan.advance();
        Ok(Some((key, block)))
    }

    /// The next block, with all the parts of a long sequence.
    pub fn next_whole(&mut self) -> Result<Option<Block>> {
        let Some(mut block) = self.next().transpose()? else { return Ok(None) };
        while block.goes_on()
            && let Some(part) = self.next().transpose()?
        {
            block.text += &part.text;
        }
        Ok(Some(block))
    }
}

impl Iterator for Parts<'_> {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_keyed().map(|found| found.map(|(_, block)| block)).transpose()
    }
}

impl Db {
    /// The blocks among these sequences that are still in the corpus, with each sequence whole.
    pub fn live_blocks(
        &self,
        view: View,
        sequences: Range<u64>,
    ) -> Result<impl Iterator<Item = Result<Block>> + use<'_>> {
        let mut parts = self.live_parts(view, sequences)?;
        Ok(std::iter::from_fn(move || parts.next_whole().transpose()))
    }

    /// [`live_blocks`](Self::live_blocks) in little memory, however long a sequence is.
    pub fn live_parts(&self, view: View, sequences: Range<u64>) -> Result<Parts<'_>> {
        self.parts(BlockList::Live, view, sequences)
    }

    /// The blocks of these removals. Only those that a model has yet to subtract are sure to be there.
    pub fn removed_parts(&self, view: View, removals: Range<u64>) -> Result<Parts<'_>> {
        self.parts(BlockList::Removed, view, removals)
    }

    pub(super) fn parts(&self, list: BlockList, view: View, numbers: Range<u64>) -> Result<Parts<'_>> {
        let range = keys::block(list, view, numbers.start)..keys::block(list, view, numbers.end);
        let mut parts = Parts { scan: self.scan(Family::Sequences, range, Caching::Skip)?, list, view, next_part: 0 };
        parts.skip_to(numbers.start);
        Ok(parts)
    }
}
