//! `count` and `find` equal a naive scan: without an index, with one, and with one that is behind.

use fastrand::Rng;
use itertools::Itertools;
use semlm::{Budget, CountOptions, FindOptions, IngestOptions, ModelKind, Store, TrainOptions, View};

use crate::stores::rounds;
use crate::support::{Sandbox, assert_contains, zipf_lines};

/// Each document's name, half and lines, in the order of the journal.
type Corpus = Vec<(String, usize, Vec<Vec<String>>)>;

fn add(store: &Store, corpus: &mut Corpus, name: String, half: usize, text: &str) {
    let mut options = IngestOptions::default();
    options.tags.insert("half".into(), half.to_string());
    store.ingest_sequences(Some(&name), text.lines().map(Ok), &options).unwrap();
    corpus.push((name, half, text.lines().map(|line| line.split(' ').map(String::from).collect()).collect()));
}

fn update(store: &Store) {
    let mut options = TrainOptions::default();
    (options.view, options.kind) = (Some(View::Tokens), Some(ModelKind::Index));
    store.train("index", &options).unwrap();
}

/// The end of the shortest match of `pattern` at `at`.
fn naive_match(pattern: &[&str], line: &[String], at: usize, within: usize) -> Option<usize> {
    match pattern {
        [] => Some(at),
        ["<s>", rest @ ..] => naive_match(rest, line, at, within).filter(|_| at == 0),
        ["</s>"] => (at == line.len()).then_some(at),
        ["*", rest @ ..] => {
            (at..=line.len().min(at + within)).filter_map(|at| naive_match(rest, line, at, within)).min()
        }
        [first, rest @ ..] => {
            line.get(at).filter(|unit| *first == "_" || first.split('|').contains(&unit.as_str()))?;
            naive_match(rest, line, at + 1, within)
        }
    }
}

/// Each hit's document, sequence, position and units.
fn naive_hits(
    corpus: &Corpus,
    pattern: &str,
    within: usize,
    half: Option<usize>,
) -> Vec<(String, u64, usize, Vec<String>)> {
    let (pattern, mut hits) = (pattern.split(' ').collect_vec(), Vec::new());
    for (name, _, lines) in corpus.iter().filter(|(_, own, _)| half.is_none_or(|half| half == *own)) {
        for (sequence, line) in (0..).zip(lines) {
            let ends = (0..line.len()).filter_map(|at| Some((at, naive_match(&pattern, line, at, within)?)));
            hits.extend(ends.map(|(at, end)| (name.clone(), sequence, at, line[at..end].to_vec())));
        }
    }
    hits
}

fn assert_counts(store: &Store, corpus: &Corpus, phrases: &[String], half: Option<usize>) {
    let mut options = CountOptions::default();
    options.conditions.extend(half.map(|half| format!("half={half}")));
    for (found, phrase) in store.evidence().unwrap().count_batch(phrases, &options).unwrap().iter().zip(phrases) {
        let hits = naive_hits(corpus, phrase, 0, half);
        let documents = hits.iter().map(|hit| &hit.0).dedup().count();
        assert_eq!((found.count as usize, found.documents as usize), (hits.len(), documents), "{phrase}");
    }
}

fn assert_hits(store: &Store, corpus: &Corpus, pattern: &str, within: Option<usize>, half: Option<usize>) {
    let mut options = FindOptions::default();
    (options.within, options.conditions) = (within, Vec::from_iter(half.map(|half| format!("half={half}"))));
    let hits = store.find(pattern, &options).unwrap().into_iter();
    let found = hits.map(|hit| (hit.document, hit.sequence, hit.position, hit.units)).collect_vec();
    assert_eq!(found, naive_hits(corpus, pattern, within.unwrap_or(1000), half), "{pattern} within {within:?}");
}

fn random_pattern(rng: &mut Rng, is_plain: bool) -> String {
    let (length, mut units) = (rng.usize(1..=4), Vec::new());
    for place in 0..length {
        let [first, second] = [(); 2].map(|()| format!("w{}", 12f64.powf(rng.f64()) as usize));
        units.push(match rng.usize(..if is_plain { 1 } else { 6 }) {
            3 => "_".into(),
            4 if 0 < place && place + 1 < length => "*".into(),
            5 => format!("{first}|{second}"),
            _ => first,
        });
    }
    let [start, end] = ["<s> ", " </s>"].map(|anchor| if rng.usize(..6) == 0 { anchor } else { "" });
    [start, &units.join(" "), end].concat()
}

#[test]
fn answers_equal_a_naive_scan_over_random_histories() {
    for seed in 0..rounds("SEMLM_HISTORIES", 3) {
        let (sandbox, mut rng, mut corpus) = (Sandbox::new(), Rng::with_seed(seed as u64), Corpus::new());
        let store = sandbox.store("s");
        for step in 0..30 {
            match rng.usize(..8) {
                0 | 1 if step > 0 && !corpus.is_empty() => {
                    store.remove(&[corpus.remove(rng.usize(..corpus.len())).0]).unwrap();
                }
                2..=4 if !corpus.is_empty() => update(&store),
                5 if step > 0 && rng.bool() => drop(store.compact().unwrap()),
                _ => {
                    let lines = [1, 5, 40, 400][rng.usize(..4)];
                    add(&store, &mut corpus, format!("d{step}"), step % 2, &zipf_lines(&mut rng, lines, 8, 10));
                }
            }
            let half = (rng.usize(..4) == 0).then(|| rng.usize(..2));
            assert_counts(&store, &corpus, &(0..20).map(|_| random_pattern(&mut rng, true)).collect_vec(), half);
            for _ in 0..4 {
                assert_hits(
                    &store,
                    &corpus,
                    &random_pattern(&mut rng, false),
                    rng.bool().then(|| rng.usize(..3)),
                    half,
                );
            }
        }
        store.verify().unwrap();
    }
}

#[test]
fn a_small_budget_splits_documents_among_segments() {
    let (sandbox, mut rng, mut corpus) = (Sandbox::new(), Rng::with_seed(1), Corpus::new());
    let store = sandbox.store("s").with_budget(Budget::for_writing().with_memory(Budget::MIN_MEMORY));
    // Phrases that differ only beyond the bytes by which suffixes are sorted.
    let long = ["a", "b"].map(|last| format!("{}{last}", "x y ".repeat(50)));
    for (number, lines) in [300, 9000, 45_000, 200, 9000, 9000, 50].into_iter().enumerate() {
        let text = zipf_lines(&mut rng, lines, 20, 3000) + &long[number % 2] + "\n";
        add(&store, &mut corpus, format!("d{number}"), 0, &text);
    }
    update(&store);
    let phrases = ["w1", "w2 w1", "w1 w1 w1", "w2999", "<s> w40", "w7 </s>", "x y x", &long[0], &long[1], "none"]
        .map(String::from);
    for removed in [3, 2] {
        assert_counts(&store, &corpus, &phrases, None);
        assert_hits(&store, &corpus, "w900|w901 * w5", Some(4), None);
        store.remove(&[corpus.remove(removed).0]).unwrap();
        assert_counts(&store, &corpus, &phrases, None);
        update(&store);
        store.verify().unwrap();
    }
    assert_counts(&store, &corpus, &phrases, None);
}

#[test]
fn a_document_that_gains_the_view_later_is_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("old.txt", "Tom robbed a bank.");
    sandbox.write("new.txt", "Ann robbed a train.");
    for line in [
        "ingest s old.txt --view fc",
        "ingest s new.txt",
        "train s index --view tokens --model index",
        "ingest s old.txt",
    ] {
        sandbox.run(line);
    }
    for update in ["info s", "train s index"] {
        sandbox.run(update);
        assert_eq!(sandbox.json("count s 'robbed a' --view tokens")["documents"], 2);
        assert_eq!(sandbox.run("find s bank --view tokens"), "old.txt\tTom robbed a [bank].\n");
    }
}

#[test]
fn compacting_deletes_removed_units_from_an_index() {
    let sandbox = Sandbox::new();
    sandbox.write("kept.seq", zipf_lines(&mut Rng::with_seed(1), 2000, 20, 100));
    sandbox.write("gone.seq", zipf_lines(&mut Rng::with_seed(2), 200, 20, 100));
    sandbox.run("ingest fresh kept.seq");
    sandbox.run("ingest s kept.seq gone.seq");
    let bytes = |line: &str| sandbox.json(line)["bytes"].as_f64().unwrap();
    let fresh = bytes("train fresh index --model index");
    sandbox.run("train s index --model index");
    sandbox.run("remove s gone.seq");
    assert!(bytes("train s index") > 1.05 * fresh);
    sandbox.run("compact s");
    assert!(bytes("train s index") < 1.01 * fresh);
}

#[test]
fn an_index_is_no_language_model() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ingest s - --format sequences", "a b\na c\nb a b\n");
    sandbox.run("train s index --model index");
    assert_contains(&sandbox.error("predict s index a"), "`count` and `find` use it");
    assert_contains(&sandbox.error("snapshot s shipped --model index"), "holds the corpus");
    assert_contains(&sandbox.stderr("train s other --model index --lowercase", 2), "give only --view");
    sandbox.run("snapshot s all.semlm");
    assert_eq!(sandbox.run("count all.semlm b --next"), "3\t1 document\n</s>\t2\t0.6667\na\t1\t0.3333\n");
}
