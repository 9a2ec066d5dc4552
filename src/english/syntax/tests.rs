use itertools::Itertools;

use super::*;
use crate::english::test_trees::parsed;

/// Each word as `form:Relation:head`.
fn view(sentence: &str) -> String {
    let document = parsed(&[sentence]);
    let syntax = Syntax::new(&document);
    let form = |index: usize| document.tokens[index].form.as_str();
    let words = syntax.words().iter().enumerate();
    words.map(|(index, word)| format!("{}:{:?}:{}", form(index), word.relation, word.head.map_or("", form))).join(" ")
}

#[test]
fn both_schemes_give_one_view() {
    let pairs = [
        (
            "Mara/NNP/3/nsubjpass was/VBD/3/auxpass robbed/VBN/0/ROOT by/IN/3/agent men/NNS/4/pobj",
            "Mara/NNP/3/nsubj:pass was/VBD/3/aux:pass robbed/VBN/0/root by/IN/5/case men/NNS/3/obl:agent",
        ),
        (
            "she/PRP/2/nsubj was/VBD/0/ROOT not/RB/2/neg happy/JJ/2/acomp",
            "she/PRP/4/nsubj was/VBD/4/cop not/RB/4/advmod happy/JJ/0/root",
        ),
        (
            "I/PRP/2/nsubj know/VBP/0/ROOT he/PRP/4/nsubj was/VBD/2/ccomp out/IN/4/prep of/IN/5/prep town/NN/6/pobj",
            "I/PRP/2/nsubj know/VBP/0/root he/PRP/7/nsubj was/VBD/7/cop out/IN/7/case of/IN/7/case town/NN/2/ccomp",
        ),
        ("there/EX/2/expl was/VBD/0/ROOT rain/NN/2/attr", "there/EX/2/expl was/VBD/0/root rain/NN/2/nsubj"),
        (
            "eat/VB/0/ROOT ,/,/1/punct drink/VB/1/conj and/CC/3/cc sing/VB/3/conj",
            "eat/VB/0/root ,/,/3/punct drink/VB/1/conj and/CC/5/cc sing/VB/1/conj",
        ),
        (
            "want/VB/0/ROOT him/PRP/4/nsubj to/TO/4/aux give/VB/1/ccomp up/RP/4/prt",
            "want/VB/0/root him/PRP/1/obj to/TO/4/mark give/VB/1/xcomp up/RP/4/compound:prt",
        ),
        (
            "give/VB/0/ROOT her/PRP/1/dative tea/NN/1/dobj of/IN/3/prep mint/NN/4/pobj by/IN/1/prep post/VBG/6/pcomp",
            "give/VB/0/root her/PRP/1/iobj tea/NN/1/obj of/IN/5/case mint/NN/3/nmod by/IN/7/mark post/VBG/1/advcl",
        ),
    ];
    for (clear, universal) in pairs {
        assert_eq!(view(clear), view(universal));
    }
    assert_eq!(view(pairs[1].0), "she:Nsubj:happy was:Cop:happy not:Neg:happy happy:Root:");
}

#[test]
fn spans_and_their_heads_follow_the_view() {
    let sentences = ["Go/VB/0/ROOT", "sit/VB/0/ROOT in/IN/1/prep the/DT/4/det sun/NN/2/pobj ././1/punct"];
    let syntax = Syntax::new(&parsed(&sentences));
    assert_eq!((syntax.span(4), syntax.span(1)), (2..5, 1..6));
    assert_eq!([2..5, 3..6, 2..3].map(|span| syntax.head_of(span)), [4, 4, 2]);
    assert_eq!(syntax.children(4), [2, 3]);
    assert_eq!((syntax[0].sentence, syntax[4].sentence), (0, 1));
}

/// Whatever the labels, the view is a forest over every word, and the roles found on it stay in their sentence.
#[test]
fn any_tree_stays_a_tree() {
    let labels = "prep pobj pcomp attr acomp ccomp xcomp nsubj expl conj cc punct advmod aux relcl cop dobj acl";
    let (labels, words) = (labels.split(' ').collect_vec(), ["was/VBD", "in/IN", "take/VB", "who/WP", "cat/NN"]);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut order = (1..=random.usize(1..14)).collect_vec();
        random.shuffle(&mut order);
        let mut sentence = vec![String::new(); order.len()];
        for (placed, &word) in order.iter().enumerate() {
            let head = random.choice(&order[..placed]).unwrap_or(&0);
            sentence[word - 1] =
                format!("{}/{head}/{}", random.choice(words).unwrap(), random.choice(&labels).unwrap());
        }
        let document = parsed(&["Hi/UH/0/ROOT", &sentence.join(" ")]);
        let syntax = Syntax::new(&document);
        let roots = (1..=order.len()).filter(|&index| syntax[index].head.is_none()).collect_vec();
        assert_eq!((roots.len(), syntax.tree.top_down.len()), (1, order.len() + 1), "{sentence:?}");
        assert_eq!(syntax.span(roots[0]), document.sentences[1], "{sentence:?}");
        for predicate in crate::english::roles::annotate(&document, &syntax).unwrap() {
            let heads = predicate.arguments.iter().map(|argument| argument.head);
            assert!(heads.chain([0, predicate.token]).all_unique(), "{sentence:?}");
        }
    }
}
