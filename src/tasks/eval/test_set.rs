//! Test sequences, kept so that they are annotated once however often they are read.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::storage::{decode, encode};
use crate::support::error::Result;
use crate::support::spool::Spool;

/// A unit to take out of a sequence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question {
    /// Its place among the stored units, from 0.
    pub gap: usize,
    /// The units to choose from, the true one among them. Without any, the whole vocabulary is ranked.
    pub choices: Option<Vec<String>>,
}

/// A test sequence, as a store would hold it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Case {
    pub document: String,
    /// One unit at least, with single spaces between them, and no `<s>` or `</s>`.
    pub text: String,
    pub questions: Vec<Question>,
}

impl Case {
    pub fn new(document: &str, text: impl Into<String>) -> Self {
        Self { document: document.into(), text: text.into(), questions: Vec::new() }
    }

    pub fn units(&self) -> impl Iterator<Item = &str> {
        self.text.split(' ')
    }

    pub fn target(&self, question: &Question) -> &str {
        self.units().nth(question.gap).unwrap_or_default()
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.document.len() + self.text.len()
    }
}

/// Cases in order, in a scratch file once they are many.
pub(crate) struct TestSet {
    spool: Spool,
    sequences: u64,
    documents: u64,
    last_document: Option<String>,
    fingerprint: u64,
}

impl TestSet {
    pub fn new(scratch: &Path) -> Self {
        Self { spool: Spool::new(scratch), sequences: 0, documents: 0, last_document: None, fingerprint: 0 }
    }

    pub fn push(&mut self, case: &Case) -> Result<()> {
        self.sequences += 1;
        self.documents += u64::from(self.last_document.replace(case.document.clone()).as_ref() != Some(&case.document));
        let bytes = encode(case)?;
        self.fingerprint = xxhash_rust::xxh3::xxh3_64_with_seed(&bytes, self.fingerprint);
        self.spool.write_frame(&bytes)
    }

    /// How many documents it has. Consecutive sequences with the same document name count as one.
    pub fn documents(&self) -> u64 {
        self.documents
    }

    /// A hash of all the cases.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub fn sequences(&self) -> u64 {
        self.sequences
    }

    pub fn cases(&self) -> impl Iterator<Item = Result<Case>> {
        let (mut at, mut bytes) = (0, Vec::<u8>::new());
        (0..self.sequences).map(move |_| self.spool.read_frame(&mut at, &mut bytes).and_then(|()| decode(&bytes)))
    }
}
