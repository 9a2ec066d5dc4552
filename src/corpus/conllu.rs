//! CoNLL-U and CoNLL-U Plus, with the roles of Universal Propositions and the layers that corpora keep in MISC.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::brackets::Brackets;
use super::columns::{Builder, after_keyword, push_token, sentence_start};
use super::conllu_connectives::ConnectiveMarks;
use super::conllu_layout::{Layout, RoleCells, Row};
use super::conllu_roles::{HEADS_KEY, ROLESET_KEY, SPANS_KEY, SentenceRoles};
use super::numbered::{Fault, fault};
use super::options::{Layer, LayerFaults, ReadOptions};
use crate::corpus::document::{Document, Token};
use crate::support::metadata::checked_value;

#[derive(Default)]
pub(super) struct Conllu {
    layout: Layout,
    keeps_zero_mentions: bool,
    meta_fields: Vec<String>,
    faults: LayerFaults,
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
    roles: SentenceRoles,
}

impl Builder for Conllu {
    type Layout = Layout;

    fn new(layout: &Layout, options: &ReadOptions) -> Self {
        let (faults, keeps_zero_mentions) = (LayerFaults::new(options.used), options.keeps_zero_mentions);
        Self {
            layout: layout.clone(),
            keeps_zero_mentions,
            meta_fields: options.meta_fields.clone(),
            faults,
            ..Self::default()
        }
    }

    fn document_id(comment: &str) -> Option<String> {
        let rest = after_keyword(comment, "newdoc").filter(|rest| !rest.starts_with(char::is_alphanumeric))?;
        Some(rest.split_once('=').map_or("", |(_, id)| id.trim()).into())
    }

    fn declared_layout(&mut self, comment: &str) -> Option<Layout> {
        self.layout = Layout::declare(after_keyword(comment, "global.columns")?.trim_start().strip_prefix('=')?);
        Some(self.layout.clone())
    }

    fn describes_document(comment: &str) -> bool {
        after_keyword(comment, "meta::").is_some()
    }

    fn comment(&mut self, comment: &str, line: u64) -> Result<(), Fault> {
        let pair = after_keyword(comment, "meta::").and_then(|pair| pair.split_once('='));
        if let Some((field, value)) = pair.filter(|(field, _)| self.meta_fields.iter().any(|it| it == field.trim())) {
            let value = checked_value(field, value).or_else(|cause| fault(line, cause))?;
            self.document.metadata.insert(field.trim().into(), value);
        }
        self.declares_entities |= after_keyword(comment, "global.Entity").is_some();
        if after_keyword(comment, "global.PBRoleset").is_some() {
            self.document.predicates.get_or_insert_default();
        }
        Ok(())
    }

    fn row(&mut self, row: &str, line: u64) -> Result<(), Fault> {
        let Row { standard, roles } = self.layout.split(row, line)?;
        let [id, form, lemma, upos, xpos, feats, head, deprel, _, misc] = standard;
        let (start, position) = (sentence_start(&self.document), self.document.tokens.len());
        let expected = position - start + 1;
        if id.parse() != Ok(expected) && self.layout.has_ids() {
            return self.row_without_word(id, expected, misc, line);
        }
        if form.is_empty() {
            return fault(line, "FORM is empty; write the word there");
        }
        let head = self.faults.attempt(Layer::Trees, || match head.parse::<u32>() {
            Ok(head) => {
                self.sentence.attached += 1;
                // spaCy makes a root its own head.
                let is_root = head == 0 || (head as usize == expected && deprel.eq_ignore_ascii_case("root"));
                Ok((!is_root).then(|| start + head as usize - 1))
            }
            Err(_) if value(head).is_empty() => Ok(None),
            Err(_) => fault(line, format!("HEAD is {head:?}; write a token's ID, 0 for the root, or _")),
        })?;
        let mut token = Token {
            form: form.into(),
            lemma: if form == "_" { lemma } else { value(lemma) }.into(),
            upos: value(upos).into(),
            xpos: value(xpos).into(),
            feats: value(feats).into(),
            head: head.flatten(),
            deprel: value(deprel).into(),
            ..Token::default()
        };
        let roles_in_misc = self.read_misc(value(misc), &mut token, position, line)?;
        let roles = if matches!(roles, RoleCells::None) { roles_in_misc } else { roles };
        if !matches!(roles, RoleCells::None) {
            self.document.predicates.get_or_insert_default();
            self.faults.attempt(Layer::Roles, || self.sentence.roles.read(&roles, position, start, line))?;
        }
        self.sentence.lines.push(line);
        push_token(&mut self.document, token, line)
    }

    fn end_sentence(&mut self) -> Result<(), Fault> {
        let range = sentence_start(&self.document)..self.document.tokens.len();
        let Sentence { lines, attached, roles } = std::mem::take(&mut self.sentence);
        let Some(&first_line) = lines.first() else { return Ok(()) };
        self.lacks_a_tree |= attached == 0;
        self.faults.attempt(Layer::Trees, || {
            if attached > 0 && attached < lines.len() {
                return fault(first_line, "only some tokens of this sentence have a HEAD; give one to all, or to none");
            }
            check_tree(&self.document.tokens, range.clone(), &lines)
        })?;
        let predicates = self.faults.attempt(Layer::Roles, || roles.finish(range.clone(), &lines))?;
        if let Some(layer) = &mut self.document.predicates {
            layer.extend(predicates.into_iter().flatten());
        }
        self.document.sentences.push(range);
        Ok(())
    }

    fn finish(self) -> Result<Document, Fault> {
        let Self { mut document, mut faults, brackets, connectives, .. } = self;
        let tokens = &mut document.tokens;
        if faults.is_dropped(Layer::Trees) {
            tokens.iter_mut().for_each(|token| token.head = None);
        }
        document.parsed = !self.lacks_a_tree
            && !faults.is_dropped(Layer::Trees)
            && tokens.iter().any(|token| !token.lemma.is_empty() && token.lemma != "_")
            && tokens.iter().any(|token| !token.upos.is_empty() || !token.xpos.is_empty());
        document.predicates.take_if(|_| faults.is_dropped(Layer::Roles));
        if self.declares_entities || !brackets.is_empty() {
            document.entities = faults.attempt(Layer::Entities, || brackets.finish())?;
        }
        document.connectives = faults.attempt(Layer::Connectives, || connectives.finish(tokens.len()))?.flatten();
        Ok(document)
    }
}

impl Conllu {
    /// Reads a range such as `3-4`, or an empty node such as `8.1`. Neither is a word, but a mention can open or close
    /// on an empty node.
    fn row_without_word(&mut self, id: &str, expected: usize, misc: &str, line: u64) -> Result<(), Fault> {
        let is_number = |text: &str| text.parse::<usize>().is_ok();
        if !id.split_once(['-', '.']).is_some_and(|(first, second)| is_number(first) && is_number(second)) {
            let advice = "number each sentence from 1, with a blank line after it and none inside";
            return fault(line, format!("ID is {id:?} where {expected} should come; {advice}"));
        }
        let brackets = misc.split('|').find_map(|field| field.strip_prefix("Entity="));
        if let Some(brackets) = brackets.filter(|_| id.contains('.')) {
            let (position, sentence) = (self.document.tokens.len(), self.document.sentences.len());
            let node = self.keeps_zero_mentions.then(|| xxh3_64_with_seed(id.as_bytes(), sentence as u64) as usize);
            self.faults
                .attempt(Layer::Entities, || self.brackets.read_empty_node(value(brackets), position, node, line))?;
        }
        Ok(())
    }

    /// Takes the layers out of MISC, leaves the other fields in the token, and returns the fields about roles.
    fn read_misc<'a>(
        &mut self,
        misc: &'a str,
        token: &mut Token,
        position: usize,
        line: u64,
    ) -> Result<RoleCells<'a>, Fault> {
        let Self { faults, brackets, connectives, .. } = self;
        let (mut roleset, mut heads, mut spans) = (None, "", "");
        for field in misc.split_terminator('|') {
            match field.split_once('=').unwrap_or_default() {
                ("Entity", marks) => {
                    faults.attempt(Layer::Entities, || brackets.read(value(marks), position, line))?;
                }
                ("NER", "O") => {}
                ("NER", tag) => token.ner = tag.into(),
                ("Conn", tag) => {
                    faults.attempt(Layer::Connectives, || connectives.read_tag(tag, position, line))?;
                }
                ("ConnBack", distance) => {
                    faults.attempt(Layer::Connectives, || connectives.read_link(distance, position, line))?;
                }
                (ROLESET_KEY, text) => roleset = Some(text),
                (HEADS_KEY, text) => heads = text,
                (SPANS_KEY, text) => spans = text,
                (key, relations) => {
                    if key == "PDTB" {
                        faults.attempt(Layer::Connectives, || connectives.read_relations(relations, line))?;
                    }
                    if !token.misc.is_empty() {
                        token.misc.push('|');
                    }
                    token.misc.push_str(field);
                }
            }
        }
        Ok(roleset.map_or(RoleCells::None, |roleset| RoleCells::Lists { roleset, heads, spans }))
    }
}

fn value(cell: &str) -> &str {
    if cell == "_" { "" } else { cell }
}

/// Checks that every head is in the sentence and leads to a root.
fn check_tree(tokens: &[Token], sentence: Range<usize>, lines: &[u64]) -> Result<(), Fault> {
    let Range { start, end } = sentence;
    // Walk from each token towards the root, marking the way. A token marked by an earlier walk is known to reach the
    // root, so the walk stops there. A token marked by this walk means a cycle.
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
