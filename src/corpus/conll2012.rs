//! The columns of CoNLL-2012, as in OntoNotes and LitBank.
//!
//! From 0: document, part, index, word, tag, parse bit, lemma, sense, word sense, speaker, names, a column of roles for
//! each predicate, and coreference. A row of three columns is an index, a word and coreference.

use std::ops::Range;

use super::brackets::Brackets;
use super::columns::{Builder, after_keyword, check_length, push_token, sentence_start};
use super::constituents::Constituents;
use super::numbered::{Fault, fault};
use super::options::{Layer, LayerFaults, ReadOptions};
use crate::corpus::document::{Argument, Document, Predicate, Token};

const FIRST_ROLE_COLUMN: usize = 11;

#[derive(Default)]
pub(super) struct Conll2012 {
    faults: LayerFaults,
    document: Document,
    brackets: Brackets,
    sentence: Sentence,
    /// The type of the named entity that has opened and not yet closed.
    name: Option<String>,
    lacks_a_tree: bool,
    /// Whether rows have only three columns. Such files have no blank lines between sentences.
    has_three_columns: bool,
}

#[derive(Default)]
struct Sentence {
    first_line: u64,
    constituents: Constituents,
    predicates: Vec<Predicate>,
    role_columns: Vec<RoleColumn>,
}

#[derive(Default)]
struct RoleColumn {
    /// The role, first token and line of each bracket that is not closed yet.
    open: Vec<(String, usize, u64)>,
    spans: Vec<(String, Range<usize>)>,
}

impl Builder for Conll2012 {
    type Layout = ();

    fn new((): &(), options: &ReadOptions) -> Self {
        Self { faults: LayerFaults::new(options.used), ..Self::default() }
    }

    /// `begin document (NAME); part 000`. Parts are annotated apart, so each is a document, under the one name.
    fn document_id(comment: &str) -> Option<String> {
        let rest = after_keyword(after_keyword(comment, "begin")?.trim_start(), "document")?;
        let name = rest.rsplit_once(';').map_or(rest, |(name, _)| name).trim();
        Some(name.strip_prefix('(').and_then(|name| name.strip_suffix(')')).unwrap_or(name).into())
    }

    fn row(&mut self, row: &str, line: u64) -> Result<(), Fault> {
        let mut cells: Vec<_> = row.split_ascii_whitespace().collect();
        // A few rows of OntoGUM have an empty word.
        if cells.len() == 2 && row.contains("\t\t") {
            cells.insert(1, "_");
        }
        let position = self.document.tokens.len();
        if position == sentence_start(&self.document) {
            self.sentence.first_line = line;
        }
        let is_number = |cell: &str| cell.parse::<u64>().is_ok();
        let (token, coreference) = match cells[..] {
            [index, word, coreference] if is_number(index) => {
                self.has_three_columns = true;
                self.lacks_a_tree = true;
                (Token { form: word.into(), ..Token::default() }, coreference)
            }
            [_, _, index, _, .., last] if is_number(index) && cells.len() >= FIRST_ROLE_COLUMN => {
                // LitBank leaves the last column empty outside mentions.
                let has_coreference = cells.len() > FIRST_ROLE_COLUMN && !last.contains('*');
                let (cells, coreference) =
                    if has_coreference { (&cells[..cells.len() - 1], last) } else { (&cells[..], "") };
                (self.read_token(cells, position, line)?, coreference)
            }
            _ => {
                let advice = "document, part, index, word and at least 8 more; for CoNLL-U give --format conllu";
                return fault(line, format!("these {} columns are not CoNLL-2012's: {advice}", cells.len()));
            }
        };
        self.faults.attempt(Layer::Entities, || self.brackets.read(value(coreference), position, line))?;
        let ends_sentence = self.has_three_columns && matches!(token.form.as_str(), "." | "!" | "?");
        push_token(&mut self.document, token, line)?;
        if ends_sentence { self.end_sentence() } else { Ok(()) }
    }

    fn end_sentence(&mut self) -> Result<(), Fault> {
        let range = sentence_start(&self.document)..self.document.tokens.len();
        if range.is_empty() {
            return Ok(());
        }
        let Sentence { first_line, constituents, mut predicates, role_columns } = std::mem::take(&mut self.sentence);
        self.name = None;
        let Self { faults, document, .. } = self;
        let has_tree =
            faults.attempt(Layer::Trees, || constituents.attach(&mut document.tokens, range.clone(), first_line))?;
        self.lacks_a_tree |= has_tree != Some(true);
        faults.attempt(Layer::Roles, || add_arguments(&mut predicates, role_columns, document, first_line))?;
        if !predicates.is_empty() {
            self.document.predicates.get_or_insert_default().append(&mut predicates);
        }
        self.document.sentences.push(range);
        Ok(())
    }

    fn finish(self) -> Result<Document, Fault> {
        let Self { mut document, mut faults, brackets, .. } = self;
        // Only predicates have lemmas here, so without roles the parser has to supply them.
        document.parsed = !self.lacks_a_tree && document.predicates.is_some();
        if document.parsed {
            for token in document.tokens.iter_mut().filter(|token| token.lemma.is_empty()) {
                token.lemma = token.form.to_lowercase();
            }
        }
        document.predicates.take_if(|_| faults.is_dropped(Layer::Roles));
        if !brackets.is_empty() {
            document.entities = faults.attempt(Layer::Entities, || brackets.finish())?;
        }
        Ok(document)
    }
}

impl Conll2012 {
    /// Reads a row without its last column.
    fn read_token(&mut self, cells: &[&str], position: usize, line: u64) -> Result<Token, Fault> {
        let (word, tag, lemma, sense) = (cells[3], value(cells[4]), value(cells[6]), value(cells[7]));
        self.faults.attempt(Layer::Trees, || self.sentence.constituents.read(value(cells[5]), position, line))?;
        if !sense.is_empty() {
            // PropBank's own release has the whole roleset where OntoNotes has its number.
            let roleset = if sense.contains('.') { sense.into() } else { format!("{lemma}.{sense}") };
            self.faults.attempt(Layer::Roles, || check_length(&roleset, line))?;
            self.sentence.predicates.push(Predicate { token: position, roleset, arguments: Vec::new() });
        }
        for (index, cell) in cells[FIRST_ROLE_COLUMN..].iter().enumerate().filter(|(_, cell)| cell.contains('*')) {
            let columns = &mut self.sentence.role_columns;
            columns.resize_with(columns.len().max(index + 1), RoleColumn::default);
            self.faults.attempt(Layer::Roles, || columns[index].read(cell, position, line))?;
        }
        // OntoNotes writes the punctuation of speech as `/.`.
        let form = if matches!(word, "/." | "/?" | "/-") { &word[1..] } else { word };
        let ner = self.read_name(value(cells[10]));
        Ok(Token { form: form.into(), lemma: lemma.into(), xpos: tag.into(), ner, ..Token::default() })
    }

    /// Turns `(PERSON*`, `*` and `*)` into `B-PERSON` and `I-PERSON`.
    fn read_name(&mut self, cell: &str) -> String {
        let opened = cell.strip_prefix('(').map(|name| name.trim_end_matches(['*', ')']));
        let tag = match (opened, &self.name) {
            (Some(name), _) => format!("B-{}", self.name.insert(name.into())),
            (None, Some(name)) => format!("I-{name}"),
            (None, None) => String::new(),
        };
        self.name.take_if(|_| cell.ends_with(')'));
        tag
    }
}

/// Gives each predicate of a finished sentence the arguments in its column.
fn add_arguments(
    predicates: &mut [Predicate],
    columns: Vec<RoleColumn>,
    document: &Document,
    line: u64,
) -> Result<(), Fault> {
    if predicates.len() != columns.len() {
        let (predicates, columns) = (predicates.len(), columns.len());
        let advice = "write a role column for each word with a sense";
        return fault(line, format!("the sentence has {predicates} predicates and {columns} role columns; {advice}"));
    }
    for (predicate, column) in predicates.iter_mut().zip(columns) {
        if let Some((role, _, line)) = column.open.first() {
            return fault(*line, format!("({role}* opens but never closes; add its *)"));
        }
        for (role, span) in column.spans.into_iter().filter(|(role, _)| role != "V") {
            predicate.arguments.push(Argument::new(&role, document.head_of(&span), Some(span)));
        }
        predicate.arguments.sort_by_key(|argument| argument.head);
    }
    Ok(())
}

impl RoleColumn {
    fn read(&mut self, cell: &str, position: usize, line: u64) -> Result<(), Fault> {
        for role in cell.split('(').skip(1) {
            self.open.push((role.trim_end_matches(['*', ')']).into(), position, line));
        }
        for _ in cell.matches(')') {
            let Some((role, start, _)) = self.open.pop() else {
                return fault(line, "a role closes but never opened; add its (ARG*");
            };
            self.spans.push((role, start..position + 1));
        }
        Ok(())
    }
}

fn value(cell: &str) -> &str {
    if matches!(cell, "-" | "_") { "" } else { cell }
}
