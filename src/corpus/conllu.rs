//! CoNLL-U, with the role columns of Universal Propositions and the layers that corpora keep in MISC.

use std::ops::Range;

use super::brackets::Brackets;
use super::columns::{Builder, after_keyword, check_length, push_token, sentence_start};
use super::conllu_connectives::ConnectiveMarks;
use super::numbered::{Fault, fault};
use crate::corpus::document::{Argument, Document, Predicate, Token};

#[derive(Default)]
pub(super) struct Conllu {
    document: Document,
    brackets: Brackets,
    declares_entities: bool,
    connectives: ConnectiveMarks,
    lacks_a_tree: bool,
    sentence: Sentence,
}

/// What cannot be checked until a sentence ends.
#[derive(Default)]
struct Sentence {
    /// The line of each token.
    lines: Vec<u64>,
    /// How many tokens have a number under HEAD.
    attached: usize,
    predicates: Vec<Predicate>,
    /// Each role with the index of its column.
    roles: Vec<(usize, Argument)>,
    role_columns: usize,
}

impl Builder for Conllu {
    fn document_id(comment: &str) -> Option<String> {
        let rest = after_keyword(comment, "newdoc").filter(|rest| !rest.starts_with(char::is_alphanumeric))?;
        Some(rest.split_once('=').map_or("", |(_, id)| id.trim()).into())
    }

    fn comment(&mut self, comment: &str) {
        self.declares_entities |= after_keyword(comment, "global.Entity").is_some();
    }

    fn row(&mut self, row: &str, line: u64) -> Result<(), Fault> {
        let mut cells = cells(row);
        let mut standard = [""; 10];
        let found = standard.iter_mut().zip(&mut cells).map(|(slot, cell)| *slot = cell).count();
        if found < standard.len() {
            return fault(line, format!("CoNLL-U has 10 columns separated by tabs, and this line has {found}"));
        }
        let [id, form, lemma, upos, xpos, feats, head, deprel, _, misc] = standard;
        let (start, position) = (sentence_start(&self.document), self.document.tokens.len());
        let expected = position - start + 1;
        if id.parse() != Ok(expected) {
            return self.row_without_word(id, expected, misc, line);
        }
        if form.is_empty() {
            return fault(line, "FORM is empty; write the word there");
        }
        let head = match head.parse::<u32>() {
            Ok(head) => {
                self.sentence.attached += 1;
                // spaCy makes a root its own head.
                let is_root = head == 0 || (head as usize == expected && deprel.eq_ignore_ascii_case("root"));
                (!is_root).then(|| start + head as usize - 1)
            }
            Err(_) if value(head).is_empty() => None,
            Err(_) => return fault(line, format!("HEAD is {head:?}; write a token's ID, 0 for the root, or _")),
        };
        let mut token = Token {
            form: form.into(),
            lemma: if form == "_" { lemma } else { value(lemma) }.into(),
            upos: value(upos).into(),
            xpos: value(xpos).into(),
            feats: value(feats).into(),
            head,
            deprel: value(deprel).into(),
            ..Token::default()
        };
        self.read_misc(value(misc), &mut token, position, line)?;
        self.read_roles(cells, position, line)?;
        self.sentence.lines.push(line);
        push_token(&mut self.document, token, line)
    }

    fn end_sentence(&mut self) -> Result<(), Fault> {
        let range = sentence_start(&self.document)..self.document.tokens.len();
        let Sentence { lines, attached, mut predicates, roles, role_columns } = std::mem::take(&mut self.sentence);
        let Some(&first_line) = lines.first() else { return Ok(()) };
        if attached == 0 {
            self.lacks_a_tree = true;
        } else if attached < lines.len() {
            return fault(first_line, "only some tokens of this sentence have a HEAD; give one to all, or to none");
        }
        check_tree(&self.document.tokens, range.clone(), &lines)?;
        let mismatch = |line, columns: usize, predicates: usize| {
            let advice = "write a role column for each roleset in column 11";
            fault(line, format!("the sentence has {predicates} predicates and {columns} role columns; {advice}"))
        };
        let count = predicates.len();
        if role_columns < count {
            return mismatch(first_line, role_columns, count);
        }
        for (column, argument) in roles {
            match predicates.get_mut(column) {
                Some(_) if argument.role == "V" => {}
                Some(predicate) => predicate.arguments.push(argument),
                None => return mismatch(lines[argument.head - range.start], role_columns, count),
            }
        }
        if let Some(layer) = &mut self.document.predicates {
            layer.append(&mut predicates);
        }
        self.document.sentences.push(range);
        Ok(())
    }

    fn finish(self) -> Result<Document, Fault> {
        let Self { mut document, brackets, .. } = self;
        let tokens = &document.tokens;
        document.parsed = !self.lacks_a_tree
            && tokens.iter().any(|token| !token.lemma.is_empty() && token.lemma != "_")
            && tokens.iter().any(|token| !token.upos.is_empty() || !token.xpos.is_empty());
        if self.declares_entities || !brackets.is_empty() {
            document.entities = Some(brackets.finish()?);
        }
        document.connectives = self.connectives.finish(document.tokens.len())?;
        Ok(document)
    }
}

impl Conllu {
    /// A range such as `3-4`, or an empty node such as `8.1`, on which a mention can still open or close.
    fn row_without_word(&mut self, id: &str, expected: usize, misc: &str, line: u64) -> Result<(), Fault> {
        let is_number = |text: &str| text.parse::<usize>().is_ok();
        if !id.split_once(['-', '.']).is_some_and(|(first, second)| is_number(first) && is_number(second)) {
            let advice = "number each sentence from 1, with a blank line after it and none inside";
            return fault(line, format!("ID is {id:?} where {expected} should come; {advice}"));
        }
        let position = self.document.tokens.len();
        match misc.split('|').find_map(|field| field.strip_prefix("Entity=")) {
            Some(brackets) if id.contains('.') => self.brackets.read(brackets, position..position, line),
            _ => Ok(()),
        }
    }

    fn read_misc(&mut self, misc: &str, token: &mut Token, position: usize, line: u64) -> Result<(), Fault> {
        for field in misc.split_terminator('|') {
            match field.split_once('=').unwrap_or_default() {
                ("Entity", brackets) => self.brackets.read(value(brackets), position..position + 1, line)?,
                ("NER", "O") => {}
                ("NER", tag) => token.ner = tag.into(),
                ("Conn", tag) => self.connectives.read_tag(tag, position, line)?,
                ("ConnBack", distance) => self.connectives.read_link(distance, position, line)?,
                (key, relations) => {
                    if key == "PDTB" {
                        self.connectives.read_relations(relations, line)?;
                    }
                    if !token.misc.is_empty() {
                        token.misc.push('|');
                    }
                    token.misc.push_str(field);
                }
            }
        }
        Ok(())
    }

    fn read_roles<'a>(
        &mut self,
        mut cells: impl Iterator<Item = &'a str>,
        token: usize,
        line: u64,
    ) -> Result<(), Fault> {
        let Some(roleset) = cells.next() else { return Ok(()) };
        self.document.predicates.get_or_insert_default();
        let is_blank = |cell| matches!(cell, "" | "_" | "-" | "*");
        if !is_blank(roleset) {
            check_length(roleset, line)?;
            self.sentence.predicates.push(Predicate { token, roleset: roleset.into(), arguments: Vec::new() });
        }
        for (column, cell) in cells.enumerate() {
            self.sentence.role_columns = self.sentence.role_columns.max(column + 1);
            if !is_blank(cell) {
                let argument = |role| (column, Argument::new(role, token, None));
                self.sentence.roles.extend(cell.split('|').map(argument));
            }
        }
        Ok(())
    }
}

/// Cells are a few bytes long, so a plain scan is faster than `str::split`.
fn cells(row: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    row.as_bytes().split(|&byte| byte == b'\t').map(move |cell| {
        let text = &row[start..][..cell.len()];
        start += cell.len() + 1;
        text.trim_ascii()
    })
}

fn value(cell: &str) -> &str {
    if cell == "_" { "" } else { cell }
}

/// Checks that every head is in the sentence and leads to a root.
fn check_tree(tokens: &[Token], sentence: Range<usize>, lines: &[u64]) -> Result<(), Fault> {
    let Range { start, end } = sentence;
    // Each walk towards the root marks its tokens. Meeting another's mark proves the rest; meeting its own, a cycle.
    let mut marks = vec![None; end - start];
    for walk in start..end {
        let mut at = walk;
        while marks[at - start].is_none() {
            marks[at - start] = Some(walk);
            let Some(head) = tokens[at].head else { break };
            let (line, id) = (lines[at - start], head - start + 1);
            if head >= end {
                return fault(
                    line,
                    format!("HEAD is {id}, but the sentence has {} tokens; mend the tree", end - start),
                );
            }
            if marks[head - start] == Some(walk) {
                return fault(
                    line,
                    format!("HEAD {id} makes a cycle; every token must lead to a root, whose HEAD is 0"),
                );
            }
            at = head;
        }
    }
    Ok(())
}
