//! A vector model in the store: its state, its tables, and the ways to write them other than training.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::matrix::{Layout, Matrix, MatrixWriter, Precision};
use super::trainer::Progress;
use super::{Architecture, Hyperparameters, positions};
use crate::models::lexicon::{FIRST_ID, Lexicon};
use crate::models::scoring::{Embeddings, VectorSink};
use crate::storage::{Db, Tables};
use crate::support::error::{Error, Result};
use crate::support::spool::Spool;

/// Numbers in a row of [`Part::Scalars`].
pub(super) const SCALARS: usize = 5;
/// The column that is zero for an id without a vector.
pub(super) const COUNT: usize = 0;
/// The column that is added to a unit's logit.
pub(super) const BIAS: usize = 1;

/// A model's matrices, each a table of its generation.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// Each id's vector as context. These are the ones that users see.
    Input,
    /// Each id's vector as the unit to predict. An imported model has none, and uses its input vectors.
    Output,
    /// Each id's count, bias and three AdaGrad sums.
    Scalars,
    /// The log-bilinear model's position vectors, each followed by its AdaGrad sum.
    Positions,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Output => "output",
            Self::Scalars => "scalars",
            Self::Positions => "positions",
        }
    }
}

/// A vector model's own record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct VectorState {
    pub settings: Hyperparameters,
    pub is_imported: bool,
    /// The ids that the matrices cover.
    pub rows: usize,
    pub(super) precision: Precision,
    /// The length of the longest output vector, which bounds every logit.
    pub(super) longest: f32,
    /// The mean loss of each finished epoch, oldest first, in nats.
    pub losses: Vec<f64>,
    /// Where training stands, if it has not finished.
    pub progress: Option<Progress>,
}

impl VectorState {
    pub fn new(settings: Hyperparameters) -> Self {
        Self {
            settings,
            is_imported: false,
            rows: 0,
            precision: Precision::Full,
            longest: 0.0,
            losses: Vec::new(),
            progress: None,
        }
    }

    /// Changes this state to that of vectors in a byte a number. Returns the ids of the runs whose values must go through
    /// [`quantise_block`](super::matrix::quantise_block) to match.
    pub fn quantise(&mut self, tables: &Tables) -> Vec<u64> {
        if std::mem::replace(&mut self.precision, Precision::Byte) == Precision::Byte {
            return Vec::new();
        }
        [Part::Input, Part::Output]
            .iter()
            .filter_map(|part| tables.get(part.name()))
            .flatten()
            .map(|run| run.id)
            .collect()
    }

    pub(super) fn layout(&self, part: Part) -> Layout {
        let vectors = Layout::of_vectors(self.settings.dim, self.precision);
        match part {
            Part::Input | Part::Output => vectors,
            Part::Scalars => Layout { width: SCALARS, precision: Precision::Full, ..vectors },
            Part::Positions => Layout::of_vectors(self.settings.dim + 1, Precision::Full),
        }
    }
}

pub(super) fn length(vector: &[f32]) -> f32 {
    vector.iter().map(|value| value * value).sum::<f32>().sqrt()
}

/// One generation of a vector model, read on demand.
pub(crate) struct VectorModel {
    pub state: VectorState,
    pub(super) input: Matrix,
    pub(super) output: Option<Matrix>,
    pub(super) scalars: Matrix,
    pub(super) positions: Option<Matrix>,
    /// The bytes left for a query's own work.
    pub(super) working_memory: usize,
}

impl VectorModel {
    /// Takes up to `memory` bytes.
    pub fn open(db: &Db, state: VectorState, tables: &Tables, memory: usize) -> Result<Self> {
        let open = |part: Part, rows, memory| match tables.get(part.name()).map(Vec::as_slice) {
            Some(&[run]) => Ok(Matrix::new(db, run, rows, state.layout(part), memory)),
            _ => Err(Error::Damaged(format!("a vector model has no {} matrix", part.name()))),
        };
        // Every query passes over all output vectors, but touches only its own input vectors.
        let (output_memory, rows) = (if state.is_imported { 0 } else { memory / 2 }, state.rows);
        let is_lbl = state.settings.architecture == Architecture::Lbl;
        Ok(Self {
            input: open(Part::Input, rows, memory / 4 * 3 - output_memory)?,
            output: (!state.is_imported).then(|| open(Part::Output, rows, output_memory)).transpose()?,
            scalars: open(Part::Scalars, rows, memory / 16)?,
            positions: is_lbl
                .then(|| open(Part::Positions, positions::count(state.settings.window), memory / 16))
                .transpose()?,
            working_memory: memory / 8,
            state,
        })
    }

    pub(super) fn outputs(&self) -> &Matrix {
        self.output.as_ref().unwrap_or(&self.input)
    }

    /// Whether an id with this count has a vector that users see. `<unk>`, `<s>` and `</s>` have one only if it was imported.
    pub(super) fn is_shown(&self, id: u32, count: f32) -> bool {
        count > 0.0 && (id >= FIRST_ID || self.state.is_imported)
    }

    /// The ids in a block that have a vector.
    pub(super) fn shown(&self, block: usize, scalars: &[f32]) -> Vec<u32> {
        let ids = (block * self.scalars.layout.block_rows) as u32..;
        ids.zip(scalars.chunks_exact(SCALARS))
            .filter(|&(id, row)| self.is_shown(id, row[COUNT]))
            .map(|(id, _)| id)
            .collect()
    }

    /// How many units have a vector.
    pub fn count(&self) -> Result<usize> {
        let mut scalars = self.scalars.reader();
        self.scalars.blocks().map(|block| Ok(self.shown(block, scalars.block(block)?).len())).sum()
    }

    /// Checks that every matrix is whole, covers these ids and holds only finite numbers.
    pub fn verify(&self, id_bound: u32) -> Result<()> {
        if self.state.rows != id_bound as usize {
            return Err(Error::Damaged(format!("a model has {} vectors for {id_bound} units", self.state.rows)));
        }
        for matrix in [&self.input, &self.scalars].into_iter().chain(&self.output).chain(&self.positions) {
            let mut reader = matrix.reader();
            for block in matrix.blocks() {
                if !reader.block(block)?.iter().all(|value| value.is_finite()) {
                    return Err(Error::Damaged(format!("block {block} of a model's vectors holds NaN or infinity")));
                }
            }
        }
        Ok(())
    }
}

impl Embeddings for VectorModel {
    fn dim(&self) -> usize {
        self.state.settings.dim
    }

    fn vector(&self, id: u32) -> Result<Option<Vec<f32>>> {
        if id as usize >= self.state.rows || !self.is_shown(id, self.scalars.reader().row(id)?[COUNT]) {
            return Ok(None);
        }
        Ok(Some(self.input.reader().row(id)?.to_vec()))
    }

    fn output_vector(&self, id: u32) -> Result<Option<Vec<f32>>> {
        let output = self.output.as_ref().filter(|_| (id as usize) < self.state.rows);
        output.map(|matrix| Ok(matrix.reader().row(id)?.to_vec())).transpose()
    }

    fn nearest(&self, vector: &[f32], except: &[u32], top: usize, lexicon: &Lexicon) -> Result<Vec<(u32, f32)>> {
        self.search(vector, except, top, lexicon)
    }

    fn for_each_batch(&self, visit: &mut VectorSink) -> Result<()> {
        let (mut input, mut scalars, Layout { width, block_rows, .. }) =
            (self.input.reader(), self.scalars.reader(), self.input.layout);
        for block in self.input.blocks() {
            let (ids, values) = (self.shown(block, scalars.block(block)?), input.block(block)?);
            visit(&ids, &ids.iter().map(|&id| &values[id as usize % block_rows * width..][..width]).collect_vec())?;
        }
        Ok(())
    }

    fn losses(&self) -> &[f64] {
        &self.state.losses
    }

    /// The id of the run that holds the vectors, which is never given out twice.
    fn revision(&self) -> u64 {
        self.input.run.id
    }
}

/// Writes a model from vectors that were trained elsewhere.
pub(crate) struct Importer<'a> {
    db: &'a Db,
    state: VectorState,
    /// `<unk>`, `<s>` and `</s>` get the first rows but may come anywhere in a file, so the other vectors wait in `units`.
    markers: [Option<Vec<f32>>; FIRST_ID as usize],
    units: Spool,
}

impl<'a> Importer<'a> {
    pub fn new(db: &'a Db, settings: Hyperparameters) -> Self {
        let state = VectorState { is_imported: true, rows: FIRST_ID as usize, ..VectorState::new(settings) };
        Self { db, state, markers: Default::default(), units: Spool::new(&db.staging()) }
    }

    /// Adds the vector of a marker, or of the next id.
    pub fn push(&mut self, id: u32, vector: &[f32]) -> Result<()> {
        self.state.longest = self.state.longest.max(length(vector));
        if let Some(marker) = self.markers.get_mut(id as usize) {
            *marker = Some(vector.to_vec());
            return Ok(());
        }
        self.state.rows += 1;
        self.units.write(vector)
    }

    pub fn finish(self) -> Result<(VectorState, Tables)> {
        let [mut input, mut scalars] =
            [Part::Input, Part::Scalars].map(|part| MatrixWriter::new(self.db, self.state.layout(part)));
        let (mut vector, mut row, mut at) = (vec![0.0; self.state.settings.dim], [0.0; SCALARS], 0);
        for marker in &self.markers {
            row[COUNT] = f32::from(marker.is_some());
            scalars.push(&row)?;
            input.push(marker.as_ref().unwrap_or(&vector))?;
        }
        row[COUNT] = 1.0;
        while at < self.units.end() {
            self.units.read(&mut at, &mut vector)?;
            scalars.push(&row)?;
            input.push(&vector)?;
        }
        let tables = [(Part::Input, input.finish()?), (Part::Scalars, scalars.finish()?)];
        Ok((self.state, tables.map(|(part, runs)| (part.name().into(), runs)).into()))
    }
}
