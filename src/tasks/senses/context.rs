//! A relation as the classifiers see it: words, tags and trees, and nothing else that the input marks.
//!
//! Features are made from a [`Syntax`], which has no access to MISC or to senses, so no label can leak into them.

use std::ops::Range;

use itertools::Itertools;

use crate::english::connectives::{Clause, children};
use crate::english::syntax::{Pos, Relation, Syntax, Word};
use crate::support::learn::{combine, hash};

/// How many tokens of an argument, or of its surroundings, are looked at.
const LONGEST: usize = 128;

/// How many kinds of word are counted to describe a text's style. Their rates tell stories from instructions, talk and
/// exposition.
pub(super) const STYLES: usize = 10;

/// The words of a document.
pub(super) struct Text<'a> {
    pub syntax: &'a Syntax,
    pub sentences: &'a [Range<usize>],
    pub style: [f32; STYLES],
}

impl<'a> Text<'a> {
    pub fn new(syntax: &'a Syntax, sentences: &'a [Range<usize>]) -> Self {
        Self { syntax, sentences, style: style(syntax.words()) }
    }

    pub fn sentence_of(&self, token: usize) -> &Range<usize> {
        &self.sentences[self.syntax[token].sentence]
    }

    pub fn style_around(&self, token: usize) -> [f32; STYLES] {
        let words = self.syntax.words();
        style(&words[token.saturating_sub(LONGEST / 2)..words.len().min(token + LONGEST / 2)])
    }
}

/// The square root of each kind's rate, scaled so that a typical one is near a half.
fn style(words: &[Word]) -> [f32; STYLES] {
    let mut counts = [0usize; STYLES];
    for word in words {
        let kinds = [
            word.tag == const { hash("VBD") },
            word.tag == const { hash("VBZ") },
            word.tag == const { hash("VB") },
            word.form == const { hash("i") },
            word.form == const { hash("you") },
            const { [hash("he"), hash("she"), hash("his"), hash("her")] }.contains(&word.form),
            word.pos == Pos::Propn,
            word.pos == Pos::Num,
            word.pos == Pos::Intj,
            word.pos == Pos::Adj,
        ];
        counts.iter_mut().zip(kinds).for_each(|(count, is_of_kind)| *count += usize::from(is_of_kind));
    }
    counts.map(|count| (10.0 * count as f32 / words.len().max(1) as f32).sqrt())
}

/// One side of a relation.
pub(super) struct Argument {
    /// Its tokens in ascending order; never empty. The connective is left out, unless there is nothing else.
    pub tokens: Vec<usize>,
    /// Its last token. A long argument's `tokens` are cut short, so this may lie beyond them.
    pub last: usize,
    pub head: usize,
    pub clause: Clause,
    /// The tags of its auxiliaries and verb, with any modal's own form.
    pub tense: u64,
    pub subject: Option<usize>,
    pub is_negated: bool,
}

impl Argument {
    fn new(syntax: &Syntax, spans: &[Range<usize>], connective: &[usize]) -> Self {
        let all = || spans.iter().cloned().flatten();
        let own = || all().filter(|token| connective.binary_search(token).is_err());
        let mut tokens = own().take(LONGEST).collect_vec();
        if tokens.is_empty() {
            tokens.extend(all().take(LONGEST));
        }
        let is_inside = |token: &usize| tokens.binary_search(token).is_ok();
        let tops = tokens.iter().copied().filter(|&token| !syntax[token].head.as_ref().is_some_and(is_inside));
        let weight = |&token: &usize| (syntax[token].pos != Pos::Punct, syntax.span(token).len());
        let head = tops.rev().max_by_key(weight).unwrap_or(tokens[0]);
        let helpers = children(syntax, head)
            .filter(|&child| matches!(syntax[child].relation, Relation::Aux | Relation::AuxPass | Relation::Cop));
        let tense = helpers.fold(syntax[head].pos.is_verbal() as u64 * syntax[head].tag, |tense, helper| {
            let Word { form, tag, .. } = syntax[helper];
            combine(tense, if tag == const { hash("MD") } { form } else { tag })
        });
        Self {
            last: own().next_back().unwrap_or(tokens[tokens.len() - 1]),
            head,
            clause: Clause::of(syntax, head),
            tense,
            subject: syntax.subject(head).filter(is_inside),
            is_negated: syntax.child(head, Relation::Neg).is_some(),
            tokens,
        }
    }

    pub fn has(&self, token: usize) -> bool {
        self.tokens.binary_search(&token).is_ok()
    }

    pub fn words<'a>(&'a self, syntax: &'a Syntax) -> impl Iterator<Item = &'a Word> + Clone {
        self.tokens.iter().map(|&token| &syntax[token])
    }
}

/// The [`Link::name`] of a relation whose connective has these forms.
pub(super) fn name(is_explicit: bool, forms: impl IntoIterator<Item = u64>) -> u64 {
    forms.into_iter().fold(u64::from(is_explicit), combine)
}

/// A relation without its senses.
pub(super) struct Link {
    pub is_explicit: bool,
    /// Empty if it is implicit, or none was found.
    pub connective: Vec<usize>,
    /// They are in text order, since every format can give that. The exception is that a connective's own clause always
    /// comes second.
    pub arguments: [Argument; 2],
}

impl Link {
    pub fn new(syntax: &Syntax, is_explicit: bool, connective: Vec<usize>, spans: &[Vec<Range<usize>>; 2]) -> Self {
        let mut arguments = spans.each_ref().map(|spans| Argument::new(syntax, spans, &connective));
        arguments.sort_by_key(|argument| argument.tokens[0]);
        let is_fronted = connective
            .first()
            .is_some_and(|&first| first < arguments[0].last && arguments[0].last < arguments[1].tokens[0]);
        if is_fronted {
            arguments.reverse();
        }
        Self { is_explicit, connective, arguments }
    }

    /// The connective's words as one value.
    pub fn name(&self, syntax: &Syntax) -> u64 {
        name(self.is_explicit, self.connective.iter().map(|&token| syntax[token].form))
    }

    pub fn is_between_sentences(&self, syntax: &Syntax) -> bool {
        syntax[self.arguments[0].head].sentence != syntax[self.arguments[1].head].sentence
    }

    /// The first run of the connective's tokens: the *if* of *if … then*.
    pub fn phrase(&self) -> Option<Range<usize>> {
        self.connective.chunk_by(|a, b| a + 1 == *b).next().map(|run| run[0]..run[0] + run.len())
    }

    /// The position at which the arguments meet.
    pub fn seam(&self) -> usize {
        self.arguments[0].tokens[0].max(self.arguments[1].tokens[0])
    }
}
