//! A suffix automaton (Blumer et al. 1985) of some test sequences. One pass of the corpus through it finds, for each of
//! their units, the longest stretch ending there that the corpus has too.

use hashbrown::HashMap;

const ROOT: u32 = 0;
const NONE: u32 = u32::MAX;
/// Stands after each sequence. No unit of the corpus has this symbol, so no match runs into the next sequence.
const BOUNDARY: u32 = u32::MAX;

/// A set of stretches that end at the same places of the test sequences.
#[derive(Clone, Copy)]
struct State {
    /// That of its longest stretch.
    length: u32,
    /// The state of the longest suffix that is in another.
    link: u32,
    /// Its last entry in [`Automaton::symbols`].
    last_symbol: u32,
    /// The longest of its stretches that the corpus has.
    best: Found,
}

/// A stretch that the corpus has, by its length and the first document with it.
#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    pub length: u32,
    pub document: u64,
}

pub(super) struct Automaton {
    units: HashMap<String, u32>,
    states: Vec<State>,
    transitions: HashMap<(u32, u32), u32>,
    /// Each state's symbols, as a list that links back: a symbol, and the entry before it.
    symbols: Vec<(u32, u32)>,
    /// For each unit that was added, the state of all that was added up to it.
    prefixes: Vec<u32>,
    last: u32,
}

impl Automaton {
    /// About what it takes for each unit that is added.
    pub const BYTES_PER_UNIT: usize = 300;

    pub fn new() -> Self {
        let (root, (units, transitions, symbols, prefixes)) =
            (State { length: 0, link: NONE, last_symbol: NONE, best: Found::default() }, Default::default());
        Self { units, states: vec![root], transitions, symbols, prefixes, last: ROOT }
    }

    pub fn units(&self) -> usize {
        self.prefixes.len()
    }

    pub fn add_sequence(&mut self, units: &[String]) {
        for unit in units {
            let next = self.units.len() as u32;
            let symbol = *self.units.entry_ref(unit).or_insert(next);
            self.extend(symbol);
            self.prefixes.push(self.last);
        }
        self.extend(BOUNDARY);
    }

    fn state(&mut self, state: u32) -> &mut State {
        &mut self.states[state as usize]
    }

    fn new_state(&mut self, length: u32, link: u32) -> u32 {
        self.states.push(State { length, link, last_symbol: NONE, best: Found::default() });
        self.states.len() as u32 - 1
    }

    fn connect(&mut self, from: u32, symbol: u32, to: u32) {
        self.transitions.insert((from, symbol), to);
        let entry = self.symbols.len() as u32;
        let before = std::mem::replace(&mut self.state(from).last_symbol, entry);
        self.symbols.push((symbol, before));
    }

    fn extend(&mut self, symbol: u32) {
        let (mut at, length) = (self.last, self.states[self.last as usize].length + 1);
        let new = self.new_state(length, ROOT);
        self.last = new;
        while at != NONE && !self.transitions.contains_key(&(at, symbol)) {
            self.connect(at, symbol, new);
            at = self.state(at).link;
        }
        let Some(&next) = self.transitions.get(&(at, symbol)) else { return };
        let (length, State { length: next_length, link, last_symbol: mut entry, .. }) =
            (self.state(at).length + 1, *self.state(next));
        if length == next_length {
            self.state(new).link = next;
            return;
        }
        let copy = self.new_state(length, link);
        while let Some(&(symbol, before)) = self.symbols.get(entry as usize) {
            self.connect(copy, symbol, self.transitions[&(next, symbol)]);
            entry = before;
        }
        while let Some(target) = self.transitions.get_mut(&(at, symbol)).filter(|target| **target == next) {
            *target = copy;
            at = self.state(at).link;
        }
        (self.state(next).link, self.state(new).link) = (copy, copy);
    }

    /// Notes the stretches that a sequence of the corpus shares with the test sequences.
    pub fn read(&mut self, document: u64, line: &str) {
        let (mut at, mut length) = (ROOT, 0);
        for unit in line.split(' ') {
            let Some(&symbol) = self.units.get(unit) else {
                (at, length) = (ROOT, 0);
                continue;
            };
            // The root has every symbol.
            at = loop {
                if let Some(&next) = self.transitions.get(&(at, symbol)) {
                    break next;
                }
                at = self.state(at).link;
                length = self.state(at).length;
            };
            length += 1;
            if length > self.state(at).best.length {
                self.state(at).best = Found { length, document };
            }
        }
    }

    /// For each unit that was added, the longest stretch ending in it that has been read.
    pub fn finish(mut self) -> Vec<Found> {
        let mut by_length = Vec::from_iter(1..self.states.len() as u32);
        by_length.sort_unstable_by_key(|&state| (self.states[state as usize].length, state));
        // The corpus has every suffix of what it has.
        for &state in by_length.iter().rev() {
            let State { link, best, .. } = *self.state(state);
            let shorter = self.state(link);
            if best.length > 0 && (shorter.best.length < shorter.length || best.document < shorter.best.document) {
                shorter.best = Found { length: shorter.length, ..best };
            }
        }
        for &state in &by_length {
            let State { link, best, .. } = *self.state(state);
            if best.length == 0 {
                self.state(state).best = self.state(link).best;
            }
        }
        self.prefixes.iter().map(|&state| self.states[state as usize].best).collect()
    }
}
