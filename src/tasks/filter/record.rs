//! A document's scores, and the line of JSON that has them.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

use crate::corpus::ReadOptions;
use crate::support::error::{Error, Result};

/// The fields that a record gains. The last two come from a second model.
const ADDED: [&str; 6] = ["perplexity", "log10", "length", "unknown", "against_perplexity", "difference"];

/// How likely a model finds a document: all its sequences together, each from `<s>` to `</s>`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DocumentScore {
    /// As [`Evaluation::perplexity_with_end`](crate::Evaluation::perplexity_with_end); lower is likelier. `None` if the
    /// document gives no sequence.
    pub perplexity: Option<f64>,
    /// The logarithm of its probability, to base 10.
    pub log10: f64,
    /// How many units were scored, each `</s>` among them.
    pub length: u64,
    /// How many of them are `<unk>` to the model.
    pub unknown: u64,
    /// Its perplexity under the model in [`FilterOptions::against`](crate::FilterOptions::against).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against_perplexity: Option<f64>,
    /// Moore and Lewis's difference of cross-entropies: log10 of `perplexity` less log10 of `against_perplexity`. Below 0,
    /// the document is more like the first model's corpus than like the second's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<f64>,
}

impl DocumentScore {
    pub(super) fn add(&mut self, log10: f64, length: u64, unknown: u64) {
        self.log10 += log10;
        self.length += length;
        self.unknown += unknown;
    }

    /// These sums with what follows from them, and from those of a second model.
    pub(super) fn completed(self, against: Option<Self>) -> Self {
        let entropy = |sums: Self| (sums.length > 0).then(|| -sums.log10 / sums.length as f64);
        let (own, other) = (entropy(self), against.and_then(entropy));
        let [perplexity, against_perplexity] = [own, other].map(|entropy| entropy.map(|entropy| 10f64.powf(entropy)));
        Self { perplexity, against_perplexity, difference: own.zip(other).map(|(own, other)| own - other), ..self }
    }
}

/// A document with its scores.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScoredDocument {
    /// Its id, or else its file's name. A line of `sequences` is called `FILE:LINE`.
    pub document: String,
    /// Its scores.
    pub score: DocumentScore,
    /// A JSON object on one line: a JSONL record exactly as it was written, or else the document's id and text, and after
    /// those the fields of `score`.
    pub json: String,
}

/// The names of a record's fields.
pub(super) struct Fields {
    /// Those that it gains.
    pub added: Vec<String>,
    /// As they stand in JSON: the same, and then those of the id and the text.
    quoted_added: Vec<String>,
    quoted_own: [String; 2],
}

impl Fields {
    pub fn new(prefix: &str, has_second_model: bool, reading: &ReadOptions) -> Result<Self> {
        let count = if has_second_model { ADDED.len() } else { ADDED.len() - 2 };
        let added = Vec::from_iter(ADDED[..count].iter().map(|name| format!("{prefix}{name}")));
        let own = [&reading.id_field, &reading.text_field];
        if let Some(name) = own.iter().find(|name| added.contains(name)) {
            return Err(Error::Usage(format!("each record {}", taken(name))));
        }
        let quoted = |name: &String| Value::from(name.as_str()).to_string();
        Ok(Self { quoted_added: added.iter().map(quoted).collect(), quoted_own: own.map(quoted), added })
    }

    /// The record of a document that was not read from JSONL.
    pub fn record(&self, name: &str, text: &str) -> String {
        let [id_field, text_field] = &self.quoted_own;
        format!("{{{id_field}:{},{text_field}:{}}}", Value::from(name), Value::from(text))
    }

    /// Adds the scores to the text of an object that has fields already. The rest of it stays as it is written.
    pub fn add_to(&self, record: &mut String, score: &DocumentScore) {
        let DocumentScore { perplexity, log10, length, unknown, against_perplexity, difference } = *score;
        let values: [Value; ADDED.len()] = [
            perplexity.into(),
            log10.into(),
            length.into(),
            unknown.into(),
            against_perplexity.into(),
            difference.into(),
        ];
        record.pop();
        record.reserve_exact(self.quoted_added.iter().map(|name| name.len() + 24).sum());
        for (name, value) in self.quoted_added.iter().zip(values) {
            // Writing to a string cannot fail.
            let _ = write!(record, ",{name}:{value}");
        }
        record.push('}');
    }
}

/// The end of the message about a record that has one of the added fields.
pub(super) fn taken(name: &str) -> String {
    format!("has a field {name:?} already; give --field-prefix, such as lm_, to rename the fields that are added")
}
