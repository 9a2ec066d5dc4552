//! Features of a relation's neighbours: the other relations that share an argument with it. They help to tell the next
//! step of a story from an aside.
//!
//! Only what is given of every relation is used: its arguments, whether it is explicit, and then its connective.

use foldhash::HashMap;

use super::context::{Link, Text};
use crate::support::learn::Features;

const TEMPLATES: u32 = 1600;
/// How many relations are noted for one argument.
const MOST: usize = 8;

/// For each argument, keyed by its head: the relations that have it, and whether it is their first or second.
pub(super) struct Neighbours(HashMap<usize, Vec<(usize, u64)>>);

impl Neighbours {
    pub fn new(links: &[Link]) -> Self {
        let mut by_head = HashMap::<_, Vec<_>>::default();
        for (index, link) in links.iter().enumerate() {
            for (side, argument) in (0..).zip(&link.arguments) {
                let sharing = by_head.entry(argument.head).or_default();
                sharing.extend((sharing.len() < MOST).then_some((index, side)));
            }
        }
        Self(by_head)
    }

    pub fn describe(
        &self,
        text: &Text<'_>,
        links: &[Link],
        index: usize,
        scope: u64,
        strength: f32,
        features: &mut Features,
    ) {
        let heads = |link: &Link| link.arguments.each_ref().map(|argument| argument.head);
        let own = &links[index];
        let mut has_twin = false;
        for (side, head) in (0..).zip(heads(own)) {
            for &(other, other_side) in self.0.get(&head).into_iter().flatten().filter(|(other, _)| *other != index) {
                let other = &links[other];
                has_twin |= other.is_explicit != own.is_explicit && heads(other) == heads(own);
                let place = 4 * side + 2 * other_side + u64::from(other.is_between_sentences(text.syntax));
                features.add_real(TEMPLATES, [scope, place], strength);
                features.add_real(TEMPLATES + 1, [scope, place, other.name(text.syntax)], strength);
            }
        }
        // The PDTB-3 adds an implicit relation where a connective such as *and* leaves part of the sense unsaid.
        features.add_real(TEMPLATES + 2, [scope, u64::from(has_twin)], 2.0 * strength);
    }
}
