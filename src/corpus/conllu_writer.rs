//! Writes a document as CoNLL-U, so that reading it again gives the same layers.

use std::cmp::Reverse;
use std::fmt::{self, Write};
use std::ops::Range;

use itertools::Itertools;

use super::conllu_roles::misc_fields;
use crate::corpus::document::{Document, Predicate, Token};

/// One document as CoNLL-U, written whole or a section at a time.
#[derive(Default)]
pub(crate) struct Conllu {
    pub text: String,
    sentences: usize,
}

/// Where senses and roles are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RolePlacement {
    /// From column 11 on, as in Universal Propositions 1.0.
    Columns,
    /// In MISC, which leaves the ten columns that other readers of CoNLL-U require.
    Misc,
}

impl Conllu {
    /// Writes the next section. `entity` gives the number in the whole document of each of the section's chains.
    pub fn add(&mut self, section: &Document, roles: RolePlacement, entity: &dyn Fn(usize) -> usize) {
        // Writing to a string cannot fail.
        let _ = self.write(section, roles == RolePlacement::Misc, entity);
        self.sentences += section.sentences.len();
    }

    fn write(&mut self, document: &Document, is_strict: bool, entity: &dyn Fn(usize) -> usize) -> fmt::Result {
        if document.tokens.is_empty() {
            return Ok(());
        }
        let (f, name) = (&mut self.text, document.name.replace(char::is_control, " "));
        if self.sentences == 0 {
            writeln!(f, "# newdoc id = {name}")?;
            if document.entities.is_some() {
                writeln!(f, "# global.Entity = eid")?;
            }
            // This, and `Conn=O` below, tell a layer that is empty from a missing one, which reading would annotate.
            if is_strict && document.predicates.is_some() {
                writeln!(f, "# global.PBRoleset = PropBank")?;
            }
        }
        let (mut connectives, entities) = (connective_tags(document), entity_brackets(document, entity));
        if is_strict && document.connectives.as_ref().is_some_and(Vec::is_empty) {
            connectives[0] = "Conn=O".into();
        }
        let mut predicates = document.predicates.as_deref().unwrap_or_default();
        for (sentence, number) in document.sentences.iter().zip(self.sentences + 1..) {
            writeln!(f, "# sent_id = {}-{number}", name.replace(' ', "_"))?;
            writeln!(f, "# text = {}", text(&document.tokens[sentence.clone()]))?;
            let own;
            (own, predicates) = predicates.split_at(predicates.partition_point(|p| p.token < sentence.end));
            for position in sentence.clone() {
                let predicate = own.iter().find(|predicate| is_strict && predicate.token == position);
                let roles = predicate.map(|predicate| misc_fields(predicate, sentence)).unwrap_or_default();
                write_token(
                    f,
                    &document.tokens[position],
                    position,
                    sentence,
                    [&connectives[position], &entities[position], &roles],
                )?;
                if !is_strict && document.predicates.is_some() {
                    write_roles(f, own, position)?;
                }
                writeln!(f)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

fn text(tokens: &[Token]) -> String {
    let space = |token: &Token| if token.misc.contains("SpaceAfter=No") { "" } else { " " };
    tokens.iter().flat_map(|token| [&token.form, space(token)]).collect::<String>().trim_end().into()
}

fn cell(text: &str) -> &str {
    if text.is_empty() { "_" } else { text }
}

fn write_token(
    f: &mut String,
    token: &Token,
    position: usize,
    sentence: &Range<usize>,
    layers: [&str; 3],
) -> fmt::Result {
    let id = |position: usize| position - sentence.start + 1;
    let [form, lemma, upos, xpos, feats, deprel] =
        [&token.form, &token.lemma, &token.upos, &token.xpos, &token.feats, &token.deprel].map(|text| cell(text));
    let name = if token.ner.is_empty() { String::new() } else { format!("NER={}", token.ner) };
    // Bridge and SplitAnte name entities by the input's ids, and entities are numbered anew here.
    let kept = token.misc.split('|').filter(|field| !field.starts_with("Bridge=") && !field.starts_with("SplitAnte="));
    let misc = layers.into_iter().chain([&*name]).chain(kept).filter(|field| !field.is_empty()).join("|");
    let (id, head) = (id(position), token.head.map_or(0, id));
    write!(f, "{id}\t{form}\t{lemma}\t{upos}\t{xpos}\t{feats}\t{head}\t{deprel}\t_\t{}", cell(&misc))
}

fn write_roles(f: &mut String, predicates: &[Predicate], position: usize) -> fmt::Result {
    let roleset = predicates.iter().find(|predicate| predicate.token == position).map(|own| &*own.roleset);
    write!(f, "\t{}", roleset.unwrap_or("_"))?;
    for predicate in predicates {
        let roles = predicate.arguments.iter().filter(|argument| argument.head == position).map(|own| &*own.role);
        write!(f, "\t{}", cell(&(predicate.token == position).then_some("V").into_iter().chain(roles).join("|")))?;
    }
    Ok(())
}

/// Each token's `Conn=` field. The second half of a pair says how far back the first starts.
fn connective_tags(document: &Document) -> Vec<String> {
    let mut tags = vec![String::new(); document.tokens.len()];
    for tokens in document.connectives.iter().flatten().map(|connective| &connective.tokens) {
        if tokens.iter().any(|&token| !tags[token].is_empty()) {
            continue;
        }
        for (index, &token) in tokens.iter().enumerate() {
            tags[token] = match index {
                0 => "Conn=B-conn".into(),
                _ if tokens[index - 1] + 1 == token => "Conn=I-conn".into(),
                _ => format!("Conn=B-conn|ConnBack={}", token - tokens[0]),
            };
        }
    }
    tags
}

/// Each token's `Entity=` field, with its brackets nested.
fn entity_brackets(document: &Document, entity: &dyn Fn(usize) -> usize) -> Vec<String> {
    let mut mentions_at = vec![Vec::new(); document.tokens.len()];
    for (chain, id) in document.entities.iter().flatten().enumerate().map(|(index, chain)| (chain, entity(index) + 1)) {
        for span in chain.iter().map(|mention| &mention.span) {
            [span.start, span.end - 1].into_iter().dedup().for_each(|token| mentions_at[token].push((span, id)));
        }
    }
    let field = |(token, mut mentions): (usize, Vec<(&Range<usize>, usize)>)| {
        mentions.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
        let (mut closing, mut opening, mut whole) = (String::new(), String::new(), String::new());
        for (span, id) in mentions {
            match (span.start == token, span.end == token + 1) {
                (true, true) => whole += &format!("({id})"),
                (true, false) => opening += &format!("({id}"),
                (false, _) => closing.insert_str(0, &format!("{id})")),
            }
        }
        let brackets = if opening.is_empty() { whole + &closing } else { closing + &opening + &whole };
        if brackets.is_empty() { brackets } else { format!("Entity={brackets}") }
    };
    mentions_at.into_iter().enumerate().map(field).collect()
}
