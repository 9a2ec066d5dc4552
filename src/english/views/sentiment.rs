//! Whether things go well or badly in a sentence, by the words of `assets/sentiment.txt`.

use std::ops::Range;
use std::sync::LazyLock;

use hashbrown::HashMap;

use super::Unit;
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::assets::english_asset;
use crate::support::learn::hash;
use crate::support::unit::{NEGATIVE, POSITIVE};

/// From the hash of a lemma to its valence, from −2 to 2.
static VALENCES: LazyLock<HashMap<u64, i32>> = LazyLock::new(|| {
    let rows = english_asset!(text "sentiment.txt").lines().filter_map(|row| row.split_once(' '));
    let rows = rows.filter_map(|(valence, words)| Some((valence.parse::<i32>().ok()?, words)));
    rows.flat_map(|(valence, words)| words.split(' ').map(move |word| (hash(word), valence))).collect()
});

/// Whether the word stands under a negation, as *like* and *go* both do in *did not like to go*.
fn is_negated(syntax: &Syntax, word: usize) -> bool {
    let denies =
        |&child: &usize| syntax[child].relation == Relation::Neg || syntax[child].lemma == const { hash("no") };
    let is_complement = |word: usize| matches!(syntax[word].relation, Relation::Xcomp | Relation::Obj | Relation::Amod);
    let governors = std::iter::successors(Some(word), |&word| syntax[word].head.filter(|_| is_complement(word)));
    governors.take(3).any(|word| syntax.children(word).iter().any(denies))
}

/// The unit of the sentence's sentiment, at the word that weighs most for it. A neutral sentence has none.
pub(super) fn of_sentence(syntax: &Syntax, sentence: Range<usize>) -> Option<Unit> {
    let weighed = sentence.filter_map(|word| {
        let is_content = matches!(syntax[word].pos, Pos::Verb | Pos::Noun | Pos::Adj | Pos::Adv);
        let valence = *VALENCES.get(&syntax[word].lemma).filter(|_| is_content)?;
        Some((word, if is_negated(syntax, word) { -valence } else { valence }))
    });
    let weighed = Vec::from_iter(weighed);
    let sign = weighed.iter().map(|(_, valence)| valence).sum::<i32>().signum();
    let &(word, _) = weighed.iter().filter(|_| sign != 0).max_by_key(|(_, valence)| sign * valence)?;
    Some(Unit::at(word, if sign > 0 { POSITIVE } else { NEGATIVE }))
}
