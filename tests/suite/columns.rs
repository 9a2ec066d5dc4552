//! CoNLL-U and CoNLL-2012 files whose layers are faulty, unusual, or meant for other programs.

use crate::support::{Sandbox, assert_contains};

const CONLLU: &str = include_str!("../../samples/robbery.conllu");
const CONLL2012: &str = include_str!("../../samples/robbery.conll");

#[test]
fn a_faulty_layer_fails_only_the_views_that_use_it() {
    let sandbox = Sandbox::new();
    let faults = [
        ("conllu", CONLLU.replace("rob.01", "_"), ["tokens", "events"], "fc", "role columns"),
        ("conllu", CONLLU.replace("Conn=B", "Conn=X"), ["tokens", "events"], "ec", "Conn is"),
        ("conllu", CONLLU.replacen("Entity=", "Entity=9)", 1), ["tokens", "fc"], "events", "never opened"),
        ("conllu", CONLLU.replace("\t0\t", "\t99\t"), ["tokens", "tokens"], "fc", "HEAD is 99"),
        ("conll", CONLL2012.replacen("(V*)", "(V*", 1), ["tokens", "events"], "fc", "never closes"),
        ("conll", CONLL2012.replace("(TOP", "(TOP(S"), ["tokens", "tokens"], "events", "leaves a phrase open"),
    ];
    sandbox.write("clean.conllu", CONLLU);
    sandbox.write("clean.conll", CONLL2012);
    for (index, (extension, content, unharmed, harmed, cause)) in faults.into_iter().enumerate() {
        sandbox.write(&format!("bad.{extension}"), content);
        for view in unharmed {
            let [clean, bad] =
                ["clean", "bad"].map(|name| sandbox.run(&format!("extract {name}.{extension} --view {view}")));
            assert!(!clean.is_empty() && bad == clean, "{cause}, {view}: {bad}");
        }
        assert_eq!(sandbox.json(&format!("ingest {index} bad.{extension} --view tokens"))["added"], 1);
        assert_contains(&sandbox.error(&format!("extract bad.{extension} --view {harmed}")), cause);
        assert_contains(&sandbox.error(&format!("ingest {index} bad.{extension} --view {harmed}")), cause);
    }
}

#[test]
fn strict_output_has_ten_columns_and_the_same_layers() {
    let sandbox = Sandbox::new();
    sandbox.write("in.conll", CONLL2012);
    let strict = sandbox.run("annotate in.conll --strict");
    assert!(strict.lines().filter(|row| row.starts_with(char::is_numeric)).all(|row| row.split('\t').count() == 10));
    assert_contains(&strict, "PBRoleset=rob.01|PBArgs=ARG1:1,");
    // The annotator would not choose this sense, so it can only come from the file.
    sandbox.write("strict.conllup", strict.replace("rob.01", "rob.77"));
    assert_eq!(sandbox.run("annotate strict.conllup"), sandbox.run("annotate in.conll").replace("rob.01", "rob.77"));
}

#[test]
fn a_span_in_two_chains_gives_its_events_once() {
    let sandbox = Sandbox::new();
    let sentence = |name: &str, verb: &str| {
        format!(
            "d 0 0 {name} NNP (TOP(S(NP*) - - - - * (ARG0*) (4)|(7)\nd 0 1 {verb}ed VBD (VP*))) {verb} 01 - - * (V*) -\n\n"
        )
    };
    sandbox.write("in.conll", sentence("Kim", "walk") + &sentence("Kim", "talk"));
    assert_eq!(sandbox.run("extract in.conll --view ec"), "walk.01#ARG0 talk.01#ARG0\n");
    assert_eq!(sandbox.run("extract in.conll --view events"), "walk#subj talk#subj\n");
}

#[test]
fn mentions_on_empty_nodes_are_scored() {
    let sandbox = Sandbox::new();
    let row = |id: &str, entity: &str| format!("{id}\tw\tw\tX\t_\t_\t0\troot\t_\tEntity={entity}\n");
    let document = |first: &str, second: &str| {
        [row("1", "(e1)"), row("2", "(e1)"), "\n".into(), row("0.1", first), row("0.2", second), row("1", "_")].concat()
    };
    sandbox.write("key.conllu", document("(e1)", "_"));
    for (first, second, recall, precision) in
        [("(e1)", "_", 100.0, 100.0), ("_", "_", 50.0, 100.0), ("_", "(e1)", 50.0, 50.0)]
    {
        sandbox.write("response.conllu", document(first, second));
        let scores = sandbox.json("coref score key.conllu response.conllu");
        assert_eq!([&scores["recall"]["muc"], &scores["precision"]["muc"]], [recall, precision], "{first} {second}");
    }
}
