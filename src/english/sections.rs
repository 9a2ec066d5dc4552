//! Long prose is annotated a section at a time, which bounds memory and lets several threads share one novel.
//!
//! Sections depend on the text alone, so the result is the same under any budget. Coreference is resolved within each,
//! and [`EntityNumbers`] then tells by their names which chains continue an earlier section's.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::syntax::{Pos, Syntax};
use super::tokeniser::sentence_starts;
use crate::corpus::document::{Document, Mention};
use crate::corpus::layout::Offsets;

/// About 14,000 words, which take 10 MiB with all their layers.
const SECTION_BYTES: usize = 64 << 10;
/// What stands for the name of a first-person narrator.
const NARRATOR: &str = "I";

/// Whether the document is prose of more than one section.
pub(super) fn is_long(document: &Document) -> bool {
    document.text.len() > SECTION_BYTES
}

/// The sections of some prose. A section's text ends in a newline unless it had to be cut inside a sentence.
pub(super) fn split(document: Document) -> impl Iterator<Item = Document> + Send {
    let (mut start, mut offsets) = (0, Offsets::default());
    std::iter::from_fn(move || {
        let Document { name, text, layout, .. } = Some(&document).filter(|document| start < document.text.len())?;
        let rest = &text[start..];
        // Sections of equal length keep the threads equally busy.
        let share = rest.len().div_ceil(rest.len().div_ceil(SECTION_BYTES));
        let share = &rest[..(0..=share).rfind(|&end| rest.is_char_boundary(end)).unwrap_or(0)];
        let is_late = |end: &usize| 2 * end > share.len();
        let paragraphs = layout.slice(start..start + share.len(), 0);
        let paragraph = paragraphs.paragraphs(share).map(|range| range.start).filter(|&at| share[..at].ends_with('\n'));
        let boundary = match share.len() == rest.len() {
            true => Some(rest.len()),
            false => paragraph.last().filter(is_late).or_else(|| {
                // What follows the cut-off word could change whether a sentence starts there.
                sentence_starts(&share[..share.rfind(' ')?]).last().filter(is_late)
            }),
        };
        let length = boundary.or_else(|| Some(share.rfind([' ', '\n'])? + 1).filter(is_late)).unwrap_or(share.len());
        let mut section = rest[..length].to_owned();
        if boundary.is_some() && !section.ends_with('\n') {
            section.push('\n');
        }
        let layout = layout.slice(start..start + length, offsets.of(layout, text, start..start).start);
        start += length;
        Some(Document { name: name.clone(), text: section, layout, ..Document::default() })
    })
}

/// How often a chain is called by each name, such as *Mr. Darcy*.
pub(super) type Names = Vec<(String, usize)>;

/// The names of each of the section's chains.
pub(super) fn names(document: &Document, syntax: &Syntax) -> Vec<Names> {
    let name = |mention: &Mention| {
        let head = syntax.head_of(mention.span.clone());
        let is_name = |word: &usize| syntax[*word].pos == Pos::Propn;
        let start = (mention.span.start..head).rev().take_while(is_name).last().unwrap_or(head);
        let mut words = (start..mention.span.end).take_while(is_name).map(|word| &document.tokens[word].form);
        if is_name(&head) {
            Some(words.join(" "))
        } else {
            (document.tokens[head].form == NARRATOR).then(|| NARRATOR.into())
        }
    };
    let count = |chain: &Vec<Mention>| {
        chain.iter().filter_map(name).sorted().dedup_with_count().map(|(n, name)| (name, n)).collect()
    };
    let mut names: Vec<Names> = document.entities.iter().flatten().map(count).collect();
    // Everyone says "I" in dialogue. Only a narrator has most of them.
    let total: usize = names.iter().flatten().filter(|(name, _)| name == NARRATOR).map(|(_, count)| count).sum();
    for names in &mut names {
        names.retain(|(name, count)| name != NARRATOR || 2 * count > total);
    }
    names
}

/// Numbers the entities of one document in order of appearance, section after section.
#[derive(Default)]
pub(super) struct EntityNumbers {
    count: usize,
    /// The entity that each name has most often been given to, and how often.
    owners: HashMap<String, (usize, usize)>,
}

impl EntityNumbers {
    /// The entity of each chain of the next section: the earlier one that it shares most names with, or else a new one.
    /// No two chains get the same, since the resolver has found them to differ.
    pub fn assign(&mut self, chains: Vec<Names>) -> Vec<usize> {
        let claims = chains.iter().enumerate().flat_map(|(chain, names)| {
            let known = names.iter().filter_map(|(name, count)| Some((self.owners.get(name)?.0, *count)));
            known.into_grouping_map().sum().into_iter().map(move |(entity, shared)| (Reverse(shared), chain, entity))
        });
        let (mut continued, mut taken) = (vec![None; chains.len()], HashSet::new());
        for (_, chain, entity) in claims.sorted() {
            if continued[chain].is_none() && taken.insert(entity) {
                continued[chain] = Some(entity);
            }
        }
        let number = |(entity, names): (Option<usize>, Names)| {
            self.count += usize::from(entity.is_none());
            let entity = entity.unwrap_or(self.count - 1);
            for (name, count) in names {
                let owner = self.owners.entry(name).or_insert((entity, 0));
                if owner.0 == entity {
                    owner.1 += count;
                } else if count > owner.1 {
                    *owner = (entity, count);
                }
            }
            entity
        };
        continued.into_iter().zip(chains).map(number).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_continues_the_entity_that_had_its_names() {
        let mut numbers = EntityNumbers::default();
        let mut assign = |chains: &[&[(&str, usize)]]| {
            numbers
                .assign(chains.iter().map(|names| names.iter().map(|&(name, n)| (name.into(), n)).collect()).collect())
        };
        assert_eq!(assign(&[&[("Ann", 5), ("Miss Lee", 1)], &[], &[("Tom", 2)]]), [0, 1, 2]);
        assert_eq!(assign(&[&[], &[("Tom", 1)], &[("Miss Lee", 3)], &[("Tom", 4), ("Ann", 1)]]), [3, 4, 0, 2]);
    }
}
