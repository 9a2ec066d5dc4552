use itertools::Itertools;

use super::*;
use crate::corpus::prose_document;
use crate::english::test_trees::parsed;
use crate::english::{Annotator, Layers, ParserChoice, ParserKind, views};
use crate::{Budget, Monitor};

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
fn the_noun_after_a_verb_of_speech_is_the_speaker_though_parsed_as_its_object() {
    let speech = r#""/``/2/punct Go/VB/5/ccomp !/./2/punct "/''/2/punct"#;
    for verb in ["asked=ask", "replied=reply", "whispered=whisper"] {
        for relation in ["obj", "iobj", "nsubj"] {
            let found = frames(&format!("{speech} {verb}/VBD/0/root Ann/NNP/5/{relation}"));
            assert!(found.ends_with("ARG0:Ann)"), "{found}");
        }
    }
    let addressed = frames(&format!("{speech} asked=ask/VBD/0/root Tom/NNP/5/nsubj of/IN/8/case Ann/NNP/5/obl"));
    assert!(addressed.contains("ARG0:Tom") && !addressed.contains("ARG0:Ann"), "{addressed}");
    let title = r#""/``/2/punct Emma/NNP/4/nsubj "/''/2/punct pleased=please/VBD/0/root Ann/NNP/4/obj"#;
    assert!(frames(title).ends_with("ARG1:Ann)"));
}

#[test]
fn participles_and_light_verbs_keep_their_subjects() {
    let found =
        frames("Born=bear/VBN/5/advcl ,/,/3/punct educated=educate/VBN/1/advcl she/PRP/5/nsubj left=leave/VBD/0/root");
    assert!(found.starts_with("bear.02(ARG1:she") && found.contains("educate.01(ARG1:she)"), "{found}");
    let light = frames("she/PRP/2/nsubj made=make/VBD/0/root a/DT/4/det decision/NN/2/obj");
    assert_eq!(light, "make.LV(ARG0:she ARGM-PRR:decision)");
}

/// The events of English text, each as its unit and its numbered roles: `rob.01[1:Mara]`.
fn events(text: &str) -> Vec<String> {
    let parser = ParserChoice { kind: Some(ParserKind::Builtin), python: None };
    let annotator = Annotator::new(Budget::for_queries(), &Monitor::default(), &parser);
    let mut document = prose_document("test", text).unwrap();
    let syntax = annotator.annotate(&mut document, Layers { roles: true, ..Layers::default() }).unwrap();
    let events = views::Chains::new(&document, &syntax, &[]).frames.into_iter().map(|event| {
        let numbered = event.predicates.iter().flat_map(|verb| &verb.arguments).filter(|role| role.role.len() == 4);
        let mut roles = numbered.map(|role| format!("{}:{}", &role.role[3..], document.tokens[role.head].form));
        format!("{}[{}]", event.unit, roles.join(" "))
    });
    events.collect()
}

/// Each text has an event that starts so.
#[track_caller]
fn assert_events(cases: &[(&str, &str)]) {
    for (text, start) in cases {
        let found = events(text);
        assert!(found.iter().any(|event| event.starts_with(start)), "{text} has no {start}: {found:?}");
    }
}

#[test]
fn a_verbs_arguments_choose_its_sense() {
    assert_events(&[
        ("Daniel Reeve was tried for murder at the Old Bailey.", "try.02(for)[1:Daniel 3:murder]"),
        ("Daniel Reeve tried to run.", "try.01"),
        ("The accountant was charged with embezzlement.", "charge.05(with)[1:accountant 2:embezzlement]"),
        ("The accountant charged ten dollars.", "charge.01"),
        ("She fired her revolver at the intruder.", "fire.01[0:She 1:revolver]"),
        ("The hospital fired two nurses.", "fire.02[0:hospital 1:nurses]"),
        ("Medics treated the cyclist for a broken wrist.", "treat.03[0:Medics 1:cyclist 2:wrist]"),
        ("He was treated like a criminal.", "treat.01"),
        ("He lied to the detective.", "lie.08"),
        ("She gave it up last year.", "give.07(up)[0:She 1:it]"),
    ]);
}

#[test]
fn a_second_conjunct_is_passive_if_its_verb_usually_is() {
    assert_events(&[
        ("He was accused of stealing a horse and ordered to pay a fine.", "order.01-pay.01[1:He"),
        ("He was arrested in May and died in prison.", "die.01(in)[1:He]"),
        ("He was born in Leeds and worked in a mill.", "work.01(in)[0:He"),
        ("She looked at him, smiled, and went on knitting.", "smile.01[0:She]"),
        ("He served twelve years for the killing and was released in 2004.", "release.01(in)[1:He]"),
        ("He was born in Leeds, educated at Eton and called to the bar in 1902.", "educate.01(at)[1:He]"),
    ]);
}

#[test]
fn a_gerund_after_of_has_the_object_for_its_subject() {
    assert_events(&[("Officers suspect him of killing his wife.", "kill.01[0:him 1:wife]")]);
}

#[test]
fn opposite_verdicts_give_different_units() {
    assert_events(&[
        ("The jury found him guilty.", "find.02(guilty)[0:jury 1:him"),
        ("The jury found him not guilty.", "find.02(not)(guilty)[0:jury 1:him"),
        ("He was found guilty of manslaughter.", "find.02(guilty)[1:He"),
        ("She was found not guilty of all charges.", "find.02(not)(guilty)[1:She"),
        ("They were arrested, tried and found guilty.", "arrest.01-try.02-find.02(guilty)[1:They 1:They 1:They"),
    ]);
}

#[test]
fn not_only_and_a_quoted_never_negate_nothing() {
    assert_events(&[
        ("She was not only clever but kind.", "be.01(clever)"),
        ("“Never,” replied Elizabeth, “have I seen such a thing.”", "reply.01["),
    ]);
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
        ("recomended=recomend", "recommend.01"),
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
