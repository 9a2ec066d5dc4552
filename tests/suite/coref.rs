//! Coreference: the scorer, the shipped weights, and stored resolvers with features from `ec` models.

use std::fs::read_to_string;
use std::ops::Range;

use needs::needs;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains, corpus};

fn conll(scores: &Value) -> f64 {
    scores["conll"].as_f64().unwrap()
}

/// CoNLL-U with nothing in FEATS, DEPS and MISC.
fn bare(conllu: &str) -> String {
    let line = |line: &str| {
        let mut columns: Vec<_> = line.split('\t').collect();
        if columns.len() >= 10 {
            (columns[5], columns[8], columns[9]) = ("_", "_", "_");
        }
        columns.join("\t") + "\n"
    };
    conllu.lines().filter(|line| !line.starts_with("# global.Entity")).map(line).collect()
}

/// *Dogs chase7 cats. They pant7.* or *They flee7.* Only a model that knows these verbs can tell who *they* are.
fn chases(verbs: Range<usize>) -> String {
    let story = |verb, is_chaser| {
        let (dogs, cats, then) = if is_chaser { ("Entity=(1)", "_", "pant") } else { ("_", "Entity=(1)", "flee") };
        format!(
            "# newdoc id = {then}{verb}\n\
             1\tDogs\tdog\tNOUN\tNNS\t_\t2\tnsubj\t_\t{dogs}\t_\tARG0\n\
             2\tchase{verb}\tchase{verb}\tVERB\tVBP\t_\t0\troot\t_\t_\tchase{verb}.01\tV\n\
             3\tcats\tcat\tNOUN\tNNS\t_\t2\tobj\t_\t{cats}\t_\tARG1\n\n\
             1\tThey\tthey\tPRON\tPRP\t_\t2\tnsubj\t_\tEntity=(1)\t_\tARG0\n\
             2\t{then}{verb}\t{then}{verb}\tVERB\tVBP\t_\t0\troot\t_\t_\t{then}{verb}.01\tV\n\n"
        )
    };
    verbs.flat_map(|verb| [story(verb, true), story(verb, false)]).collect()
}

/// A store whose model `ec` knows all the verbs of [`chases`], and two sets of stories that share none.
fn chase_store() -> Sandbox {
    let sandbox = Sandbox::new();
    let chains = |verb| format!("chase{verb}.01#ARG0 pant{verb}.01#ARG0\nchase{verb}.01#ARG1 flee{verb}.01#ARG0\n");
    sandbox.write("chains.seq", (0..60).map(chains).collect::<String>().repeat(6));
    sandbox.write("train.conllu", chases(0..50));
    sandbox.write("test.conllu", chases(50..60));
    sandbox.run("ingest store chains.seq --view ec");
    sandbox.run("train store ec --view ec --min-count 1");
    sandbox
}

/// The reference scorer reads the last column alone, so its cases lack CoNLL-2012's others.
fn widened(line: &str) -> String {
    match line.split_whitespace().last() {
        Some(brackets) if !line.starts_with('#') => format!("doc\t0\t0\tword{}\t{brackets}\n", "\t-".repeat(7)),
        _ => format!("{line}\n"),
    }
}

#[needs(corpora)]
#[test]
fn the_scorer_agrees_with_the_reference() {
    let cases = corpus("coref-scorer-cases/coref-scorer-cases");
    let (sandbox, mut checked) = (Sandbox::new(), 0);
    for row in read_to_string(cases.join("expected.tsv")).unwrap().lines().skip(1) {
        let row: Vec<_> = row.split('\t').collect();
        let measure = match row[3] {
            "bcub" => "b3",
            "muc" | "ceafe" => row[3],
            _ => continue,
        };
        for (name, file) in [("key.conll", row[1]), ("response.conll", row[2])] {
            sandbox.write(name, read_to_string(cases.join(file)).unwrap().lines().map(widened).collect::<String>());
        }
        let scores = sandbox.json("coref score key.conll response.conll --singletons");
        for (found, wanted) in [&scores["recall"], &scores["precision"], &scores].into_iter().zip(&row[4..]) {
            let error = found[measure].as_f64().unwrap() / 100.0 - wanted.parse::<f64>().unwrap();
            assert!(error.abs() < 1e-4, "{row:?}: {scores}");
        }
        checked += 1;
    }
    assert_eq!(checked, 54);
}

#[test]
fn singletons_count_only_when_asked_for_and_other_documents_are_refused() {
    let sandbox = Sandbox::new();
    let key = include_str!("../../samples/robbery.conllu");
    sandbox.write("key.conllu", key);
    sandbox.write("linked.conllu", key.replace("Entity=(3", "_").replace("Entity=3)", "_"));
    assert_eq!(conll(&sandbox.json("coref score key.conllu linked.conllu")), 100.0);
    assert_eq!(sandbox.json("coref score key.conllu linked.conllu --singletons")["recall"]["mentions"], 75.0);
    assert_contains(&sandbox.run("coref score key.conllu linked.conllu"), "CoNLL                        100.00");

    sandbox.write("other.conllu", chases(0..1));
    sandbox.write("two.conllu", format!("{key}{}", chases(0..1)));
    assert_contains(&sandbox.error("coref score key.conllu other.conllu"), "pant0 has 5 tokens, and robbery has 14");
    assert_contains(&sandbox.error("coref score two.conllu key.conllu"), "nothing is given for pant0");
    assert_contains(&sandbox.error("coref score key.conllu two.conllu"), "pant0 has no key");
}

#[needs(corpora)]
#[test]
fn the_shipped_weights_resolve_every_genre_of_ontogum_from_bare_trees() {
    let gum = corpus("gum/gum-dev");
    let (sandbox, key) = (Sandbox::new(), gum.join("coref/ontogum/conllu"));
    for file in key.read_dir().unwrap().map(Result::unwrap) {
        sandbox.write(&format!("bare/{}", file.file_name().display()), bare(&read_to_string(file.path()).unwrap()));
    }
    sandbox.write("found.conllu", sandbox.run("annotate bare"));
    let scores = sandbox.json(&format!("coref score '{}' found.conllu", key.display()));
    assert!(conll(&scores) >= 62.0, "{scores}");
    let with_everything = sandbox.json(&format!("annotator eval coreference '{}'", key.display()));
    assert_eq!(conll(&with_everything), conll(&scores));
}

#[test]
fn an_ec_model_resolves_what_the_words_alone_cannot() {
    let sandbox = chase_store();
    sandbox.run("coref train store base train.conllu");
    sandbox.run("coref train store scripts train.conllu --entities ec");
    assert_eq!(sandbox.json("coref eval store base test.conllu")["muc"], 50.0);
    assert_eq!(conll(&sandbox.json("coref eval store scripts test.conllu")), 100.0);

    sandbox.write("bare.conllu", bare(&sandbox.read("test.conllu")));
    sandbox.write("found.conllu", sandbox.run("annotate bare.conllu --coref store:scripts"));
    assert_eq!(conll(&sandbox.json("coref score test.conllu found.conllu")), 100.0);
}

#[test]
fn a_neural_model_serves_too_and_changed_vectors_are_pointed_out() {
    let sandbox = chase_store();
    sandbox.run("train store neural --view ec --min-count 1 --model skipgram --dim 32 --epochs 100 --threads 1");
    sandbox.run("coref train store vectors train.conllu --entities neural");
    sandbox.run("coref train store plain train.conllu --entities neural --no-vectors");
    let scores = sandbox.json("coref eval store vectors test.conllu");
    assert!(scores["muc"].as_f64().unwrap() >= 90.0, "{scores}");

    sandbox.run("compact store");
    assert_eq!(sandbox.warnings("coref eval store vectors test.conllu"), "");
    sandbox.run("drop store neural");
    sandbox.run("train store neural --view ec --min-count 1 --model skipgram --dim 32 --epochs 1");
    assert_contains(&sandbox.warnings("coref eval store vectors test.conllu"), "train vectors again");
    sandbox.run("train store neural --view ec --min-count 1 --model skipgram --dim 4 --fresh");
    assert_contains(&sandbox.error("coref eval store vectors test.conllu"), "train vectors again");
    assert_eq!(sandbox.warnings("coref eval store plain test.conllu"), "");
}

#[test]
fn a_snapshot_of_a_resolver_brings_its_model() {
    let sandbox = chase_store();
    sandbox.run("coref train store scripts train.conllu --entities ec");
    sandbox.run("snapshot store scripts.snapshot --model scripts");
    assert_eq!(conll(&sandbox.json("coref eval scripts.snapshot scripts test.conllu")), 100.0);
}

#[test]
fn the_chains_that_a_resolver_is_scored_on_do_not_reach_it() {
    let sandbox = chase_store();
    sandbox.run("coref train store scripts train.conllu --entities ec");
    // Every key now names the other animal. Answers that followed the key would still be right.
    let swapped = sandbox
        .read("test.conllu")
        .replace("\t_\t_\tARG", "\tother\t_\tARG")
        .replace("Entity=(1)\t_\tARG", "_\t_\tARG");
    let swapped = swapped
        .replace("\tother\t", "\tEntity=(1)\t")
        .replace("PRP\t_\t2\tnsubj\t_\t_", "PRP\t_\t2\tnsubj\t_\tEntity=(1)");
    sandbox.write("swapped.conllu", swapped);
    let scores = sandbox.json("coref eval store scripts swapped.conllu");
    assert_eq!((&scores["muc"], &scores["recall"]["mentions"]), (&json!(0.0), &json!(50.0)));
}

#[test]
fn a_resolver_is_a_stored_model_that_names_what_it_lacks() {
    let sandbox = chase_store();
    sandbox.run("coref train store scripts train.conllu --entities ec");
    let again = sandbox.json("coref train store scripts train.conllu --entities ec --seed 2");
    assert_eq!((&again["kind"], &again["generation"]), (&json!("coref"), &json!(2)));
    assert_eq!(sandbox.json("info store")["models"]["scripts"]["kind"], "coref");

    assert_contains(&sandbox.error("coref train store ec train.conllu"), "ec is a ngram model");
    assert_contains(&sandbox.error("coref eval store ec test.conllu"), "not a coref model");
    assert_contains(&sandbox.error("coref train store other train.conllu --entities nothing"), "no model called");
    assert_contains(&sandbox.stderr("annotate test.conllu --coref store", 2), "a colon");
    sandbox.write("words.seq", "a b\n");
    sandbox.run("ingest store words.seq");
    sandbox.run("train store words --view tokens");
    assert_contains(&sandbox.error("coref train store other train.conllu --entities words"), "models the tokens view");
    assert_contains(&sandbox.error("features store words test.conllu --for coref"), "--view ec");

    sandbox.write("bare.conllu", bare(&sandbox.read("test.conllu")));
    assert_contains(&sandbox.error("coref train store other bare.conllu"), "no document has coreference chains");
    assert_contains(&sandbox.warnings("coref eval store scripts bare.conllu test.conllu"), "left out 20 of 40");
    sandbox.write("many.conllu", chases(0..4000));
    assert_contains(&sandbox.error("coref train store other many.conllu --memory 4M"), "raise --memory");
    sandbox.error("coref train missing other train.conllu");
    assert!(!sandbox.path("missing").exists());

    sandbox.run("drop store scripts");
    assert_contains(&sandbox.error("coref eval store scripts test.conllu"), "no model called \"scripts\"");
}

#[test]
fn pair_features_are_the_models_own_probabilities() {
    let sandbox = Sandbox::new();
    sandbox.write("robbery.conllu", include_str!("../../samples/robbery.conllu").replace("= robbery", "= =1+1"));
    sandbox
        .write("chains.seq", "rob.01#ARG1 but arrest.01#ARG1\nrob.01#ARG0 arrest.01#ARG1\nrob.01#ARG1 cry.01#ARG0\n");
    sandbox.run("ingest store chains.seq --view ec");
    for (name, flag) in [("with", ""), ("without", "--no-connectives"), ("neural", "--model lbl --dim 8")] {
        sandbox.run(&format!("train store {name} --view ec --min-count 1 {flag}"));
        let pairs = sandbox.json_lines(&format!("features store {name} robbery.conllu --for coref"), "");
        let texts = |pair: &Value| format!("{} {}", pair["antecedent"]["text"], pair["anaphor"]["text"]);
        let wanted = [r#""Mara" "the police""#, r#""two men" "the police""#, r#""Mara" "her""#, r#""two men" "her""#];
        assert_eq!(pairs.iter().map(texts).collect::<Vec<_>>(), wanted);
        let mut anaphor = pairs[2]["anaphor"].as_object().unwrap().clone();
        let width = anaphor.remove("vector").map(|vector| vector.as_array().unwrap().len());
        assert_eq!(width, (name == "neural").then_some(8));
        assert_eq!(json!(anaphor), json!({"start": 12, "end": 13, "text": "her", "unit": "arrest.01#ARG1"}));
        assert_eq!((&pairs[2]["connective"], &pairs[2]["unknown"]), (&json!("but"), &json!(false)));
        assert_eq!(pairs[0]["unknown"], true);

        let score = format!("score store {name} --no-start --no-end --per-token");
        let scored = sandbox.json_lines(&score, "rob.01#ARG1 but arrest.01#ARG1\n");
        let p = 10f64.powf(scored[0]["tokens"].as_array().unwrap().last().unwrap()["log10"].as_f64().unwrap());
        for (key, wanted) in [("probability", p), ("square", p * p), ("root", p.sqrt()), ("inverse", 1e-4 / p)] {
            assert!((pairs[2][key].as_f64().unwrap() / wanted - 1.0).abs() < 1e-4, "{key}: {}", pairs[2]);
        }
    }
    let table = sandbox.run("features store with robbery.conllu --for coref --window 1");
    assert_eq!(table.lines().count(), 2);
    assert_contains(&table, "inverse\n'=1+1\t4..6\t8..10\trob.01#ARG0\tbut\tarrest.01#ARG0\t");
}

#[test]
fn discourse_features_are_the_fillers_of_the_gap_between_two_frames() {
    let sandbox = Sandbox::new();
    sandbox.write("texts.conllu", include_str!("../../samples/robbery.conllu").to_owned() + &chases(0..1));
    sandbox.write("chains.seq", "rob.01 but arrest.01 .\nchase0.01 so flee0.01 .\nchase0.01 . pant0.01 .\n");
    sandbox.run("ingest store chains.seq --view fc");
    sandbox.run("train store fc --view fc --min-count 1");
    let relations = sandbox.json_lines("features store fc texts.conllu --for discourse", "");
    let summary = |relation: &Value| {
        let listed: Vec<_> = relation["connectives"].as_object().unwrap().keys().collect();
        json!([relation["position"], relation["connective"], relation["after"]["unit"], listed])
    };
    let wanted = json!([
        [7, "but", "arrest.01", ["but"]],
        [3, null, "pant0.01", ["but", "so"]],
        [3, null, "flee0.01", ["but", "so"]]
    ]);
    assert_eq!(relations.iter().map(summary).collect::<Value>(), wanted);
    for (relation, query) in [(0, "rob.01 _ arrest.01"), (2, "chase0.01 _ flee0.01")] {
        let best = &sandbox.json(&format!("predict store fc '{query}'"))["predictions"][0];
        let found = &relations[relation]["connectives"][best["token"].as_str().unwrap()]["probability"];
        assert!((found.as_f64().unwrap() - best["probability"].as_f64().unwrap()).abs() < 1e-9, "{best}: {found}");
    }
    let table = sandbox.run("features store fc texts.conllu --for discourse");
    assert_eq!(table.lines().count(), 6);
    assert_contains(&table, "inverse\nrobbery\t7\texplicit\trob.01\tbut\tarrest.01\t");

    sandbox.run("train store pairs --view fc --min-count 1 --model pmi");
    assert_contains(&sandbox.error("features store pairs texts.conllu --for discourse"), "no probabilities");
}

/// *Birds7 see fish7. They fly7.* or *They swim7.* Only a model that knows these animals can tell who *they* are.
fn sightings(kinds: Range<usize>) -> String {
    let story = |kind, is_bird| {
        let (birds, fish, verb) = if is_bird { ("Entity=(1)", "_", "fly") } else { ("_", "Entity=(1)", "swim") };
        format!(
            "# newdoc id = {verb}{kind}\n\
             1\tBirds{kind}\tbird{kind}\tNOUN\tNNS\t_\t2\tnsubj\t_\t{birds}\n\
             2\tsee\tsee\tVERB\tVBP\t_\t0\troot\t_\t_\n\
             3\tfish{kind}\tfish{kind}\tNOUN\tNNS\t_\t2\tobj\t_\t{fish}\n\n\
             1\tThey\tthey\tPRON\tPRP\t_\t2\tnsubj\t_\tEntity=(1)\n\
             2\t{verb}{kind}\t{verb}{kind}\tVERB\tVBP\t_\t0\troot\t_\t_\n\n"
        )
    };
    kinds.flat_map(|kind| [story(kind, true), story(kind, false)]).collect()
}

#[test]
fn a_model_of_participants_knows_what_sort_of_thing_does_what() {
    let sandbox = Sandbox::new();
    let chains = |kind| format!(":birds{kind} fly{kind}#subj\n:fish{kind} swim{kind}#subj\n");
    sandbox.write("chains.seq", (0..60).map(chains).collect::<String>().repeat(20));
    sandbox.write("train.conllu", sightings(0..50));
    sandbox.write("test.conllu", sightings(50..60));
    sandbox.run("ingest store chains.seq --view participants");
    sandbox.run("train store sorts --model skipgram --dim 32 --epochs 100 --threads 1");
    sandbox.run("coref train store base train.conllu");
    assert_eq!(sandbox.json("coref eval store base test.conllu")["muc"], 50.0);
    for flags in ["", "--no-vectors"] {
        sandbox.run(&format!("coref train store resolver train.conllu --entities sorts {flags}"));
        sandbox.run("snapshot store resolver.semlm --model resolver --quantize 8 --force");
        assert_eq!(conll(&sandbox.json("coref eval resolver.semlm resolver test.conllu")), 100.0, "{flags}");
    }
    sandbox.run("train store counts");
    assert_contains(&sandbox.error("coref train store other train.conllu --entities counts"), "--model skipgram");
}
