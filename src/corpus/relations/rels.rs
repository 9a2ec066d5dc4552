//! DISRPT's `.rels`: a table with a row for each sense of each relation. DISRPT calls the two arguments *units*. They are
//! in text order, and the connective is inside one of them.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use super::files::{Files, each_line, plain_name};
use super::{Discourse, Relation, Trees, Visit, merged};
use crate::corpus::conllu_connectives::token_ranges;
use crate::corpus::document::{Document, Token};
use crate::corpus::{ReadOptions, Source, open_documents};
use crate::support::error::{Error, Result};
use crate::support::limits::{MAX_DOCUMENT_TOKENS, MAX_SENTENCE_TOKENS};
use crate::support::monitor::Monitor;

/// Stands for the tokens left out of a unit's text.
const GAP: &str = "<*>";

/// What the table says of one document.
#[derive(Default)]
struct DocumentRows {
    name: String,
    /// Each with its line.
    relations: Vec<(u64, Relation)>,
    /// By position in the document.
    words: BTreeMap<usize, Word>,
}

#[derive(Default)]
struct Word {
    form: Box<str>,
    opens_sentence: bool,
    closes_sentence: bool,
}

/// A document takes its tokens and trees from the CoNLL-U file of the same name. Without one, it is rebuilt from the
/// sentences that the table quotes.
pub(super) fn read(source: &Source, files: &Files, monitor: &Monitor, visit: Visit<'_>) -> Result<()> {
    let mut table = read_table(source, monitor)?;
    let name = plain_name(source);
    let name = format!("{}.conllu", name.rsplit_once('.').map_or(&*name, |(stem, _)| stem));
    if let Some(parses) = files.companion(source, &name, "../../../dep") {
        let places: HashMap<_, _> = table.iter().map(|rows| rows.name.clone()).zip(0..).collect();
        for document in open_documents(&parses, &ReadOptions::default()) {
            let document = document?;
            let Some(rows) = places.get(&document.name).map(|&place: &usize| &mut table[place]) else { continue };
            let agrees =
                |(&at, word): (&usize, &Word)| document.tokens.get(at).is_some_and(|token| token.form == *word.form);
            if !rows.words.iter().all(agrees) {
                monitor.warn(format!("{}: {} has other tokens here, so they are not used", parses.label(), rows.name));
                continue;
            }
            let relations = checked(source, std::mem::take(&mut rows.relations), document.tokens.len())?;
            let trees = Trees::find(&document, &parses, files, monitor)?;
            visit(Discourse { document, trees, relations, ..Discourse::default() })?;
        }
    }
    table.into_iter().try_for_each(|rows| visit(from_words(source, rows)?))
}

fn read_table(source: &Source, monitor: &Monitor) -> Result<Vec<DocumentRows>> {
    let (mut header, mut table, mut places) = (Vec::new(), Vec::<DocumentRows>::new(), HashMap::default());
    let (mut untyped, mut first_untyped) = (0u64, None);
    each_line(source, |line, number| {
        let cells = line.split('\t').map(str::trim).collect_vec();
        let is_header = cells.iter().any(|cell| cell.eq_ignore_ascii_case("unit1_toks"));
        if is_header {
            header = cells.iter().map(|cell| cell.to_ascii_lowercase()).collect();
            return Ok(());
        }
        let row = Row { header: &header, cells };
        let name = row.required("doc")?;
        let place = *places.entry(name.to_owned()).or_insert(table.len());
        if place == table.len() {
            table.push(DocumentRows { name: name.into(), ..DocumentRows::default() });
        }
        if row.kind() == Kind::Unknown {
            untyped += 1;
            first_untyped.get_or_insert(number);
        }
        row.add_to(&mut table[place], number)
    })?;
    if let Some(line) = first_untyped {
        let label = source.label();
        monitor.warn(if header.iter().any(|name| name == "rel_type") {
            format!("{label}:{line}: rel_type is neither explicit nor implicit in {untyped} rows, which are taken as implicit")
        } else {
            let advice = "add that column, with explicit or implicit in each row";
            format!("{label} has no column rel_type, so all its {untyped} rows are taken as implicit; {advice}")
        });
    }
    Ok(table)
}

/// What the column `rel_type` says of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Explicit,
    Implicit,
    /// One of the PDTB's other types, which the classifiers do not cover.
    Other,
    Unknown,
}

struct Row<'a> {
    header: &'a [String],
    cells: Vec<&'a str>,
}

impl<'a> Row<'a> {
    fn get(&self, column: &str) -> Option<&'a str> {
        let cell = self.cells.get(self.header.iter().position(|name| name == column)?)?;
        Some(*cell).filter(|cell| !cell.is_empty())
    }

    fn kind(&self) -> Kind {
        match self.get("rel_type").unwrap_or_default().to_ascii_lowercase().as_str() {
            "explicit" => Kind::Explicit,
            "implicit" => Kind::Implicit,
            "altlex" | "altlexc" | "entrel" | "hypophora" | "norel" => Kind::Other,
            _ => Kind::Unknown,
        }
    }

    fn required(&self, column: &str) -> Result<&'a str, String> {
        self.get(column).ok_or_else(|| match self.header.iter().any(|name| name == column) {
            true => format!("the row has nothing under {column}; separate its cells with tabs"),
            false => format!("no header names the column {column}; start the file with DISRPT's header, split by tabs"),
        })
    }

    fn ranges(&self, column: &str) -> Result<Vec<Range<usize>>, String> {
        let text = self.required(column)?;
        let is_within_limit = |ranges: &Vec<Range<usize>>| ranges.iter().all(|range| range.end <= MAX_DOCUMENT_TOKENS);
        token_ranges(&text.replace(' ', "")).filter(is_within_limit).ok_or_else(|| {
            format!("{column} is {text:?}; write positions from 1 to {MAX_DOCUMENT_TOKENS}, such as 5-15,18")
        })
    }

    fn add_to(&self, rows: &mut DocumentRows, line: u64) -> Result<(), String> {
        for unit in ["1", "2"] {
            let sentence = (format!("s{unit}_toks"), format!("unit{unit}_sent"));
            let is_sentence = self.get(&sentence.0).is_some() && self.get(&sentence.1).is_some();
            let (positions, text) =
                if is_sentence { sentence } else { (format!("unit{unit}_toks"), format!("unit{unit}_txt")) };
            let forms = self.required(&text)?.split_ascii_whitespace().filter(|form| *form != GAP).collect_vec();
            let ranges = self.ranges(&positions)?;
            let count: usize = ranges.iter().map(Range::len).sum();
            if forms.len() != count {
                return Err(format!("{text} has {} tokens, and {positions} {count}; make them agree", forms.len()));
            }
            if forms.iter().all(|form| form.bytes().all(|letter| letter == b'_')) && count > 2 {
                return Err(
                    "the text is masked with underscores; restore it with DISRPT's process_underscores.py".into()
                );
            }
            for (index, (at, form)) in ranges.into_iter().flatten().zip(forms).enumerate() {
                let word = rows.words.entry(at).or_insert_with(|| Word { form: form.into(), ..Word::default() });
                word.opens_sentence |= is_sentence && index == 0;
                word.closes_sentence |= is_sentence && index + 1 == count;
            }
        }
        let is_explicit = match self.kind() {
            Kind::Other => return Ok(()),
            kind => kind == Kind::Explicit,
        };
        // DISRPT 2025's `label` is one of 17 that all its corpora share, and no longer a PDTB sense.
        let sense = self.get("orig_label").filter(|sense| *sense != "_").or(self.get("label"));
        let senses = sense.into_iter().flat_map(|senses| senses.split(';')).map(String::from).collect();
        let arguments = [self.ranges("unit1_toks")?, self.ranges("unit2_toks")?];
        rows.relations.push((line, Relation { is_explicit, arguments, senses, ..Relation::default() }));
        Ok(())
    }
}

/// A document of just the sentences that the table quotes.
fn from_words(source: &Source, DocumentRows { name, mut relations, words }: DocumentRows) -> Result<Discourse> {
    let mut document = Document { name, ..Document::default() };
    let (mut positions, mut continuation) = (Vec::new(), None);
    for (index, (at, word)) in words.into_iter().enumerate() {
        match document.sentences.last_mut() {
            Some(last) if continuation == Some(at) && !word.opens_sentence && last.len() < MAX_SENTENCE_TOKENS => {
                last.end += 1
            }
            _ => document.sentences.push(index..index + 1),
        }
        continuation = (!word.closes_sentence).then_some(at + 1);
        positions.push(at);
        document.tokens.push(Token { form: word.form.into(), ..Token::default() });
    }
    for (line, relation) in &mut relations {
        for span in relation.arguments.iter_mut().flatten() {
            let local =
                positions.partition_point(|&at| at < span.start)..positions.partition_point(|&at| at < span.end);
            if local.len() != span.len() {
                return Err(Error::input(
                    source.label(),
                    *line,
                    "a unit reaches outside its sentences; mend the positions",
                ));
            }
            *span = local;
        }
    }
    let relations = checked(source, relations, positions.len())?;
    Ok(Discourse { document, relations, positions: Some(positions), ..Discourse::default() })
}

fn checked(source: &Source, rows: Vec<(u64, Relation)>, length: usize) -> Result<Vec<Relation>> {
    let check =
        |(line, row): (u64, Relation)| row.checked(length).map_err(|cause| Error::input(source.label(), line, cause));
    Ok(merged(rows.into_iter().map(check).try_collect()?))
}
