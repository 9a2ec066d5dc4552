//! `semlm senses`, on made-up relations and on GUM.

use itertools::Itertools;
use needs::needs;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains, corpus};

const RESULT: &str = "Contingency.Cause.Result";
const CONTRAST: &str = "Comparison.Contrast";

/// Two clauses, such as *Ann won so Bob smiled*. The connective tells the sense, and so does the second verb.
struct Pair {
    words: Vec<&'static str>,
    sense: &'static str,
}

impl Pair {
    fn all() -> impl Iterator<Item = Self> {
        let kinds = [("so", "smiled", RESULT), ("but", "lost", CONTRAST)];
        itertools::iproduct!(["Ann", "Eve", "Kim", "Lee"], ["Bob", "Tom", "Sam"], kinds, [true, false]).map(
            |(first, second, (connective, verb, sense), is_explicit)| Self {
                words: vec![first, "won", if is_explicit { connective } else { ";" }, second, verb],
                sense,
            },
        )
    }

    fn kind(&self) -> &'static str {
        if self.words[2] == ";" { "Implicit" } else { "Explicit" }
    }
}

/// Each word's tag, head and label.
const SYNTAX: [(&str, usize, &str); 5] =
    [("NNP", 2, "nsubj"), ("VBD", 0, "root"), ("CC", 5, "cc"), ("NNP", 5, "nsubj"), ("VBD", 2, "conj")];

/// With `hints`, everything that is no feature gives the sense away.
fn conllu(sense_of: impl Fn(&Pair) -> &'static str, hints: bool) -> String {
    let sentence = |(pair, at): (Pair, usize)| {
        let hint = if hints && pair.sense == RESULT { "thus" } else { "yet" };
        let connective =
            if pair.kind() == "Explicit" { format!("{}:{}", pair.words[2], at + 2) } else { format!("{hint}:_") };
        let relation =
            format!("PDTB={}:{}:{connective}:{at}-{}:{}-{}", pair.kind(), sense_of(&pair), at + 1, at + 3, at + 4);
        let misc = ["_", "_", &relation, &format!("Discourse={hint}:2->1|Entity=({hint})"), "_"].map(String::from);
        let rows = itertools::izip!(1.., &pair.words, SYNTAX, misc);
        rows.map(|(id, word, (tag, head, label), misc)| {
            format!("{id}\t{word}\t{word}\t_\t{tag}\t_\t{head}\t{label}\t_\t{misc}\n")
        })
        .join("")
    };
    format!("# newdoc id = d\n{}", Pair::all().zip((1..).step_by(5)).map(sentence).join("\n"))
}

fn rels() -> String {
    let row = |(pair, at): (Pair, usize)| {
        let (first, second) = (pair.words[..2].join(" "), pair.words[2..].join(" "));
        let (kind, sense) = (pair.kind().to_lowercase(), pair.sense.to_lowercase());
        format!("d\t{at}-{}\t{}-{}\t{first}\t{second}\t{kind}\t{sense}\n", at + 1, at + 2, at + 4)
    };
    let rows = Pair::all().zip((1..).step_by(10)).map(row).join("");
    format!("doc\tunit1_toks\tunit2_toks\tunit1_txt\tunit2_txt\trel_type\tlabel\n{rows}")
}

fn write_conll2016(sandbox: &Sandbox, folder: &str, senses_of: impl Fn(usize, &Pair) -> Vec<&'static str>) {
    let relation = |(index, pair): (usize, Pair)| {
        let span = |places: &[usize]| json!({"TokenList": places.iter().map(|place| [0, 0, 5 * index + place, index, *place]).collect_vec()});
        let connective = span(if pair.kind() == "Explicit" { &[2] } else { &[] });
        json!({"DocID": "d", "ID": 100 + index, "Type": pair.kind(), "Sense": senses_of(index, &pair),
               "Connective": connective, "Arg1": span(&[0, 1]), "Arg2": span(&[3, 4])})
    };
    let sentence = |pair: Pair| {
        let words = pair.words.iter().zip(SYNTAX).map(|(word, (tag, ..))| json!([word, {"PartOfSpeech": tag}]));
        let edges =
            SYNTAX.iter().zip(1..).map(|((_, head, label), id)| json!([label, format!("w-{head}"), format!("w-{id}")]));
        json!({"words": words.collect_vec(), "dependencies": edges.collect_vec(), "parsetree": "(())"})
    };
    sandbox.write(&format!("{folder}/relations.json"), Pair::all().enumerate().map(relation).join("\n"));
    sandbox.write(
        &format!("{folder}/parses.json"),
        json!({"d": {"sentences": Pair::all().map(sentence).collect_vec()}}).to_string(),
    );
}

/// With the store `s` and the relations `d.conllu`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("d.conllu", conllu(|pair| pair.sense, false));
    sandbox.write("words.seq", Pair::all().map(|pair| pair.words.join(" ")).join("\n"));
    sandbox.run("ingest s words.seq");
    sandbox
}

fn accuracies(scores: &Value) -> [f64; 2] {
    ["explicit", "implicit"].map(|kind| scores[kind]["accuracy"].as_f64().unwrap())
}

#[test]
fn every_method_learns_and_plots_its_curves() {
    let sandbox = sandbox();
    sandbox.run("train s words --view tokens --model skipgram --dim 8 --min-count 100");
    for method in ["ensemble", "linear", "pooled", "paper", "adaboost", "words", "word-pairs"] {
        let flags = format!("--implicit {method} --epochs 25 --dev d.conllu --curves curves.svg --force --drop-rare");
        let trained = sandbox.json(&format!("senses train s c d.conllu {flags}"));
        assert_eq!(accuracies(&trained["dev"]), [1.0, 1.0], "{method}");
        assert_eq!(sandbox.json("senses eval s c d.conllu"), trained["dev"], "{method}");
        assert_eq!(
            sandbox.read("curves.svg").matches("<circle").count(),
            2 * trained["curves"].as_array().unwrap().len()
        );
    }
    assert_contains(&sandbox.error("senses train s c d.conllu --curves curves.svg"), "--force");
}

#[test]
fn whole_arguments_reach_past_the_thirtieth_word() {
    let sandbox = sandbox();
    // Only the last of the second argument's 36 words tells the sense.
    let row = |index: usize| {
        let (last, sense, at) = [("smiled", RESULT), ("lost", CONTRAST)].map(|it| (it.0, it.1, 38 * index))[index % 2];
        let second = format!("{}{last}", "very ".repeat(35));
        format!("d\t{}-{}\t{}-{}\tAnn won\t{second}\timplicit\t{sense}\n", at + 1, at + 2, at + 3, at + 38)
    };
    let header = "doc\tunit1_toks\tunit2_toks\tunit1_txt\tunit2_txt\trel_type\tlabel\n";
    sandbox.write("long.rels", format!("{header}{}", (0..64).map(row).join("")));
    let accuracy = |flag: &str| {
        sandbox.run(&format!("senses train s c long.rels --dev long.rels --implicit words --epochs 150 {flag}"));
        accuracies(&sandbox.json("senses eval s c long.rels"))[1]
    };
    assert!(accuracy("") < 0.75);
    assert_eq!(accuracy("--whole-arguments"), 1.0);
    assert_contains(&sandbox.stderr("senses train s c d.conllu --whole-arguments", 2), "--implicit paper");
}

#[test]
fn adaboost_takes_a_number_of_rounds() {
    let sandbox = sandbox();
    let train = "senses train s c d.conllu --implicit adaboost --whole-arguments --epochs 3";
    let trained = sandbox.json(&format!("{train} --rounds 7 --curves curves.svg"));
    let epochs = trained["curves"].as_array().unwrap().iter().map(|point| point["epoch"].as_u64().unwrap());
    assert_eq!(epochs.collect_vec(), [3, 6, 9, 12, 15, 18, 21]);
    assert_contains(&sandbox.error(&format!("{train} --rounds 60000")), "fewer --rounds");
    assert_contains(&sandbox.stderr("senses train s c d.conllu --rounds 7", 2), "--implicit adaboost");
}

#[test]
fn no_label_leaks() {
    let sandbox = sandbox();
    sandbox.write("hinted.conllu", conllu(|pair| pair.sense, true));
    sandbox.write("wrong.conllu", conllu(|pair| if pair.sense == RESULT { CONTRAST } else { RESULT }, true));
    sandbox.write("blank.conllu", conllu(|_| "_", false));
    sandbox.run("senses train s c hinted.conllu");
    let predictions = sandbox.run("senses predict s c d.conllu");
    for file in ["hinted", "wrong", "blank"] {
        assert_eq!(sandbox.run(&format!("senses predict s c {file}.conllu")), predictions, "{file}");
    }
    assert_contains(&sandbox.error("senses eval s c blank.conllu"), "no relation here has a sense");

    // Where the words are the same for both senses, only a leak could tell them apart. The forest takes the same
    // features, but is left out, since it learns its few examples by their places in the document.
    sandbox.write("alike.conllu", sandbox.read("hinted.conllu").replace("smiled", "lost").replace("\tso", "\tbut"));
    sandbox.run("senses train s c alike.conllu --implicit linear");
    assert!(accuracies(&sandbox.json("senses eval s c alike.conllu")).iter().all(|&accuracy| accuracy < 0.75));
}

#[test]
fn tables_work_without_a_connective_column_or_a_parser() {
    let sandbox = sandbox();
    sandbox.write("table/d.rels", rels());
    let without_parser = |line: &str| {
        let output = sandbox.command(line).env("SEMLM_PYTHON", sandbox.path("no-python")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    };
    assert_contains(&without_parser("senses train s table table")[1], "less accurate");
    sandbox.run("senses train s parsed d.conllu");
    for (name, path) in [("table", "table"), ("table", "d.conllu"), ("parsed", "table")] {
        let [scores, _] = without_parser(&format!("senses eval s {name} {path} --json"));
        assert_eq!(accuracies(&serde_json::from_str(&scores).unwrap()), [1.0, 1.0], "{name} on {path}");
    }
    let [predictions, _] = without_parser("senses predict s table table");
    assert_contains(predictions.lines().nth(1).unwrap(), r#""Arg1":{"TokenList":[10,11]}"#);
}

#[test]
fn conll2016_is_written_and_scored_as_its_scorer_expects() {
    let sandbox = sandbox();
    write_conll2016(&sandbox, "train", |_, pair| vec![pair.sense]);
    sandbox.run("senses train s c train");
    let expected = json!({"DocID": "d", "ID": 100, "Type": "Explicit", "Sense": [RESULT],
        "Connective": {"TokenList": [2]}, "Arg1": {"TokenList": [0, 1]}, "Arg2": {"TokenList": [3, 4]}});
    assert_eq!(sandbox.run("senses predict s c train").lines().next().unwrap(), expected.to_string());

    write_conll2016(&sandbox, "test", |index, pair| match index {
        0 => vec!["Contingency.Cause.Reason"],
        1 => vec!["Contingency", pair.sense],
        _ => vec!["Expansion.Conjunction", pair.sense],
    });
    let scores = sandbox.json("senses eval s c test");
    assert_eq!((&scores["all"]["count"], accuracies(&scores)), (&json!(47), [23.0 / 24.0, 1.0]));
    assert_eq!(scores["explicit"]["confusion"]["Contingency.Cause.Reason"][RESULT], 1);
    assert_eq!(accuracies(&sandbox.json("senses eval s c test --level 2")), [1.0, 1.0]);
    assert_contains(
        &sandbox.run("senses eval s c test"),
        "3 Contingency.Cause.Result     0.917  1.000 0.957     11 |  .  . 11",
    );
}

#[test]
fn classifiers_are_stored_with_the_models_that_they_use() {
    let sandbox = sandbox();
    sandbox.write("fc.seq", "win.01 so smile.01 .\nwin.01 but lose.02 .\n".repeat(30));
    sandbox.write("events.seq", "won#subj smiled#subj\nwon#subj lost#subj\n".repeat(30));
    for (view, kind) in [("tokens", "cbow"), ("events", "skipgram"), ("fc", "lbl")] {
        if view != "tokens" {
            sandbox.run(&format!("ingest s {view}.seq --view {view}"));
        }
        sandbox.run(&format!("train s {view} --view {view} --model {kind} --dim 8 --min-count 1"));
    }
    let train = "senses train s c d.conllu --words tokens --events events --frames fc";
    sandbox.run(train);
    let info = &sandbox.json("info s")["models"]["c"];
    assert_eq!((&info["kind"], &info["uses"]), (&json!("senses"), &json!(["tokens", "events", "fc"])));
    let predictions = sandbox.run("senses predict s c d.conllu");
    sandbox.run("snapshot s c.snapshot --model c");
    assert_eq!(sandbox.run("senses predict c.snapshot c d.conllu"), predictions);

    assert_contains(
        &sandbox.error("senses train s other d.conllu --events tokens"),
        "--events takes a model of events",
    );
    assert_contains(&sandbox.error("senses train s other d.conllu --frames tokens"), "--view fc");
    assert_contains(&sandbox.error("senses train s tokens d.conllu"), "use another name");
    sandbox.run("train s tokens --view tokens --model cbow --dim 4 --min-count 1 --fresh");
    assert_contains(&sandbox.error("senses eval s c d.conllu"), "train c again");
    sandbox.run("drop s c");
    assert!(sandbox.json("info s")["models"].get("c").is_none());
}

#[test]
fn a_frame_model_tells_senses_apart_by_verbs_that_training_never_saw() {
    let sandbox = sandbox();
    // They are equally long, since the length of a word is a feature too.
    let verbs = ["smile", "crash", "laugh", "weary"];
    let chains = verbs
        .iter()
        .zip(["so", "but"].iter().cycle())
        .map(|(verb, connective)| format!("win.01 {connective} {verb}.01 .\n"));
    sandbox.write("fc.seq", chains.collect::<String>().repeat(30));
    sandbox.run("ingest s fc.seq --view fc");
    sandbox.run("train s fc --view fc --no-framenet");
    // Universal Propositions columns give the verbs their senses.
    let with_verbs = |result: &str, contrast: &str| {
        let text = sandbox.read("d.conllu").replace("won", "win").replace("smiled", result).replace("lost", contrast);
        let widen = |line: &str| match line.split('\t').collect_vec()[..] {
            [_, verb, _, _, "VBD", ..] => format!("{line}\t{verb}.01\t_\t_"),
            [_, _, ..] => format!("{line}\t_\t_\t_"),
            _ => line.to_owned(),
        };
        text.lines().map(widen).join("\n")
    };
    sandbox.write("train.conllu", with_verbs("smile", "crash"));
    sandbox.write("test.conllu", with_verbs("laugh", "weary"));
    let implicit = |flags: &str| {
        let trained = sandbox
            .json(&format!("senses train s c train.conllu --dev test.conllu --implicit linear --epochs 50 {flags}"));
        accuracies(&trained["dev"])[1]
    };
    assert!(implicit("") < 0.75);
    assert_eq!(implicit("--frames fc"), 1.0);
}

#[needs(corpora)]
#[test]
fn gum_senses_are_predicted_from_either_format() {
    let (train, dev) = (corpus("gum/gum-train"), corpus("gum/gum-dev"));
    let sandbox = sandbox();
    sandbox.run(&format!("senses train s c '{}/dep' --implicit linear", train.display()));
    // A little under what is measured, since a change to any feature moves a few relations.
    for (folder, counts, least) in [("dep", [905, 557], [0.79, 0.48]), ("rst/gdtb/disrpt", [865, 556], [0.77, 0.46])] {
        let scores = sandbox.json(&format!("senses eval s c '{}/{folder}' --level 2", dev.display()));
        assert_eq!(["explicit", "implicit"].map(|kind| scores[kind]["count"].as_u64().unwrap()), counts);
        let [explicit, implicit] = accuracies(&scores);
        assert!(explicit >= least[0] && implicit >= least[1], "{folder}: {explicit} and {implicit}");
    }
}

#[test]
fn the_trees_beside_a_table_are_found_in_either_case() {
    let sandbox = sandbox();
    sandbox.write("upper/D.RELS", rels());
    sandbox.write("upper/D.CONLLU", conllu(|pair| pair.sense, false).replace("Ann", "Amy"));
    sandbox.run("senses train s c d.conllu");
    let output = sandbox.command("senses eval s c upper/D.RELS").env("SEMLM_PYTHON", "none").output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stderr), "D.CONLLU: d has other tokens");
}
