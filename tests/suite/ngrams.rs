//! Stored n-gram models against the naive estimator, and against KenLM.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::process::Command;

use fastrand::Rng;
use itertools::Itertools;
use needs::needs;
use semlm::{Budget, Model, PredictOptions, ScoreOptions, Store, TrainOptions, View};

use crate::naive_kneser_ney::NaiveKneserNey;
use crate::support::{Sandbox, corpus_file, peer};

/// Lines of units whose frequencies fall off steeply, with some lines repeated so that long n-grams recur.
fn random_lines(rng: &mut Rng, lines: usize, units: f64) -> Vec<String> {
    let mut text: Vec<String> = Vec::new();
    for _ in 0..lines {
        let length = rng.usize(1..12);
        let unit = |_| match units.powf(rng.f64()) as u32 {
            7 => "<unk>".into(),
            rank => format!("w{rank}"),
        };
        let fresh = (0..length).map(unit).join(" ");
        text.push(if rng.u8(..5) == 0 { rng.choice(&text).cloned().unwrap_or(fresh) } else { fresh });
    }
    text
}

fn add(store: &Store, name: &str, lines: &[String]) {
    store.ingest_sequences(Some(name), lines.iter().map(Ok), &Default::default()).unwrap();
}

fn train(store: &Store, name: &str, order: usize, min_count: u64) -> Model {
    let mut options = TrainOptions::default();
    (options.view, options.order, options.min_count) = (Some(View::Tokens), Some(order), Some(min_count));
    store.train(name, &options).unwrap();
    store.model(name).unwrap()
}

/// Scores lines as they are written, unit by unit.
fn log10s(model: &Model, lines: &[String]) -> Vec<Vec<f64>> {
    let mut options = ScoreOptions::default();
    (options.no_start, options.no_end, options.per_token) = (true, true, true);
    let scores = model.score_batch(lines, &options).unwrap();
    scores.into_iter().map(|score| score.tokens.unwrap().iter().map(|unit| unit.log10).collect()).collect()
}

fn assert_scores_agree(model: &Model, naive: &NaiveKneserNey, lines: &[String]) {
    assert_eq!(model.info().ngrams, naive.ngrams());
    let lines: Vec<String> = lines.iter().flat_map(|line| [line.clone(), format!("<s> {line} </s>")]).collect();
    for (line, found) in lines.iter().zip(log10s(model, &lines)) {
        let expected = naive.log10s(line);
        let agree = found.iter().zip_eq(&expected).all(|(found, expected)| (found - expected).abs() < 1e-5);
        assert!(agree, "{line}: {found:?} against {expected:?}");
    }
}

/// Cuts a gap into the line, and compares the whole distribution and its top with brute force.
fn assert_fillers_agree(model: &Model, naive: &NaiveKneserNey, line: &str, rng: &mut Rng) {
    let units: Vec<&str> = ["<s>"].into_iter().chain(line.split(' ')).chain(["</s>"]).collect();
    let gap = rng.usize(1..units.len());
    let (left, right) =
        (units[rng.usize(..=gap)..gap].join(" "), units[gap + 1..rng.usize(gap + 1..=units.len())].join(" "));
    let (query, expected) = (format!("{left} _ {right}"), naive.fillers(&left, &right));
    let mut options = PredictOptions::default();
    options.top = 0;
    let all = model.predict(&query, &options).unwrap();
    assert_eq!(all.len(), expected.len() - 1, "{query}: every filler but <unk> is listed");
    assert!(all.is_sorted_by(|a, b| a.weight >= b.weight));
    for filler in &all {
        assert!((filler.weight / expected[filler.token.as_str()] - 1.0).abs() < 1e-5, "{query}: {filler:?}");
    }
    options.top = 5;
    let best = model.predict(&query, &options).unwrap();
    assert!(best.iter().map(|filler| &filler.token).eq(all.iter().take(5).map(|filler| &filler.token)), "{query}");
}

fn assert_next_unit_sums_to_one(model: &Model, naive: &NaiveKneserNey, context: &str) {
    let lines: Vec<String> = naive.vocabulary.iter().map(|unit| format!("{context} {unit}")).collect();
    let sum: f64 = log10s(model, &lines).iter().map(|line| 10f64.powf(*line.last().unwrap())).sum();
    assert!((sum - 1.0).abs() < 1e-5, "after {context}: {sum}");
}

#[test]
fn any_history_of_changes_equals_one_batch() {
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let (order, min_count) = (seed as usize % 8 + 1, seed / 8 + 1);
        let units = rng.choice([4.0, 30.0, 200.0]).unwrap();
        let sandbox = Sandbox::new();
        let store = Store::create(sandbox.path("store")).unwrap();
        let mut documents = BTreeMap::<String, Vec<String>>::new();
        for step in 0..10 {
            if documents.len() > 1 && rng.u8(..5) < 2 {
                let name = rng.choice(documents.keys()).unwrap().clone();
                store.remove(&[&name]).unwrap();
                documents.remove(&name);
            } else {
                let (name, size) = (format!("document{step}"), rng.choice([1, 5, 60, 1500]).unwrap());
                let lines = random_lines(&mut rng, size, units);
                add(&store, &name, &lines);
                documents.insert(name, lines);
            }
            if step < 9 && rng.bool() {
                continue;
            }
            let model = train(&store, "model", order, min_count);
            let corpus = documents.values().flatten();
            let naive = NaiveKneserNey::new(corpus.clone().map(String::as_str), order, min_count);
            let mut lines = random_lines(&mut rng, 10, 2.0 * units);
            lines.extend(rng.choose_multiple(corpus.cloned(), 10));
            assert_scores_agree(&model, &naive, &lines);
            for line in &lines[8..][..3] {
                assert_fillers_agree(&model, &naive, line, &mut rng);
                assert_next_unit_sums_to_one(&model, &naive, &format!("<s> {line}"));
            }
        }
    }
}

#[test]
fn the_least_memory_gives_the_same_model() {
    let mut rng = Rng::with_seed(1);
    let sandbox = Sandbox::new();
    let roomy = Store::create(sandbox.path("store")).unwrap();
    let tight = roomy.clone().with_budget(Budget::for_writing().with_memory(Budget::MIN_MEMORY).with_threads(3));
    let documents = [40_000, 30_000, 500].map(|lines| random_lines(&mut rng, lines, 1e7));
    for (index, lines) in documents.iter().enumerate() {
        add(&tight, &index.to_string(), lines);
        if index == 2 {
            tight.remove(&["0"]).unwrap();
        }
        train(&tight, "spilled", 4, 2);
    }
    let (spilled, held) = (tight.model("spilled").unwrap(), train(&roomy, "held", 4, 2));
    assert_eq!(spilled.info().ngrams, held.info().ngrams);
    let lines = documents.concat();
    assert!(log10s(&spilled, &lines) == log10s(&held, &lines));

    // Alone, a line this long is scored in windows.
    let long = [documents[1].join(" "), String::new()];
    assert!(log10s(&spilled, &long)[0] == log10s(&held, &long)[0]);
}

#[test]
fn a_sequence_that_is_stored_in_parts_counts_as_one() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(2));
    let (store, other) = (Store::create(sandbox.path("store")).unwrap(), Store::create(sandbox.path("other")).unwrap());
    let mut long = || random_lines(&mut rng, 9000, 1e5).join(" ");
    let (first, second) = ([long(), "w1 w2".into(), long()], ["w3".into(), long()]);
    let check = |documents: &[&[String]]| {
        let (model, lines) = (train(&store, "model", 4, 2), documents.concat());
        assert_scores_agree(&model, &NaiveKneserNey::new(lines.iter().map(String::as_str), 4, 2), &second);
        store.verify().unwrap();
    };
    add(&store, "first", &first);
    check(&[&first]);
    // Units of the first now cross the minimum count.
    add(&other, "second", &second);
    store.merge(&[other.path()]).unwrap();
    check(&[&first, &second]);
    store.remove(&["first"]).unwrap();
    check(&[&second]);
}

#[test]
fn a_vocabulary_that_turns_over_does_not_slow_the_model_for_ever() {
    let sandbox = Sandbox::new();
    let store = Store::create(sandbox.path("store")).unwrap();
    let day = |day: usize| (0..900).map(|unit| format!("start d{day}u{unit} end")).collect::<Vec<_>>();
    let mut sizes = Vec::new();
    for today in 0..12 {
        add(&store, &today.to_string(), &day(today));
        if today > 0 {
            store.remove(&[(today - 1).to_string()]).unwrap();
        }
        let model = train(&store, "model", 3, 1);
        assert_scores_agree(
            &model,
            &NaiveKneserNey::new(day(today).iter().map(String::as_str), 3, 1),
            &day(today)[..5],
        );
        sizes.push(model.info().bytes);
    }
    assert!(sizes.iter().all(|&bytes| bytes < 2 * sizes[0]), "{sizes:?}");
}

/// Paragraphs of Wikipedia, as KenLM can read them.
pub fn wikipedia(paragraphs: usize) -> Vec<String> {
    let file = std::fs::File::open(corpus_file("wikipedia/wikipedia-0.txt.zst")).unwrap();
    let lines = std::io::BufReader::new(zstd::Decoder::new(file).unwrap()).lines().map(Result::unwrap);
    let lines = lines.filter(|line| !line.contains('<')).map(|line| line.split_whitespace().join(" "));
    lines.filter(|line| !line.is_empty()).take(paragraphs).collect()
}

#[needs(corpora)]
#[test]
fn real_text_agrees_with_the_naive_estimator() {
    let lines = wikipedia(1300);
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let store = Store::create(sandbox.path("store")).unwrap();
    add(&store, "first", &lines[..1100]);
    train(&store, "model", 4, 3);
    add(&store, "second", &lines[1100..1200]);
    let (model, naive) =
        (train(&store, "model", 4, 3), NaiveKneserNey::new(lines[..1200].iter().map(String::as_str), 4, 3));
    assert_scores_agree(&model, &naive, &lines[1150..]);
    for line in &lines[1195..1205] {
        assert_fillers_agree(&model, &naive, &line.split(' ').take(6).join(" "), &mut rng);
    }
}

#[needs(corpora, kenlm)]
#[test]
fn real_text_agrees_with_lmplz() {
    let (mut lines, lmplz, query) = (wikipedia(4500), peer("lmplz"), peer("query"));
    let test = lines.split_off(4000);
    // lmplz miscounts the suffixes of the n-grams that end in the newest word, unless that word occurs once.
    lines.push("a-word-used-nowhere-else".into());
    let sandbox = Sandbox::new();
    sandbox.write("train.txt", lines.join("\n") + "\n");
    sandbox.write("test.txt", test.join("\n") + "\n");
    let store = Store::create(sandbox.path("store")).unwrap();
    add(&store, "train", &lines);
    let run = |command: &mut Command, input: &str| {
        let input = std::fs::File::open(sandbox.path(input)).unwrap();
        let output = command.current_dir(sandbox.path("")).stdin(input).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    for order in [2, 3, 5] {
        run(
            Command::new(&lmplz).args(["-S", "80M", "-T", ".", "--arpa", "peer.arpa", "-o", &order.to_string()]),
            "train.txt",
        );
        // Each unit comes as "token=id length log10", followed by a tab.
        let scored = run(Command::new(&query).args(["-v", "word", "peer.arpa"]), "test.txt");
        let theirs = scored.split_terminator('\t').map(|unit| unit.rsplit(' ').next().unwrap().parse::<f64>().unwrap());
        let anchored: Vec<String> = test.iter().map(|line| format!("<s> {line} </s>")).collect();
        let ours = log10s(&train(&store, &format!("order{order}"), order, 1), &anchored).concat();
        let worst = ours.iter().zip_eq(theirs).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f64::max);
        assert!(worst < 1e-5, "order {order}: log10 differs by {worst}");
    }
}
