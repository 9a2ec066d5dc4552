//! What holds for a model of any family whatever its history: retraining, emptying, and the order of ties.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use semlm::{
    Budget, Error, EvalOptions, Model, ModelFormat, ModelKind, Monitor, MonitorEvent, PredictOptions, Store,
    TrainOptions,
};

use crate::support::{Sandbox, assert_contains, zipf_lines};

fn new_store(sandbox: &Sandbox, name: &str) -> Store {
    Store::create(sandbox.path(name)).unwrap().with_budget(Budget::for_writing().with_threads(1))
}

fn add(store: &Store, name: &str, text: &str) {
    store.ingest_sequences(Some(name), text.lines().map(Ok), &Default::default()).unwrap();
}

fn kinds() -> impl Iterator<Item = ModelKind> {
    ModelKind::TRAINABLE.iter().copied().chain([ModelKind::Pooled])
}

fn options(kind: ModelKind) -> TrainOptions {
    let mut options = TrainOptions::default();
    (options.kind, options.min_count) = (Some(kind), Some(1));
    if [ModelKind::Skipgram, ModelKind::Cbow, ModelKind::Lbl].contains(&kind) {
        (options.dim, options.window, options.epochs) = (Some(4), Some(2), Some(4));
    }
    options
}

fn fillers(model: &Model, query: &str, top: usize) -> Vec<(String, f64)> {
    let mut options = PredictOptions::default();
    options.top = top;
    model.predict(query, &options).unwrap().into_iter().map(|filler| (filler.token, filler.weight)).collect()
}

fn tokens(model: &Model, query: &str, top: usize) -> Vec<String> {
    fillers(model, query, top).into_iter().map(|(token, _)| token).collect()
}

/// The store, with a monitor that stops it at the first step of training that `is_due` accepts.
fn stopping(store: &Store, is_due: impl Fn(&str, u64, Option<u64>) -> bool + Send + Sync + 'static) -> Store {
    let handle = Arc::new(OnceLock::<Monitor>::new());
    let stopper = Arc::clone(&handle);
    let monitor = Monitor::new(move |event| {
        if matches!(event, MonitorEvent::Progress { stage, done, total, .. } if is_due(stage, done, total)) {
            stopper.get().unwrap().stop();
        }
    });
    store.clone().with_monitor(handle.get_or_init(|| monitor).clone())
}

fn is_halfway(stage: &str, done: u64, total: Option<u64>) -> bool {
    stage == "training" && total.is_some_and(|total| 2 * done >= total)
}

#[test]
fn a_finished_model_answers_until_its_fresh_successor_is_finished() {
    let sandbox = Sandbox::new();
    let store = new_store(&sandbox, "store");
    add(&store, "text", &zipf_lines(&mut fastrand::Rng::with_seed(1), 200, 8, 30));
    for kind in kinds() {
        let (name, mut fresh) = (kind.name(), options(kind));
        let old = store.train(name, &options(kind)).unwrap();
        let answer = || fillers(&store.model(name).unwrap(), "w1 _ w2", 0);
        let before = answer();
        (fresh.fresh, fresh.min_count) = (true, Some(20));
        let has_checkpoints = fresh.epochs.is_some();
        let stopped = stopping(&store, move |stage, done, total| !has_checkpoints || is_halfway(stage, done, total));
        assert!(matches!(stopped.train(name, &fresh), Err(Error::Interrupted)), "{kind}");
        assert_eq!((&store.info().unwrap().models[name], answer()), (&old, before.clone()), "{kind}");

        // Other writers leave the checkpoint alone.
        store.compact().unwrap();
        store.verify().unwrap();
        assert_eq!(answer(), before, "{kind}");
        let unless_started_over = stopping(&store, |stage, done, _| stage == "training" && done <= 1);
        unless_started_over.train(name, &fresh).unwrap();
        store.train("unbroken", &fresh).unwrap();
        assert_eq!(answer(), fillers(&store.model("unbroken").unwrap(), "w1 _ w2", 0), "{kind}");
        assert_ne!(answer(), before, "{kind}");
        assert!(!sandbox.warnings(&format!("train store {name}")).contains("interrupted"));
    }
}

#[test]
fn a_draft_is_dropped_with_its_model_and_once_the_corpus_has_changed() {
    let sandbox = Sandbox::new();
    let store = new_store(&sandbox, "store");
    add(&store, "text", &zipf_lines(&mut fastrand::Rng::with_seed(1), 200, 8, 30));
    let mut fresh = options(ModelKind::Cbow);
    fresh.fresh = true;
    let has_draft = || sandbox.warnings("train store m").contains("--fresh training of m was interrupted");
    let discards: [&dyn Fn(); 2] = [&|| drop(sandbox.run("drop store m")), &|| {
        sandbox.run("remove store text");
        sandbox.run("compact store");
    }];
    for discard in discards {
        store.train("m", &fresh).unwrap();
        assert!(stopping(&store, is_halfway).train("m", &fresh).is_err());
        assert!(has_draft());
        discard();
        assert!(!has_draft());
        store.verify().unwrap();
    }
}

#[test]
fn a_view_that_has_lost_its_last_document_is_unlearned() {
    let sandbox = Sandbox::new();
    let store = new_store(&sandbox, "store");
    add(&store, "first", "alice secret diagnosis");
    kinds().for_each(|kind| drop(store.train(kind.name(), &options(kind)).unwrap()));
    sandbox.run("remove store first");
    assert_contains(&sandbox.error("train store new --view tokens"), "the view tokens is empty");
    assert_contains(&sandbox.error("train store ngram --fresh --view fc"), "the view fc is empty");
    for kind in kinds() {
        let mut info = store.train(kind.name(), &Default::default()).unwrap();
        assert_eq!(info.needs_fresh, options(kind).epochs.is_some(), "{kind}");
        if info.needs_fresh {
            assert_contains(&sandbox.warnings(&format!("train store {kind} --fresh")), "is now empty");
            info = store.info().unwrap().models[kind.name()].clone();
        }
        assert_eq!((info.vocabulary, info.stale, info.needs_fresh), (0, false, false), "{kind}");
        assert_eq!(store.train(kind.name(), &Default::default()).unwrap(), info);
        let model = store.model(kind.name()).unwrap();
        assert!(fillers(&model, "alice _", 3).is_empty() && fillers(&model, "alice _", 0).is_empty());
        assert!(!model.contains("secret").unwrap());
        assert_contains(&model.score("alice", &Default::default()).unwrap_err().to_string(), "is empty");
    }
    for line in ["similar store cbow alice", "export store ngram out.arpa --format arpa"] {
        assert_contains(&sandbox.error(line), "is empty");
    }
    for line in ["info store", "compact store", "verify store", "snapshot store s.semlm --quantize 8", "verify s.semlm"]
    {
        sandbox.run(line);
    }
    assert!(!crate::schema::snapshot_holds(&sandbox, "s.semlm", "ecret"));

    add(&store, "second", "bob public notice");
    for kind in kinds() {
        store.train(kind.name(), &Default::default()).unwrap();
        store.train(&format!("new-{kind}"), &options(kind)).unwrap();
        let [updated, new] = [kind.name(), &format!("new-{kind}")].map(|name| store.model(name).unwrap());
        assert_eq!(fillers(&updated, "bob _", 0), fillers(&new, "bob _", 0), "{kind}");
    }
}

#[test]
fn a_model_whose_remaining_documents_are_all_held_out_is_emptied() {
    let sandbox = Sandbox::new();
    let store = new_store(&sandbox, "store");
    let names = Vec::from_iter((0..8).map(|number| format!("d{number}")));
    names.iter().for_each(|name| add(&store, name, name));
    sandbox.run("train store m --holdout 0.5");
    let model = store.model("m").unwrap();
    let learned = names.iter().filter(|name| model.contains(name).unwrap()).collect_vec();
    assert!((1..names.len()).contains(&learned.len()));
    sandbox.run(&format!("remove store {}", learned.iter().join(" ")));
    assert_eq!(sandbox.json("train store m")["vocabulary"], 0);
    assert_contains(&sandbox.error("train store new --holdout 0.5"), "not held out");
}

/// Two stores with the same lines and the models `ngram`, `bigram` and `pmi`. The first learned the lines in two steps,
/// the later tokens first, so its ids are in another order.
fn updated_and_fresh(sandbox: &Sandbox, lines: &[String]) -> [Store; 2] {
    let (early, late) = lines.split_at(lines.len() / 2);
    [("updated", vec![late, early]), ("fresh", vec![lines])].map(|(name, steps)| {
        let store = new_store(sandbox, name);
        for (step, lines) in steps.into_iter().enumerate() {
            add(&store, &step.to_string(), &lines.join("\n"));
            let mut bigram = options(ModelKind::Ngram);
            bigram.order = Some(2);
            for (name, options) in
                [("ngram", options(ModelKind::Ngram)), ("bigram", bigram), ("pmi", options(ModelKind::Pmi))]
            {
                store.train(name, &options).unwrap();
            }
        }
        store
    })
}

fn all_models(store: &Store) -> [Model; 3] {
    [store.model("ngram"), store.model("pmi"), store.mixed_model("ngram", "bigram", 0.3)].map(Result::unwrap)
}

#[test]
fn an_updated_model_and_a_fresh_one_give_the_same_lists_and_ranks() {
    let sandbox = Sandbox::new();
    let text = zipf_lines(&mut fastrand::Rng::with_seed(2), 150, 6, 300);
    let stores = updated_and_fresh(&sandbox, &text.lines().map(String::from).collect_vec());
    sandbox.write("test.seq", text.lines().take(40).join("\n"));
    for (updated, fresh) in all_models(&stores[0]).into_iter().zip(all_models(&stores[1])) {
        for query in ["w1 _", "w3 w1 w2 _ w5 w1", "_ w9", "unseen _"] {
            let all = fillers(&updated, query, 0);
            let ties = all.iter().tuple_windows().filter(|(a, b)| a.1 == b.1).collect_vec();
            assert!(!ties.is_empty() && ties.iter().all(|(a, b)| a.0 < b.0), "{query}");
            let all = all.into_iter().map(|(token, _)| token).collect_vec();
            for top in [1, 2, 7, 30, 60, 1000] {
                let wanted = &all[..top.min(all.len())];
                assert!(
                    tokens(&updated, query, top) == wanted && tokens(&fresh, query, top) == wanted,
                    "{query}: {top}"
                );
            }
        }
        let cloze = |model: &Model| model.evaluate(&[sandbox.path("test.seq")], &EvalOptions::default()).unwrap().cloze;
        assert_eq!(cloze(&updated), cloze(&fresh));
    }
    assert_eq!(sandbox.run("vocab updated ngram"), sandbox.run("vocab fresh ngram"));
}

#[test]
fn a_tie_of_thousands_is_ranked_by_token_in_any_budget() {
    let sandbox = Sandbox::new();
    let units = Vec::from_iter((0..9000).map(|number| format!("u{number:04}")));
    let [updated, _] = updated_and_fresh(&sandbox, &units.iter().map(|unit| format!("a {unit}")).collect_vec());
    for memory in [4 << 20, 256 << 20] {
        for model in all_models(&updated.clone().with_budget(Budget::for_queries().with_memory(memory).with_threads(1)))
        {
            for top in [3, 5000] {
                assert_eq!(tokens(&model, "<s> a _ </s>", top), units[..top], "{model:?}");
            }
            // So many gaps at once leave too little room for each one's ties.
            let lists = model.predict_batch(&["<s> a _ </s>"; 16], &Default::default()).unwrap();
            assert!(lists.iter().all(|list| list.iter().map(|filler| &filler.token).eq(&units[..10])));
        }
    }
}

#[test]
fn equally_near_vectors_are_ranked_by_token() {
    let sandbox = Sandbox::new();
    let rows = (0..3000).rev().map(|number| format!("u{number:04} {} 1\n", number % 2));
    sandbox.write("vectors.txt", rows.collect::<String>());
    let store = new_store(&sandbox, "store");
    store.import("v", sandbox.path("vectors.txt"), ModelFormat::Glove, &Default::default()).unwrap();
    let model = store.model("v").unwrap();
    let wanted = (2..3000).step_by(2).chain((1..3000).step_by(2)).map(|number| format!("u{number:04}")).collect_vec();
    for top in [1, 5, 1600, 2999] {
        assert!(model.similar("u0000", top).unwrap().iter().map(|near| &near.token).eq(&wanted[..top]), "{top}");
    }
}
