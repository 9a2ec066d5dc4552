//! A *step* is the piece of chain that two mentions would give if they were one entity: the unit of each, and any
//! connective between them, as in `rob.01#ARG0 but arrest.01#ARG1`. This module finds steps and their probabilities.

use std::hash::Hash;

use hashbrown::HashMap;
use itertools::Itertools;

use super::{EntityModel, Estimate};
use crate::Result;
use crate::corpus::document::{Document, Mention};
use crate::english::resolver::Pair;
use crate::english::syntax::Syntax;
use crate::english::views::Chains;

/// How many steps are written out and scored at once.
const BATCH: usize = 1 << 14;

/// Units as indices into [`Steps::units`]. `from` is the one whose frame comes first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub from: u32,
    pub connective: Option<u32>,
    pub to: u32,
}

/// A role that a mention fills.
#[derive(Clone, Copy)]
pub(super) struct Filled {
    frame: usize,
    pub unit: u32,
}

/// The steps of some pairs of a document's mentions. Each distinct step is scored once.
pub(super) struct Steps {
    pub units: Vec<String>,
    /// By mention: the first and the last role that it fills.
    roles: Vec<Option<[Filled; 2]>>,
    /// By pair: an index into `steps` and `estimates`.
    of_pair: Vec<Option<u32>>,
    steps: Vec<Step>,
    estimates: Vec<Estimate>,
}

impl Steps {
    pub fn new(
        model: &dyn EntityModel,
        document: &Document,
        syntax: &Syntax,
        mentions: &[Mention],
        pairs: &[Pair],
    ) -> Result<Self> {
        let chains = Chains::new(document, syntax, &[]);
        let (mut units, mut steps) = (Numbering::default(), Numbering::default());
        let mut roles_of = |mention| {
            let (first, last) = chains.roles(mention).minmax_by_key(|&(frame, _)| frame).into_option()?;
            Some([first, last].map(|(frame, role)| Filled { frame, unit: units.number(chains.role_unit(frame, role)) }))
        };
        let roles = mentions.iter().map(&mut roles_of).collect_vec();
        let connectives: HashMap<_, _> =
            chains.links.iter().map(|link| (link.position, units.number(link.unit.clone()))).collect();
        let step_of = |pair: &Pair| {
            let mut ends = ends(&roles, pair)?;
            ends.sort_by_key(|end| end.frame);
            let frames = ends.map(|end| end.frame);
            let between = chains.frames[frames[0]].start()..chains.frames[frames[1]].start();
            // Two roles in the same event make no step.
            (!between.is_empty()).then(|| {
                let link = chains.links_among(&frames).filter(|link| between.contains(&link.position)).last();
                let connective = link.map(|link| connectives[&link.position]);
                steps.number(Step { from: ends[0].unit, connective, to: ends[1].unit })
            })
        };
        let of_pair = pairs.iter().map(step_of).collect();
        let (units, steps) = (units.into_vec(), steps.into_vec());
        let mut estimates = Vec::with_capacity(steps.len());
        for batch in steps.chunks(BATCH) {
            let fragment = |step: &Step| {
                [Some(step.from), step.connective, Some(step.to)]
                    .into_iter()
                    .flatten()
                    .map(|unit| &units[unit as usize])
                    .join(" ")
            };
            estimates.extend(model.last_units(&batch.iter().map(fragment).collect_vec())?);
        }
        Ok(Self { units, roles, of_pair, steps, estimates })
    }

    /// The pair's step and its probability, or `None` unless the two mentions have roles in different events.
    pub fn of_pair(&self, pair: usize) -> Option<(Step, Estimate)> {
        self.of_pair[pair].map(|step| (self.steps[step as usize], self.estimates[step as usize]))
    }

    /// How many events apart the pair's roles are.
    pub fn distance(&self, pair: &Pair) -> usize {
        ends(&self.roles, pair).map_or(0, |[from, to]| from.frame.abs_diff(to.frame))
    }

    /// The antecedent's last unit, and the anaphor's first.
    pub fn units_of(&self, pair: &Pair) -> Option<[u32; 2]> {
        Some(ends(&self.roles, pair)?.map(|end| end.unit))
    }

    pub fn vectors(&self, model: &dyn EntityModel) -> Result<Vec<Option<Vec<f32>>>> {
        self.units.iter().map(|unit| model.vector(unit)).collect()
    }
}

fn ends(roles: &[Option<[Filled; 2]>], pair: &Pair) -> Option<[Filled; 2]> {
    Some([roles[pair.antecedent as usize]?[1], roles[pair.anaphor as usize]?[0]])
}

/// Numbers distinct values from 0.
struct Numbering<T>(HashMap<T, u32>);

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Hash + Eq> Numbering<T> {
    fn number(&mut self, value: T) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(value).or_insert(next)
    }

    fn into_vec(self) -> Vec<T> {
        self.0.into_iter().sorted_unstable_by_key(|&(_, number)| number).map(|(value, _)| value).collect()
    }
}
