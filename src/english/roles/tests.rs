use itertools::Itertools;

use super::*;
use crate::english::test_trees::parsed;

/// Each predicate as `roleset(role:head …)`.
fn frames(sentence: &str) -> String {
    let document = parsed(&[sentence]);
    let show = |Predicate { roleset, arguments, .. }| {
        let mut roles = arguments.iter().map(|role| format!("{}:{}", role.role, document.tokens[role.head].form));
        format!("{roleset}({})", roles.join(" "))
    };
    annotate(&document, &Syntax::new(&document)).unwrap().into_iter().map(show).join(" ")
}

#[test]
fn content_words_carry_the_roles_and_auxiliaries_get_no_frame() {
    let passive = "Mara/NNP/3/nsubjpass was/VBD/3/auxpass robbed=rob/VBN/0/ROOT by/IN/3/agent men/NNS/4/pobj";
    assert_eq!(frames(passive), "rob.01(ARG1:Mara ARG0:men)");
    for copula in [
        "she/PRP/2/nsubj was/VBD/0/ROOT not/RB/2/neg happy/JJ/2/acomp",
        "she/PRP/4/nsubj was/VBD/4/cop not/RB/4/advmod happy/JJ/0/root",
    ] {
        assert_eq!(frames(copula), "be.01(ARG1:she ARGM-NEG:not ARG2:happy)");
    }
}

#[test]
fn understood_subjects_get_their_roles() {
    let control = "she/PRP/2/nsubj decided=decide/VBD/0/root to/TO/4/mark eat/VB/2/xcomp and/CC/6/cc drink/VB/4/conj";
    assert_eq!(frames(control), "decide.01(ARG0:she ARG1:eat) eat.01(ARG0:she) drink.01(ARG0:she)");
    let object_control = "he/PRP/2/nsubj persuaded=persuade/VBD/0/ROOT her/PRP/2/dobj to/TO/5/aux eat/VB/2/xcomp";
    assert_eq!(frames(object_control), "persuade.01(ARG0:he ARG1:her ARG2:eat) eat.01(ARG0:her)");
    let relative = "man/NN/0/root who/WP/3/nsubj sold=sell/VBD/1/acl:relcl it/PRP/3/obj";
    assert_eq!(frames(relative), "sell.01(ARG0:man R-ARG0:who ARG1:it)");
    assert_eq!(frames("book/NN/0/ROOT she/PRP/3/nsubj wrote=write/VBD/1/relcl"), "write.01(ARG1:book ARG0:she)");
    let passives = "he/PRP/3/nsubjpass was/VBD/3/auxpass robbed=rob/VBN/0/ROOT and/CC/3/cc killed=kill/VBN/3/conj";
    assert_eq!(frames(passives), "rob.01(ARG1:he) kill.01(ARG1:he)");
}

#[test]
fn a_particle_counts_when_it_is_apart() {
    let found = frames("he/PRP/2/nsubj gave=give/VBD/0/ROOT the/DT/4/det plan/NN/2/dobj up/RP/2/prt");
    assert!(found.starts_with("give_up.0") && found.contains("(ARG0:he ARG1:plan"), "{found}");
}

#[test]
fn odd_lemmas_find_their_verbs() {
    let verbs = [
        ("hoped=hop", "hope.01"),
        ("hopped=hop", "hop.01"),
        ("staged=stag", "stage.01"),
        ("criticised=criticise", "criticize.01"),
        ("’s=’", "be.01"),
        ("blorfed=blorf", "blorf.01"),
        ("re", ""),
        ("1)", ""),
    ];
    for (verb, roleset) in verbs {
        let document = parsed(&[&format!("{verb}/VBD/0/ROOT")]);
        let rolesets = LEXICON.rolesets(&document.tokens[0], &Syntax::new(&document)[0]);
        assert_eq!(rolesets.first().map_or("", |first| &first.name), roleset);
    }
}

#[test]
fn a_verb_has_few_candidates_however_wide_or_deep_its_sentence() {
    let wide = (1..5000).map(|word| format!("eat/VB/1/{}", ["conj", "nsubj", "obj"][word % 3])).join(" ");
    let deep = (1..5000).map(|head| format!("eat/VB/{head}/xcomp")).join(" ");
    for rest in [wide, deep] {
        let document = parsed(&[&format!("eat/VB/0/ROOT {rest}")]);
        let mut counts = Vec::new();
        for_each_verb(&LEXICON, &document, &Syntax::new(&document), |clauses, verb, _| {
            let mut found = Vec::new();
            candidates::find(clauses, verb, &mut found);
            counts.push(found.len());
        });
        assert_eq!(counts.len(), 5000);
        assert!(counts.iter().all(|&count| count < 30));
    }
}
