//! Scores parses of raw text against gold trees, by the measures of the CoNLL 2018 shared task. A word counts only if
//! the parser split it off as the treebank does, and relations are compared without their subtypes.

use hashbrown::HashMap;

use crate::corpus::document::{Document, Token};
use crate::english::training::{Aligned, Corpus, Figures};

const MEASURES: [&str; 7] = ["words", "upos", "xpos", "feats", "lemmas", "uas", "las"];

/// F1 for each measure. The words of a gold document that has no parse are all wrong.
pub(crate) fn evaluate(corpus: &Corpus) -> Figures {
    let (mut right, mut right_sentences) = ([0; MEASURES.len()], 0);
    for Aligned { gold, parsed, .. } in corpus.aligned() {
        let by_place: HashMap<_, _> = places(parsed).zip(0_usize..).collect();
        let twins = Vec::from_iter(places(gold).map(|place| by_place.get(&place).copied()));
        for (token, found) in
            gold.tokens.iter().zip(&twins).filter_map(|(token, twin)| Some((token, &parsed.tokens[(*twin)?])))
        {
            let is_attached = token.head.map(|head| twins[head]) == found.head.map(Some);
            let agreements = [
                true,
                token.upos == found.upos,
                token.xpos == found.xpos,
                token.feats == found.feats,
                token.lemma == found.lemma,
                is_attached,
                is_attached && universal(token) == universal(found),
            ];
            right.iter_mut().zip(agreements).for_each(|(count, agrees)| *count += usize::from(agrees));
        }
        let ends: HashMap<_, _> = parsed.sentences.iter().map(|sentence| (sentence.start, sentence.end - 1)).collect();
        let end_of = |start: usize| ends.get(&twins[start]?).copied();
        right_sentences +=
            gold.sentences.iter().filter(|s| end_of(s.start).is_some_and(|end| twins[s.end - 1] == Some(end))).count();
    }
    let f1 = |right: usize, size: fn(&Document) -> usize| {
        200.0 * right as f64 / corpus.gold.iter().chain(&corpus.parsed).map(size).sum::<usize>().max(1) as f64
    };
    let words =
        MEASURES.into_iter().zip(right).map(|(name, right)| (name, f1(right, |document| document.tokens.len())));
    [("sentences", f1(right_sentences, |document| document.sentences.len()))].into_iter().chain(words).collect()
}

fn universal(token: &Token) -> &str {
    token.deprel.split(':').next().unwrap_or_default()
}

/// What identifies each word in any tokenisation: the letters before it, its form, and how many like it came before.
fn places(document: &Document) -> impl Iterator<Item = (usize, &str, usize)> {
    let (mut letters, mut seen) = (0, HashMap::new());
    document.tokens.iter().map(move |token| {
        let (before, form) = (letters, token.form.as_str());
        letters += form.chars().filter(|letter| letter.is_alphanumeric()).count();
        (before, form, *seen.entry((before, form)).and_modify(|count| *count += 1).or_insert(0))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::english::test_trees;

    #[test]
    fn a_word_that_is_split_wrongly_is_wrong_in_every_measure() {
        let gold =
            test_trees::parsed(&["She/PRP/4/nsubj:pass was/VBD/4/aux n't/RB/4/advmod seen/VBN/0/root ././4/punct"]);
        let parsed = test_trees::parsed(&["She/PRP/3/nsubj wasn't/VBD/3/aux seen/VBN/0/root ././1/punct"]);
        let figures: HashMap<_, _> = evaluate(&Corpus { gold: vec![gold], parsed: vec![parsed] }).into_iter().collect();
        assert_eq!([figures["sentences"], figures["words"], figures["las"]], [100.0, 600.0 / 9.0, 400.0 / 9.0]);
    }
}
