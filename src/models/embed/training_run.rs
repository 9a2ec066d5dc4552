//! One run of `train`: load the matrices, pass over the text, and checkpoint along the way.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::kernel::{LANES, Line, floats, floats_mut};
use super::matrix::{MatrixWriter, Precision};
use super::noise::Totals;
use super::parameters::Record;
use super::piece::Loss;
use super::positions::Positions;
use super::records::Records;
use super::stored::{Part, SCALARS, VectorModel, VectorState, length};
use super::trainer::{Progress, Trainer, seeded};
use super::{Architecture, Hyperparameters, lbl, word2vec};
use crate::models::lexicon::{END_ID, Encoded, Lexicon, START_ID, UNKNOWN_ID};
use crate::storage::{Db, Tables};
use crate::support::budget::{Budget, MIB, locked};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::shares;
use crate::support::sort::{self, RecordSorter, ScratchSpace, SortedRecords};

/// Training runs this many times as long as a checkpoint takes before the next, and at least the time below.
const WORK_PER_CHECKPOINT: u32 = 40;
const LEAST_ROUND: Duration = Duration::from_millis(500);
/// A model that is updated for ever keeps only this many of its losses.
const MAX_LOSSES: usize = 1000;

/// Makes a state and its tables the model's next generation.
pub(crate) type Publish<'a> = dyn FnMut(&VectorState, Tables) -> Result<()> + Send + 'a;

pub(crate) struct TrainingRun {
    db: Db,
    state: VectorState,
    trainer: Trainer,
    budget: Budget,
    /// How long the matrices last took to move between store and memory.
    checkpoint_time: Duration,
}

impl TrainingRun {
    /// Loads the matrices of `state`, and starts the vectors of the units that are new in `lexicon`. The run takes
    /// up to three quarters of the budget.
    pub fn open(lexicon: &Lexicon, state: VectorState, budget: Budget) -> Result<Self> {
        let (db, rows, settings) = (&lexicon.db, lexicon.state.id_bound as usize, state.settings.clone());
        let started = Instant::now();
        let capacity = shares::TRAINED_VECTORS.of(budget) / Records::bytes(settings.dim);
        let least = Trainer::least_capacity(&settings).min(rows);
        // Threads take their share of the budget, and 8 MiB of what the program may take beyond it.
        let thread_bytes = MIB + settings.vectors_a_thread() * Records::bytes(settings.dim);
        let needed = shares::TRAINED_VECTORS
            .whole_for(least * Records::bytes(settings.dim))
            .max(shares::VECTOR_THREADS.whole_for(thread_bytes.saturating_sub(8 * MIB)));
        if budget.memory() < needed {
            let needed = needed.div_ceil(MIB);
            return Err(Error::Usage(format!("vectors and windows this wide need --memory {needed}M or more")));
        }
        let mut trainer = Trainer {
            records: Records::new(settings.dim, rows, capacity, &db.staging())?,
            positions: Mutex::default(),
            totals: Totals::default(),
            settings: settings.clone(),
        };
        let old = (state.rows > 0).then(|| VectorModel::open(db, state.clone(), &lexicon.tables, 0)).transpose()?;
        let counts = counts_by_id(
            lexicon,
            ScratchSpace::new(&db.staging(), shares::VECTOR_COUNTS.of(budget)),
            &mut trainer.totals,
        )?;
        load_records(&mut trainer, old.as_ref(), &counts)?;
        if settings.architecture == Architecture::Lbl {
            trainer.positions = Mutex::new(load_positions(&settings, old.as_ref())?);
        }
        let budget =
            budget.with_threads(budget.threads().min((shares::VECTOR_THREADS.of(budget) + 8 * MIB) / thread_bytes));
        let state = VectorState { rows, precision: Precision::Full, ..state };
        Ok(Self { db: db.clone(), state, trainer, budget, checkpoint_time: started.elapsed() })
    }

    /// Finishes the training that the state has under way, or else starts on `text`, which ends at `until`. If
    /// `monitor` stops it, the work so far is published.
    pub fn run(mut self, text: &Encoded, until: u64, monitor: &Monitor, publish: &mut Publish) -> Result<()> {
        let epochs = self.state.settings.epochs_for(self.trainer.totals.count);
        let mut progress = self.state.progress.unwrap_or(Progress { until, epochs, ..Progress::default() });
        // Documents may have been removed since the checkpoint.
        progress.blocks = progress.blocks.min(text.blocks());
        let meter = Meter::new(monitor, progress, text.blocks());
        let mut saved = Instant::now();
        while progress.epoch < progress.epochs && text.blocks() > 0 {
            let due = saved + LEAST_ROUND.max(self.checkpoint_time * WORK_PER_CHECKPOINT);
            let is_pausing = || monitor.is_stopped() || Instant::now() >= due;
            let epoch = progress.epoch;
            let observer = |blocks, units, loss| meter.advance(epoch, blocks, units, loss).is_ok() && !is_pausing();
            self.budget.parallel(|| self.trainer.round(text, &mut progress, &observer))?;
            if !progress.loss.sum.is_finite() {
                return Err(Error::Unsupported(
                    "training diverged; try again with --fresh and a smaller --window".into(),
                ));
            }
            if progress.blocks == text.blocks() {
                self.state.losses.push(progress.loss.mean());
                self.state.losses.drain(..self.state.losses.len().saturating_sub(MAX_LOSSES));
                progress = Progress { epoch: epoch + 1, blocks: 0, loss: Loss::default(), ..progress };
            }
            if progress.epoch < progress.epochs && is_pausing() {
                self.checkpoint(Some(progress), publish)?;
                monitor.check()?;
                saved = Instant::now();
            }
        }
        self.checkpoint(None, publish)
    }

    fn checkpoint(&mut self, progress: Option<Progress>, publish: &mut Publish) -> Result<()> {
        let (started, dim) = (Instant::now(), self.state.settings.dim);
        let parts = [Part::Input, Part::Output, Part::Scalars, Part::Positions];
        let mut writers = parts.map(|part| MatrixWriter::new(&self.db, self.state.layout(part)));
        let [input, output, scalars, positions] = &mut writers;
        let (block_rows, mut longest) = (self.state.layout(Part::Input).block_rows, 0.0f32);
        for first in (0..self.state.rows).step_by(block_rows) {
            for record in self.trainer.records.read(first, block_rows)? {
                input.push(&floats(record.input)[..dim])?;
                output.push(&floats(record.output)[..dim])?;
                scalars.push(&bytemuck::cast_ref::<_, [f32; LANES]>(record.scalars)[..SCALARS])?;
                longest = longest.max(length(floats(record.output)));
            }
        }
        let Positions { vectors, energies } = &*locked(&self.trainer.positions);
        for (vector, &energy) in vectors.chunks_exact(dim.div_ceil(LANES)).zip(energies) {
            positions.push(&[&floats(vector)[..dim], &[energy]].concat())?;
        }
        let tables = parts.iter().zip(writers).map(|(part, writer)| Ok((part.name().into(), writer.finish()?)));
        (self.state.progress, self.state.longest) = (progress, longest);
        publish(&self.state, tables.collect::<Result<_>>()?)?;
        self.checkpoint_time = started.elapsed();
        Ok(())
    }
}

/// Each id's count, in id order. `<s>` is never predicted; `<unk>` and `</s>` always can be.
fn counts_by_id(lexicon: &Lexicon, space: ScratchSpace, totals: &mut Totals) -> Result<SortedRecords> {
    let mut sorter = RecordSorter::new(sort::Layout::new([32], [64]), space);
    let mut push = |id, count: u64| {
        totals.add(count as f32);
        sorter.push(&[id], &[count])
    };
    push(UNKNOWN_ID, lexicon.state.unknown.max(1))?;
    push(START_ID, 0)?;
    push(END_ID, lexicon.state.sequences.max(1))?;
    lexicon.for_each("", |_, id, count| push(id, count))?;
    sorter.finish()
}

fn load_records(trainer: &mut Trainer, old: Option<&VectorModel>, counts: &SortedRecords) -> Result<()> {
    let Trainer { settings, records, totals, .. } = trainer;
    let (dim, stride) = (settings.dim, Record::lines(settings.dim));
    let mut readers = old.map(|old| (old.state.rows, old.input.reader(), old.outputs().reader(), old.scalars.reader()));
    let (mut counts, mut batch) = (counts.reader()?, Vec::new());
    while let Some([id, count]) = counts.next()? {
        let start = batch.len();
        batch.resize(start + stride, Line::default());
        let mut record = Record::new(&mut batch[start..]);
        let rng = match readers.as_mut().filter(|old| id < old.0 as u64) {
            Some((_, input, output, scalars)) => {
                floats_mut(record.input)[..dim].copy_from_slice(input.row(id as u32)?);
                floats_mut(record.output)[..dim].copy_from_slice(output.row(id as u32)?);
                bytemuck::cast_mut::<_, [f32; LANES]>(record.scalars)[..SCALARS]
                    .copy_from_slice(scalars.row(id as u32)?);
                None
            }
            None => Some(seeded(settings.seed, [u64::MAX, id])),
        };
        record.scalars.count = count as f32;
        match settings.architecture {
            Architecture::Lbl => lbl::prepare(&mut record, dim, *totals, rng),
            Architecture::SkipGram | Architecture::Cbow => word2vec::prepare(&mut record, dim, *totals, rng),
        }
        if size_of_val(batch.as_slice()) >= MIB / 4 || counts.peek().is_none() {
            records.append(&mut batch)?;
            batch.clear();
        }
    }
    Ok(())
}

fn load_positions(settings: &Hyperparameters, old: Option<&VectorModel>) -> Result<Positions> {
    let mut positions = Positions::new(settings);
    if let Some(mut stored) = old.and_then(|old| Some(old.positions.as_ref()?.reader())) {
        let vectors = positions.vectors.chunks_exact_mut(settings.dim.div_ceil(LANES));
        for ((position, vector), energy) in (0..).zip(vectors).zip(&mut positions.energies) {
            let row = stored.row(position)?;
            floats_mut(vector)[..settings.dim].copy_from_slice(&row[..settings.dim]);
            *energy = row[settings.dim];
        }
    }
    Ok(positions)
}

/// Reports the share done, the loss and the speed.
struct Meter<'a> {
    monitor: &'a Monitor,
    started: Instant,
    epochs: u32,
    total: u64,
    /// Blocks done in all, and units done in this run.
    done: Mutex<(u64, usize)>,
}

impl<'a> Meter<'a> {
    fn new(monitor: &'a Monitor, progress: Progress, blocks: usize) -> Self {
        let done = Mutex::new((u64::from(progress.epoch) * blocks as u64 + progress.blocks as u64, 0));
        Self {
            monitor,
            started: Instant::now(),
            epochs: progress.epochs,
            total: u64::from(progress.epochs) * blocks as u64,
            done,
        }
    }

    fn advance(&self, epoch: u32, blocks: usize, units: usize, loss: Loss) -> Result<()> {
        let done = &mut *locked(&self.done);
        *done = (done.0 + blocks as u64, done.1 + units);
        let speed = done.1 as f64 / self.started.elapsed().as_secs_f64() / 1e3;
        let note = format!("epoch {}/{}, loss {:.3}, {speed:.0}k units/s", epoch + 1, self.epochs, loss.mean());
        self.monitor.progress("training", done.0, Some(self.total), &note)
    }
}
