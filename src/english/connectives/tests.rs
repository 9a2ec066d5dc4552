use itertools::Itertools;

use super::*;
use crate::english::test_trees::parsed;

/// Each connective as `first argument <connective> second argument`, without punctuation.
fn found(sentences: &[&str]) -> Vec<String> {
    let document = parsed(sentences);
    let words = |tokens: Vec<usize>| {
        tokens.iter().map(|&token| &document.tokens[token].form).filter(|form| !",.;".contains(*form)).join(" ")
    };
    let show = |Connective { tokens, arguments }| {
        let [first, second] = arguments.unwrap().map(|ranges| words(ranges.into_iter().flatten().collect()));
        format!("{first} <{}> {second}", words(tokens))
    };
    annotate(&document, &Syntax::new(&document)).unwrap().into_iter().map(show).collect()
}

#[test]
fn clauses_are_connected_and_nouns_are_not() {
    let universal = "She/PRP/2/nsubj bought/VBD/0/root salt/NN/2/obj and/CC/5/cc pepper/NN/3/conj ,/,/9/punct \
                     but/CC/9/cc he/PRP/9/nsubj cooked/VBD/2/conj rice/NN/9/obj ././2/punct";
    let spacy = "She/PRP/2/nsubj bought/VBD/0/ROOT salt/NN/2/dobj and/CC/3/cc pepper/NN/3/conj ,/,/2/punct \
                 but/CC/2/cc he/PRP/9/nsubj cooked/VBD/2/conj rice/NN/9/dobj ././9/punct";
    for sentence in [universal, spacy] {
        assert_eq!(found(&[sentence]), ["She bought salt and pepper <but> he cooked rice"]);
    }
}

#[test]
fn a_preposition_connects_only_clauses() {
    let universal = "After/IN/2/mark eating/VBG/4/advcl he/PRP/4/nsubj left/VBD/0/root after/IN/6/case dark/NN/4/obl";
    let spacy = "After/IN/4/prep eating/VBG/1/pcomp he/PRP/4/nsubj left/VBD/0/ROOT after/IN/4/prep dark/NN/5/pobj";
    for sentence in [universal, spacy] {
        assert_eq!(found(&[sentence]), ["he left after dark <After> eating"]);
    }
}

#[test]
fn an_adverbial_looks_back_to_the_sentence_before() {
    let sentences = [
        "It/PRP/2/nsubj rained/VBD/0/root ././2/punct",
        "As/IN/3/case a/DT/3/det result/NN/6/obl ,/,/3/punct we/PRP/6/nsubj stayed/VBD/0/root ././6/punct",
    ];
    assert_eq!(found(&sentences), ["It rained <As a result> we stayed"]);
    assert_eq!(found(&sentences[1..]), [" <As a result> we stayed"]);
}

#[test]
fn spacy_hangs_a_clause_before_so_from_the_one_after() {
    let sentence = "It/PRP/2/nsubj rained/VBD/6/ccomp ,/,/6/punct so/RB/6/advmod we/PRP/6/nsubj stayed/VBD/0/ROOT";
    assert_eq!(found(&[sentence]), ["It rained <so> we stayed"]);
}

#[test]
fn a_pair_is_one_connective() {
    let sentence = "If/IN/3/mark it/PRP/3/nsubj rains/VBZ/7/advcl ,/,/3/punct then/RB/7/advmod we/PRP/7/nsubj \
                    stay/VBP/0/root ././7/punct";
    assert_eq!(found(&[sentence]), ["we stay <If then> it rains"]);
}

#[test]
fn a_clause_can_hang_from_its_connective() {
    let sentence = "We/PRP/2/nsubj left/VBD/0/root as/RB/4/advmod soon/RB/2/advmod as/IN/7/mark it/PRP/7/nsubj \
                    stopped/VBD/4/advcl";
    assert_eq!(found(&[sentence]), ["We left <as soon as> it stopped"]);
}
