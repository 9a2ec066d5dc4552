//! From what was read of a document to its record and its sequences.

use super::Scoring;
use super::input::{Item, Line};
use super::record::taken;
use crate::corpus::document::Document;
use crate::corpus::{JsonRecord, normalise};
use crate::english::{Extracted, plain_sentences, push_plain_words};
use crate::support::error::{Error, Result};
use crate::support::view::View;

/// A document on its way to being scored.
#[derive(Default)]
pub(super) struct Pending {
    pub name: String,
    /// Its JSON, without the scores.
    pub record: String,
    /// A sequence on each line.
    pub sequences: String,
    /// The document, for as long as the annotator is yet to give its sequences.
    unannotated: Option<Box<Document>>,
}

impl Scoring {
    pub(super) fn open(&self, item: Item) -> Result<Pending> {
        match item {
            Item::Record(Line { text, source, number }) => {
                let malformed = |cause| Error::input(source.label(), number, cause);
                match JsonRecord::parse(&text, &self.reading, &self.fields.added).map_err(malformed)? {
                    (record, None) => self.pending(record.into_document(&source.name), text).map_err(malformed),
                    // The record is not malformed, so `--skip-bad` must not drop it.
                    (_, Some(field)) => {
                        Err(Error::Exists(format!("{}:{number}: the record {}", source.label(), taken(field))))
                    }
                }
            }
            Item::Sequence(Line { text, source, number }) => {
                self.check_fits(&text).map_err(|cause| Error::input(source.label(), number, cause))?;
                let name = format!("{}:{number}", source.name);
                Ok(Pending { record: self.fields.record(&name, &text), name, sequences: text, unannotated: None })
            }
            Item::Document(mut document) => {
                let (name, text) = (format!("document {}", document.name), original(&mut document));
                let pending = text.and_then(|text| {
                    let record = self.fields.record(&document.name, &text);
                    self.pending(*document, record)
                });
                pending.map_err(|cause| Error::input(name, None, cause))
            }
        }
    }

    /// Tokenised text needs no annotator, and nor does prose in the view `tokens`. The error says what is wrong.
    pub(super) fn pending(&self, mut document: Document, record: String) -> Result<Pending, String> {
        if !document.tokens.is_empty() || (self.view() != View::Tokens && !self.is_tokenised) {
            return Ok(Pending { record, unannotated: Some(document.into()), ..Pending::default() });
        }
        let mut sequences = String::with_capacity(document.text.len() + document.text.len() / 16);
        if self.is_tokenised {
            for line in original(&mut document)?.into_bytes().split_mut(|&byte| byte == b'\n') {
                push_sequence(line, &mut sequences)?;
            }
        } else {
            for sentence in plain_sentences(&document.text) {
                push_plain_words(sentence, &mut sequences);
                sequences.push('\n');
            }
        }
        self.check_fits(&sequences)?;
        Ok(Pending { name: document.name, record, sequences, unannotated: None })
    }

    /// A sequence is scored whole, however many batches its document takes.
    fn check_fits(&self, sequences: &str) -> Result<(), String> {
        self.models[0].why_too_long(sequences).map_or(Ok(()), Err)
    }

    /// Gives their sequences to the documents that lack them. One that fails is replaced by its error.
    pub(super) fn annotate(&self, batch: &mut [Result<Pending>]) -> Result<()> {
        let waiting =
            |(place, pending): (usize, &mut Result<Pending>)| Some((place, pending.as_mut().ok()?.unannotated.take()?));
        let (places, documents): (Vec<_>, Vec<_>) = batch.iter_mut().enumerate().filter_map(waiting).unzip();
        if places.is_empty() {
            return Ok(());
        }
        let (documents, mut done) = (documents.into_iter().map(|document| Ok(((), *document))), 0);
        self.annotator.extract_all(documents, &[self.models[0].styled_view()], |outcome| {
            let slot = &mut batch[places[done]];
            done += 1;
            match (outcome.and_then(|((), extracted)| lines_of(extracted)), &mut *slot) {
                (Ok((name, sequences)), Ok(pending)) => (pending.name, pending.sequences) = (name, sequences),
                (Err(error @ Error::Input { .. }), _) => *slot = Err(error),
                (outcome, _) => outcome.map(drop)?,
            }
            self.input.monitor.check()
        })
    }
}

/// A document's name, and its sequences as ingestion stores them.
fn lines_of(Extracted { name, views, .. }: Extracted) -> Result<(String, String)> {
    let mut lines = String::new();
    for chain in views.into_iter().flat_map(|(_, chains)| chains) {
        push_sequence(&mut chain.units.into_bytes(), &mut lines)
            .map_err(|cause| Error::input(format!("document {name}"), None, cause))?;
    }
    Ok((name, lines))
}

/// Appends the units as a tidy line, unless there are none.
fn push_sequence(units: &mut [u8], lines: &mut String) -> Result<(), String> {
    match normalise(units)? {
        "" => {}
        line => lines.extend([line, "\n"]),
    }
    Ok(())
}

/// The text as it was written, before its lines were joined into paragraphs.
fn original(document: &mut Document) -> Result<String, String> {
    let mut text = String::with_capacity(document.text.len());
    let written = document.write_original(|piece| {
        text.push_str(piece);
        Ok(())
    });
    written.map(|()| text).map_err(|error| error.to_string())
}
