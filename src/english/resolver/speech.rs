//! Groups quotations into turns, and finds the words that say who speaks each turn and to whom.
//!
//! A *tag* is the narrator's clause that reports a quotation: *said Emma*, or *he told her*.

use std::ops::Range;

use super::lexicon::{Form, Sort, look_up};
use super::quotations::{self, Paragraphs};
use super::spans::{is_address, is_endearment};
use crate::corpus::document::Document;
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::learn::hash;

/// How far after its quotation the verb of a tag may stand, and how far before it.
const REACH_AFTER: usize = 8;
const REACH_BEFORE: usize = 20;
/// The longest tag, such as *said Emma, smiling,* after which the same speaker is sure to go on.
const INTERRUPTION: usize = 40;
/// After this many words of narration, a conversation may be a new one.
const PAUSE: usize = 60;

/// What lies between a turn and the one before it. Weights hold these numbers: only append.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Gap {
    /// Nothing, or a paragraph break: the speaker has almost surely changed.
    Reply,
    /// Only the earlier turn's tag.
    Tag,
    Narration,
    #[default]
    LongNarration,
}

/// One speaker's quotation, with any interruptions by the narrator. Phrases are given by their heads.
#[derive(Default)]
pub(super) struct Turn {
    pub start: usize,
    pub end: usize,
    pub gap: Gap,
    /// The subject of its tag.
    pub speaker: Option<usize>,
    /// The object of its tag, as in *she said to Tom*.
    pub addressee: Option<usize>,
    /// The first phrase in it that calls the hearer, as in *Come here, Tom*.
    pub vocative: Option<usize>,
    /// The subject of the sentence of narration just before it, who is often the one to speak.
    pub actor: Option<usize>,
    /// The same for the sentence just after it.
    pub follower: Option<usize>,
    /// Whether the narration before it stops in mid-sentence, as at a colon.
    pub is_introduced: bool,
    /// Whether it begins as an answer does, with a word such as *yes* or *oh*, and whether it ends in a question.
    pub responds: bool,
    pub asks: bool,
}

pub(super) struct Speech {
    pub turns: Vec<Turn>,
    /// By token.
    pub turn_of: Vec<Option<u32>>,
}

#[derive(Clone, Copy)]
struct Tag {
    verb: usize,
    speaker: usize,
}

impl Speech {
    pub fn new(document: &Document, syntax: &Syntax) -> Self {
        let paragraphs = Paragraphs::new(document);
        let mut quotations = quotations::find(document, syntax, &paragraphs);
        quotations.retain(|quotation| is_spoken(document, syntax, quotation));
        let mut speech = Self { turns: Vec::new(), turn_of: vec![None; document.tokens.len()] };
        let mut follows_tag = false;
        for (index, quotation) in quotations.iter().enumerate() {
            let before = index.checked_sub(1).map_or(0, |previous| quotations[previous].end)..quotation.start;
            let after = quotation.end..quotations.get(index + 1).map_or(document.tokens.len(), |next| next.start);
            let in_paragraph = |word: usize| paragraphs.of(word) == paragraphs.of(quotation.start);
            let is_only_tag =
                follows_tag && syntax[before.start].sentence == syntax[before.end.saturating_sub(1)].sentence;
            let shares_paragraph = index > 0 && in_paragraph(before.start - 1);
            let is_interrupted = is_only_tag
                && before.len() <= INTERRUPTION
                && !ends_sentence(syntax, before.end - 1)
                && shares_paragraph;

            let leading = if is_interrupted { None } else { leading_tag(syntax, &before) };
            let trailing = trailing_tag(document, syntax, &after).filter(|_| leading.is_none());
            let trailing = trailing.filter(|tag| paragraphs.of(tag.verb) == paragraphs.of(quotation.end - 1));
            let tag = leading.map(|tag| (tag, &before)).or(trailing.map(|tag| (tag, &after)));

            // Writers give each speaker a paragraph. A second tag in it may still name another.
            let keeps_floor = paragraphs.are_known() && shares_paragraph && !before.is_empty() && tag.is_none();
            if !is_interrupted && !keeps_floor {
                let starts_paragraph = !before.is_empty() && !in_paragraph(before.end - 1);
                let gap = match before.len() {
                    _ if index == 0 => Gap::LongNarration,
                    0 => Gap::Reply,
                    _ if is_only_tag && starts_paragraph => Gap::Reply,
                    _ if is_only_tag => Gap::Tag,
                    1..PAUSE => Gap::Narration,
                    _ => Gap::LongNarration,
                };
                let actor = if is_only_tag { None } else { actor(document, syntax, &before) };
                speech.turns.push(Turn {
                    start: quotation.start,
                    gap,
                    actor,
                    is_introduced: !before.is_empty() && !ends_sentence(syntax, before.end - 1),
                    responds: syntax[quotation.start + 1].pos == Pos::Intj,
                    ..Turn::default()
                });
            }
            let number = speech.turns.len() - 1;
            let turn = &mut speech.turns[number];
            turn.end = quotation.end;
            turn.asks = syntax[quotation.end - 2].form == const { hash("?") };
            let next_sentence = syntax.words().get(after.start).map_or(0, |word| document.sentences[word.sentence].end);
            turn.follower =
                actor(document, syntax, &(after.start..after.end.min(next_sentence))).filter(|_| trailing.is_none());
            if let Some((tag, narration)) = tag {
                turn.speaker.get_or_insert(tag.speaker);
                turn.addressee = turn.addressee.or_else(|| addressee(syntax, tag, narration));
            }
            turn.vocative =
                turn.vocative.or_else(|| quotation.clone().find(|&word| is_vocative(document, syntax, word)));
            speech.turn_of[quotation.clone()].fill(Some(number as u32));
            follows_tag = trailing.is_some();
        }
        speech
    }
}

/// Whether a quotation is an utterance, and not a title or a term that the narrator sets apart.
fn is_spoken(document: &Document, syntax: &Syntax, quotation: &Range<usize>) -> bool {
    let is_personal = |word: usize| Form::of_pronoun(syntax[word].form).is_some_and(|(form, _)| form.is_participant());
    let is_capitalised = || document.tokens[quotation.start + 1].form.starts_with(char::is_uppercase);
    let stands_apart = || quotation.start == 0 || syntax[quotation.start - 1].pos == Pos::Punct;
    quotation.len() > 2
        && (stands_apart() && (is_capitalised() || syntax[quotation.end - 2].pos == Pos::Punct)
            || quotation.clone().any(|word| is_personal(word) || syntax[word].relation.is_subject()))
}

fn ends_sentence(syntax: &Syntax, word: usize) -> bool {
    const { [hash("."), hash("!"), hash("?")] }.contains(&syntax[word].form)
}

fn is_speech_verb(syntax: &Syntax, word: usize) -> bool {
    syntax[word].pos == Pos::Verb && look_up(syntax[word].lemma).is_speech_verb
}

/// The tag that ends `narration` and introduces a quotation: *Emma turned and said, “…”*.
fn leading_tag(syntax: &Syntax, narration: &Range<usize>) -> Option<Tag> {
    let last = narration.clone().next_back().filter(|&last| !ends_sentence(syntax, last))?;
    let words = narration.clone().rev().take(REACH_BEFORE);
    let verb = words
        .take_while(|&word| syntax[word].sentence == syntax[last].sentence)
        .find(|&word| is_speech_verb(syntax, word))?;
    // A conjunct or a participle shares the subject of the verb above it.
    let mut verbs = std::iter::successors(Some(verb), |&verb| syntax[verb].head).take(3);
    let speaker = verbs.find_map(|verb| syntax.subject(verb)).filter(|subject| narration.contains(subject))?;
    Some(Tag { verb, speaker })
}

/// The tag that begins `narration` and reports the quotation before it. It is found from the order of the words,
/// because parsers often take *Emma* in *said Emma* for an object, or end the sentence at the closing mark.
fn trailing_tag(document: &Document, syntax: &Syntax, narration: &Range<usize>) -> Option<Tag> {
    let first = narration.clone().take(2).find(|&word| syntax[word].pos != Pos::Punct)?;
    let last_spoken = narration.start - 2;
    let form = &document.tokens[first].form;
    // Where the sentence plainly goes on, any verb reports speech: *“No!” shrieked Fergus*.
    let goes_on = syntax[last_spoken].form == const { hash(",") } || form.starts_with(char::is_lowercase);
    let starts_anew = syntax[last_spoken].form == const { hash(".") } || syntax[first].pos != Pos::Propn && form != "I";
    if !goes_on && starts_anew {
        return None;
    }
    let near = |start: usize| {
        (start..narration.end).take(REACH_AFTER).take_while(|&word| syntax[word].sentence == syntax[first].sentence)
    };
    let is_verb =
        |word: usize| syntax[word].pos == Pos::Verb || word == first && look_up(syntax[word].lemma).is_speech_verb;
    let verb = near(first).find(|&word| is_verb(word)).filter(|&verb| goes_on || is_speech_verb(syntax, verb))?;
    if matches!(syntax[first].pos, Pos::Cconj | Pos::Sconj | Pos::Adp) && !is_speech_verb(syntax, verb) {
        return None;
    }
    let is_nominal = |word: &usize| syntax[*word].pos.is_nominal();
    let is_inside = |&word: &usize| syntax[word].pos != Pos::Punct || syntax[word - 1].pos == Pos::Adj;
    let inverted = || near(verb + 1).take_while(is_inside).find(is_nominal).filter(|_| verb == first);
    let subject = syntax.subject(verb).filter(|subject| (first..verb).contains(subject));
    let word = subject.or_else(|| (first..verb).find(is_nominal)).or_else(inverted)?;
    Some(Tag { verb, speaker: head_of_phrase(syntax, word, narration) })
}

/// The head of the noun phrase that `word` begins: *mother* for *my* in *my mother*.
fn head_of_phrase(syntax: &Syntax, word: usize, within: &Range<usize>) -> usize {
    let above = |&word: &usize| {
        let is_part =
            matches!(syntax[word].relation, Relation::Poss | Relation::Compound | Relation::Flat | Relation::Nummod);
        syntax[word].head.filter(|head| is_part && within.contains(head) && syntax[*head].pos.is_nominal())
    };
    std::iter::successors(Some(word), above).take(4).last().unwrap_or(word)
}

/// Whom the tag says that the words are for: *he told **her***, *said Ann to **Tom***, *she said, turning to **him***.
fn addressee(syntax: &Syntax, Tag { verb, speaker }: Tag, narration: &Range<usize>) -> Option<usize> {
    let is_addressed = |&word: &usize| {
        let follows_to =
            || syntax.child(word, Relation::Case).is_some_and(|case| syntax[case].form == const { hash("to") });
        let is_object =
            matches!(syntax[word].relation, Relation::Obj | Relation::Iobj) && syntax[word].head == Some(verb);
        word != speaker && may_be_person(syntax, word) && (is_object || follows_to())
    };
    let words = (verb + 1..narration.end).take(REACH_AFTER);
    words.take_while(|&word| syntax[word].sentence == syntax[verb].sentence).find(is_addressed)
}

fn may_be_person(syntax: &Syntax, word: usize) -> bool {
    match syntax[word].pos {
        Pos::Propn => true,
        Pos::Pron => Form::of_pronoun(syntax[word].form).is_some_and(|(form, _)| (form as u8) < Form::It as u8),
        _ => look_up(syntax[word].lemma).sort == Sort::Person,
    }
}

/// The subject of the last sentence of `narration`.
fn actor(document: &Document, syntax: &Syntax, narration: &Range<usize>) -> Option<usize> {
    let sentence = &document.sentences[syntax[narration.clone().next_back()?].sentence];
    let subject = (sentence.start.max(narration.start)..narration.end).find(|&word| {
        matches!(syntax[word].relation, Relation::Nsubj | Relation::NsubjPass)
            && syntax[word].head.is_some_and(|verb| syntax[verb].relation != Relation::Advcl)
    })?;
    // In *Her voice shook*, it is she who acts.
    let owner = || syntax.child(subject, Relation::Poss);
    Some(subject).filter(|&subject| may_be_person(syntax, subject)).or_else(owner)
}

/// Whether the word heads a name or a word for a person that stands alone between punctuation marks. Parsers give
/// such phrases many labels besides `vocative`.
fn is_vocative(document: &Document, syntax: &Syntax, head: usize) -> bool {
    let word = &syntax[head];
    match word.relation {
        _ if is_endearment(syntax, head) => return true,
        _ if !matches!(word.pos, Pos::Noun | Pos::Propn) => return false,
        Relation::Vocative => return true,
        Relation::Appos => return is_address(document, syntax, head),
        Relation::Flat | Relation::Compound | Relation::Conj => return false,
        _ if !may_be_person(syntax, head) => return false,
        _ => {}
    }
    let is_part = |&child: &usize| {
        matches!(syntax[child].relation, Relation::Flat | Relation::Compound | Relation::Amod)
            || syntax[child].form == const { hash("my") }
    };
    let parts = || syntax.children(head).iter().copied().take(6).filter(is_part).chain([head]);
    let (first, last) = (parts().min().unwrap_or(head), parts().max().unwrap_or(head));
    let marks = [first.checked_sub(1), Some(last + 1)].map(|mark| syntax.words().get(mark?));
    marks.iter().all(|mark| mark.is_some_and(|mark| mark.pos == Pos::Punct))
        && marks.iter().flatten().any(|mark| const { [hash(","), hash("!")] }.contains(&mark.form))
        && !matches!(Sort::of_name_tag(&document.tokens[head].ner), Sort::Place | Sort::Time)
}
