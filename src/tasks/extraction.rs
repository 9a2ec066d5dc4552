//! Turning files into sequences of a model's tokens, without storing them.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use crate::corpus::{InputFormat, Lines, Source};
use crate::english::{Extracted, InputOptions};
use crate::models::lexicon::Lexicon;
use crate::models::projection::Projection;
use crate::support::error::Result;
use crate::support::unit::UNKNOWN;

/// A sequence of units, with the name of its document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ExtractedSequence {
    /// The document's id, or else its file's name.
    pub document: String,
    /// Its units. There is at least one.
    pub units: Vec<String>,
}

/// As [`extract_through`], with `<unk>` for each token that is not in the vocabulary.
pub(crate) fn extract_known(
    lexicon: &Lexicon,
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    mut each: impl FnMut(ExtractedSequence) -> Result<()>,
) -> Result<()> {
    extract_through(&lexicon.state.projection, paths, input, |mut sequence| {
        let ids = lexicon.ids(&sequence.units.iter().map(String::as_str).collect_vec())?;
        for (unit, _) in sequence.units.iter_mut().zip(ids).filter(|(_, id)| id.is_none()) {
            *unit = UNKNOWN.into();
        }
        each(sequence)
    })
}

/// Hands `each` the sequences of the documents at `paths`, in the view and the tokens of `projection`.
pub(crate) fn extract_through(
    projection: &Projection,
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    mut each: impl FnMut(ExtractedSequence) -> Result<()>,
) -> Result<()> {
    extract_through_each(std::slice::from_ref(projection), paths, input, |(_, sequence)| each(sequence))
}

/// Annotates the documents once for several projections, and gives each sequence with the index of its projection. A
/// file of sequences is read with the first projection only.
pub(crate) fn extract_through_each(
    projections: &[Projection],
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    mut each: impl FnMut((usize, ExtractedSequence)) -> Result<()>,
) -> Result<()> {
    for_each_part(projections, paths, input, &mut |part| {
        let named = |units| (part.projection, ExtractedSequence { document: part.document.into(), units });
        part.sequences.map(named).try_for_each(&mut each)
    })
}

/// Hands `each` the name and the sequences of each document, even if it has none. Each line of a file of sequences is a
/// document.
pub(crate) fn extract_documents(
    projection: &Projection,
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    mut each: impl FnMut(String, Vec<Vec<String>>) -> Result<()>,
) -> Result<()> {
    for_each_part(std::slice::from_ref(projection), paths, input, &mut |Part { document, line, sequences, .. }| {
        each(line.map_or_else(|| document.into(), |line| format!("{document}:{line}")), sequences.collect())
    })
}

/// What one projection makes of a document, or of one line of a file of sequences.
struct Part<'a> {
    projection: usize,
    document: &'a str,
    line: Option<u64>,
    sequences: &'a mut dyn Iterator<Item = Vec<String>>,
}

fn for_each_part(
    projections: &[Projection],
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    each: &mut dyn FnMut(Part) -> Result<()>,
) -> Result<()> {
    let (annotator, views) = (input.annotator(), projections.iter().map(Projection::styled_view).collect_vec());
    let options = input.read_options_for(&projections.iter().map(Projection::view).collect_vec());
    let is_sequences =
        |source: &Result<Source>| source.as_ref().is_ok_and(|source| source.format == InputFormat::Sequences);
    let mut sources = input.sources(paths).peekable();
    while sources.peek().is_some() {
        let documents = sources.peeking_take_while(|source| !is_sequences(source));
        let sink = input.sink(|Extracted { name, views, .. }| {
            views.into_iter().enumerate().try_for_each(|(projection, (_, chains))| {
                let sequences =
                    &mut chains.into_iter().filter_map(|chain| project(&projections[projection], &chain.units));
                each(Part { projection, document: &name, line: None, sequences })
            })
        });
        annotator.extract_all(InputOptions::documents(documents, &options), &views, sink)?;
        while let Some(source) = sources.next_if(is_sequences) {
            project_lines(&projections[0], &source?, input, each)?;
        }
    }
    Ok(())
}

fn project_lines(
    projection: &Projection,
    source: &Source,
    input: &InputOptions,
    each: &mut dyn FnMut(Part) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::new(source.open()?, source.label());
    while let Some(line) = lines.next_line().transpose() {
        input.monitor.check()?;
        if let Some(units) = input.tolerate(line)?.and_then(|line| project(projection, line.text)) {
            let line = Some(lines.position().lines);
            each(Part { projection: 0, document: &source.name, line, sequences: &mut [units].into_iter() })?;
        }
    }
    Ok(())
}

/// `None` if no unit is left.
fn project(projection: &Projection, line: &str) -> Option<Vec<String>> {
    let units = line.split_ascii_whitespace().filter_map(|unit| projection.apply(unit).map(String::from)).collect_vec();
    (!units.is_empty()).then_some(units)
}
