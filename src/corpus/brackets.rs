//! Coreference brackets, as in CoNLL-U's `Entity=(1-person(2)` and CoNLL-2012's `(1|(2)`.

use std::ops::Range;

use hashbrown::HashMap;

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
    /// Reads the brackets on `tokens`, which is one token, or none for an empty node.
    pub fn read(&mut self, mut brackets: &str, tokens: Range<usize>, line: u64) -> Result<(), Fault> {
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
                entity.close(start..tokens.end, part);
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
    fn close(&mut self, mut span: Range<usize>, part: Option<(&str, &str)>) {
        match part {
            Some((index, count)) if index != count => {
                self.interrupted.extend((index == "1").then_some(span.start));
                return;
            }
            Some(_) => span.start = self.interrupted.pop().unwrap_or(span.start),
            None => {}
        }
        if !span.is_empty() {
            self.mentions.push(Mention { span });
        }
    }
}

/// The entity's id, and which part of how many this is: `e3[1/2]-person`. GUM also writes `person-3-Lord_Byron`.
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
