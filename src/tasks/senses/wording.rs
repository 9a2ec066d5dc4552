//! Features of how the arguments are worded: how alike they are, how specific, and how the second takes up the first.

use foldhash::HashMap;
use itertools::Itertools;

use super::context::{Argument, Link, Text};
use super::cues::Cues;
use crate::corpus::document::Token;
use crate::english::syntax::{Pos, Relation, Syntax, Word};
use crate::support::learn::{combine, hash, hash_lowercase};

const WORDS: u32 = 3100;
const MARKS: u32 = 3110;
const LIKENESS: u32 = 3120;
const SPECIFICITY: u32 = 3130;
const SUBJECTS: u32 = 3140;
const GENRE: u32 = 3150;
/// How many tokens on each side of an argument are searched for its words.
const SURROUNDINGS: usize = 60;
/// Words that begin with this many letters in common count as one, as *govern* and *government* do.
const STEM_LETTERS: usize = 5;
/// How many of a document's tags, the commonest first, describe its genre.
const MOST_TAGS: usize = 48;

/// What is counted once for a whole document.
pub(super) struct Wording<'a> {
    tokens: &'a [Token],
    stems: Vec<u64>,
    /// Where each lemma first occurs, and how often it does in all.
    lemmas: HashMap<u64, (usize, usize)>,
    tag_rates: Vec<(u64, f32)>,
}

impl<'a> Wording<'a> {
    pub fn new(tokens: &'a [Token], syntax: &Syntax) -> Self {
        let stem = |Token { form, .. }: &Token| {
            hash_lowercase(form.char_indices().nth(STEM_LETTERS).map_or(form, |(end, _)| &form[..end]))
        };
        let mut lemmas = HashMap::default();
        for (position, word) in syntax.words().iter().enumerate() {
            lemmas.entry(word.lemma).or_insert((position, 0)).1 += 1;
        }
        let tags = syntax.words().iter().map(|word| word.tag).sorted_unstable().dedup_with_count().k_largest(MOST_TAGS);
        let tag_rates = tags.map(|(count, tag)| (tag, count as f32 / tokens.len() as f32)).collect();
        Self { tokens, stems: tokens.iter().map(stem).collect(), lemmas, tag_rates }
    }

    /// The words of the arguments, and the genre of their document.
    pub fn describe(&self, syntax: &Syntax, link: &Link, cues: &mut Cues<'_>) {
        for (side, argument) in (0..).zip(&link.arguments) {
            for word in argument.words(syntax) {
                cues.add_real(WORDS, [side, word.lemma], (argument.tokens.len() as f32).sqrt().recip());
                if !is_content(word) {
                    cues.add_real(WORDS + 1, [side, word.form], 0.5);
                }
            }
        }
        let [first, second] = link.arguments.each_ref().map(|argument| self.marks(syntax, argument).map(u64::from));
        (0..).zip(first).zip(second).for_each(|((kind, first), second)| cues.add(MARKS, [kind, first, second]));
        self.tag_rates.iter().for_each(|&(tag, rate)| cues.add_real(GENRE, [tag], 3.0 * rate.sqrt()));
    }

    /// How the arguments hang together and with the text around them. That helps only where no connective says so.
    pub fn describe_cohesion(&self, text: &Text<'_>, link: &Link, cues: &mut Cues<'_>) {
        let syntax = text.syntax;
        for (side, argument) in (0..).zip(&link.arguments) {
            for (kind, value) in (0..).zip(self.specificity(text, argument)) {
                cues.add_real(SPECIFICITY, [side, kind], value);
            }
        }
        (0..).zip(self.likeness(syntax, link)).for_each(|(kind, value)| cues.add_real(LIKENESS, [kind], value));
        (0..).zip(self.subjects(syntax, link)).for_each(|(kind, value)| cues.add(SUBJECTS, [kind, value]));
    }

    /// Marks that matter most when one argument has them and the other does not.
    fn marks(&self, syntax: &Syntax, argument: &Argument) -> [bool; 13] {
        const NEGATIVES: [u64; 6] =
            [hash("no"), hash("none"), hash("nothing"), hash("nobody"), hash("neither"), hash("without")];
        let has = |test: &dyn Fn(&Word) -> bool| argument.words(syntax).any(test);
        let has_tag = |tags: &[&str]| tags.iter().map(|tag| hash(tag)).any(|tag| has(&|word| word.tag == tag));
        let head_has = |relation| has(&|word| word.relation == relation && word.head == Some(argument.head));
        let is_year = |&token: &usize| self.tokens[token].form.parse().is_ok_and(|year| (1000..2100).contains(&year));
        [
            argument.tokens.iter().any(is_year),
            has(&|word| word.relation == Relation::Neg || NEGATIVES.contains(&word.form)),
            has(&|word| word.form == const { hash("?") }),
            has(&|word| word.relation == Relation::Ccomp),
            argument.tokens.iter().any(|&token| syntax[token].relation == Relation::Conj && token != argument.head),
            has_tag(&["MD"]),
            has_tag(&["JJR", "JJS", "RBR", "RBS"]),
            has_tag(&["``", "''"]),
            has_tag(&["VBD"]),
            has_tag(&["NNP"]),
            head_has(Relation::Obj),
            head_has(Relation::AuxPass),
            is_state(syntax, argument),
        ]
    }

    /// How new and how particular an argument's words are. Each value is near 0 for a typical argument.
    fn specificity(&self, text: &Text<'_>, argument: &Argument) -> [f32; 7] {
        let (syntax, words, length) = (text.syntax, text.syntax.words(), argument.tokens.len() as f32);
        let content = argument.tokens.iter().copied().filter(|&token| is_content(&syntax[token])).collect_vec();
        let share = |test: &dyn Fn(usize) -> bool| {
            content.iter().filter(|&&token| test(token)).count() as f32 / (content.len() + 1) as f32
        };
        let share_in = |others: &[Word]| share(&|token| others.iter().any(|other| other.lemma == syntax[token].lemma));
        let (start, end) = (argument.tokens[0], argument.last + 1);
        let letters: usize = argument.tokens.iter().map(|&token| self.tokens[token].form.len().min(14)).sum();
        let verbs = argument.words(syntax).filter(|word| word.pos == Pos::Verb).count();
        [
            3.0 * share(&|token| self.lemmas[&syntax[token].lemma].0 == token) - 1.2,
            3.0 * share(&|token| self.lemmas[&syntax[token].lemma].1 == 1) - 0.9,
            3.0 * share_in(&words[start.saturating_sub(SURROUNDINGS)..start]) - 0.6,
            3.0 * share_in(&words[end..words.len().min(end + SURROUNDINGS)]) - 0.6,
            letters as f32 / length - 4.0,
            (length * text.sentences.len() as f32 / words.len() as f32).ln(),
            (verbs as f32).ln_1p() - 0.8,
        ]
    }

    /// How much the arguments share, in words and in structure. Each value is near 0 for a typical relation.
    fn likeness(&self, syntax: &Syntax, link: &Link) -> [f32; 9] {
        let [first, second] = &link.arguments;
        let cosine = |value: &dyn Fn(usize, &Word) -> Option<u64>| {
            let [one, other] = [first, second].map(|argument| {
                let values = argument.tokens.iter().filter_map(|&token| value(token, &syntax[token]));
                values.sorted_unstable().dedup().collect_vec()
            });
            let shared = one.iter().filter(|value| other.binary_search(value).is_ok()).count();
            shared as f32 / ((one.len() * other.len() + 1) as f32).sqrt()
        };
        let next = |token: usize| syntax.words().get(token + 1);
        let is_rare = |word: &Word| is_content(word) && self.lemmas[&word.lemma].1 <= 4;
        let is_under_head = |word: &Word| word.head.is_some_and(|head| head == first.head || head == second.head);
        let with_relation = |word: &Word, value: u64| combine(word.relation as u64, value);
        [
            4.0 * cosine(&|token, word| is_content(word).then(|| self.stems[token])).sqrt() - 0.7,
            4.0 * cosine(&|_, word| is_rare(word).then_some(word.lemma)).sqrt() - 0.3,
            4.0 * cosine(&|_, word| is_content(word).then(|| with_relation(word, word.lemma))).sqrt() - 0.3,
            4.0 * cosine(&|token, word| Some(combine(word.form, next(token)?.form))).sqrt() - 0.3,
            4.0 * cosine(&|token, word| Some(combine(word.tag, next(token)?.tag))) - 0.6,
            3.0 * cosine(&|_, word| (word.pos == Pos::Pron).then_some(word.lemma)) - 0.3,
            3.0 * cosine(&|_, word| is_under_head(word).then(|| with_relation(word, word.pos as u64))) - 1.0,
            f32::from(syntax[first.head].tag == syntax[second.head].tag) - 0.5,
            f32::from(first.tense == second.tense) - 0.5,
        ]
    }

    /// Where the second argument's subject comes from, alone and with the forms of the two verbs.
    fn subjects(&self, syntax: &Syntax, link: &Link) -> [u64; 8] {
        let [first, second] = &link.arguments;
        let [one, other] = [first, second].map(|argument| subject_kind(syntax, argument));
        let lemma = |argument: &Argument| argument.subject.map(|subject| syntax[subject].lemma);
        let is_same = u64::from(first.subject.is_some() && lemma(first) == lemma(second));
        let source = |subject: usize| first.tokens.iter().find(|&&token| self.stems[token] == self.stems[subject]);
        let is_new = second.subject.is_some_and(|subject| self.lemmas[&syntax[subject].lemma].0 == subject);
        let tags = combine(syntax[first.head].tag, syntax[second.head].tag);
        let states = 2 * u64::from(is_state(syntax, first)) + u64::from(is_state(syntax, second));
        [
            other,
            combine(other, u64::from(is_new)),
            combine(combine(one, other), is_same),
            second.subject.and_then(source).map_or(0, |&source| 1 + syntax[source].relation as u64),
            tags,
            combine(tags, states),
            combine(combine(tags, other), is_same),
            combine(combine(states, is_same), u64::from(second.subject.is_some())),
        ]
    }
}

/// The subject's part of speech. One that points back, such as *that* or *this plan*, is a kind of its own.
fn subject_kind(syntax: &Syntax, argument: &Argument) -> u64 {
    const POINTERS: [u64; 7] =
        [hash("this"), hash("that"), hash("these"), hash("those"), hash("it"), hash("there"), hash("such")];
    argument.subject.map_or(0, |subject| {
        let words = [Some(subject), syntax.child(subject, Relation::Det)];
        let points_back = words.into_iter().flatten().any(|word| POINTERS.contains(&syntax[word].form));
        if points_back { 1 } else { 2 + syntax[subject].pos as u64 }
    })
}

/// Whether the argument says what something is or has, and not what happens.
fn is_state(syntax: &Syntax, argument: &Argument) -> bool {
    let head = &syntax[argument.head];
    head.pos != Pos::Verb || const { [hash("be"), hash("have")] }.contains(&head.lemma)
}

fn is_content(word: &Word) -> bool {
    matches!(word.pos, Pos::Noun | Pos::Propn | Pos::Verb | Pos::Adj | Pos::Num | Pos::Other)
}
