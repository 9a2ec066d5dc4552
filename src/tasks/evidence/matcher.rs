//! Finding a pattern's matches in a block, in time linear in the block.
//!
//! There is a match at each unit where the pattern can start, and it is the shortest from there.

use hashbrown::HashMap;
use memchr::memmem::Finder;

use super::pattern::{Element, Pattern};
use crate::storage::Block;
use crate::support::error::Result;

/// Looking for more needles than this would take longer than matching the units.
const MAX_NEEDLES: usize = 8;
const MAX_REMEMBERED_UNITS: usize = 1 << 14;

pub(super) struct Matcher<'a> {
    pattern: &'a Pattern<'a>,
    /// For some elements, texts of which a sequence with a match holds one.
    needles: Vec<Vec<Finder<'a>>>,
    /// The elements that accept a unit, as bits, or `None` if it is passed over.
    accepted: HashMap<String, Option<u64>>,
    /// For each unit that is not passed over: its place in the sequence, and the elements that accept it.
    units: Vec<(u32, u64)>,
    /// For each of those and for the end, the elements from which the rest of the pattern matches there.
    viable: Vec<u64>,
}

/// A match in a sequence.
pub(super) struct Match<'a> {
    /// The sequence's number in the journal, and its units.
    pub sequence: u64,
    pub line: &'a str,
    matcher: &'a Matcher<'a>,
    start: usize,
}

impl Match<'_> {
    /// The place in the sequence of its first unit.
    pub fn position(&self) -> usize {
        self.matcher.units[self.start].0 as usize
    }

    /// The place of each unit that an element other than a stretch has matched.
    pub fn positions(&self) -> Vec<usize> {
        let (Matcher { pattern, units, viable, .. }, mut at) = (self.matcher, self.start);
        let mut positions = Vec::new();
        for (index, element) in pattern.elements.iter().enumerate() {
            if let Element::Stretch(_) = element {
                at += viable[at..].iter().take_while(|&elements| elements >> (index + 1) & 1 == 0).count();
            } else {
                positions.push(units[at].0 as usize);
                at += 1;
            }
        }
        positions
    }
}

impl<'a> Matcher<'a> {
    pub fn new(pattern: &'a Pattern<'a>) -> Self {
        let needles = pattern.choices().filter(|terms| terms.len() <= MAX_NEEDLES);
        let needles = needles.filter_map(|terms| terms.iter().map(|term| term.needle().map(Finder::new)).collect());
        Self {
            pattern,
            needles: needles.take(MAX_NEEDLES).collect(),
            accepted: HashMap::new(),
            units: Vec::new(),
            viable: Vec::new(),
        }
    }

    fn may_match(&self, text: &str) -> bool {
        self.needles.iter().all(|needles| needles.iter().any(|needle| needle.find(text.as_bytes()).is_some()))
    }

    pub fn for_each(&mut self, block: &Block, mut visit: impl FnMut(&Match) -> Result<()>) -> Result<()> {
        if !self.may_match(&block.text) {
            return Ok(());
        }
        for (sequence, line) in (block.first..).zip(block.lines()) {
            if self.may_match(line) {
                self.read(line);
                self.find_viable();
                let starts = 0..if self.pattern.anchors[0] { self.units.len().min(1) } else { self.units.len() };
                for start in starts.filter(|&start| self.viable[start] & 1 == 1) {
                    visit(&Match { sequence, line, matcher: self, start })?;
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, line: &str) {
        let accepting = |unit: &str| {
            let token = self.pattern.token(unit)?;
            let accepts = |element: &Element| match element {
                Element::Choice(terms) => terms.iter().any(|term| term.accepts(unit, &token)),
                Element::Any => true,
                Element::Stretch(_) => false,
            };
            Some(self.pattern.elements.iter().rev().fold(0, |bits, element| bits << 1 | u64::from(accepts(element))))
        };
        self.units.clear();
        for (position, unit) in (0..).zip(line.split(' ')) {
            if self.accepted.len() == MAX_REMEMBERED_UNITS {
                self.accepted.clear();
            }
            let elements = *self.accepted.entry_ref(unit).or_insert_with(|| accepting(unit));
            self.units.extend(elements.map(|elements| (position, elements)));
        }
    }

    /// Works backwards from the end of the sequence, so that no choice has to be tried twice.
    fn find_viable(&mut self) {
        let (elements, end) = (&self.pattern.elements, self.units.len());
        let done = 1 << elements.len();
        // For each stretch, from the last: its index, its limit, and the nearest place at which what follows it matches.
        let stretches = elements.iter().enumerate().rev().filter_map(|(index, element)| match element {
            Element::Stretch(most) => Some((index, *most, None)),
            _ => None,
        });
        let mut stretches = Vec::from_iter(stretches);
        self.viable.clear();
        self.viable.resize(end + 1, done);
        for at in (0..end).rev() {
            let mut viable =
                self.units[at].1 & self.viable[at + 1] >> 1 | if self.pattern.anchors[1] { 0 } else { done };
            for (index, most, nearest) in &mut stretches {
                if viable >> (*index + 1) & 1 == 1 {
                    *nearest = Some(at);
                }
                viable |= u64::from(nearest.is_some_and(|nearest| nearest - at <= *most)) << *index;
            }
            self.viable[at] = viable;
        }
    }
}
