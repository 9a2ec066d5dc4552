//! The phrases that can be connectives, and where they occur in a document.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;

use crate::english::syntax::{Pos, Syntax, Word};
use crate::support::learn::hash;

/// How a phrase usually attaches. Rare phrases share what was learned from the frequent ones of their class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Coordinator,
    /// Opens a subordinate clause, and is then nearly always a connective.
    Subordinator,
    /// Usually takes a noun, but sometimes opens a clause, mostly one in *-ing*: *by leaving*.
    Preposition,
    /// An adverb or phrase that is hardly ever anything but a connective.
    Adverbial,
    /// An adverb that more often says when or how something happens than links clauses.
    Adverb,
    /// A connective only as the first half of a pair: the *either* of *either … or*.
    Opener,
}

/// The connectives of the Penn Discourse Treebank 2, the PDTB-3's additions, and spoken spellings. In an entry with
/// `=`, the usual spelling comes after it.
const PHRASES: [(Class, &str); 6] = [
    (Class::Coordinator, "and, &=and, but, but also, but rather, nor, or, plus, yet"),
    (
        Class::Subordinator,
        "after, albeit, although, altho=although, as, as if, as long as, as soon as, as though, because, cause=because, \
         'cause=because, cuz=because, 'cuz=because, ‘cuz=because, cos=because, coz=because, before, before and after, even after, \
         even as, even before, even if, even though, even when, even while, if, if and when, in case, in order, in that, \
         insofar as, lest, much as, now that, once, since, so, so as, so long as, so that, though, till=until, \
         til=until, 'til=until, unless, until, when, when and if, whenever, whereas, while, whilst=while",
    ),
    (
        Class::Preposition,
        "along with, as a result of, as well as, because of, besides, by, despite, except, for, from, given, in, \
         in spite of, instead of, like, no matter, rather than, regardless of, upon, where, whether, with, without",
    ),
    (
        Class::Adverbial,
        "accordingly, additionally, afterward, afterwards, also, alternatively, as a consequence, as a result, \
         as an alternative, as an example, by comparison, by contrast, consequently, conversely, even so, \
         for example, for instance, furthermore, hence, however, in addition, in brief, in comparison, in contrast, \
         in fact, in other words, in short, in sum, in the meantime, indeed, instead, likewise, meantime, meanwhile, \
         moreover, nevertheless, nonetheless, on the contrary, on the other hand, otherwise, then, thereafter, thereby, \
         therefore, thus",
    ),
    (
        Class::Adverb,
        "as well, at the same time, by then, earlier, else, finally, further, in particular, in the end, in turn, later, next, \
         overall, previously, rather, regardless, separately, similarly, simultaneously, specifically, still, \
         subsequently, ultimately",
    ),
    (Class::Opener, "either, neither, not just, not only, not simply, on one hand, on the one hand"),
];

pub(super) struct Phrase {
    /// In its usual spelling.
    pub name: &'static str,
    pub class: Class,
    /// Hashed, as [`Word::form`] is.
    words: Vec<u64>,
}

/// Phrases by their first word, longest first.
static BY_FIRST_WORD: LazyLock<HashMap<u64, Vec<Phrase>>> = LazyLock::new(|| {
    let mut phrases = HashMap::<_, Vec<Phrase>>::default();
    for (class, list) in PHRASES {
        for entry in list.split(", ") {
            let (spelling, name) = entry.split_once('=').unwrap_or((entry, entry));
            let words: Vec<_> = spelling.split(' ').map(hash).collect();
            let alike = phrases.entry(words[0]).or_default();
            alike.push(Phrase { name, class, words });
            alike.sort_by_key(|phrase| std::cmp::Reverse(phrase.words.len()));
        }
    }
    phrases
});

/// One occurrence of a phrase in the text, which may or may not be a connective there.
#[derive(Clone)]
pub(super) struct Candidate {
    pub phrase: &'static Phrase,
    pub span: Range<usize>,
}

/// The candidates of a sentence in text order. Of phrases that overlap, the earlier and then the longer one counts.
pub(super) fn candidates(syntax: &Syntax, sentence: Range<usize>) -> impl Iterator<Item = Candidate> {
    let mut next = sentence.start;
    std::iter::from_fn(move || {
        let words = &syntax.words()[..sentence.end];
        let (start, phrase) = (next..sentence.end).find_map(|at| Some((at, phrase_opening(&words[at..])?)))?;
        next = start + phrase.words.len();
        Some(Candidate { phrase, span: start..next })
    })
}

fn phrase_opening(words: &[Word]) -> Option<&'static Phrase> {
    BY_FIRST_WORD.get(&words.first()?.form)?.iter().find(|phrase| {
        words
            .get(..phrase.words.len())
            .is_some_and(|words| words.iter().map(|word| &word.form).eq(&phrase.words) && !is_homograph(phrase, words))
    })
}

/// Whether these words are only spelled like the connective, as in *the cause*, *they like* or *so that is it*.
fn is_homograph(phrase: &Phrase, words: &[Word]) -> bool {
    match words {
        [word] => matches!(word.pos, Pos::Noun | Pos::Propn | Pos::Verb) && phrase.name != "given",
        [.., last] => last.form == const { hash("that") } && matches!(last.pos, Pos::Pron | Pos::Det),
        [] => false,
    }
}

/// The phrases that complete a pair which `first` opens.
pub(super) fn second_halves(first: &str) -> &'static [&'static str] {
    match first {
        "if" => &["then"],
        "either" => &["or"],
        "neither" => &["nor"],
        "not just" | "not only" | "not simply" => &["but", "but also"],
        "on one hand" | "on the one hand" => &["on the other hand"],
        _ => &[],
    }
}
