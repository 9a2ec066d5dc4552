//! Searching one stored segment.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::SegmentState;
use super::layout::{
    FENCE_BYTES, Header, MIN_COUNTED_RANGE, PAGE_ENTRIES, PAGE_SUFFIXES, Piece, SAMPLE_BYTES, SAMPLE_STRIDE,
    SORTED_BYTES, Section, TEXT_PAGE_BYTES,
};
use crate::storage::{Db, Run, decode};
use crate::support::error::{Error, Result};
use crate::support::sort::bits_for;

type PageKey = (u64, Section, usize);
type Page = Arc<[u8]>;

#[derive(Clone)]
pub(super) struct PageBytes;

impl Weighter<PageKey, Page> for PageBytes {
    fn weight(&self, _: &PageKey, page: &Page) -> u64 {
        page.len() as u64 + 128
    }
}

/// The pages that the segments of one index have read lately.
pub(super) type Pages = Cache<PageKey, Page, PageBytes>;

pub(super) fn pages(bytes: usize) -> Arc<Pages> {
    Cache::with_weighter(bytes / TEXT_PAGE_BYTES, bytes as u64, PageBytes).into()
}

pub(super) struct Segment {
    pub state: SegmentState,
    db: Db,
    run: Run,
    header: Header,
    pages: Arc<Pages>,
}

fn malformed() -> Error {
    Error::Damaged("a page of an index is malformed".into())
}

/// How a suffix that starts with `opening` compares with the phrase, if that much tells. Equal means that it starts
/// with the phrase.
fn compare_opening(opening: &[u8], phrase: &[u8]) -> Option<Ordering> {
    let length = opening.len().min(phrase.len());
    Some(opening[..length].cmp(&phrase[..length])).filter(|order| order.is_ne() || length == phrase.len())
}

impl Segment {
    pub fn open(db: &Db, state: SegmentState, run: Run, pages: Arc<Pages>) -> Result<Self> {
        Ok(Self { state, db: db.clone(), run, header: decode(&db.run_record(&run, &Section::Header.key(0))?)?, pages })
    }

    fn page(&self, section: Section, number: usize) -> Result<Page> {
        let read = || self.db.run_record(&self.run, &section.key(number)).map(Page::from);
        self.pages.get_or_insert_with(&(self.run.id, section, number), read)
    }

    /// The place in the text of each suffix of these ranks.
    fn for_each_place(&self, ranks: Range<u32>, mut visit: impl FnMut(u32) -> Result<()>) -> Result<()> {
        let (width, mut rank) = (bits_for(self.header.text_bytes.into()), ranks.start);
        while rank < ranks.end {
            let page = self.page(Section::Suffixes, (rank / PAGE_SUFFIXES) as usize)?;
            let end = ranks.end.min((rank + 1).next_multiple_of(PAGE_SUFFIXES));
            for bit in (rank..end).map(|rank| rank % PAGE_SUFFIXES * width) {
                // The samples follow, so there are always eight bytes.
                let bytes = page.get(bit as usize / 8..).and_then(<[u8]>::first_chunk).ok_or_else(malformed)?;
                visit((u64::from_le_bytes(*bytes) >> (bit % 8) & ((1 << width) - 1)) as u32)?;
            }
            rank = end;
        }
        Ok(())
    }

    /// How the text at a place compares with the phrase.
    fn compare_text(&self, place: u32, mut phrase: &[u8]) -> Result<Ordering> {
        let mut at = place as usize;
        while at < self.header.text_bytes as usize {
            let page = self.page(Section::Text, at / TEXT_PAGE_BYTES)?;
            let rest = page.get(at % TEXT_PAGE_BYTES..).filter(|rest| !rest.is_empty()).ok_or_else(malformed)?;
            if let Some(order) = compare_opening(rest, phrase) {
                return Ok(order);
            }
            (at, phrase) = (at + rest.len(), &phrase[rest.len()..]);
        }
        Ok(Ordering::Less)
    }

    /// How the suffix of a rank compares with the phrase. It reads the text only if no fence or sample tells.
    fn compare(&self, rank: u32, phrase: &[u8]) -> Result<Ordering> {
        let number = (rank / PAGE_SUFFIXES) as usize;
        let known = if rank.is_multiple_of(PAGE_SUFFIXES * PAGE_ENTRIES as u32) {
            compare_opening(self.header.fences.get(number / PAGE_ENTRIES).ok_or_else(malformed)?, phrase)
        } else if rank.is_multiple_of(PAGE_SUFFIXES) {
            let page = self.page(Section::Fences, number / PAGE_ENTRIES)?;
            compare_opening(page.chunks(FENCE_BYTES).nth(number % PAGE_ENTRIES).ok_or_else(malformed)?, phrase)
        } else if rank.is_multiple_of(SAMPLE_STRIDE) {
            let page = self.page(Section::Suffixes, number)?;
            let later =
                ((rank + 1).next_multiple_of(PAGE_SUFFIXES).min(self.state.suffixes) - rank - 1) / SAMPLE_STRIDE;
            compare_opening(page.rchunks(SAMPLE_BYTES).nth(later as usize).ok_or_else(malformed)?, phrase)
        } else {
            None
        };
        let mut order = known.unwrap_or(Ordering::Equal);
        if known.is_none() {
            self.for_each_place(rank..rank + 1, |place| self.compare_text(place, phrase).map(|found| order = found))?;
        }
        Ok(order)
    }

    /// The first of these ranks for which `is_before` is false, or their end. It tries the ranks with fences first,
    /// and then those with samples.
    fn partition(&self, mut ranks: Range<u32>, mut is_before: impl FnMut(u32) -> Result<bool>) -> Result<u32> {
        for stride in [PAGE_SUFFIXES * PAGE_ENTRIES as u32, PAGE_SUFFIXES, SAMPLE_STRIDE, 1] {
            while ranks.start.div_ceil(stride) < ranks.end.div_ceil(stride) {
                let middle = (ranks.start.div_ceil(stride) + ranks.end.div_ceil(stride)) / 2 * stride;
                if is_before(middle)? {
                    ranks.start = middle + 1;
                } else {
                    ranks.end = middle;
                }
            }
        }
        Ok(ranks.start)
    }

    /// The ranks of the suffixes that start with the phrase, as far as they are sorted.
    pub fn ranks(&self, phrase: &[u8]) -> Result<Range<u32>> {
        let (phrase, mut ends) = (&phrase[..phrase.len().min(SORTED_BYTES)], 0..self.state.suffixes);
        let start = self.partition(0..self.state.suffixes, |rank| {
            let order = self.compare(rank, phrase)?;
            // The search for the start also narrows that for the end.
            match order {
                Ordering::Greater => ends.end = rank,
                _ => ends.start = ends.start.max(rank + 1),
            }
            Ok(order.is_lt())
        })?;
        Ok(start..self.partition(ends, |rank| Ok(self.compare(rank, phrase)?.is_le()))?)
    }

    /// Visits the piece of each occurrence of the phrase that is still in the corpus, with the piece's number.
    pub fn for_each_occurrence(
        &self,
        phrase: &[u8],
        ranks: Range<u32>,
        mut visit: impl FnMut(usize, Piece),
    ) -> Result<()> {
        self.for_each_place(ranks, |place| {
            if phrase.len() <= SORTED_BYTES || self.compare_text(place, phrase)?.is_eq() {
                let number = self.header.pieces.partition_point(|&start| start <= place).saturating_sub(1);
                let page = self.page(Section::Pieces, number)?;
                let pieces: &[Piece] = bytemuck::try_cast_slice(&page).map_err(|_| malformed())?;
                let at = pieces.partition_point(|piece| piece.start() <= place).checked_sub(1).ok_or_else(malformed)?;
                if !self.state.has_lost(pieces[at].first_sequence()) {
                    visit(number * PAGE_ENTRIES + at, pieces[at]);
                }
            }
            Ok(())
        })
    }

    /// How often the phrase occurs, and in how many documents.
    pub fn count(&self, phrase: &[u8]) -> Result<(u64, u64)> {
        let ranks = self.ranks(phrase)?;
        if ranks.len() >= MIN_COUNTED_RANGE as usize && phrase.len() <= SORTED_BYTES && self.state.removed.is_empty() {
            return Ok((ranks.len() as u64, self.stored_documents(&ranks)?));
        }
        let (mut count, mut documents) = (0, foldhash::HashSet::default());
        self.for_each_occurrence(phrase, ranks, |_, piece| {
            count += 1;
            documents.insert(piece.document());
        })?;
        Ok((count, documents.len() as u64))
    }

    /// The number of documents in a large range. A segment of one document stores none.
    fn stored_documents(&self, ranks: &Range<u32>) -> Result<u64> {
        let bounds = [ranks.start, ranks.end];
        let Some(number) = self.header.ranges.partition_point(|&first| first <= bounds).checked_sub(1) else {
            return if self.header.ranges.is_empty() { Ok(1) } else { Err(malformed()) };
        };
        let page = self.page(Section::Ranges, number)?;
        let ranges: &[[[u8; 4]; 3]] = bytemuck::try_cast_slice(&page).map_err(|_| malformed())?;
        let at = ranges.binary_search_by_key(&bounds, |&[start, end, _]| [start, end].map(u32::from_le_bytes));
        Ok(u32::from_le_bytes(ranges[at.map_err(|_| malformed())?][2]).into())
    }

    /// Checks that the suffixes are those of the text, each once.
    pub fn verify(&self) -> Result<()> {
        let fingerprint = |place: usize| xxhash_rust::xxh3::xxh3_64(&(place as u32).to_le_bytes());
        let (mut at, mut difference, end) = (0, 0u64, (self.header.text_bytes as usize).saturating_sub(1));
        while at < end {
            let (page, first) = (self.page(Section::Text, at / TEXT_PAGE_BYTES)?, at - at % TEXT_PAGE_BYTES);
            while at < end.min(first + TEXT_PAGE_BYTES) {
                difference = difference.wrapping_add(fingerprint(at));
                at += super::layout::code_length(*page.get(at - first).ok_or_else(malformed)?);
            }
        }
        self.for_each_place(0..self.state.suffixes, |place| {
            difference = difference.wrapping_sub(fingerprint(place as usize));
            Ok(())
        })?;
        if difference == 0 {
            Ok(())
        } else {
            Err(Error::Damaged("an index's suffixes are not those of its text".into()))
        }
    }
}
