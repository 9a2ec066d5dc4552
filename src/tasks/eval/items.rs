//! The file of `--per-item` and `--items`: a JSON object for each gap.

use std::io::{BufRead, BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Outcome;
use super::rank::Rank;
use super::test_set::{Case, Question, TestSet};
use crate::corpus::{CompressedWriter, Compression, Lines, NOT_UTF8, is_text, normalise};
use crate::support::error::{AtPath, Error, Result};
use crate::support::partial::Partial;

/// Also reads `1.0`, which is how pandas writes a column of whole numbers once one is missing.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
struct WholeNumber(u64);

impl TryFrom<f64> for WholeNumber {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let whole = number as u64;
        if whole as f64 == number { Ok(Self(whole)) } else { Err(format!("{number} is not a whole number from 0 up")) }
    }
}

#[derive(Serialize, Deserialize)]
struct Item<Text> {
    #[serde(default)]
    document: Text,
    /// Counts the test sequences from 1. The gaps of one sequence share it.
    sequence: Option<WholeNumber>,
    gap: WholeNumber,
    target: Option<Text>,
    #[serde(skip_deserializing)]
    rank: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    choices: Option<Vec<String>>,
    units: Vec<Text>,
}

pub(crate) struct ItemWriter<'a> {
    path: &'a Path,
    file: BufWriter<Box<dyn CompressedWriter>>,
    partial: Partial,
    sequences: u64,
}

impl<'a> ItemWriter<'a> {
    pub fn create(path: &'a Path, force: bool) -> Result<Self> {
        let partial = Partial::new_file(path, force)?;
        Ok(Self {
            path,
            file: BufWriter::new(Compression::of(path).writer(partial.handle()).at(path)?),
            partial,
            sequences: 0,
        })
    }

    pub fn finish(mut self) -> Result<()> {
        self.file.flush().and_then(|()| self.file.get_mut().end()).at(self.path)?;
        self.partial.finish()
    }

    pub fn write(&mut self, &Outcome { case, answers, .. }: &Outcome) -> Result<()> {
        self.sequences += 1;
        for (question, answer) in case.questions.iter().zip(answers) {
            let item = Item {
                document: case.document.as_str(),
                sequence: Some(WholeNumber(self.sequences)),
                gap: WholeNumber(question.gap as u64),
                target: Some(case.target(question)),
                rank: answer.rank.map(Rank::mean),
                choices: question.choices.clone(),
                units: case.units().collect(),
            };
            serde_json::to_writer(&mut self.file, &item).map_err(std::io::Error::from).at(self.path)?;
            self.file.write_all(b"\n").at(self.path)?;
        }
        Ok(())
    }
}

/// An item's sequence number, and its case with one question.
fn parse(line: &[u8]) -> Result<(Option<u64>, Case), String> {
    if !is_text(line) {
        return Err(NOT_UTF8.into());
    }
    let Item::<String> { document, sequence, gap, target, choices, units, .. } =
        serde_json::from_slice(line).map_err(|cause| {
            let cause = cause.to_string().replace("line 1 ", "");
            format!("not an item ({cause}); each line needs units and gap, as --per-item writes them")
        })?;
    let (sequence, gap) = (sequence.map(|number| number.0), gap.0 as usize);
    let found = units.get(gap).ok_or_else(|| format!("gap {gap} is not among {} units; count from 0", units.len()))?;
    if let Some(target) = target.filter(|target| target != found) {
        return Err(format!("the unit at gap {gap} is {found:?}, not the target {target:?}; count from 0"));
    }
    let is_plain = |unit: &String| normalise(&mut unit.clone().into_bytes()) == Ok(unit) && !unit.contains(' ');
    if let Some(unit) = units.iter().chain(choices.iter().flatten()).find(|unit| unit.is_empty() || !is_plain(unit)) {
        return Err(format!("{unit:?} is not a unit; give each one apart, without whitespace, <s> or </s>"));
    }
    if choices.as_ref().is_some_and(|choices| !choices.contains(found)) {
        return Err(format!("the target {found:?} is not among the choices; add it"));
    }
    Ok((sequence, Case { document, text: units.join(" "), questions: vec![Question { gap, choices }] }))
}

/// Adds the sequences of a file of items to `set`, with their gaps. Returns whether they are multiple-choice.
pub(crate) fn read_items(reader: impl BufRead, label: &str, set: &mut TestSet) -> Result<bool> {
    let mut lines = Lines::new(reader, label);
    let (mut open, mut has_choices) = (None::<(Option<u64>, Case)>, None);
    while lines.advance()? {
        if lines.bytes().is_empty() {
            continue;
        }
        let wrong = |cause: String| Error::input(label, lines.position().lines, cause);
        if let Some(cause) = lines.refusal_of_line_ends() {
            return Err(wrong(cause.into()));
        }
        let (number, case) = parse(lines.bytes()).map_err(wrong)?;
        let is_choice = case.questions[0].choices.is_some();
        if *has_choices.get_or_insert(is_choice) != is_choice {
            return Err(wrong("some items have choices and some have none; keep each task in its own file".into()));
        }
        match &mut open {
            Some((held_number, held)) if number.is_some() && *held_number == number && held.text == case.text => {
                held.questions.extend(case.questions);
            }
            _ => open.replace((number, case)).map_or(Ok(()), |(_, whole)| set.push(&whole))?,
        }
    }
    let (_, last) = open.ok_or_else(|| Error::input(label, None, "it has no items; write some with --per-item"))?;
    set.push(&last).map(|()| has_choices == Some(true))
}
