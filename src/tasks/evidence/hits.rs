//! Turning a match into a hit: its document, its units, and the sentences that they came from.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;

use super::matcher::Match;
use crate::storage::{Db, Places, StoredDocument, TextReader};
use crate::support::error::Result;
use crate::support::unit::View;

/// How many units a hit shows on each side.
const CONTEXT_UNITS: usize = 6;
/// A word of the view `tokens` is looked for within so many bytes of the end of the word before it.
const MAX_SKIPPED_BYTES: usize = 256;

/// One place where a pattern occurs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The document's name.
    pub document: String,
    /// Which of the document's sequences in this view has it, counted from 0.
    pub sequence: u64,
    /// The place of its first unit in that sequence, counted from 0.
    pub position: usize,
    /// The stored units from its first to its last, with those of any stretch between.
    pub units: Vec<String>,
    /// A few units before it in its sequence.
    pub before: Vec<String>,
    /// A few units after it.
    pub after: Vec<String>,
    /// The original sentences, from that of its first unit to that of its last. `None` if the store does not have the
    /// document's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// For each unit that the pattern names, or has `_` for: the start and end in `text` of the words that gave it. They
    /// are counted in characters (Unicode code points) from 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<[usize; 2]>,
    /// Where `text` starts in the whole document, in characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// The document's metadata.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub meta: BTreeMap<String, String>,
}

/// Makes hits. They are cheapest in the journal's order, since it holds what it has read of the last document.
pub(super) struct Hits<'a> {
    db: &'a Db,
    view: View,
    document: Option<(StoredDocument, Option<Places>)>,
    text: TextReader,
    /// The last hit's sequence and position, and the byte of that unit. A long sequence may have very many hits.
    last: (u64, usize, usize),
}

/// Some sentences of a document, where they start in it, and the marks within them.
type Passage = (String, u64, Vec<[usize; 2]>);

impl<'a> Hits<'a> {
    pub fn new(db: &'a Db, view: View) -> Self {
        Self { db, view, document: None, text: TextReader::default(), last: (0, 0, 0) }
    }

    pub fn of(&mut self, id: u64, found: &Match) -> Result<Hit> {
        let (document, places) = match self.document.take().filter(|(document, _)| document.id == id) {
            Some(held) => held,
            None => {
                let document = self.db.document(id)?;
                let places = self.db.places(&document, self.view)?;
                (document, places)
            }
        };
        let (positions, position) = (found.positions(), found.position());
        let sequence = found.sequence.saturating_sub(document.sequences(self.view).unwrap_or_default().start);
        let passage = match &places {
            Some(places) if self.view == View::Tokens => {
                self.sentence(&document, places, sequence as usize, found.line, &positions)?
            }
            Some(places) => self.sentences(&document, places, sequence as usize, &positions)?,
            None => None,
        };
        let (text, offset, marks) =
            passage.map_or_else(Default::default, |(text, at, marks)| (Some(text), Some(at), marks));
        let (before, rest) = found.line.split_at(self.byte_of(found));
        let mut before = before.split_terminator(' ').rev().take(CONTEXT_UNITS).map(String::from).collect_vec();
        before.reverse();
        let mut rest = rest.split(' ').map(String::from);
        let units = rest.by_ref().take(positions[positions.len() - 1] + 1 - position).collect();
        let (name, meta, after) =
            (document.name.clone(), document.metadata.clone(), rest.take(CONTEXT_UNITS).collect());
        self.document = Some((document, places));
        Ok(Hit { document: name, sequence, position, units, before, after, text, marks, offset, meta })
    }

    /// Where the match starts in its line.
    fn byte_of(&mut self, found: &Match) -> usize {
        let (sequence, position, byte) = self.last;
        let (passed, byte) =
            if sequence == found.sequence && position <= found.position() { (position, byte) } else { (0, 0) };
        let skipped =
            found.line[byte..].split_inclusive(' ').take(found.position() - passed).map(str::len).sum::<usize>();
        self.last = (found.sequence, found.position(), byte + skipped);
        byte + skipped
    }

    /// The text of these sentences, without the whitespace after the last.
    fn read(&mut self, document: &StoredDocument, places: &Places, sentences: Range<usize>) -> Result<(String, u64)> {
        let start = |sentence: usize| places.sentence_starts.get(sentence).map_or(u64::MAX, |&start| start.into());
        let mut text = self.text.read(self.db, document, start(sentences.start)..start(sentences.end))?;
        text.truncate(text.trim_end().len());
        Ok((text, start(sentences.start)))
    }

    /// In a view of events, each unit's place is stored.
    fn sentences(
        &mut self,
        document: &StoredDocument,
        places: &Places,
        sequence: usize,
        positions: &[usize],
    ) -> Result<Option<Passage>> {
        let units = places.of_sequence(sequence);
        let Some(matched) = units.get(positions[0]..=positions[positions.len() - 1]) else { return Ok(None) };
        let starts = matched.iter().filter(|place| !place.is_empty()).map(|place| place.start);
        let Some((first, last)) = starts.minmax().into_option() else { return Ok(None) };
        let after = |at: u32| places.sentence_starts.partition_point(|&start| start <= at);
        let (text, offset) = self.read(document, places, after(first).saturating_sub(1)..after(last))?;
        let mark = |&position: &usize| {
            [units[position].start, units[position].end].map(|at| u64::from(at).saturating_sub(offset) as usize)
        };
        Ok(Some((text, offset, positions.iter().map(mark).collect())))
    }

    /// In the view `tokens` a sequence is one sentence, whose words are found by reading along it.
    fn sentence(
        &mut self,
        document: &StoredDocument,
        places: &Places,
        sequence: usize,
        line: &str,
        positions: &[usize],
    ) -> Result<Option<Passage>> {
        let (text, offset) = self.read(document, places, sequence..sequence + 1)?;
        let (mut rest, mut at, mut marks) = (text.as_str(), 0, Vec::new());
        for (position, unit) in line.split(' ').enumerate().take(positions[positions.len() - 1] + 1) {
            let blank = rest.len() - rest.trim_start().len();
            // A supplied token has `_` where its text has a space.
            let is_here = |bytes: &[u8]| {
                bytes.iter().zip(unit.bytes()).all(|(&a, b)| a == b || (b == b'_' && a.is_ascii_whitespace()))
            };
            let found = rest.as_bytes()[blank..].windows(unit.len()).take(MAX_SKIPPED_BYTES).position(is_here);
            let bytes = found.map_or(0..0, |skipped| blank + skipped..blank + skipped + unit.len());
            let start = at + rest[..bytes.start].chars().count();
            (at, rest) = (start + rest[bytes.clone()].chars().count(), &rest[bytes.end..]);
            if positions.contains(&position) {
                marks.push([start, at]);
            }
        }
        Ok(Some((text, offset, marks)))
    }
}
