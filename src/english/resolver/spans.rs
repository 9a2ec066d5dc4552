//! Which stretches of words could be mentions, with the boundaries that OntoNotes would give them.

use std::ops::Range;

use super::lexicon::{Form, Gender, look_up};
use crate::corpus::document::Document;
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::learn::hash;

/// A possible mention. A coordination has the same head as its first member.
pub(super) struct Span {
    pub head: usize,
    pub words: Range<usize>,
    pub is_coordination: bool,
}

/// By their first words, and the longer of two first.
pub(super) fn find(document: &Document, syntax: &Syntax) -> Vec<Span> {
    let mut spans = Vec::new();
    for head in (0..document.tokens.len()).filter(|&head| heads_mention(document, syntax, head)) {
        let (single, coordinated) = extents(document, syntax, head);
        let mut push = |words, is_coordination| {
            spans.push(Span { head, words: trim(document, syntax, head, words), is_coordination });
        };
        if let Some(coordinated) = coordinated {
            push(coordinated, true);
        }
        push(single, false);
    }
    spans.sort_by_key(|span| (span.words.start, usize::MAX - span.words.end));
    spans.dedup_by(|a, b| a.words == b.words);
    spans
}

fn heads_mention(document: &Document, syntax: &Syntax, index: usize) -> bool {
    let word = &syntax[index];
    let pronoun = || Form::of_pronoun(word.form).map(|(form, _)| form);
    match (word.pos, word.relation) {
        (_, Relation::Flat | Relation::Fixed | Relation::Det | Relation::Nummod | Relation::Amod) => false,
        (_, Relation::Expl | Relation::Case | Relation::Mark | Relation::Punct) => false,
        (Pos::Propn, Relation::Compound) => !is_part_of_name(document, syntax, index),
        (_, Relation::Compound) => false,
        (Pos::Noun | Pos::Propn | Pos::Num, Relation::Appos) => {
            !word.head.is_some_and(|head| syntax[head].pos.is_nominal())
        }
        (Pos::Noun | Pos::Propn, _) => true,
        (Pos::Num, relation) => relation != Relation::Dep,
        (Pos::Pron | Pos::Det, _) => {
            let is_relative = word.head.is_some_and(|head| syntax[head].relation == Relation::Relcl && index < head);
            match pronoun() {
                Some(Form::That) => !is_relative && word.tag != const { hash("WDT") },
                Some(form) => form != Form::There,
                None => word.tag == const { hash("NN") } || word.tag == const { hash("DT") },
            }
        }
        (Pos::Adv, _) => pronoun() == Some(Form::There),
        (Pos::Adj | Pos::Other | Pos::Sym, relation) => {
            matches!(relation, Relation::Nsubj | Relation::NsubjPass | Relation::Obj | Relation::Poss)
                || syntax.child(index, Relation::Det).is_some()
        }
        _ => false,
    }
}

/// Whether a compound's first part is a title or a given name, or within the same named entity as its head.
fn is_part_of_name(document: &Document, syntax: &Syntax, index: usize) -> bool {
    let next = document.tokens.get(index + 1);
    if next.is_some_and(|next| next.ner.starts_with("I-") || next.xpos == "HYPH") {
        return true;
    }
    if syntax[index].head.is_none_or(|head| syntax[head].pos != Pos::Propn) {
        return false;
    }
    let entry = look_up(name_word(document, syntax, index));
    let form = &document.tokens[index].form;
    let is_initial = form.len() <= 2 && form.ends_with('.');
    entry.is_title || entry.given_name != Gender::Unknown || is_initial
}

/// A word of a name, the same for *Mr.* and *Mr*.
pub(super) fn name_word(document: &Document, syntax: &Syntax, index: usize) -> u64 {
    document.tokens[index].form.strip_suffix('.').map_or(syntax[index].form, crate::support::learn::hash_lowercase)
}

/// The head's own phrase, and the coordination that it begins, if any.
fn extents(document: &Document, syntax: &Syntax, head: usize) -> (Range<usize>, Option<Range<usize>>) {
    let children = syntax.children(head);
    let (left, right) = children.split_at(children.partition_point(|&child| child < head));
    // A copula's predicate also heads its clause.
    let is_predicate = syntax.child(head, Relation::Cop).is_some();
    let is_pronoun = syntax[head].pos == Pos::Adv || const { [hash("PRP"), hash("PRP$")] }.contains(&syntax[head].tag);
    let mut words = head..head + 1;
    for &child in left.iter().rev() {
        match syntax[child].relation {
            Relation::Det
            | Relation::Amod
            | Relation::Compound
            | Relation::Poss
            | Relation::Nummod
            | Relation::Flat => {}
            Relation::Nmod | Relation::Acl if !is_predicate && syntax[head].relation != Relation::Root => {}
            Relation::Dep if syntax[head].pos == Pos::Propn && document.tokens[child].deprel == "dep" => {}
            Relation::Case | Relation::Cop | Relation::Cc | Relation::Nsubj => break,
            _ => continue,
        }
        words.start = words.start.min(syntax.span(child).start);
    }
    let mut coordinated: Option<Range<usize>> = None;
    for &child in right {
        let Range { end, .. } = syntax.span(child);
        match syntax[child].relation {
            Relation::Conj if syntax[child].pos.is_nominal() && syntax.child(child, Relation::Cop).is_none() => {
                coordinated = Some(words.start..end);
                continue;
            }
            Relation::Conj | Relation::Parataxis | Relation::Cop => break,
            Relation::Det | Relation::Nummod => {}
            Relation::Appos if syntax[child].pos != Pos::Pron => {}
            _ if is_pronoun => continue,
            Relation::Nmod | Relation::Flat | Relation::Acl | Relation::Relcl | Relation::Amod | Relation::Compound => {
            }
            Relation::Case if syntax[child].pos == Pos::Part => {}
            Relation::Unmarked | Relation::Advmod if !is_predicate => {}
            _ => continue,
        }
        let grown = coordinated.as_mut().unwrap_or(&mut words);
        grown.end = grown.end.max(end);
    }
    (words, coordinated)
}

/// Drops punctuation at the edges, but keeps the partner of a bracket or quotation mark that is inside.
fn trim(document: &Document, syntax: &Syntax, head: usize, mut words: Range<usize>) -> Range<usize> {
    /// Partners are looked for among this many words, so that deep nesting takes no more than linear time.
    const REACH: usize = 40;
    let sentence = &document.sentences[syntax[head].sentence];
    while words.start < head && syntax[words.start].pos == Pos::Punct {
        words.start += 1;
    }
    while words.end > head + 1 && syntax[words.end - 1].pos == Pos::Punct {
        words.end -= 1;
    }
    let depth = |index: usize| match syntax[index].tag {
        tag if const { [hash("-LRB-"), hash("``")] }.contains(&tag) => 1,
        tag if const { [hash("-RRB-"), hash("''")] }.contains(&tag) => -1,
        _ => 0,
    };
    let unclosed: i32 = words.clone().rev().take(REACH).map(depth).sum();
    if unclosed > 0 && words.end < sentence.end && depth(words.end) < 0 {
        words.end += 1;
    } else if unclosed < 0 && words.start > sentence.start && depth(words.start - 1) > 0 {
        words.start -= 1;
    }
    words
}
