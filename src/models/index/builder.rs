//! Turning a stretch of the journal into segments.

use std::ops::Range;

use itertools::Itertools;

use super::SegmentState;
use super::layout::{
    BOUNDARY, FENCE_BYTES, Header, PAGE_ENTRIES, PAGE_SUFFIXES, Piece, SAMPLE_BYTES, SAMPLE_STRIDE, SORTED_BYTES,
    Section, TEXT_PAGE_BYTES, push_code,
};
use super::suffixes::{self, Suffix, place};
use crate::models::lexicon::{Anchors, Job, Lexicon};
use crate::storage::{Block, Family, Run, RunWriter, Stretch, encode};
use crate::support::budget::{MIB, both};
use crate::support::error::{Error, Result};
use crate::support::shares;
use crate::support::sort::bits_for;

/// What a suffix takes while its segment is built: its place and key, its code, and its share of the rest.
const BYTES_PER_SUFFIX: usize = 16;
/// What a block takes beside its units, counted in suffixes.
const SUFFIXES_PER_PIECE: u64 = 4;
/// More would make a removal, which may rebuild its segment, too slow.
const MAX_SUFFIXES: usize = 1 << 26;
/// The share of the space for the text whose ids are looked up together. That takes many times its size.
const BATCH_SHARE: usize = 128;

/// The most suffixes in a segment that this job builds.
pub(super) fn capacity(job: &Job) -> u64 {
    (job.space.bytes / BYTES_PER_SUFFIX).min(MAX_SUFFIXES) as u64
}

/// Builds the segments of a stretch. `is_part` says that the stretch is a part of one document.
pub(super) fn build(
    job: &Job,
    lexicon: &Lexicon,
    stretch: &Stretch,
    is_part: bool,
) -> Result<Vec<(SegmentState, Run)>> {
    let mut builder = Builder { job, open: Open { is_part, ..Open::default() }, built: Vec::new(), units: 0 };
    let (mut batch, mut bytes) = (Vec::new(), 0);
    job.db.for_each_block(
        stretch,
        |_| true,
        job.space.part(16),
        |document, block| {
            bytes += block.text.len() + size_of::<Block>();
            batch.push((document, block));
            if bytes > job.space.bytes / BATCH_SHARE {
                bytes = 0;
                builder.add(lexicon, &std::mem::take(&mut batch))?;
            }
            Ok(())
        },
    )?;
    builder.add(lexicon, &batch)?;
    builder.close()?;
    Ok(builder.built)
}

/// The segment that is being filled.
#[derive(Default)]
struct Open {
    text: Vec<u8>,
    pieces: Vec<Piece>,
    /// For each piece, how many suffixes there are up to its end, and the end of its sequences.
    ends: Vec<(u32, u64)>,
    is_part: bool,
}

impl Open {
    fn suffixes(&self) -> u32 {
        self.ends.last().map_or(0, |&(suffixes, _)| suffixes)
    }

    /// Takes off the pieces from this one on.
    fn split_off(&mut self, first: usize) -> Self {
        let (pieces, ends) = (self.pieces.split_off(first), self.ends.split_off(first));
        let (start, before) = (pieces.first().map_or(self.text.len() as u32, |piece| piece.start()), self.suffixes());
        Self {
            text: self.text.split_off(start as usize),
            pieces: pieces
                .into_iter()
                .map(|it| Piece::new(it.start() - start, it.document(), it.first_sequence()))
                .collect(),
            ends: ends.into_iter().map(|(suffixes, end)| (suffixes - before, end)).collect(),
            is_part: false,
        }
    }
}

struct Builder<'a> {
    job: &'a Job<'a>,
    open: Open,
    built: Vec<(SegmentState, Run)>,
    /// How many units have been read.
    units: u64,
}

impl Builder<'_> {
    fn add(&mut self, lexicon: &Lexicon, blocks: &[(u64, Block)]) -> Result<()> {
        self.job.monitor.progress("indexing units", self.units, None, "")?;
        if let Some(units) = blocks.iter().map(|(_, block)| block.units()).find(|&units| units > capacity(self.job)) {
            let needed = shares::TRAINING_SORTS.whole_for((units as usize + 1) * BYTES_PER_SUFFIX).div_ceil(MIB);
            return Err(Error::Unsupported(format!(
                "indexing a sequence of {units} units needs --memory {needed}M or more"
            )));
        }
        let lines = blocks.iter().flat_map(|(_, block)| block.lines()).collect_vec();
        let sequences = lexicon.encode(&lines, Anchors::NONE)?;
        let mut sequences = sequences.iter();
        for (document, block) in blocks {
            let (count, units) = (block.sequences(), block.units());
            self.make_room(*document, units + count)?;
            let open = &mut self.open;
            open.pieces.push(Piece::new(open.text.len() as u32, *document, block.first));
            let mut suffixes = open.suffixes();
            for ids in sequences.by_ref().take(count as usize) {
                [&BOUNDARY].into_iter().chain(ids).for_each(|&id| push_code(id, &mut open.text));
                suffixes += 1 + ids.len() as u32;
            }
            open.ends.push((suffixes, block.first + count));
            self.units += units;
        }
        Ok(())
    }

    /// Closes the open segment if these suffixes do not belong in it. A segment holds whole documents, or else a part
    /// of only one, so that the documents of several segments can be summed.
    fn make_room(&mut self, document: u64, suffixes: u64) -> Result<()> {
        let is_full = |open: &Open, job| {
            u64::from(open.suffixes()) + suffixes + SUFFIXES_PER_PIECE * open.pieces.len() as u64 > capacity(job)
        };
        let own = self.open.pieces.iter().rev().take_while(|piece| piece.document() == document);
        if self.open.is_part && own.clone().next().is_none() {
            let is_unused = self.open.pieces.is_empty();
            self.close()?;
            self.open.is_part = is_unused;
        } else if is_full(&self.open, self.job) {
            let rest = self.open.split_off(self.open.pieces.len() - own.count());
            let is_part = self.open.is_part;
            self.close()?;
            self.open = Open { is_part, ..rest };
            if is_full(&self.open, self.job) && !self.open.pieces.is_empty() {
                self.open.is_part = true;
                self.close()?;
                self.open.is_part = true;
            }
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Open { mut text, pieces, ends, is_part } = std::mem::take(&mut self.open);
        let (Some(first), Some(&(count, end))) = (pieces.first(), ends.last()) else { return Ok(()) };
        self.job.monitor.progress("sorting units", self.units, None, "")?;
        push_code(BOUNDARY, &mut text);
        let text_bytes = text.len();
        text.reserve_exact(SORTED_BYTES);
        text.resize(text_bytes + SORTED_BYTES, 0);
        text.shrink_to_fit();
        let suffixes = suffixes::sorted(&text, count as usize);
        self.job.monitor.check()?;
        let run = write(self.job, &text, text_bytes, &suffixes, &pieces)?;
        let (sequences, first_document): (Range<u64>, _) =
            (first.first_sequence()..end, pieces.iter().map(|piece| piece.document()).min().unwrap_or(0));
        let state = SegmentState { sequences, first_document, is_part, suffixes: count, ..SegmentState::default() };
        self.built.extend(run.map(|run| (state, run)));
        Ok(())
    }
}

/// `text` has padding after its `text_bytes`.
fn write(job: &Job, text: &[u8], text_bytes: usize, suffixes: &[Suffix], pieces: &[Piece]) -> Result<Option<Run>> {
    let mut run = RunWriter::new(job.db, Family::Counts);
    let mut put = |section: Section, pages: &mut dyn Iterator<Item = Vec<u8>>| {
        pages.enumerate().try_for_each(|(number, page)| run.put(&section.key(number), &page))
    };
    let opening =
        |suffix: Suffix| text[place(suffix) as usize..].first_chunk::<FENCE_BYTES>().copied().unwrap_or_default();
    let fences = suffixes.iter().step_by(PAGE_SUFFIXES as usize).map(|&suffix| opening(suffix)).collect_vec();
    let is_one_document = pieces.iter().map(|piece| piece.document()).all_equal();
    let (ranges, written) = both(
        || if is_one_document { Vec::new() } else { suffixes::document_counts(suffixes, pieces, text_bytes) },
        || {
            put(Section::Text, &mut text[..text_bytes].chunks(TEXT_PAGE_BYTES).map(Vec::from))?;
            let width = bits_for(text_bytes as u64);
            put(Section::Suffixes, &mut suffixes.chunks(PAGE_SUFFIXES as usize).map(|page| pack(text, page, width)))
        },
    );
    written?;
    put(Section::Fences, &mut fences.chunks(PAGE_ENTRIES).map(<[_]>::concat))?;
    put(Section::Pieces, &mut pieces.chunks(PAGE_ENTRIES).map(|page| bytemuck::cast_slice(page).into()))?;
    let bytes_of = |page: &[[u32; 3]]| page.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
    put(Section::Ranges, &mut ranges.chunks(PAGE_ENTRIES).map(bytes_of))?;
    let header = Header {
        text_bytes: text_bytes as u32,
        fences: fences.into_iter().step_by(PAGE_ENTRIES).collect(),
        pieces: pieces.iter().step_by(PAGE_ENTRIES).map(|piece| piece.start()).collect(),
        ranges: ranges.iter().step_by(PAGE_ENTRIES).map(|&[start, end, _]| [start, end]).collect(),
    };
    put(Section::Header, &mut [encode(&header)?].into_iter())?;
    run.finish()
}

/// A page of suffixes: their places in `width` bits each, lowest bit first, and then the samples.
fn pack(text: &[u8], suffixes: &[Suffix], width: u32) -> Vec<u8> {
    let (mut page, mut pending, mut bits) = (Vec::with_capacity(5 * suffixes.len()), 0u64, 0);
    for &suffix in suffixes {
        (pending, bits) = (pending | u64::from(place(suffix)) << bits, bits + width);
        if bits >= 32 {
            page.extend((pending as u32).to_le_bytes());
            (pending, bits) = (pending >> 32, bits - 32);
        }
    }
    page.extend(&pending.to_le_bytes()[..bits.div_ceil(8) as usize]);
    for &suffix in suffixes.iter().step_by(SAMPLE_STRIDE as usize) {
        page.extend(&text[place(suffix) as usize..][..SAMPLE_BYTES]);
    }
    page
}
