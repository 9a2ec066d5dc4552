//! `ingest` and `remove`: what counts as stored already, and what is refused.

use fastrand::Rng;
use needs::needs;
use semlm::{Error, IngestOptions, View};
use serde_json::json;

use crate::rotating::gzip;
use crate::stores::{listing, text};
use crate::support::{Sandbox, assert_contains, spacy};

fn record(id: &str, text: &str) -> String {
    format!("{}\n", json!({ "id": id, "text": text }))
}

#[test]
fn a_file_adds_its_lines_once_however_it_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "w1 w2\nw3\n");
    assert_eq!(sandbox.counts("ingest s a.seq"), (1, 0));
    sandbox.write("elsewhere/a.seq", "\u{feff}<s> w1\t w2 </s>\r\n\r\n w3");
    assert_eq!(sandbox.counts("ingest s a.seq elsewhere"), (0, 2));
    sandbox.write("a.seq", "w1 w2\nw3\nw4\n");
    assert_eq!(sandbox.counts("ingest s a.seq"), (1, 0));
    assert_eq!(sandbox.counts("ingest s elsewhere"), (0, 1));
    sandbox.assert_holds("s", "w1 w2\nw3\nw4");
}

#[test]
fn a_file_cut_anywhere_and_ingested_as_it_grows_equals_the_whole() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let (whole, store) = (text(&mut rng, 12), sandbox.store("s"));
    let mut written = 0;
    while written < whole.len() {
        let end = whole.len().min(written + rng.usize(1..40));
        sandbox.append("a.seq", &whole[written..end]);
        store.ingest(&[sandbox.path("a.seq")], &Default::default()).unwrap();
        store.train("m", &Default::default()).unwrap();
        written = end;
    }
    sandbox.assert_holds("s", &whole);
}

#[test]
fn a_rotated_log_is_not_taken_twice_but_a_copy_is_new() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/app.seq", "w1\nw2\n");
    sandbox.run("ingest s logs");
    sandbox.append("logs/app.seq", "w3\n");
    sandbox.rename("logs/app.seq", "logs/app.seq.1");
    sandbox.write("logs/app.seq", "w1\nw4\n");
    assert_eq!(sandbox.counts("ingest s logs"), (2, 0));

    sandbox.write("logs/app.seq.2.gz", gzip(&sandbox.read("logs/app.seq.1")));
    sandbox.write("logs/app.seq.1.new", sandbox.read("logs/app.seq") + "w5\n");
    sandbox.rename("logs/app.seq.1.new", "logs/app.seq.1");
    sandbox.write("logs/app.seq", "");
    assert_eq!(sandbox.counts("ingest s logs"), (1, 1));

    sandbox.write("logs/copy.seq", sandbox.read("logs/app.seq.1"));
    assert_eq!(sandbox.counts("ingest s logs"), (1, 2));
    sandbox.assert_holds("s", "w1\nw2\nw3\nw1\nw4\nw5\nw1\nw4\nw5");
}

#[test]
fn other_content_under_a_name_is_kept_beside_it_or_replaces_it() {
    for file in ["a.seq", "a.txt"] {
        let sandbox = Sandbox::new();
        let ingest = |content, flags| {
            sandbox.write(file, content);
            sandbox.warnings(&format!("ingest s {file} --view tokens {flags}"))
        };
        assert_eq!(ingest("w1 w2\n", ""), "");
        assert_contains(&ingest("w3\n", ""), "both are kept");
        assert_eq!(sandbox.size("s"), (2, 3));
        assert_eq!(ingest("w3\n", "--replace"), "");
        assert_eq!(sandbox.size("s"), (1, 1));
        ingest("w4 w5\n", "--replace");
        sandbox.assert_holds("s", "w4 w5");
    }
}

#[test]
fn the_last_record_of_an_id_wins_under_replace_also_when_repeated() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", record("x", "w1") + &record("y", "w2") + &record("x", "w3 w4"));
    for _ in 0..2 {
        sandbox.run("ingest s a.jsonl --view tokens --replace");
        sandbox.assert_holds("s", "w2\nw3 w4");
    }
}

#[test]
fn records_are_documents_with_or_without_an_id() {
    let sandbox = Sandbox::new();
    let nameless = "{\"text\": \"w2\"}\n";
    sandbox.write("logs/a.jsonl", record("x", "w1") + nameless + nameless);
    assert_eq!(sandbox.warnings("ingest s logs --view tokens"), "");
    sandbox.append("logs/a.jsonl", nameless);
    sandbox.rename("logs/a.jsonl", "logs/a.jsonl.1");
    assert_eq!(sandbox.counts("ingest s logs --view tokens"), (1, 3));
    assert_eq!(sandbox.json("remove s x")["removed"], 1);
    assert_eq!(sandbox.counts("ingest s logs --view tokens"), (1, 3));
    assert_eq!(sandbox.names("s"), ["a.jsonl", "a.jsonl", "a.jsonl", "x"]);
    sandbox.assert_holds("s", "w1\nw2\nw2\nw2");
}

#[test]
fn a_document_gains_views_and_leaves_them_all_together() {
    let sandbox = Sandbox::new();
    sandbox.write("a.conllu", include_str!("../../samples/robbery.conllu"));
    let (documents, _) = sandbox.counts("ingest s a.conllu --view fc");
    assert_eq!(sandbox.counts("ingest s a.conllu"), (documents, 0));
    assert_eq!(sandbox.counts("ingest s a.conllu --view ec"), (0, documents));
    sandbox.run("ingest once a.conllu");
    assert_eq!(sandbox.json("info s"), sandbox.json("info once"));
    sandbox.store("s").remove(&sandbox.names("s")).unwrap();
    assert!(sandbox.store("s").info().unwrap().views.values().all(|view| view.tokens == 0));
    sandbox.run("verify s");
}

#[test]
fn standard_input_is_always_new() {
    let sandbox = Sandbox::new();
    for flags in ["sequences", "sequences", "text --view tokens", "text --view tokens"] {
        sandbox.pipe(&format!("ingest s - --format {flags}"), "w1 w2\n");
    }
    assert_eq!(sandbox.size("s"), (4, 8));
    assert_eq!(sandbox.json("remove s stdin")["removed"], 4);
}

#[test]
fn dates_make_a_rolling_window() {
    let sandbox = Sandbox::new();
    sandbox.write("old.seq", "w1\n");
    sandbox.write("old.jsonl", record("x", "w2"));
    sandbox.write("new.seq", "w3\n");
    sandbox.run("ingest s old.seq old.jsonl --view tokens --date 1969-12-31");
    let listed =
        json!({ "name": "old.seq", "date": "1969-12-31T00:00:00Z", "sequences": { "tokens": 1 }, "annotator": null });
    assert_eq!(sandbox.json_lines("info s --documents", "")[0], listed);
    assert_eq!(sandbox.json("remove s --before 1969-12-31")["removed"], 0);
    assert_eq!(sandbox.json("ingest s new.seq --keep 90d")["removed"], 2);

    sandbox.append("old.seq", "w4\n");
    sandbox.append("old.jsonl", record("y", "w5"));
    sandbox.run("ingest s old.seq old.jsonl --view tokens --keep 90d");
    sandbox.assert_holds("s", "w3\nw4\nw5");

    sandbox.write("late.seq", "w6\n");
    assert_eq!(sandbox.counts("ingest s late.seq --keep 90d --date 2001-01-01T10:00+02:00"), (0, 1));
    assert_eq!(sandbox.counts("ingest s late.seq"), (1, 0));
    assert_eq!(sandbox.json("remove s --before 9000-01-01")["removed"], 4);
    assert_eq!(sandbox.counts("ingest s new.seq"), (1, 0));
    assert_contains(&sandbox.stderr("ingest s new.seq --keep 90", 2), "90d");
    assert_contains(&sandbox.stderr("remove s --before yesterday", 2), "2025-03-01");
}

#[test]
fn a_file_of_documents_that_grows_brings_back_none_that_expired() {
    let sandbox = Sandbox::new();
    let document = |name: &str| format!("<doc id=\"{name}\">\nw1 {name}\n</doc>\n");
    let ingest = |options: &str| sandbox.run(&format!("ingest s in --view tokens {options}"));
    sandbox.write("in/a.txt", document("a") + &document("b"));
    ingest("--keep 36500d --date 2001-01-01");
    sandbox.run("remove s a");
    ingest("--keep 36500d --date 2001-01-01");
    assert_eq!(sandbox.names("s"), ["b", "a"]);
    ingest("--keep 90d");
    sandbox.append("in/a.txt", document("c"));
    ingest("--keep 90d");
    sandbox.rename("in/a.txt", "in/b.txt");
    ingest("--keep 90d");
    sandbox.write("new.txt", sandbox.read("in/b.txt") + &document("d"));
    sandbox.rename("new.txt", "in/b.txt");
    ingest("--keep 90d");
    assert_eq!(sandbox.names("s"), ["c", "d"]);

    sandbox.rename("in/b.txt", "away.txt");
    sandbox.write("in/c.txt", document("e"));
    ingest("--keep 90d");
    sandbox.rename("away.txt", "in/b.txt");
    ingest("--keep 90d");
    assert_eq!(sandbox.names("s"), ["c", "d", "e", "a", "b"], "a file that was gone is forgotten");
    sandbox.run("verify s");
}

#[test]
fn removing_returns_the_space() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(2));
    let store = sandbox.store("s");
    let tables = || -> u64 {
        let files = listing(&sandbox.path("s")).into_iter();
        files.filter(|(path, _)| path.extension().is_some_and(|end| end == "sst")).map(|(_, (bytes, _))| bytes).sum()
    };
    let mut add = |name: usize| {
        store.ingest_sequences(Some(&name.to_string()), text(&mut rng, 3000).lines().map(Ok), &Default::default())
    };
    (0..3).try_for_each(|name| add(name).map(drop)).unwrap();
    let window = tables();
    for name in 3..11 {
        add(name).unwrap();
        store.remove(&[(name - 3).to_string()]).unwrap();
        assert!(tables() < window * 3 / 2);
    }
}

#[test]
fn bad_input_names_its_place_and_leaves_no_store() {
    let sandbox = Sandbox::new();
    sandbox.write("in/empty.seq", "\n \n");
    sandbox.write("in/anchor.seq", text(&mut Rng::with_seed(3), 20_000) + "w1 <s> w2\n");
    sandbox.write("in/latin.seq", b"w1\ncaf\xe9\n");
    sandbox.write("in/long.seq", "x".repeat(5000));
    sandbox.write("in/good.seq", "w1\n");
    for (path, cause) in [
        ("empty.seq", "nothing to ingest"),
        ("anchor.seq", "anchor.seq:20001: <s> may only start"),
        ("latin.seq", "latin.seq:2: this is not UTF-8"),
        ("long.seq", "the limit is 4096"),
        ("good.seq missing.seq", "missing.seq"),
        ("good.seq --train m", "no model"),
    ] {
        assert_contains(&sandbox.error(&format!("ingest new/s in/{path}")), cause);
        assert!(!sandbox.path("new").exists(), "{path}");
    }
    assert_contains(&sandbox.error("ingest in in/good.seq"), "is not a store");

    sandbox.error("ingest s in/good.seq in/anchor.seq");
    sandbox.assert_holds("s", "w1");
    assert_contains(&sandbox.warnings("ingest s in/latin.seq --skip-bad"), "latin.seq:2");
    assert_eq!(sandbox.counts("ingest s in/latin.seq --skip-bad"), (0, 1));
    sandbox.assert_holds("s", "w1\nw1");
}

#[test]
fn iterators_need_no_files() {
    let sandbox = Sandbox::new();
    let (store, mut options) = (sandbox.store("s"), IngestOptions::default());
    options.views = vec![View::Tokens];
    for added in [1, 0] {
        let sequences = ["w1  w2", "", "w3\nw4"].map(Ok);
        assert_eq!(store.ingest_sequences(Some("shard"), sequences, &options).unwrap().added, added);
        let texts = [Ok(("story".into(), "w5 w6".into()))];
        assert_eq!(store.ingest_texts(texts.into_iter(), &options).unwrap().added, added);
    }
    let failing = [Ok("w7"), Err(Error::Interrupted)];
    assert!(matches!(store.ingest_sequences(None, failing, &options), Err(Error::Interrupted)));
    sandbox.assert_holds("s", "w1 w2\nw3 w4\nw5 w6");
}

#[test]
fn what_would_delete_more_than_was_meant_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/one/app.seq", "a b\n");
    sandbox.write("logs/two/app.seq", "c d\n");
    for paths in ["logs/one logs/two", "logs/one/app.seq logs/two/app.seq", "logs/one logs/two --follow"] {
        let refusal = sandbox.stderr(&format!("ingest s {paths} --replace"), 2);
        assert_contains(&refusal, "logs/one/app.seq and logs/two/app.seq are both called");
    }
    assert_contains(&sandbox.stderr("ingest s logs --keep 3M", 2), "months or minutes");
    assert!(!sandbox.path("s").exists());
    assert_eq!(sandbox.json("ingest s logs/one logs/one/app.seq --replace --keep 3D")["added"], 1);
}

#[test]
fn a_stale_link_matters_only_if_it_is_named_as_input() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/app.seq", "a b\n");
    std::os::unix::fs::symlink("nowhere", sandbox.path("logs/latest")).unwrap();
    assert_contains(&sandbox.error("ingest s logs --train m"), "ingest once without --train");
    assert_eq!(sandbox.json("ingest s logs")["added"], 1);
    std::os::unix::fs::symlink("nowhere", sandbox.path("logs/lost.seq")).unwrap();
    assert_contains(&sandbox.error("ingest s logs"), "logs/lost.seq: No such file");
}

#[test]
fn replace_keeps_every_part_of_a_file() {
    let sandbox = Sandbox::new();
    let ingest = |parts: &[(&str, &str)], flags: &str| {
        let part =
            |(name, word): &(&str, &str)| format!("#begin document ({name}); part 0\n0\t{word}\t-\n\n#end document\n");
        sandbox.write("a.conll", String::from_iter(parts.iter().map(part)));
        sandbox.json(&format!("ingest s a.conll --view tokens {flags}"))
    };
    let parts = [("farm", "w1"), ("town", "w2"), ("farm", "w3")];
    assert_eq!(ingest(&parts, "--replace"), json!({ "added": 3, "skipped": 0, "removed": 0 }));
    assert_eq!(ingest(&parts, "--replace"), json!({ "added": 0, "skipped": 3, "removed": 0 }));
    assert_eq!(ingest(&[("farm", "w4"), parts[2]], "--replace"), json!({ "added": 1, "skipped": 1, "removed": 1 }));
    sandbox.assert_holds("s", "w2\nw3\nw4");
    assert_eq!(sandbox.warnings("ingest plain a.conll --view tokens"), "");
}

#[test]
fn a_folder_gives_the_gold_file_of_a_text_that_has_two() {
    let sandbox = Sandbox::new();
    for (file, word) in [("a.v4_auto_conll", "w1"), ("a.v4_gold_conll", "w2"), ("b.v4_auto_conll", "w3")] {
        sandbox.write(&format!("in/{file}"), format!("0\t{word}\t-\n"));
    }
    assert_eq!(sandbox.run("extract in --view tokens"), "w2\nw3\n");
    assert_eq!(sandbox.run("extract in/a.v4_auto_conll --view tokens"), "w1\n");
    assert_eq!(sandbox.counts("ingest s in --view tokens"), (2, 0));
}

#[test]
fn jsonl_is_read_as_python_writes_it() {
    let sandbox = Sandbox::new();
    let ids = ["98765432109876543210", "98765432109876543211", "1.50", "\"\\ud800\"", "\"\\ud801\"", "NaN"];
    sandbox
        .write("a.jsonl", ids.map(|id| format!("{{\"id\": {id}, \"x\": [-Infinity], \"text\": \"w1\"}}\n")).concat());
    sandbox.run("ingest s a.jsonl --view tokens --replace");
    assert_eq!(sandbox.names("s"), [ids[0], ids[1], "1.5", "\\ud800", "\\ud801", "a.jsonl"]);
}

#[test]
fn earlier_records_are_read_again_only_when_that_can_matter() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", record("x", "w1") + "bad\n");
    // A record that is read again repeats its warning.
    let rereads =
        |flags: &str| sandbox.warnings(&format!("ingest s a.jsonl --view tokens --skip-bad {flags}")).contains(":2:");
    assert!(rereads(""));
    sandbox.append("a.jsonl", record("y", "w2"));
    assert!(!rereads(""));
    sandbox.run("remove s x");
    assert!(rereads("") && !rereads("") && rereads("--replace") && !rereads("--replace"));
    sandbox.write("b.jsonl", record("x", "w3"));
    sandbox.run("ingest s b.jsonl --view tokens");
    assert!(rereads("--replace"));
    sandbox.assert_holds("s", "w1\nw2");
}

#[test]
fn nothing_is_stored_from_a_compressed_file_that_fails_its_checksum() {
    let sandbox = Sandbox::new();
    sandbox.write("good.seq", "w1\n");
    let texts = ["w2\n".to_owned(), record("x", "w2"), "<doc id=\"x\">\nw2\n</doc>\n".to_owned()];
    for (extension, text) in ["seq", "jsonl", "txt"].into_iter().zip(texts) {
        let mut packed = gzip(&text.repeat(5000));
        let checksum = packed.len() - 8;
        packed[checksum] ^= 1;
        sandbox.write(&format!("bad.{extension}.gz"), packed);
        assert_contains(
            &sandbox.error(&format!("ingest s good.seq bad.{extension}.gz --view tokens --skip-bad")),
            "damaged",
        );
        assert_eq!(sandbox.names("s"), ["good.seq"]);
    }
}

#[test]
fn units_are_split_alike_in_the_corpus_and_in_queries() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "w1 w2\0w3\x0bw4\x0cw5\n");
    sandbox.run("ingest s a.seq");
    sandbox.assert_holds("s", "w1 w2 w3 w4 w5");
    for command in ["score s m --per-token", "predict s m"] {
        // `predict` repeats the query as it was written.
        let odd = "w1\0w2\x0b_\0w4\n";
        assert_eq!(sandbox.pipe(command, odd).replace(odd, "w1 w2 _ w4\n"), sandbox.pipe(command, "w1 w2 _ w4\n"));
    }
}

#[test]
fn a_line_beyond_the_budget_is_refused_with_the_budget_that_it_needs() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "w1\n".to_owned() + &" ".repeat(5 << 19) + "w2\n");
    let error = sandbox.error("ingest s a.seq --memory 4M --skip-bad");
    assert_contains(&error, "a.seq:2: the line has 3 MiB");
    assert_contains(&error, "--memory 6M");
    sandbox.run("ingest s a.seq --memory 6M");
    assert_eq!(sandbox.size("s"), (2, 2));
}

#[test]
fn a_share_of_the_lines_is_held_out_however_they_arrived() {
    let sandbox = Sandbox::new();
    let lines =
        Vec::from_iter((0..1000).map(|line| if line % 2 == 0 { format!("w{line}\n") } else { "same\n".into() }));
    sandbox.write("once.seq", lines.concat());
    sandbox.run("ingest once once.seq");
    for part in lines.chunks(350) {
        sandbox.append("grown.seq", part.concat());
        sandbox.run("ingest grown grown.seq");
        sandbox.run("train grown m --holdout 0.3 --min-count 2");
        sandbox.pipe("ingest piped - --format sequences", &part.concat());
    }
    sandbox.run("merge merged grown");
    let [once, others @ ..] = ["once", "grown", "piped", "merged"].map(|store| {
        sandbox.run(&format!("train {store} m --holdout 0.3 --min-count 2"));
        sandbox.run(&format!("vocab {store} m")) + &sandbox.pipe(&format!("score {store} m"), "w2 same\n")
    });
    assert_eq!(others, [&once[..]; 3]);
    let same: u64 = once.strip_prefix("same\t").unwrap().lines().next().unwrap().parse().unwrap();
    assert!((310..390).contains(&same), "{same}");
    let distinct = sandbox.json("train once all --holdout 0.3")["vocabulary"].as_u64().unwrap();
    assert!((310..390).contains(&distinct), "{distinct}");
}

#[test]
#[needs(spacy)]
fn the_annotator_of_each_document_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "They robbed a bank.");
    sandbox.write("b.seq", "w1\n");
    sandbox.run("ingest s a.txt b.seq --view tokens");
    assert_eq!(sandbox.json("info s")["annotators"], json!({}));
    assert!(
        sandbox.command("ingest s a.txt --view fc").env("SEMLM_PYTHON", spacy()).output().unwrap().status.success()
    );
    for line in ["snapshot s s.semlm", "restore s.semlm restored", "merge merged s.semlm"] {
        sandbox.run(line);
    }
    for store in ["restored", "merged"] {
        let documents = sandbox.json_lines(&format!("info {store} --documents"), "");
        assert_eq!([&documents[0]["annotator"], &documents[1]["annotator"]], [&json!("spacy"), &json!(null)]);
        assert_contains(&sandbox.run(&format!("info {store}")), "annotator spacy: 1 document\n");
    }
    sandbox.run("remove s a.txt");
    assert_eq!(sandbox.json("info s")["annotators"], json!({}));
}
