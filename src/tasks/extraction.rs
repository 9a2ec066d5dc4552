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
    let (annotator, views) = (input.annotator(), projections.iter().map(Projection::view).collect_vec());
    let options = input.read_options_for(&views);
    let is_sequences =
        |source: &Result<Source>| source.as_ref().is_ok_and(|source| source.format == InputFormat::Sequences);
    let mut sources = input.sources(paths).peekable();
    while sources.peek().is_some() {
        let documents = sources.peeking_take_while(|source| !is_sequences(source));
        let sink = input.sink(|Extracted { name, views, .. }| {
            for (index, (_, sequences)) in views.into_iter().enumerate() {
                let projected =
                    sequences.into_iter().filter_map(|line| project(&projections[index], &name, line.split(' ')));
                projected.map(|sequence| (index, sequence)).try_for_each(&mut each)?;
            }
            Ok(())
        });
        annotator.extract_all(InputOptions::documents(documents, &options), &views, sink)?;
        while let Some(source) = sources.next_if(is_sequences) {
            project_lines(&projections[0], &source?, input, |sequence| each((0, sequence)))?;
        }
    }
    Ok(())
}

fn project_lines(
    projection: &Projection,
    source: &Source,
    input: &InputOptions,
    mut each: impl FnMut(ExtractedSequence) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::new(source.open()?, source.label());
    while let Some(line) = lines.next_line().transpose() {
        input.monitor.check()?;
        let units = input.tolerate(line)?.map_or("", |line| line.text).split_ascii_whitespace();
        project(projection, &source.name, units).map_or(Ok(()), &mut each)?;
    }
    Ok(())
}

fn project(
    projection: &Projection,
    document: &str,
    units: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<ExtractedSequence> {
    let units: Vec<_> =
        units.into_iter().filter_map(|unit| projection.apply(unit.as_ref()).map(String::from)).collect();
    (!units.is_empty()).then(|| ExtractedSequence { document: document.into(), units })
}
