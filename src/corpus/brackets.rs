//! Coreference brackets, as in CoNLL-U's `Entity=(1-person(2)` and CoNLL-2012's `(1|(2)`.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::numbered::{Fault, fault};
use crate::corpus::document::Mention;

#[derive(Default)]
pub(super) struct Brackets {
    numbers: HashMap<String, usize>,
    entities: Vec<Entity>,
}

#[derive(Default)]
struct Entity {
    mentions: Vec<Mention>,
    /// The token and line of each bracket that is not closed yet.
    open: Vec<(usize, u64)>,
    /// Where each discontinuous mention starts whose last part is still to come.
    interrupted: Vec<usize>,
}

impl Brackets {
    /// Reads the brackets on the word at `position`.
    pub fn read(&mut self, brackets: &str, position: usize, line: u64) -> Result<(), Fault> {
        self.read_on(brackets, position..position + 1, None, line)
    }

    /// Reads the brackets on an empty node before the word at `position`. A mention that holds no word is kept only if
    /// `node` gives a number that identifies this node, and then has the span `node..node`.
    pub fn read_empty_node(
        &mut self,
        brackets: &str,
        position: usize,
        node: Option<usize>,
        line: u64,
    ) -> Result<(), Fault> {
        self.read_on(brackets, position..position, node, line)
    }

    fn read_on(
        &mut self,
        mut brackets: &str,
        tokens: Range<usize>,
        node: Option<usize>,
        line: u64,
    ) -> Result<(), Fault> {
        while !brackets.is_empty() {
            let (opens, rest) = brackets.strip_prefix('(').map_or((false, brackets), |rest| (true, rest));
            let (label, rest) = rest.split_at(rest.find(['(', ')', '|']).unwrap_or(rest.len()));
            let (closes, rest) = rest.strip_prefix(')').map_or((false, rest), |rest| (true, rest));
            if label.is_empty() || !(opens || closes) {
                return fault(line, format!("{brackets:?} is no coreference bracket; write (1, 1) or (1)"));
            }
            brackets = rest.trim_start_matches('|');
            let (id, part) = split_label(label);
            let number = *self.numbers.entry_ref(id).or_insert(self.entities.len());
            if number == self.entities.len() {
                self.entities.push(Entity::default());
            }
            let entity = &mut self.entities[number];
            if opens {
                entity.open.push((tokens.start, line));
            }
            if closes {
                let Some((start, _)) = entity.open.pop() else {
                    return fault(line, format!("a mention of entity {id} closes but never opened; add its ({id}"));
                };
                entity.close(start..tokens.end, part, node);
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    /// The chains, each in text order, ordered by their first mentions.
    pub fn finish(self) -> Result<Vec<Vec<Mention>>, Fault> {
        let unclosed = |(id, &number): (_, &usize)| Some((self.entities[number].open.first()?.1, id));
        if let Some((line, id)) = self.numbers.iter().filter_map(unclosed).min() {
            return fault(line, format!("a mention of entity {id} opens but never closes; add its {id})"));
        }
        let position = |mention: &Mention| (mention.span.start, mention.span.end);
        let mut chains: Vec<_> = self.entities.into_iter().map(|entity| entity.mentions).collect();
        chains.retain(|chain| !chain.is_empty());
        for chain in &mut chains {
            chain.sort_by_key(position);
            chain.dedup();
        }
        chains.sort_by_key(|chain| position(&chain[0]));
        Ok(chains)
    }
}

impl Entity {
    fn close(&mut self, mut span: Range<usize>, part: Option<(&str, &str)>, node: Option<usize>) {
        match part {
            Some((index, count)) if index != count => {
                self.interrupted.extend((index == "1").then_some(span.start));
                return;
            }
            Some(_) => span.start = self.interrupted.pop().unwrap_or(span.start),
            None => {}
        }
        let span = if span.is_empty() { node.map(|node| node..node) } else { Some(span) };
        self.mentions.extend(span.map(|span| Mention { span }));
    }
}

/// The chains of two mentions or more. Corpora sometimes put one span in two chains, which would count its events twice;
/// it stays in the first alone, as in the CoNLL scorer.
pub(crate) fn distinct_chains(chains: &[Vec<Mention>]) -> Vec<Vec<Mention>> {
    let mut seen = HashSet::new();
    let linked = chains.iter().filter(|chain| chain.len() > 1);
    let distinct = linked.map(|chain| Vec::from_iter(chain.iter().filter(|&mention| seen.insert(mention)).cloned()));
    distinct.filter(|chain| chain.len() > 1).collect()
}

/// Splits `e3[1/2]-person` into the entity's id, `e3`, and the part of a discontinuous mention that this is, 1 of 2. In
/// GUM's `person-3-Lord_Byron` the id comes second.
fn split_label(label: &str) -> (&str, Option<(&str, &str)>) {
    let mut fields = label.split('-');
    let first = fields.next().unwrap_or(label);
    let is_type = !first.bytes().any(|byte| byte.is_ascii_digit());
    let id = fields.next().filter(|second| is_type && second.parse::<u64>().is_ok()).unwrap_or(first);
    match id.split_once('[') {
        Some((id, part)) => (id, part.trim_end_matches(']').split_once('/')),
        None => (id, None),
    }
}
