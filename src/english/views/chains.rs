//! The `fc` and `ec` views.

use std::cell::OnceCell;

use itertools::Itertools;

use super::frames::{Frame, frames};
use super::links::{Link, links};
use super::roles::Slots;
use super::{Chain, Sequence};
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::Syntax;
use crate::support::unit::{GAP, PERIOD};

/// A document's frames and the connectives between them.
pub(crate) struct Chains<'a> {
    syntax: &'a Syntax,
    pub frames: Vec<Frame<'a>>,
    pub links: Vec<Link>,
    /// The indices of the frames that stand for a query's gaps. Every entity's chain includes them.
    gaps: Vec<usize>,
    slots: OnceCell<Slots<'a>>,
    /// For each frame, the links whose second argument contains it. With this index, an entity's chain takes time in
    /// proportion to its mentions, and not to all the document's links.
    links_by_frame: OnceCell<Vec<Vec<usize>>>,
}

impl<'a> Chains<'a> {
    /// Each token among `gaps` gives the unit `_`.
    pub fn new(document: &'a Document, syntax: &'a Syntax, gaps: &[usize]) -> Self {
        let frames = frames(document, syntax, gaps);
        let links = links(document, syntax, &frames);
        let gaps = frames.iter().positions(|frame| frame.predicates.is_empty()).collect();
        Self { syntax, frames, links, gaps, slots: OnceCell::new(), links_by_frame: OnceCell::new() }
    }

    /// The roles that a mention fills, each with the index of its frame.
    pub fn roles(&self, mention: &Mention) -> impl Iterator<Item = (usize, &'a str)> {
        let slots = self.slots.get_or_init(|| Slots::new(&self.frames, self.syntax));
        let filled = slots.filled_by(self.syntax.head_of(mention.span.clone()), self.syntax);
        filled.into_iter().map(|slot| (slot.frame, slot.role))
    }

    /// The `ec` unit of one of a frame's roles.
    pub fn role_unit(&self, frame: usize, role: &str) -> String {
        format!("{}#{role}", self.frames[frame].unit)
    }

    pub(super) fn frame_chain(&self) -> Sequence {
        let frames = self.frames.iter().map(|frame| (frame.start(), &frame.unit));
        let units = frames.merge(self.links.iter().map(|link| (link.position, &link.unit)));
        let mut chain = Vec::new();
        for (_, sentence) in &units.chunk_by(|&(position, _)| self.syntax[position].sentence) {
            chain.extend(sentence.map(|(_, unit)| unit.clone()));
            chain.push(PERIOD.into());
        }
        chain
    }

    pub(super) fn entity_chain(&self, mentions: &[Mention]) -> Chain<Sequence> {
        let mut roles: Vec<_> = mentions.iter().flat_map(|mention| self.roles(mention)).collect();
        roles.extend(self.gaps.iter().map(|&gap| (gap, GAP)));
        roles.sort_by_key(|&(frame, _)| frame);
        // *The man who left* may be two mentions in one role.
        roles.dedup();
        let frames: Vec<_> = roles.iter().map(|&(frame, _)| frame).dedup().collect();
        let units = roles.iter().map(|&(frame, role)| {
            (self.frames[frame].start(), if role == GAP { GAP.into() } else { self.role_unit(frame, role) })
        });
        let links = self.links_among(&frames).map(|link| (link.position, link.unit.clone()));
        Chain { units: units.merge_by(links, |a, b| a.0 <= b.0).map(|(_, unit)| unit).collect(), frames: frames.len() }
    }

    /// The links that have one of these frames in each of their two arguments. `frames` must be in ascending order.
    pub fn links_among(&self, frames: &[usize]) -> impl Iterator<Item = &Link> {
        let by_frame = self.links_by_frame.get_or_init(|| {
            let mut by_frame = vec![Vec::new(); self.frames.len()];
            for (index, link) in self.links.iter().enumerate() {
                link.own_frames().for_each(|frame| by_frame[frame].push(index));
            }
            by_frame
        });
        let near = frames.iter().flat_map(|&frame| &by_frame[frame]).sorted_unstable().dedup();
        near.map(|&index| &self.links[index]).filter(|link| link.joins(frames))
    }
}
