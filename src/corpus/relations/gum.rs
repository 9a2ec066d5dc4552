//! GUM's relations: `PDTB=type:sense:connective:connective tokens:Arg1:Arg2` in CoNLL-U's MISC, several joined by `;`.

use itertools::Itertools;

use super::files::{Files, each_line};
use super::{Discourse, Relation, Trees, Visit, merged};
use crate::corpus::conllu_connectives::token_ranges;
use crate::corpus::{ReadOptions, Source, open_documents};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

pub(super) fn read(source: &Source, files: &Files, monitor: &Monitor, visit: Visit<'_>) -> Result<()> {
    for document in open_documents(source, &ReadOptions::default()) {
        let document = document?;
        let fields = document.tokens.iter().flat_map(|token| token.misc.split('|'));
        let rows = fields.filter_map(|field| field.strip_prefix("PDTB=")).flat_map(|rows| rows.split_terminator(';'));
        let rows = rows.map(|row| relation(row, document.tokens.len()).map_err(|cause| located(source, row, cause)));
        let relations = merged(rows.flatten_ok().try_collect()?);
        if !relations.is_empty() {
            let trees = Trees::find(&document, source, files, monitor)?;
            visit(Discourse { document, trees, relations, ..Discourse::default() })?;
        }
    }
    Ok(())
}

/// `None` for the types that are neither explicit nor implicit, such as `AltLex` and `EntRel`.
fn relation(row: &str, length: usize) -> Result<Option<Relation>, String> {
    let malformed = || format!("{row:?} is not PDTB's type:sense:connective:tokens:Arg1:Arg2");
    let [kind, sense, _, .., connective, first, second] = row.split(':').collect_vec()[..] else {
        return Err(malformed());
    };
    let is_explicit = kind.eq_ignore_ascii_case("Explicit");
    if !is_explicit && !kind.eq_ignore_ascii_case("Implicit") {
        return Ok(None);
    }
    let ranges = |text| token_ranges(text).ok_or_else(malformed);
    let connective =
        ranges(if is_explicit { connective } else { "_" })?.into_iter().flatten().take(length + 1).collect();
    let arguments = [ranges(first)?, ranges(second)?];
    Relation { id: None, is_explicit, connective, arguments, senses: vec![sense.into()] }.checked(length).map(Some)
}

/// The error about a relation. Tokens do not keep their line numbers, so this reads the file again to find the line.
fn located(source: &Source, row: &str, cause: String) -> Error {
    let holds_row = |line: &str| line.contains("PDTB=") && line.split(['=', ';', '|', '\t']).any(|piece| piece == row);
    let search = || each_line(source, |line, _| if holds_row(line) { Err(cause.clone()) } else { Ok(()) }).err();
    source.path.as_ref().and_then(|_| search()).unwrap_or_else(|| Error::input(source.label(), None, cause))
}
