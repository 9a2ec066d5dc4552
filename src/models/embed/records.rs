//! Every unit's record during training: in memory if they fit, and otherwise in a scratch file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytemuck::{cast_slice, cast_slice_mut};
use fastrand::Rng;

use super::kernel::Line;
use super::noise::noise_weight;
use super::parameters::{Record, SLOT_BYTES};
use crate::support::budget::prefer_huge_pages;
use crate::support::error::{AtPath, Result};

/// Units whose noise weights are summed in memory when the records are paged.
const NOISE_GROUP: usize = 256;

pub(super) struct Records {
    /// The lines in a record.
    stride: usize,
    count: usize,
    /// All records, or else those of the current chunk.
    pub resident: Vec<Line>,
    pub scratch: Option<Scratch>,
}

impl Records {
    /// The memory that a resident record takes.
    pub fn bytes(dim: usize) -> usize {
        Record::lines(dim) * size_of::<Line>() + SLOT_BYTES
    }

    /// ScratchSpace for `units` records, of which `capacity` fit in memory.
    pub fn new(dim: usize, units: usize, capacity: usize, scratch_folder: &Path) -> Result<Self> {
        let stride = Record::lines(dim);
        let mut resident = Vec::with_capacity(units.min(capacity) * stride);
        prefer_huge_pages(&mut resident);
        let scratch = (units > capacity).then(|| Scratch::new(scratch_folder, stride, capacity)).transpose()?;
        Ok(Self { stride, count: 0, resident, scratch })
    }

    /// Appends records.
    pub fn append(&mut self, records: &mut [Line]) -> Result<()> {
        match &mut self.scratch {
            Some(scratch) => scratch.append(self.count, records).at(&scratch.folder)?,
            None => self.resident.extend_from_slice(records),
        }
        self.count += records.len() / self.stride;
        Ok(())
    }

    /// Up to `count` records from `first` on.
    pub fn read(&mut self, first: usize, count: usize) -> Result<impl Iterator<Item = Record<'_>>> {
        let lines = count.min(self.count - first) * self.stride;
        let records = match &mut self.scratch {
            None => &mut self.resident[first * self.stride..][..lines],
            Some(scratch) => {
                self.resident.resize(lines, Line::default());
                read_at(&scratch.records, first * self.stride, &mut self.resident).at(&scratch.folder)?;
                &mut self.resident
            }
        };
        Ok(records.chunks_exact_mut(self.stride).map(Record::new))
    }
}

/// Records in files that have no name, and so vanish with the process. They are read and written, never mapped, since
/// mapped pages would count as resident.
pub(super) struct Scratch {
    folder: PathBuf,
    stride: usize,
    /// The records that a chunk may hold.
    pub capacity: usize,
    records: File,
    /// Each unit's noise weight.
    weights: File,
    units: usize,
    /// The sum of the noise weights up to the end of each group of units.
    cumulative: Vec<f64>,
}

impl Scratch {
    fn new(folder: &Path, stride: usize, capacity: usize) -> Result<Self> {
        let (records, weights) = (tempfile::tempfile_in(folder).at(folder)?, tempfile::tempfile_in(folder).at(folder)?);
        Ok(Self { folder: folder.to_owned(), stride, capacity, records, weights, units: 0, cumulative: Vec::new() })
    }

    fn append(&mut self, first: usize, records: &mut [Line]) -> io::Result<()> {
        let counts = records.chunks_exact_mut(self.stride).map(|record| Record::new(record).scalars.count);
        let weights: Vec<f64> = counts.map(noise_weight).collect();
        for (unit, weight) in (first..).zip(&weights) {
            let sum = self.cumulative.last().unwrap_or(&0.0) + weight;
            self.cumulative.truncate(unit / NOISE_GROUP);
            self.cumulative.push(sum);
        }
        self.units = first + weights.len();
        write_at(&self.weights, first, &weights)?;
        write_at(&self.records, first * self.stride, records)
    }

    /// Draws noise units at even steps through the distribution, from a random start, in id order.
    pub fn draw_noise(&self, draws: usize, rng: &mut Rng) -> Result<Vec<u32>> {
        let (step, start) = (self.cumulative.last().unwrap_or(&0.0) / draws as f64, rng.f64());
        let mut drawn = Vec::with_capacity(draws);
        let next = |drawn: &Vec<u32>| (drawn.len() as f64 + start) * step;
        let (mut weights, mut sum) = ([0.0; NOISE_GROUP], 0.0);
        for (first, &group_end) in (0..).step_by(NOISE_GROUP).zip(&self.cumulative) {
            if next(&drawn) < group_end {
                let weights = &mut weights[..NOISE_GROUP.min(self.units - first)];
                read_at(&self.weights, first, weights).at(&self.folder)?;
                for (unit, weight) in (first as u32..).zip(&*weights) {
                    sum += weight;
                    while next(&drawn) < sum {
                        drawn.push(unit);
                    }
                }
            }
            sum = group_end;
        }
        Ok(drawn)
    }

    /// Reads the records of these ascending ids.
    pub fn load(&self, ids: &[u32], records: &mut Vec<Line>) -> Result<()> {
        records.resize(ids.len() * self.stride, Line::default());
        self.stretches(ids).try_for_each(|(at, lines)| read_at(&self.records, at, &mut records[lines])).at(&self.folder)
    }

    /// Writes back what [`load`](Self::load) read.
    pub fn store(&self, ids: &[u32], records: &[Line]) -> Result<()> {
        self.stretches(ids).try_for_each(|(at, lines)| write_at(&self.records, at, &records[lines])).at(&self.folder)
    }

    /// For each stretch of consecutive ids, its first line in the file and its lines in memory.
    fn stretches(&self, ids: &[u32]) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
        ids.chunk_by(|a, b| a + 1 == *b).scan(0, |end, stretch| {
            let start = std::mem::replace(end, *end + stretch.len() * self.stride);
            Some((stretch[0] as usize * self.stride, start..*end))
        })
    }
}

fn read_at<T: bytemuck::Pod>(file: &File, index: usize, items: &mut [T]) -> io::Result<()> {
    file.read_exact_at(cast_slice_mut(items), index as u64 * size_of::<T>() as u64)
}

fn write_at<T: bytemuck::Pod>(file: &File, index: usize, items: &[T]) -> io::Result<()> {
    file.write_all_at(cast_slice(items), index as u64 * size_of::<T>() as u64)
}
