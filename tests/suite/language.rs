//! Finding input, and annotating it with spaCy.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use needs::needs;
use serde_json::json;

use crate::support::{Sandbox, assert_contains, spacy};

const EXAMPLE: &str = "Mara was robbed by two men, but the police wrongly arrested her.";
const PARSED: &str = include_str!("../../samples/robbery.conllu");

/// Status, stdout and stderr of a command whose parser runs in this Python.
fn with_python(sandbox: &Sandbox, python: impl Into<PathBuf>, line: &str) -> (Option<i32>, String, String) {
    let output = sandbox.command(line).env("SEMLM_PYTHON", python.into()).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[needs(spacy)]
#[test]
fn plain_text_gives_the_three_sequences() {
    let python = spacy();
    let sandbox = Sandbox::new();
    sandbox.write("texts/a.txt", EXAMPLE);
    sandbox.write("texts/b.txt", "They didn’t _like_\r\nit. Nobody hoped.");
    let unparsed = ["We", "can", "not", "e-mail", "New York"].iter().zip(1..);
    sandbox.write(
        "texts/c.conllu",
        unparsed.map(|(word, id)| format!("{id}\t{word}{}\n", "\t_".repeat(8))).collect::<String>(),
    );
    // A module in the working folder must not be imported.
    sandbox.write("spacy.py", "raise SystemExit(9)");
    let (_, annotated, errors) = with_python(&sandbox, python, "annotate texts --threads 1");
    assert_eq!(errors, "");
    assert_contains(&annotated, "# text = They didn’t like it.\n");
    assert_contains(&annotated, "# text = We can not e-mail New York\n");
    sandbox.write("all.conllu", annotated);
    let extract = |view: &str| sandbox.run(&format!("extract all.conllu --view {view}"));
    assert!(extract("fc").starts_with("rob.01 but arrest.01 .\nlike.01(not) . hope.01 .\n"), "{}", extract("fc"));
    assert_eq!(extract("ec"), "rob.01#ARG1 but arrest.01#ARG1\n");
    assert_eq!(extract("events"), "rob#obj arrest#obj\n");
}

#[test]
fn without_spacy_only_parsing_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "It isn't 3.5 km.  Go\nnow!");
    sandbox.write("b.conllu", PARSED);
    let run = |line| with_python(&sandbox, "/no/such/python", line);
    assert_eq!(run("extract a.txt --view tokens").1, "It isn't 3.5 km .\nGo now !\n");
    assert_eq!(run("extract b.conllu --view ec").1, "rob.01#ARG1 but arrest.01#ARG1\n");
    let (status, _, error) = run("extract a.txt --view fc --skip-bad");
    assert_eq!(status, Some(1));
    assert_contains(&error, "a.txt has to be parsed, but /no/such/python cannot load spaCy");
    assert_contains(&error, "pip install spacy");
}

#[needs(spacy)]
#[test]
fn a_worker_that_dies_is_restarted_and_the_document_named() {
    let python = spacy();
    let sandbox = Sandbox::new();
    // The first three workers die at their first request; later ones are real.
    let script = format!(
        "#!/bin/sh\necho >> starts\n[ $(wc -l < starts) -gt 3 ] && exec '{}' \"$@\"\necho ready; read request; echo boom >&2\n",
        python.display()
    );
    sandbox.write("python", script);
    std::fs::set_permissions(sandbox.path("python"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.write("texts/a.txt", "She slept.");
    sandbox.write("texts/b.txt", EXAMPLE);
    let line = "extract texts --view fc --threads 1 --skip-bad";
    let (status, chains, warnings) = with_python(&sandbox, sandbox.path("python"), line);
    assert_eq!((status, chains.as_str()), (Some(0), "rob.01 but arrest.01 .\n"), "{warnings}");
    assert_contains(&warnings, "skipped a.txt: the parser died twice on this document (boom)");
    assert_contains(&warnings, "the parser died on b.txt (boom); restarting it");
}

#[test]
fn a_folder_is_read_in_order_and_unpacked() {
    let sandbox = Sandbox::new();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(b"one").unwrap();
    sandbox.write("in/a/z.txt.gz", gzip.finish().unwrap());
    sandbox.write("in/b.jsonl.1.zst", zstd::encode_all(&br#"{"key": "k", "body": "two"}"#[..], 1).unwrap());
    sandbox.write("in/c.MD", "three");
    sandbox.write("in/d.pdf", "unknown");
    sandbox.write("in/.git/e.txt", "hidden");
    let expected = [("a/z.txt.gz", "one"), ("k", "two"), ("c.MD", "three")];
    let expected = expected.map(|(document, word)| json!({"document": document, "units": [word]}));
    assert_eq!(sandbox.json_lines("extract in --view tokens --id-field key --text-field body", ""), expected);
    assert_contains(
        &sandbox.error("extract in --view tokens"),
        "in/b.jsonl.1.zst:1: the object has no string \"text\"",
    );
    assert_eq!(sandbox.run("extract in --view tokens --skip-bad"), "one\nthree\n");
    assert_contains(&sandbox.error("extract in/d.pdf --view tokens"), "give --format");
    assert_contains(&sandbox.error("extract in/none.txt --view tokens"), "in/none.txt: No such file");
    sandbox.write("other/a.pdf", "");
    assert_contains(&sandbox.error("extract other --view tokens"), "no file with a known extension");
}

#[test]
fn documents_keep_their_order_on_many_threads_in_little_memory() {
    let text = |number: usize| format!("{number}{}", " word".repeat(number * 37 % 900));
    let records: String = (0..400).map(|number| format!("{}\n", json!({"text": text(number)}))).collect();
    let lines = Sandbox::new().pipe("extract - --format jsonl --view tokens --threads 8 --memory 4M", &records);
    assert!(lines.lines().eq((0..400).map(text)));
}
