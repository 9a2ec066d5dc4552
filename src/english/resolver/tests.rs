use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::corpus::document::Token;

/// Sentences of `form/tag/head/label` words, whose heads count from 1.
fn document(sentences: &[&str]) -> Document {
    let mut document = Document { parsed: true, ..Document::default() };
    for sentence in sentences {
        let start = document.tokens.len();
        for word in sentence.split(' ') {
            let (form, xpos, head, deprel) = word.split('/').map(String::from).collect_tuple().unwrap();
            let head = head.parse::<usize>().unwrap().checked_sub(1).map(|head| start + head);
            let lemma = if form == "said" { "say".into() } else { form.clone() };
            document.tokens.push(Token { form, lemma, xpos, head, deprel, ..Token::default() });
        }
        document.sentences.push(start..document.tokens.len());
    }
    document
}

fn text(document: &Document, mention: &Mention) -> String {
    document.tokens[mention.span.clone()].iter().map(|token| &token.form).join(" ")
}

fn chains(sentences: &[&str]) -> Vec<String> {
    let document = document(sentences);
    let chains = annotate(&document, &Syntax::new(&document), &Resolver::default()).unwrap();
    chains.iter().map(|chain| chain.iter().map(|mention| text(&document, mention)).join(", ")).collect()
}

#[test]
fn both_kinds_of_tree_give_the_same_mentions() {
    let universal = "Ann/NNP/3/nmod:poss 's/POS/1/case dogs/NNS/7/nsubj and/CC/5/cc cats/NNS/3/conj often/RB/7/advmod \
                     sat/VBD/0/root in/IN/10/case the/DT/10/det house/NN/7/obl of/IN/12/case Tom/NNP/10/nmod \
                     Hall/NNP/12/flat ,/,/16/punct a/DT/16/det baker/NN/12/appos ././7/punct";
    let clear = "Ann/NNP/3/poss 's/POS/1/case dogs/NNS/7/nsubj and/CC/3/cc cats/NNS/3/conj often/RB/7/advmod \
                 sat/VBD/0/ROOT in/IN/7/prep the/DT/10/det house/NN/8/pobj of/IN/10/prep Tom/NNP/13/compound \
                 Hall/NNP/11/pobj ,/,/13/punct a/DT/16/det baker/NN/13/appos ././7/punct";
    let house = "the house of Tom Hall , a baker";
    for sentence in [universal, clear] {
        let document = document(&[sentence]);
        let found = possible_mentions(&document, &Syntax::new(&document));
        let found = found.iter().map(|mention| text(&document, mention)).collect_vec();
        assert_eq!(found, ["Ann 's dogs and cats", "Ann 's dogs", "Ann 's", "cats", house, "Tom Hall , a baker"]);
    }
}

#[test]
fn pronouns_follow_gender_and_number() {
    let met = "Mary/NNP/2/nsubj met/VBD/0/root John/NNP/2/obj near/IN/6/case the/DT/6/det boats/NNS/2/obl";
    let sold = "He/PRP/2/nsubj sold/VBD/0/root them/PRP/2/obj to/IN/5/case her/PRP/2/obl";
    assert_eq!(chains(&[met, sold]), ["Mary, her", "John, He", "the boats, them"]);
}

#[test]
fn only_a_reflexive_object_is_its_own_subject() {
    let left = "Tom/NNP/2/nsubj left/VBD/0/root";
    let blamed = |object| format!("The/DT/2/det judge/NN/3/nsubj blamed/VBD/0/root {object}/PRP/3/obj");
    assert_eq!(chains(&[left, &blamed("him")]), ["Tom, him"]);
    assert_eq!(chains(&[&blamed("himself")]), ["The judge, himself"]);
}

#[test]
fn the_first_person_of_a_quotation_is_its_speaker_even_if_named_later() {
    let says = |name| {
        format!(
            "“/``/3/punct I/PRP/3/nsubj agree/VBP/6/ccomp ,/,/3/punct ”/''/3/punct said/VBD/0/root {name}/NNP/6/nsubj ././6/punct"
        )
    };
    assert_eq!(chains(&[&says("Emma"), &says("Harriet"), &says("Emma")]), ["I, Emma, I, Emma", "I, Harriet"]);
}

#[test]
fn relatives_who_share_a_surname_stay_apart() {
    let left = |first, last| format!("{first}/NNP/2/compound {last}/NNP/3/nsubj left/VBD/0/root");
    for (one, other) in [("Jane", "Mary"), ("Miss", "Lady"), ("Mr.", "Mrs."), ("Mrs.", "Elizabeth"), ("Sir", "Mr")] {
        let sentences = [one, other, one, other].map(|first| left(first, "Bennet"));
        let wanted = [one, other].map(|first| format!("{first} Bennet, {first} Bennet"));
        assert_eq!(chains(&sentences.each_ref().map(String::as_str)), wanted);
    }
}

#[test]
fn the_pairs_of_a_long_text_grow_with_its_length() {
    let pairs = |sentences| {
        let document =
            document(&vec!["Ann/NNP/2/nsubj told/VBD/0/root her/PRP$/4/nmod:poss friend/NN/2/obj"; sentences]);
        candidates::pairs(&Phrases::new(&document, &Syntax::new(&document))).len()
    };
    assert_eq!(pairs(3000) - pairs(2000), pairs(2000) - pairs(1000));
}

fn any_sentence() -> impl Strategy<Value = String> {
    let forms =
        select(&["he", "I", "it", "that", "Mr.", "Ann", "said", "\"", "“", "”", "'", ".", "the", "dog", "É", ""][..]);
    let tags = select(&["NN", "NNS", "NNP", "PRP", "PRP$", "DT", "VBD", "CD", "``", "''", ".", "POS", "-LRB-", ""][..]);
    let labels = "nsubj obj poss det conj appos flat compound cop case punct prep pobj relcl amod dep";
    let word = (forms, tags, any::<Index>(), select(labels.split(' ').collect_vec()));
    // Each word hangs from one that is earlier in a random order, which gives any tree, projective or not.
    let words = prop::collection::vec((word, any::<u8>()), 1..14);
    words.prop_map(|words| {
        let order = (0..words.len()).sorted_by_key(|&index| words[index].1).collect_vec();
        let written = words.iter().enumerate().map(|(index, ((form, tag, head, label), _))| {
            let rank = order.iter().position(|&other| other == index).unwrap();
            format!("{form}/{tag}/{}/{label}", if rank == 0 { 0 } else { order[head.index(rank)] + 1 })
        });
        written.collect_vec().join(" ")
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_tree_gives_chains_of_distinct_mentions_within_sentences(sentences in prop::collection::vec(any_sentence(), 0..5)) {
        let document = document(&sentences.iter().map(String::as_str).collect_vec());
        let syntax = Syntax::new(&document);
        let chains = annotate(&document, &syntax, &Resolver::default()).unwrap();
        prop_assert!(chains.iter().flatten().all_unique());
        for chain in &chains {
            prop_assert!(chain.len() > 1 && chain.is_sorted_by_key(|mention| mention.span.start));
            for Mention { span } in chain {
                prop_assert!(!span.is_empty() && syntax[span.start].sentence == syntax[span.end - 1].sentence);
            }
        }
    }
}
