//! `score --documents`, and English that is scored as ingestion reads it.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains, zipf_lines};

const STORY: &str = include_str!("../../samples/story.txt");
const NEWS: &str = include_str!("../../samples/news.jsonl");

/// A store with the model `words`, of a story.
pub fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("story.txt", STORY);
    sandbox.run("ingest store story.txt --view tokens");
    sandbox.run("train store words --view tokens");
    sandbox
}

fn number(record: &Value, field: &str) -> f64 {
    record[field].as_f64().unwrap()
}

#[track_caller]
fn assert_close(found: f64, wanted: f64) {
    assert!((found - wanted).abs() <= 1e-9 * wanted.abs(), "{found} is not {wanted}");
}

/// The records and the summary.
fn scored(sandbox: &Sandbox, arguments: &str, input: &str) -> (Vec<Value>, Value) {
    let output = sandbox.output(&format!("score {arguments} --documents --json"), input.as_bytes());
    let [records, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{arguments}: {messages}");
    let parse = |line: &str| serde_json::from_str::<Value>(line).unwrap();
    (records.lines().map(parse).collect(), parse(messages.lines().last().unwrap()))
}

#[test]
fn each_format_gives_the_perplexity_of_eval_in_each_view() {
    let sandbox = trained();
    sandbox.write("in/a.conllu", include_str!("../../samples/robbery.conllu"));
    sandbox.write("in/b.conll", include_str!("../../samples/robbery.conll"));
    sandbox.write("in/c.jsonl", NEWS.lines().last().unwrap());
    sandbox.write("in/d.seq", "\nThe police arrest.01 .\n");
    sandbox.write("in/e.txt", "Mr. Oak ate and\ndrank. The police\ndidn't arrest him!\n\nHe left\n");
    sandbox.run("ingest store in/a.conllu in/e.txt --view fc --units plain");
    sandbox.run("train store frames --view fc --min-count 1");
    sandbox.run("train store lower --view tokens --lowercase --model lbl --dim 4 --epochs 1 --min-count 1");
    for model in ["words", "frames", "lower --mix lower"] {
        let (records, summary) = scored(&sandbox, &format!("store {model} in"), "");
        assert_eq!(records.len(), 5);
        for (record, file) in records.iter().zip(["a.conllu", "b.conll", "c.jsonl", "d.seq", "e.txt"]) {
            let measured = sandbox.json(&format!("eval store {model} in/{file} --max-gaps 0"));
            assert!((number(record, "perplexity") / number(&measured, "perplexity_with_end") - 1.0).abs() < 1e-5);
            assert_eq!(number(record, "length"), number(&measured, "tokens") + number(&measured, "sequences"));
            assert_eq!(record["unknown"], measured["unknown"], "{model} {file}");
        }
        assert_eq!(number(&summary, "length"), records.iter().map(|record| number(record, "length")).sum::<f64>());
        assert_eq!([&records[3]["id"], &records[4]["text"]], ["d.seq:2", &sandbox.read("in/e.txt")]);
    }
    assert_contains(&sandbox.error("score store words in --documents --against frames"), "same --view");
}

#[test]
fn a_record_passes_through_as_it_was_written() {
    let sandbox = trained();
    let records = [
        r#"{"z": 123456789012345678901234567890, "body": "He r\u00e9ad.", "a": [1.50, NaN, {"length": 1e999}] }"#,
        r#"{"body":" \n","z":"\ud800"}"#,
    ];
    let saved = format!("\u{feff}{}\r\n\r\n{}", records[0], records[1]);
    let printed = sandbox.pipe("score store words - --documents --format jsonl --text-field body", &saved);
    let added = |(line, record): (&str, &str)| {
        serde_json::from_str::<Value>(&line.replacen(&format!("{},", &record[..record.len() - 1]), "{", 1)).unwrap()
    };
    let added = printed.lines().zip_eq(records).map(added).collect_vec();
    assert_eq!(added[0]["length"], 4);
    assert_eq!(added[1], json!({ "perplexity": null, "log10": 0.0, "length": 0, "unknown": 0 }));

    sandbox.write("taken.jsonl", "{\"text\": \"He left.\"}\n{\"text\": \"He left.\", \"length\": null}\n");
    let refusal = sandbox.error("score store words taken.jsonl --documents --skip-bad");
    assert_contains(&refusal, "taken.jsonl:2: the record has a field \"length\" already; give --field-prefix");
    let (renamed, _) = scored(&sandbox, "store words taken.jsonl --field-prefix lm\"", "");
    assert_eq!([&renamed[1]["length"], &renamed[1]["lm\"length"]], [&Value::Null, &json!(4)]);
}

#[test]
fn the_best_are_those_that_sorting_gives_however_they_are_read() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    for (store, types) in [("store", 20), ("general", 200)] {
        sandbox.pipe(&format!("ingest {store} - --format sequences"), &zipf_lines(&mut random, 200, 8, types));
        sandbox.run(&format!("train {store} words"));
    }
    // Short texts repeat, so that many tie. The small budget spills their scores, and cuts them into many batches.
    let texts = zipf_lines(&mut random, 3990, 2, 30) + &"\n".repeat(10);
    let input = texts.lines().enumerate().map(|(id, text)| format!("{}\n", json!({ "id": id, "text": text }))).join("");
    sandbox.write("all.jsonl", &input);
    for (flags, rank) in [("", "perplexity"), ("--against general:words", "difference")] {
        let (all, summary) = scored(&sandbox, &format!("store words all.jsonl {flags}"), "");
        assert!(all.iter().map(|record| number(record, "id") as usize).eq(0..4000));
        let sorted = all[..3990].iter().sorted_by(|a, b| number(a, rank).total_cmp(&number(b, rank))).collect_vec();
        let deciles = (0..=10).map(|tenths| &sorted[(399 * tenths).max(1) - 1][rank]).collect_vec();
        assert_eq!(summary[format!("{rank}_deciles")], json!(deciles));

        let piped = format!("store words - --format jsonl {flags} --keep-best 0.07 --memory 4M");
        let (best, summary) = scored(&sandbox, &piped, &input);
        assert!(best.iter().eq(sorted[..280].iter().copied().sorted_by_key(|record| record["id"].as_u64())));
        assert_eq!(
            [&summary["kept"], &summary["empty"], &summary["cutoff"]],
            [&json!(280), &json!(10), &sorted[279][rank]]
        );

        let most = (number(sorted[1000], rank) + number(sorted[2000], rank)) / 2.0;
        let (within, _) = scored(&sandbox, &format!("store words all.jsonl {flags} --max-{rank} {most}"), "");
        assert!(within.iter().eq(all[..3990].iter().filter(|record| number(record, rank) <= most)));
    }
    assert_eq!(scored(&sandbox, "store words all.jsonl --keep-best 1", "").0.len(), 4000);
    let both = &scored(&sandbox, "store words all.jsonl --against general:words", "").0[0];
    let general = &scored(&sandbox, "general words all.jsonl", "").0[0];
    assert_eq!(both["against_perplexity"], general["perplexity"]);
    assert_close(number(both, "difference"), (number(both, "perplexity") / number(general, "perplexity")).log10());
}

#[test]
fn filtering_by_a_model_that_finds_unknown_units_likely_is_warned_of() {
    let sandbox = trained();
    sandbox.run("train store common --view tokens --min-count 2");
    let warns = |model| {
        sandbox.warnings(&format!("score store {model} story.txt --documents --keep-best 0.5")).contains("gibberish")
    };
    assert_eq!([warns("words"), warns("common")], [false, true]);
}

#[test]
fn tokenised_text_is_scored_line_by_line_in_the_models_own_pieces() {
    let sandbox = Sandbox::new();
    let lines = "▁the ▁c at .\n▁a ▁d og's ▁c at\n";
    sandbox.write("pieces.seq", lines.repeat(3));
    sandbox.run("ingest store pieces.seq");
    sandbox.run("train store pieces");
    let wanted: f64 = sandbox.json_lines("score store pieces", lines).iter().map(|line| number(line, "log10")).sum();
    let untidy = lines.replace('\n', " \r\n\n");
    sandbox.write("crawl.jsonl", json!({ "url": "a", "text": untidy }).to_string());
    sandbox.write("crawl.txt", lines);
    for file in ["crawl.jsonl", "crawl.txt"] {
        let (records, _) = scored(&sandbox, &format!("store pieces {file} --tokenised"), "");
        assert_close(number(&records[0], "log10"), wanted);
        assert_eq!([&records[0]["length"], &records[0]["unknown"]], [11, 0]);
    }
}

#[test]
fn a_record_that_would_pass_the_budget_is_refused_with_the_budget_that_would_do() {
    let sandbox = trained();
    sandbox.write("large.jsonl", json!({ "text": "The police came. ".repeat(280_000) }).to_string());
    sandbox.write("long.seq", "a ".repeat(1 << 20));
    for file in ["large.jsonl", "long.seq"] {
        let scoring = format!("score store words {file} --documents --memory");
        let message = sandbox.error(&format!("{scoring} 32M"));
        assert_contains(&message, &format!("{file}:1: "));
        let enough = message.rsplit_once("--memory ").unwrap().1.trim();
        assert_eq!(sandbox.run(&format!("{scoring} {enough}")).lines().count(), 1);
    }
}

#[test]
fn bad_documents_stop_it_or_are_skipped_and_a_file_appears_only_whole() {
    let sandbox = trained();
    sandbox.write("bad.jsonl", [NEWS.as_bytes(), b"{\"text\": 1}\n\xff\n", NEWS.as_bytes()].concat());
    let stopped = sandbox.output("score store words bad.jsonl --documents", b"");
    assert_eq!((stopped.status.code(), stopped.stdout.lines().count()), (Some(1), 3));
    assert_contains(&sandbox.error("score store words bad.jsonl --documents -o out.jsonl"), "bad.jsonl:4: the object");
    assert!(!sandbox.path("out.jsonl").exists());

    let (kept, summary) = scored(&sandbox, "store words bad.jsonl --skip-bad", "");
    assert_eq!([kept.len(), number(&summary, "skipped") as usize], [6, 2]);
    for extension in ["gz", "zst", "bz2", "xz"] {
        let writing = format!("score store words bad.jsonl --documents --skip-bad --output out.jsonl.{extension}");
        assert_contains(&sandbox.warnings(&writing), "kept 6 of 6 documents; skipped 2 malformed");
        assert_contains(&sandbox.error(&writing), "--force");
        let (again, _) = scored(&sandbox, &format!("store words out.jsonl.{extension} --field-prefix again_"), "");
        assert!(again.iter().map(|record| &record["again_log10"]).eq(kept.iter().map(|record| &record["log10"])));
    }
    assert_contains(&sandbox.error("score store words story.txt missing.txt --documents --skip-bad"), "missing.txt");
    for wrong in ["story.txt story.txt", "--skip-bad", "--keep-best 0.5", "story.txt --documents --keep-best 30"] {
        sandbox.stderr(&format!("score store words {wrong}"), 2);
    }
}

#[test]
fn a_pipe_is_answered_as_it_comes_and_a_fault_does_not_wait_for_its_end() {
    let sandbox = trained();
    let mut command = sandbox.command("score store words --documents --format jsonl");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut stdin, mut answers) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for record in NEWS.lines() {
        writeln!(stdin, "{record}").unwrap();
        assert!(answers.next().unwrap().unwrap().starts_with(record.trim_end_matches('}')));
    }
    writeln!(stdin, "{{").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn english_is_split_into_sentences_as_ingestion_splits_it() {
    let sandbox = trained();
    let (text, sentences) = ("The police came. Mr. Oak ran!\n", "The police came .\nMr. Oak ran !\n");
    for (flags, [first, second]) in [("", ["", ""]), ("--no-start --no-end", ["--no-start", "--no-end"])] {
        let whole = &sandbox.json_lines(&format!("score store words --text --per-token {flags}"), text)[0];
        let part = |flag, index: usize| {
            sandbox.json_lines(&format!("score store words --per-token {flag}"), sentences).swap_remove(index)
        };
        let parts = [part(first, 0), part(second, 1)];
        assert_close(number(whole, "log10"), parts.iter().map(|part| number(part, "log10")).sum());
        assert_eq!(whole["tokens"], json!(parts.iter().flat_map(|it| it["tokens"].as_array().unwrap()).collect_vec()));
    }
    let lengths = sandbox.json_lines("score store words --text", &format!("{text}\n{text}"));
    assert_eq!(lengths.iter().map(|score| &score["length"]).collect_vec(), [10, 1, 10]);
    for (query, units) in [
        ("He left. The _", "<s> The _"),
        ("The _ left. He ran.", "The _ left . </s>"),
        ("A _", "A _"),
        ("He left. _ ran away.", "<s> _ ran away ."),
        ("Mr. _ ran.", "Mr. _ ran ."),
    ] {
        let read = sandbox.json(&format!("predict store words --text '{query}'"));
        assert_eq!(read["units"], json!(units.split(' ').collect_vec()));
    }
}
