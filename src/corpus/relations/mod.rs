//! Readers of discourse relations: GUM's `PDTB=` CoNLL-U, DISRPT's `.rels` and CoNLL-2016's folders.
//!
//! The connective that annotators inserted into an implicit relation is never read, since it gives the sense away.

mod conll2016;
mod files;
mod gum;
mod rels;
mod trees;

use std::ops::Range;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::corpus::document::Document;
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::learn;
use crate::support::monitor::Monitor;
use crate::support::shares;
use files::Files;
pub use files::RelationFormat;
pub(crate) use trees::Trees;

/// A document and the relations in it.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Discourse {
    pub document: Document,
    pub trees: Trees,
    pub relations: Vec<Relation>,
    /// Where the input has only some sentences of a document: each token's position in the whole.
    pub positions: Option<Vec<usize>>,
    /// Whether it is CoNLL-2016 data, whose scorer knows 15 senses.
    pub is_conll2016: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Relation {
    pub id: Option<u64>,
    pub is_explicit: bool,
    /// Ascending. Empty for an implicit relation, and where the input does not say.
    pub connective: Vec<usize>,
    /// The tokens of Arg1 and Arg2, each as one or more ascending spans that do not overlap.
    pub arguments: [Vec<Range<usize>>; 2],
    /// A prediction is right if it is any of these. Empty when the relation is yet to be labelled.
    pub senses: Vec<String>,
}

/// What a reader does with each document.
type Visit<'a> = &'a mut dyn FnMut(Discourse) -> Result<()>;

/// Visits each document below `paths` that has relations. One that comes in several formats is visited once.
pub(crate) fn read(
    paths: &[PathBuf],
    format: Option<RelationFormat>,
    budget: Budget,
    monitor: &Monitor,
    visit: Visit<'_>,
) -> Result<()> {
    // A file and its companion may be decompressed at the same time, and share half of the budget.
    let files = Files::find(paths, format, shares::SMALL_INPUT_WINDOW.of(budget))?;
    let (mut seen, mut repeated) = (HashSet::default(), 0);
    let mut once = |discourse: Discourse| {
        monitor.check()?;
        if discourse.relations.is_empty() {
            return Ok(());
        }
        let Document { name, tokens, .. } = &discourse.document;
        let words = tokens.iter().fold(0, |words, token| learn::combine(words, learn::hash(&token.form)));
        if seen.insert((name.clone(), words)) {
            return visit(discourse);
        }
        repeated += 1;
        Ok(())
    };
    for (format, source) in &files.relations {
        match format {
            RelationFormat::Conllu => gum::read(source, &files, monitor, &mut once)?,
            RelationFormat::Rels => rels::read(source, &files, monitor, &mut once)?,
            RelationFormat::Conll2016 => conll2016::read(source, &mut once)?,
        }
    }
    if repeated > 0 {
        monitor.warn(format!("documents that were given more than once are read once ({repeated} repeats)"));
    }
    if seen.is_empty() {
        let cause = "no discourse relations are here; give CoNLL-U with PDTB= in MISC, DISRPT .rels files, or a \
                     folder with relations.json and parses.json";
        return Err(Error::input(paths.iter().map(|path| path.display()).join(", "), None, cause));
    }
    Ok(())
}

impl Relation {
    /// Puts the parts in order, and checks them against the document's length.
    fn checked(mut self, length: usize) -> Result<Self, String> {
        if self.arguments.iter().any(Vec::is_empty) {
            return Err("an argument of the relation has no tokens; give both, or remove it".into());
        }
        let last_tokens = self.arguments.iter().flatten().map(|span| span.end - 1);
        if last_tokens.chain(self.connective.iter().copied()).any(|token| token >= length) {
            let advice = "positions count from the start of the document, so keep that whole";
            return Err(format!("the relation points past the document's {length} tokens; {advice}"));
        }
        self.connective = self.connective.into_iter().sorted_unstable().dedup().collect();
        self.arguments = self.arguments.map(joined);
        self.senses = self.senses.iter().filter_map(|sense| in_pdtb_case(sense)).unique().collect();
        Ok(self)
    }
}

/// Sorts spans, and joins those that overlap or touch.
fn joined(spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let join =
        |a: Range<usize>, b: Range<usize>| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) };
    spans.into_iter().sorted_by_key(|span| span.start).coalesce(join).collect()
}

/// A sense in the PDTB's letter case, so that a classifier trained on one format serves the others.
fn in_pdtb_case(sense: &str) -> Option<String> {
    let capitalised = |level: &str| {
        let mut letters = level.trim().chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    match sense.trim().to_lowercase().as_str() {
        "" | "_" => None,
        "entrel" => Some("EntRel".into()),
        "norel" => Some("NoRel".into()),
        sense => Some(sense.split('.').map(capitalised).join(".")),
    }
}

/// Makes one relation of the rows that have the same type, connective and arguments.
fn merged(rows: Vec<Relation>) -> Vec<Relation> {
    let (mut relations, mut places) = (Vec::<Relation>::new(), HashMap::default());
    for row in rows {
        let place =
            *places.entry((row.is_explicit, row.connective.clone(), row.arguments.clone())).or_insert(relations.len());
        match relations.get_mut(place) {
            Some(relation) => relation.senses.extend(row.senses),
            None => relations.push(row),
        }
    }
    for relation in &mut relations {
        relation.senses = relation.senses.drain(..).unique().collect();
    }
    relations
}

#[cfg(test)]
mod tests;
