//! Hits lead back to the text that gave them; `show`, `overlap` and `predict --why`.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::serve::Server;
use crate::support::{Sandbox, assert_contains, zipf_lines};

const STORY: &str = "Prologue\r\n\r\nZoë left.  The police arrested\r\nher in Köln, but she did not confess. It rained.\r\n\r\n\tA jury convicted her.\r\n";

fn store() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("story.txt", format!("\u{feff}{STORY}"));
    sandbox.run("ingest s story.txt --view fc,ec,events,tokens,arguments");
    sandbox
}

/// The words that a hit marks.
fn marked(hit: &Value) -> Vec<String> {
    let text = hit["text"].as_str().unwrap().chars().collect_vec();
    let marks: Vec<[usize; 2]> = serde_json::from_value(hit["marks"].clone()).unwrap();
    marks.into_iter().map(|[start, end]| text[start..end].iter().collect()).collect()
}

#[test]
fn a_hit_has_its_original_sentences_with_its_words_marked() {
    let sandbox = store();
    let hit = sandbox.json("find s 'arrest.01 * convict.01' --view fc");
    let start = STORY.find("The police").unwrap();
    assert_eq!(hit["text"], STORY[start..].trim_end());
    assert_eq!(hit["offset"], STORY[..start].chars().count());
    assert_eq!(marked(&hit), ["arrested", "convicted"]);
    for (pattern, view, words) in [
        ("but confess(not) .", "fc", "but confess ."),
        ("Arrest#obj * convict", "ec", "arrested convicted"),
        ("arrest#obj _", "events", "arrested confess"),
        (":jury _", "arguments", "jury convicted"),
        ("arrested her _ Köln|Bonn ,", "tokens", "arrested her in Köln ,"),
        ("<s> A", "tokens", "A"),
    ] {
        assert_eq!(marked(&sandbox.json(&format!("find s '{pattern}' --view {view}"))).join(" "), words);
    }
    assert_eq!(
        sandbox.run("find s 'her in' --view tokens"),
        "story.txt\tThe police arrested [her in] Köln, but she did not confess.\n"
    );
    assert_eq!(sandbox.json("show s story.txt")["text"], STORY);
}

#[test]
fn marks_are_right_across_sections_and_chunks() {
    let sandbox = Sandbox::new();
    let filler = "Ça va très bien aujourd’hui,  merci beaucoup.\n\n".repeat(3500);
    sandbox.write("long.txt", format!("{filler}The sheriff arrested Tom.\n\n{}", &filler[..filler.len() / 100]));
    sandbox.run("ingest s long.txt --view tokens,events,fc");
    for (pattern, view) in [("arrest", "fc"), ("arrested", "tokens")] {
        let hit = sandbox.json(&format!("find s {pattern} --view {view}"));
        assert_eq!((&hit["text"], marked(&hit)), (&json!("The sheriff arrested Tom."), vec!["arrested".into()]));
    }
    assert!(
        sandbox.json_lines("find s aujourd’hui --view tokens", "").iter().all(|hit| marked(hit) == ["aujourd’hui"])
    );
}

#[test]
fn supplied_tokens_are_written_out() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("ingest s {}/samples/robbery.conllu", env!("CARGO_MANIFEST_DIR")));
    let hit = sandbox.json("find s 'rob * arrest' --view ec");
    assert_contains(hit["text"].as_str().unwrap(), "Mara was robbed by two men");
    assert_eq!(marked(&hit), ["robbed", "arrested"]);
}

#[test]
fn text_travels_with_the_corpus_and_goes_with_its_document() {
    let sandbox = store();
    for line in ["snapshot s all.semlm", "merge merged all.semlm", "salvage s saved", "ingest bare story.txt --no-text"]
    {
        sandbox.run(line);
    }
    let find = |store: &str| sandbox.json(&format!("find {store} convict --view fc"));
    for store in ["all.semlm", "merged", "saved"] {
        assert_eq!(find(store), find("s"));
        sandbox.run(&format!("verify {store}"));
    }
    assert_eq!((find("bare").get("text"), &find("bare")["units"]), (None, &find("s")["units"]));

    sandbox.run("train s events --view fc --min-count 1");
    sandbox.run("snapshot s models.semlm --model events");
    assert_contains(&sandbox.error("find models.semlm convict"), "holds no corpus");
    sandbox.run("remove s story.txt");
    assert_eq!(sandbox.json("info s")["texts"], 0);
    sandbox.run("verify s");
}

#[test]
fn documents_of_format_1_match_without_text() {
    let hits = crate::frozen::copy_of(1).json_lines("find store arrest --view fc", "");
    assert!(!hits.is_empty() && hits.iter().all(|hit| hit.get("text").is_none()));
}

#[test]
fn hits_are_paged_and_sampled() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ingest s - --format sequences", &zipf_lines(&mut Rng::with_seed(1), 200, 10, 20));
    let find = |flags: &str| sandbox.json_lines(&format!("find s 'w1 _' {flags}"), "");
    let all = find("");
    assert_eq!(find("--skip 7 --limit 5"), all[7..12]);
    let sample = find("--sample 9 --seed 3");
    assert_eq!(sample, all.iter().filter(|hit| sample.contains(hit)).cloned().collect_vec());
    assert_eq!((sample.len(), &sample[2..4]), (9, &find("--sample 9 --seed 3 --skip 2 --limit 2")[..]));
    assert_ne!(sample, find("--sample 9 --seed 4"));
    sandbox.run("train s index --model index");
    assert_eq!(sample, find("--sample 9 --seed 3"));
}

#[test]
fn bad_patterns_are_refused_and_escaped_ones_are_plain() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ingest s - --format sequences", "a * b|c _ \u{1b}[31m\n");
    for (pattern, cause) in [
        (" ".into(), "no unit"),
        ("* a".into(), "a unit on each side"),
        ("a|".into(), "cannot be empty"),
        ("a <s> b".into(), "may only begin"),
        ("a * ".repeat(9) + "a", "stretches"),
        ("a ".repeat(63), "the limit is 62"),
        ("a|".repeat(300) + "a", "alternatives"),
        ("a".repeat(20_000), "bytes"),
    ] {
        assert_contains(&sandbox.error(&format!("find s '{pattern}'")), cause);
    }
    assert_eq!(sandbox.run(r"find s '\* b\|c \_'"), "stdin\ta [* b|c _] [31m\n");
}

#[test]
fn overlap_equals_a_naive_search() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let [first, second, test] = [30, 30, 60].map(|lines| zipf_lines(&mut rng, lines, 14, 3));
    for (name, text) in [("first.seq", &first), ("second.seq", &second), ("test.seq", &test)] {
        sandbox.write(name, text);
    }
    sandbox.run("ingest s first.seq second.seq");
    let has = |text: &str, units: &[&str]| {
        text.lines().any(|line| format!(" {line} ").contains(&format!(" {} ", units.join(" "))))
    };
    let is_stored = |units: &&[&str]| has(&first, units) || has(&second, units);
    let reports = sandbox.json_lines("overlap s test.seq --ngram 5", "");
    assert_eq!(reports.len(), 60);
    for (report, line) in reports.iter().zip(test.lines()) {
        let units = line.split(' ').collect_vec();
        let longest = (1..=units.len()).rev().find_map(|length| units.windows(length).find(is_stored)).unwrap();
        let source = if has(&first, longest) { "first.seq" } else { "second.seq" };
        let wanted =
            json!([longest.join(" "), source, units.windows(5).count(), units.windows(5).filter(is_stored).count()]);
        assert_eq!(json!(["longest_match", "source", "ngrams", "found"].map(|key| &report[key])), wanted, "{line}");
    }
}

#[test]
fn overlap_reads_prose_as_ingestion_does() {
    let sandbox = store();
    sandbox.write("test/leaked.txt", "Hello. The police arrested her in Köln, but she did not confess.");
    sandbox.write("test/new.txt", "Quite different");
    let expected = "leaked.txt\t100.0%\t13\tstory.txt\tThe police arrested her in Köln , but she did not confess .\nnew.txt\t-\t0\t-\t\n";
    assert_eq!(sandbox.run("overlap s test"), expected);
}

#[test]
fn why_counts_an_answer_as_the_model_reads_the_corpus() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "buy.01 and eat.01 .\npurchase.01 eat.01 .\nbuy.01 . go.02 . sleep.01 .\n");
    sandbox.run("ingest s a.seq --view fc");
    sandbox.run("train s m --min-count 1 --no-connectives");
    for prepare in ["info s", "train s index --model index"] {
        sandbox.run(prepare);
        let fillers = sandbox.json("predict s m buy.01 --why --frames")["predictions"].as_array().unwrap().clone();
        let why = |label: &str| fillers.iter().find(|filler| filler["label"] == label).unwrap()["why"].clone();
        assert_eq!(
            (&why("eat")["count"], &why("eat")["examples"][1]["units"]),
            (&json!(2), &json!(["purchase.01", "eat.01"]))
        );
        assert_eq!((&why("sleep")["count"], &why("sleep")["nearby"]), (&json!(0), &json!(1)));
    }
}

#[test]
fn each_token_has_the_length_of_its_ngram() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ingest s - --format sequences", "a b c\nd b\n");
    sandbox.run("train s m");
    assert!(
        sandbox
            .pipe("score s m --per-token", "a b c a x\nd b c\n")
            .lines()
            .map(|line| line.rsplit('\t').next().unwrap())
            .eq(["2 3 3 1 1 1", "2 3 2 3"])
    );
}

#[test]
fn the_server_searches_as_the_command_does_unless_told_not_to() {
    let sandbox = store();
    let server = Server::start(&sandbox, "s");
    let page = server.post("find", json!({ "pattern": "her", "view": "tokens", "limit": 1 })).json();
    assert_eq!(page, json!({ "hits": sandbox.json_lines("find s her --view tokens --limit 1", ""), "next": 1 }));
    let count = server.post("count", json!({ "phrase": "He was arrested", "text": true, "view": "events" })).json();
    assert_eq!(count, sandbox.json("count s arrest#obj --view events"));
    assert_eq!(server.post("find", json!({ "pattern": "her" })).status, 400);
    assert_eq!(Server::start(&sandbox, "s --no-corpus").post("show", json!({ "document": "story.txt" })).status, 403);
}
