use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::evaluation::{AmbiguousPronouns, EventPairs, QuotedPronouns};
use super::speech::Speech;
use super::*;
use crate::corpus::document::Token;
use crate::corpus::prose_document;
use crate::english::{Annotator, Layers, ParserChoice, ParserKind};
use crate::{Budget, Monitor};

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

/// Prose with the built-in parser's trees and the built-in resolver's chains.
fn annotated(prose: &str) -> (Document, Syntax) {
    let parser = ParserChoice { kind: Some(ParserKind::Builtin), python: None };
    let annotator = Annotator::new(Budget::for_queries(), &Monitor::default(), &parser);
    let mut document = prose_document("test", prose).unwrap();
    let syntax = annotator.annotate(&mut document, Layers { entities: true, ..Layers::default() }).unwrap();
    (document, syntax)
}

/// The words of each chain of some prose.
fn resolved(prose: &str) -> Vec<String> {
    let (document, _) = annotated(prose);
    let chains = document.entities.iter().flatten();
    chains.map(|chain| chain.iter().map(|mention| text(&document, mention)).join(" ")).collect()
}

/// Each turn as `speaker>hearer`, by the words that name them.
fn turns(prose: &str) -> String {
    let (document, syntax) = annotated(prose);
    let word = |head: Option<usize>| head.map_or("", |head| document.tokens[head].form.as_str());
    let turns = Speech::new(&document, &syntax).turns;
    turns.iter().map(|turn| format!("{}>{}", word(turn.speaker), word(turn.addressee.or(turn.vocative)))).join(" ")
}

#[test]
fn a_tag_names_the_speaker_before_inside_or_after_a_quotation() {
    for (prose, wanted) in [
        ("Ann turned round and said, “It is late.”", "Ann>"),
        ("“It is late,” Ann told Tom.", "Ann>Tom"),
        ("\"Is it late?\" asked Ann.", "Ann>"),
        ("‘It is late!’ shrieked my mother.", "mother>"),
        ("“It is late,” she said to him, “and the road is long.”", "she>him"),
        ("“It is late, Tom,” said Ann.", "Ann>Tom"),
        ("“Is it late?” He looked at the clock.", ">"),
        ("Ann called it a “small” matter.", ""),
    ] {
        assert_eq!(turns(prose), wanted, "{prose}");
    }
}

#[test]
fn a_paragraph_keeps_its_speaker_and_the_next_has_another() {
    assert_eq!(turns("“It is late,” said Ann. “We must go.”\n\n“Not yet.”"), "Ann> >");
    assert_eq!(turns("“It is late,” said Ann.\n\n“We must go.”\n\n“Not yet.”"), "Ann> > >");
    assert_eq!(turns("Ann said, “It is late.\n\n“We must go.”\n\n“Not yet,” said Tom."), "Ann> Tom>");
    assert_eq!(turns("Ann said, “It is late.\n\nTom rose.\n\n“Not yet,” said Tom."), "Ann> Tom>");
}

#[test]
fn two_people_take_turns_at_being_i_and_you() {
    let prose = "Ann met Tom at the gate.\n\n“I have waited for you,” said Ann.\n\n“I know you have,” said Tom.\n\n\
                 “Then you owe me a reason.”\n\n“I owe you nothing.”";
    assert_eq!(resolved(prose), ["Ann I Ann you me you", "Tom you I Tom you I"]);
}

#[test]
fn later_turns_tell_who_spoke_the_first() {
    let prose = "“Have you seen my keys?”\n\n“No, I have not,” said Tom.\n\n“Then I am lost,” said Ann.";
    assert_eq!(resolved(prose), ["you I Tom", "my I Ann"]);
}

#[test]
fn someone_quoted_in_the_news_goes_on_speaking_and_to_no_one() {
    let prose = "Jane Holt met Carl Wynn on Monday.\n\n\"I will not resign,\" Holt said.\n\n\"I was elected, and you cannot govern by rumor.\"";
    assert_eq!(resolved(prose), ["Jane Holt I Holt I"]);
}

#[test]
fn a_narrator_stays_one_person_and_apart_from_those_who_are_quoted() {
    let prose = "I found Tom at home.\n\n“I was asleep,” he said.\n\n“I am sorry,” I said.\n\nHe yawned, and I left.";
    assert_eq!(resolved(prose), ["I I I I", "Tom I he He"]);
}

#[test]
fn whoever_is_acted_on_in_the_passive_is_acted_on_again() {
    for (prose, wanted) in [
        ("Kevin was robbed by Robert, but the police mistakenly arrested him.", "Kevin him"),
        ("Kevin was robbed by Robert. The police mistakenly arrested him.", "Kevin him"),
        ("Alice was insulted by Emma, so the crowd comforted her.", "Alice her"),
        ("The driver was stopped by a guard, and the police questioned him.", "The driver him"),
    ] {
        assert_eq!(resolved(prose), [wanted], "{prose}");
    }
}

#[test]
fn things_with_different_owners_are_different_things() {
    let shook = |name, own| format!("{name}/NNP/2/nsubj shook/VBD/0/root {own}/PRP$/4/nmod:poss hand/NN/2/obj");
    assert_eq!(chains(&[&shook("Tom", "his"), &shook("Ann", "her")]), ["Tom, his", "Ann, her"]);
}

#[test]
fn a_clause_without_a_subject_has_the_one_that_is_understood() {
    let subjects = |sentence, word| {
        let document = document(&[sentence]);
        clauses::subjects_above(&Syntax::new(&document), word)
            .map(|head| head.map_or("", |head| &document.tokens[head].form).to_owned())
    };
    assert_eq!(
        subjects("Tom/NNP/2/nsubj told/VBD/0/root Ann/NNP/2/obj to/TO/5/mark hide/VB/2/xcomp it/PRP/5/obj", 5),
        ["Ann", "Tom"]
    );
    assert_eq!(
        subjects("Tom/NNP/2/nsubj saw/VBD/0/root Ann/NNP/2/obj who/WP/5/nsubj hid/VBD/3/acl:relcl it/PRP/5/obj", 5),
        ["Ann", "Tom"]
    );
    assert_eq!(subjects("Tom/NNP/2/nsubj said/VBD/0/root he/PRP/4/nsubj hid/VBD/2/ccomp", 2), ["", "Tom"]);
}

#[test]
fn a_title_stays_with_its_name_and_a_hearer_is_no_apposition() {
    let mentions = |sentence| {
        let document = document(&[sentence]);
        possible_mentions(&document, &Syntax::new(&document)).iter().map(|found| text(&document, found)).collect_vec()
    };
    assert_eq!(mentions("Miss/NNP/3/nsubj Taylor/NNP/3/nsubj left/VBD/0/root"), ["Miss Taylor"]);
    assert_eq!(mentions("Take/VB/0/root the/DT/3/det key/NN/1/obj ,/,/5/punct sir/NN/3/appos"), ["the key", "sir"]);
    assert_eq!(
        mentions("Go/VB/0/root ,/,/4/punct my/PRP$/4/nmod:poss dear/JJ/1/parataxis ././1/punct"),
        ["my dear", "my"]
    );
    assert_eq!(mentions("Ann/NNP/0/root --/:/4/punct at/IN/4/case home/NN/1/nmod"), ["Ann", "home"]);
}

#[test]
fn a_quoted_pronoun_is_right_only_in_its_own_persons_chain() {
    let document = document(&[
        "“/``/3/punct I/PRP/3/nsubj know/VBP/6/ccomp you/PRP/3/obj ”/''/3/punct said/VBD/0/root Ann/NNP/6/nsubj",
        "Tom/NNP/2/nsubj left/VBD/0/root",
    ]);
    let chains = |chains: &[&[usize]]| {
        let chain = |words: &&[usize]| words.iter().map(|&word| Mention { span: word..word + 1 }).collect_vec();
        chains.iter().map(chain).collect_vec()
    };
    let counts = |key: &[&[usize]], found: &[&[usize]]| {
        let mut quoted = QuotedPronouns::default();
        quoted.add(&document, &Syntax::new(&document), &chains(key), &chains(found));
        (quoted.right, quoted.all)
    };
    let key: &[&[usize]] = &[&[1, 6], &[3, 7]];
    assert_eq!(counts(key, key), (2, 2));
    assert_eq!(counts(key, &[&[1, 3, 6]]), (1, 2));
    assert_eq!(counts(key, &[&[1, 3]]), (0, 2));
    assert_eq!(counts(&[&[1, 6], &[3]], key), (1, 1));
}

#[test]
fn a_pronoun_is_ambiguous_only_among_several_who_agree() {
    let counts = |object: &str, found: &[usize]| {
        let met = format!("Tom/NNP/2/nsubj met/VBD/0/root {object}/NNP/2/obj");
        let document = document(&[&met, "He/PRP/2/nsubj left/VBD/0/root"]);
        let chain = |words: &[usize]| [words.iter().map(|&word| Mention { span: word..word + 1 }).collect_vec()];
        let (syntax, mut pronouns) = (Syntax::new(&document), AmbiguousPronouns::default());
        pronouns.add(&Phrases::new(&document, &syntax), &syntax, &chain(&[0, 3]), &chain(found));
        (pronouns.right, pronouns.all)
    };
    assert_eq!(counts("Mary", &[0, 3]), (0, 0));
    assert_eq!(counts("John", &[0, 3]), (1, 1));
    assert_eq!(counts("John", &[2, 3]), (0, 1));
}

#[test]
fn neighbouring_units_are_matched_as_often_as_both_sides_have_them() {
    let mut pairs = EventPairs::default();
    pairs.add(&["a b a b".into()], &["a b c".into(), "b a".into()]);
    assert_eq!((pairs.shared, pairs.all), (2, 6));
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
