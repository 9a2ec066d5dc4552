//! Quoted speech: which words are spoken, in whose turn.

use std::ops::Range;

use super::lexicon::look_up;
use crate::corpus::document::Document;
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::learn::hash;

/// How far from its quotation a verb of speech may stand.
const VERB_REACH: usize = 6;
/// The longest stretch such as *, said Emma, smiling,* after which the same speaker goes on.
const INTERRUPTION: usize = 16;

/// One speaker's quotation, with any interruptions by the narrator.
pub(super) struct Turn {
    pub start: usize,
    /// The head of the phrase that says who speaks.
    pub speaker: Option<usize>,
}

pub(super) struct Speech {
    pub turns: Vec<Turn>,
    /// By token.
    pub turn_of: Vec<Option<u32>>,
}

impl Speech {
    pub fn new(document: &Document, syntax: &Syntax) -> Self {
        let quotations = quotations(document, syntax);
        let mut speech = Self { turns: Vec::new(), turn_of: vec![None; document.tokens.len()] };
        let mut was_interrupted = false;
        for (index, quotation) in quotations.iter().enumerate() {
            let before = index.checked_sub(1).map_or(0, |previous| quotations[previous].end)..quotation.start;
            let after = quotation.end..quotations.get(index + 1).map_or(document.tokens.len(), |next| next.start);
            let is_near = |edge: usize| {
                move |word: &usize| word.abs_diff(edge) <= VERB_REACH && syntax[*word].sentence == syntax[edge].sentence
            };
            // A parser may end the sentence at the closing mark, so the one that follows is looked at too.
            let ends_in_period = syntax[quotation.end.saturating_sub(2)].form == const { hash(".") };
            let following = after.clone().take_while(|word| !ends_in_period && is_near(after.start)(word));
            let trailing = following.into_iter().find_map(|verb| speaker(syntax, verb, &after));
            if !(was_interrupted && before.len() <= INTERRUPTION) {
                let mut preceding = before.clone().rev().take_while(is_near(quotation.start));
                let leading = preceding.find_map(|verb| speaker(syntax, verb, &before));
                speech.turns.push(Turn { start: quotation.start, speaker: leading.or(trailing) });
            }
            // After “…,” said Emma. a new speaker is as likely as the same one; without the period it is the same.
            was_interrupted = trailing.is_some() && syntax[after.end - 1].form != const { hash(".") };
            speech.turn_of[quotation.clone()].fill(Some(speech.turns.len() as u32 - 1));
        }
        speech
    }
}

/// The subject of a verb of speech. Parsers often take the subject of *said Emma* for an object.
fn speaker(syntax: &Syntax, verb: usize, narration: &Range<usize>) -> Option<usize> {
    if syntax[verb].pos != Pos::Verb || !look_up(syntax[verb].lemma).is_speech_verb {
        return None;
    }
    let inverted = || syntax.child(verb, Relation::Obj).filter(|_| verb == narration.start);
    syntax.subject(verb).filter(|subject| narration.contains(subject)).or_else(inverted)
}

/// The outermost quotations, with their marks.
fn quotations(document: &Document, syntax: &Syntax) -> Vec<Range<usize>> {
    let mut quotations = Vec::new();
    let mut open: Option<(usize, bool)> = None;
    for (index, token) in document.tokens.iter().enumerate().filter(|&(index, _)| syntax[index].pos == Pos::Punct) {
        let sentence = &document.sentences[syntax[index].sentence];
        let (is_double, opens) = match (token.form.as_str(), token.xpos.as_str()) {
            ("“" | "``", _) => (true, true),
            ("”" | "''", _) => (true, false),
            ("‘" | "`", _) | ("'", "``") => (false, true),
            ("’" | "'", _) => (false, false),
            // Straight marks alternate. The tag is trusted at a sentence's edge, so one stray mark does little harm.
            ("\"", "``") if index == sentence.start => (true, true),
            ("\"", "''") if index + 1 == sentence.end => (true, false),
            ("\"", _) => (true, open.is_none()),
            _ => continue,
        };
        match open {
            Some((_, double)) if double && !is_double => {}
            Some((start, double)) if double == is_double && !opens => {
                quotations.push(start..index + 1);
                open = None;
            }
            // A speech of several paragraphs opens each and closes only the last.
            Some((_, double)) if double == is_double => {}
            _ if opens => open = Some((index, is_double)),
            _ => {}
        }
    }
    quotations
}
