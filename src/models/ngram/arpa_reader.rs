//! Making a model of an ARPA file, as a stream.

use std::io::Read;

use super::arpa_text::{ArpaText, Row, fields};
use crate::models::lexicon::{Anchors, END_ID, FIRST_ID, Importer, Lexicon, START_ID, UNKNOWN_ID};
use crate::models::ngram::{BackoffBuilder, MAX_LOG10, NgramState, Weights};
use crate::models::projection::Projection;
use crate::storage::Db;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::sort::ScratchSpace;
use crate::support::spool::Spool;
use crate::support::unit::{END, START, UNKNOWN, View};

/// Stands for `<unk>` in a file that has no such unit, as in KenLM.
const UPPER_UNKNOWN: &str = "<UNK>";
/// The memory that looking up one unit takes, beside its text, in a batch where no two units are the same.
const BYTES_PER_UNIT: usize = 200;

/// Writes a model's tables into `db`. `length` is that of the text in bytes, if it is known. The vocabulary keeps
/// each unit as it is written.
pub(crate) fn read_arpa(
    reader: impl Read,
    label: &str,
    length: Option<u64>,
    db: &Db,
    space: &ScratchSpace,
    monitor: &Monitor,
) -> Result<(Lexicon, NgramState)> {
    let mut text = ArpaText::open(reader, label, length)?;
    let highest = text.sizes.len();
    let mut builder = BackoffBuilder::new(highest, FIRST_ID + text.sizes[0] as u32, space.clone());
    let (mut lexicon, unknown) = read_unigrams(&mut text, &mut builder, label, db, space, monitor)?;
    for order in 2..=highest {
        let (mut batch, mut done) = (Batch::default(), 0);
        let (stage, total) = (format!("reading {order}-grams"), Some(text.sizes[order - 1]));
        text.for_each_row(order, |mut row| {
            if order == highest {
                row.weights.backoff = 0.0;
            }
            if can_be_queried(row.units) {
                batch.push(row, unknown);
            }
            done += 1;
            if batch.text.len() + batch.rows.len() * order * BYTES_PER_UNIT > space.bytes / 3 {
                std::mem::take(&mut batch).add_to(&mut builder, &lexicon, label)?;
                monitor.progress(&stage, done, total, "")?;
            }
            Ok(())
        })?;
        batch.add_to(&mut builder, &lexicon, label)?;
    }
    if let Some(line) = text.finish()? {
        monitor.warn(format!("{label}:{line}: the text after \\end\\ is left out"));
    }
    let repeated = |first, second| Error::input(label, second, format!("line {first} has this n-gram too; keep one"));
    let state = builder.finish(&mut lexicon, monitor, repeated)?;
    Ok((lexicon, state))
}

/// Queries are split at form feeds, here as in KenLM's `query`, so an n-gram that holds one is never looked up.
fn can_be_queried(units: &str) -> bool {
    memchr::memchr2(0, b'\x0c', units.as_bytes()).is_none()
}

/// Returns the vocabulary, and how the file spells `<unk>`.
fn read_unigrams(
    text: &mut ArpaText<impl Read>,
    builder: &mut BackoffBuilder,
    label: &str,
    db: &Db,
    space: &ScratchSpace,
    monitor: &Monitor,
) -> Result<(Lexicon, &'static str)> {
    let mut importer = Importer::new(Projection::plain(View::Tokens), space);
    // Each ordinary unit's line, by id, for the message about a repeated one.
    let mut lines = Spool::new(&space.folder);
    let (mut is_listed, is_highest) = ([false; FIRST_ID as usize], text.sizes.len() == 1);
    let mut add = |unit: &str, weights: Weights, line: u64, is_listed: &mut [bool]| {
        let id = importer.push(unit, 0, |cause| Error::input(label, line, cause))?;
        match is_listed.get_mut(id as usize) {
            Some(is_listed) => *is_listed = true,
            None => lines.write(&[line])?,
        }
        monitor.check()?;
        builder.push(&[id], if is_highest { Weights { backoff: 0.0, ..weights } } else { weights }, line)
    };
    let (mut upper, mut left_out, mut first_left_out) = (None, 0u64, None);
    text.for_each_row(1, |Row { line, units, weights }| {
        if !can_be_queried(units) {
            left_out += 1;
            first_left_out.get_or_insert(line);
            return Ok(());
        }
        if units == UPPER_UNKNOWN && upper.is_none() {
            upper = Some((weights, line));
            return Ok(());
        }
        add(units, weights, line, &mut is_listed)
    })?;
    if let Some(line) = first_left_out {
        monitor.warn(format!(
            "{label}:{line}: no query can hold a unit with a form feed or NUL in it, so such units ({left_out}) and their n-grams are left out"
        ));
    }
    let unknown = if upper.is_some() && !is_listed[UNKNOWN_ID as usize] { UPPER_UNKNOWN } else { UNKNOWN };
    if let Some((weights, line)) = upper {
        add(if unknown == UPPER_UNKNOWN { UNKNOWN } else { UPPER_UNKNOWN }, weights, line, &mut is_listed)?;
    }
    for (id, unit) in [(UNKNOWN_ID, UNKNOWN), (START_ID, START), (END_ID, END)] {
        if !is_listed[id as usize] {
            add(unit, Weights { probability: -MAX_LOG10, backoff: 0.0 }, 0, &mut is_listed)?;
            if id != START_ID {
                monitor.warn(format!("{label} has no {unit}, which gets a log10 probability of -{MAX_LOG10}"));
            }
        }
    }
    let lexicon = importer.finish(db, |id, cause| {
        let mut line = [0u64];
        let read = lines.read(&mut (u64::from(id - FIRST_ID) * 8), &mut line);
        read.map_or_else(|error| error, |()| Error::input(label, line[0], cause))
    })?;
    Ok((lexicon, unknown))
}

/// Rows whose units are yet to be looked up.
#[derive(Default)]
struct Batch {
    /// Each row's units, a line each.
    text: String,
    rows: Vec<(Weights, u64)>,
}

impl Batch {
    fn push(&mut self, Row { line, units, weights }: Row, unknown: &str) {
        let (start, mut units) = (self.text.len(), fields(units).enumerate().peekable());
        while let Some((at, unit)) = units.next() {
            // No sequence can hold an n-gram such as IRSTLM's `<s> <s>`.
            if (unit == START && at > 0) || (unit == END && units.peek().is_some()) {
                return self.text.truncate(start);
            }
            self.text.push_str(if unit == unknown { UNKNOWN } else { unit });
            self.text.push(if units.peek().is_some() { ' ' } else { '\n' });
        }
        self.rows.push((weights, line));
    }

    fn add_to(self, builder: &mut BackoffBuilder, lexicon: &Lexicon, label: &str) -> Result<()> {
        let texts = Vec::from_iter(self.text.lines());
        let ngrams = lexicon.encode(&texts, Anchors::NONE)?;
        for ((ids, text), (weights, line)) in ngrams.iter().zip(texts).zip(self.rows) {
            if ids.contains(&UNKNOWN_ID)
                && let Some((unit, _)) =
                    text.split(' ').zip(ids).find(|&(unit, &id)| id == UNKNOWN_ID && unit != UNKNOWN)
            {
                return Err(Error::input(label, line, format!("{unit:?} is not among the 1-grams; list it there")));
            }
            builder.push(ids, weights, line)?;
        }
        Ok(())
    }
}
