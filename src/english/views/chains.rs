//! The `fc` and `ec` views.

use std::cell::OnceCell;

use itertools::Itertools;

use super::frames::{Frame, frames};
use super::links::{Link, links};
use super::roles::Slots;
use super::{Unit, Units, plain};
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::Syntax;
use crate::support::unit::{GAP, PERIOD};
use crate::support::view::UnitStyle;

/// A document's frames and the connectives between them.
pub(crate) struct Chains<'a> {
    document: &'a Document,
    syntax: &'a Syntax,
    style: UnitStyle,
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
    /// In the paper's units. Each token among `gaps` gives the unit `_`.
    pub fn new(document: &'a Document, syntax: &'a Syntax, gaps: &[usize]) -> Self {
        Self::styled(document, syntax, gaps, UnitStyle::Paper)
    }

    pub fn styled(document: &'a Document, syntax: &'a Syntax, gaps: &[usize], style: UnitStyle) -> Self {
        let frames = match style {
            UnitStyle::Paper => frames(document, syntax, gaps),
            UnitStyle::Plain => plain::frames(document, syntax, gaps),
        };
        let links = links(document, syntax, &frames);
        let gaps = frames.iter().positions(|frame| frame.predicates.is_empty()).collect();
        Self { document, syntax, style, frames, links, gaps, slots: OnceCell::new(), links_by_frame: OnceCell::new() }
    }

    /// The roles that a mention fills, each with the index of its frame.
    pub fn roles(&self, mention: &Mention) -> impl Iterator<Item = (usize, &'a str)> {
        let slots = self.slots.get_or_init(|| Slots::new(&self.frames, self.syntax));
        let filled = slots.filled_by(self.syntax.head_of(mention.span.clone()), self.syntax, self.style);
        filled.into_iter().map(|slot| (slot.frame, slot.role))
    }

    /// The `ec` unit of one of a frame's roles.
    pub fn role_unit(&self, frame: usize, role: &str) -> String {
        format!("{}#{role}", self.frames[frame].unit)
    }

    /// The frames and the connectives, in text order.
    pub(super) fn units(&self) -> impl Iterator<Item = Unit> {
        let frames = self.frames.iter().map(|frame| Unit { text: frame.unit.clone(), tokens: frame.tokens.clone() });
        frames.merge_by(self.links.iter().map(Link::to_unit), |a, b| a.tokens.start() <= b.tokens.start())
    }

    pub(super) fn frame_chain(&self) -> Units {
        let mut list = Vec::new();
        for (sentence, units) in &self.units().chunk_by(|unit| self.syntax[*unit.tokens.start()].sentence) {
            list.extend(units);
            list.push(Unit::at(self.document.sentences[sentence].end - 1, PERIOD));
        }
        Units { list, frames: self.frames.len() }
    }

    pub(super) fn entity_chain(&self, mentions: &[Mention]) -> Units {
        let mut roles: Vec<_> = mentions.iter().flat_map(|mention| self.roles(mention)).collect();
        roles.extend(self.gaps.iter().map(|&gap| (gap, GAP)));
        roles.sort_by_key(|&(frame, _)| frame);
        // *The man who left* may be two mentions in one role.
        roles.dedup();
        let (mut list, mut previous) = (Vec::new(), None);
        for &(frame, role) in &roles {
            let link = previous.replace(frame).and_then(|previous| self.link_between(previous, frame));
            list.extend(link.map(Link::to_unit));
            let text = if role == GAP { GAP.into() } else { self.role_unit(frame, role) };
            list.push(Unit { text, tokens: self.frames[frame].tokens.clone() });
        }
        Units { list, frames: roles.iter().map(|&(frame, _)| frame).dedup().count() }
    }

    /// The connective that joins two frames. Of several, as in *and then*, it is the one that says most: any other
    /// before *and*, and then the one with the narrowest arguments.
    fn link_between(&self, first: usize, second: usize) -> Option<&Link> {
        let frames = [first, second];
        let joining = self.links_among(&frames).filter(|link| first != second && link.separates(first, second));
        joining.min_by_key(|link| (link.unit == "and", link.width()))
    }

    /// The links that have one of these frames in each of their two arguments. `frames` must be in ascending order.
    pub fn links_among<'s>(&'s self, frames: &[usize]) -> impl Iterator<Item = &'s Link> {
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
