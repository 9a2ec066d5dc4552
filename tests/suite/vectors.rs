//! Training and querying the vector models.

use std::sync::{Arc, Mutex};

use itertools::Itertools;
use semlm::{
    Budget, Error, Model, ModelKind, Monitor, MonitorEvent, PredictOptions, ScoreOptions, Store, TrainOptions,
};

use crate::support::{Sandbox, assert_contains, zipf_lines};

const KINDS: [ModelKind; 3] = [ModelKind::Skipgram, ModelKind::Cbow, ModelKind::Lbl];

/// Lines of eight units, each line from one topic of five units: `t3u0` to `t3u4`.
pub fn topical(topics: std::ops::Range<usize>, lines: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let line = |topic| (0..8).map(|_| format!("t{topic}u{}", rng.usize(..5))).join(" ") + "\n";
    topics.cycle().take(lines).map(line).collect()
}

fn store_of(sandbox: &Sandbox, text: &str) -> Store {
    let store = Store::create(sandbox.path("store")).unwrap().with_budget(Budget::for_writing().with_threads(1));
    add(sandbox, &store, "first.seq", text);
    store
}

fn add(sandbox: &Sandbox, store: &Store, name: &str, text: &str) {
    sandbox.write(name, text);
    store.ingest(&[sandbox.path(name)], &Default::default()).unwrap();
}

fn options(kind: ModelKind, dim: usize, epochs: usize) -> TrainOptions {
    let mut options = TrainOptions::default();
    (options.kind, options.dim, options.epochs) = (Some(kind), Some(dim), Some(epochs));
    (options.window, options.min_count) = (Some(3), Some(1));
    options
}

fn trained(store: &Store, name: &str, options: &TrainOptions) -> Model {
    store.train(name, options).unwrap();
    store.model(name).unwrap()
}

fn fillers(model: &Model, query: &str) -> Vec<(String, f64)> {
    let mut options = PredictOptions::default();
    options.top = 0;
    model.predict(query, &options).unwrap().into_iter().map(|filler| (filler.token, filler.weight)).collect()
}

#[track_caller]
fn assert_knows_topic(model: &Model, topic: &str) {
    let neighbours = model.similar(&format!("{topic}u0"), 4).unwrap();
    assert!(neighbours.iter().all(|near| near.token.starts_with(&format!("{topic}u"))), "{model:?}: {neighbours:?}");
}

#[test]
fn each_kind_learns_topics_and_gives_distributions_that_sum_to_one() {
    let sandbox = Sandbox::new();
    let store = store_of(&sandbox, &topical(0..40, 2000)).with_budget(Budget::for_writing().with_threads(2));
    for kind in KINDS {
        let model = trained(&store, kind.name(), &options(kind, 20, if kind == ModelKind::Lbl { 2 } else { 15 }));
        assert!(model.losses()[0] > *model.losses().last().unwrap());
        assert_knows_topic(&model, "t7");
        for query in ["t7u1 t7u2 _", "t7u1 _ t7u3 t7u4", "_ t7u3 t7u4"] {
            assert!(fillers(&model, query)[0].0.starts_with("t7u"), "{kind}: {query}");
        }

        let mut open_ended = ScoreOptions::default();
        (open_ended.no_end, open_ended.per_token) = (true, true);
        let chance = |unit: &str| {
            let score = model.score(&format!("t7u1 never-seen t7u2 {unit}"), &open_ended).unwrap();
            10f64.powf(score.tokens.unwrap().last().unwrap().log10)
        };
        let next = fillers(&model, "<s> t7u1 never-seen t7u2 _");
        assert_eq!(next.len(), 201);
        for (unit, probability) in next.iter().step_by(10) {
            assert!((chance(unit) / probability - 1.0).abs() < 1e-4, "{kind}: {unit}");
        }
        assert!((next.iter().map(|filler| filler.1).sum::<f64>() + chance("<unk>") - 1.0).abs() < 1e-6, "{kind}");
    }
}

#[test]
fn the_log_bilinear_model_knows_order_on_both_sides() {
    let sandbox = Sandbox::new();
    let store = store_of(&sandbox, &"a b c d\nb a d c\na b e f\n".repeat(1000));
    let model = trained(&store, "lbl", &options(ModelKind::Lbl, 16, 2));
    let chance = |query, unit| fillers(&model, query).into_iter().find(|filler| filler.0 == unit).unwrap().1;
    assert!((0.4..0.6).contains(&chance("<s> a b _", "c")));
    assert!(chance("<s> b a _", "d") > 0.9);
    assert!(chance("<s> a b _ d </s>", "c") > 0.9);
    assert!(chance("<s> a b _ f </s>", "e") > 0.9);
}

/// A store that stops itself when half of the training is done.
fn stopping_halfway(store: &Store) -> Store {
    let handle = Arc::new(Mutex::new(Monitor::default()));
    let stopper = Arc::clone(&handle);
    let monitor = Monitor::new(move |event| {
        if matches!(event, MonitorEvent::Progress { stage: "training", done, total: Some(total), .. } if done >= total / 2)
        {
            stopper.lock().unwrap().stop();
        }
    });
    *handle.lock().unwrap() = monitor.clone();
    store.clone().with_monitor(monitor)
}

#[test]
fn an_interrupted_run_resumes_to_the_model_of_an_unbroken_one() {
    let sandbox = Sandbox::new();
    let store = store_of(&sandbox, &topical(0..40, 6000));
    for (kind, fresh) in KINDS.into_iter().zip([false, true, false]) {
        let mut options = options(kind, 8, if kind == ModelKind::Lbl { 1 } else { 3 });
        options.fresh = fresh;
        let (unbroken, name) = (trained(&store, kind.name(), &options), format!("broken-{kind}"));
        assert!(matches!(stopping_halfway(&store).train(&name, &options), Err(Error::Interrupted)));
        assert!(store.model(&name).unwrap().info().stale);

        let steps = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&steps);
        let monitor = Monitor::new(move |event| {
            if let MonitorEvent::Progress { stage: "training", done, .. } = event {
                seen.lock().unwrap().push(done);
            }
        });
        let resumed = trained(&store.clone().with_monitor(monitor), &name, &options);
        assert!(steps.lock().unwrap()[0] > 1, "{kind} started over");
        assert!(!resumed.info().stale);
        assert_eq!(resumed.losses(), unbroken.losses());
        assert_eq!(fillers(&resumed, "t1u1 _ t1u2"), fillers(&unbroken, "t1u1 _ t1u2"));
    }
}

#[test]
fn a_toy_corpus_is_learned_with_the_default_epochs() {
    let sandbox = Sandbox::new();
    sandbox.write("toy.seq", "rob arrest charge\nbuy cook eat\n".repeat(10));
    sandbox.run("ingest store toy.seq");
    sandbox.run("train store lbl --model lbl");
    let filler = &sandbox.json("predict store lbl 'buy cook _'")["predictions"][0];
    assert_eq!(filler["token"], "eat");
    assert!(filler["probability"].as_f64().unwrap() > 0.5);
}

#[test]
fn the_seed_decides_the_vectors() {
    let sandbox = Sandbox::new();
    let store = store_of(&sandbox, &topical(0..5, 50));
    let vector = |name, seed| {
        let mut options = options(ModelKind::Skipgram, 8, 1);
        options.seed = Some(seed);
        trained(&store, name, &options).vector("t1u1").unwrap().unwrap()
    };
    assert_eq!(vector("a", 7), vector("b", 7));
    assert_ne!(vector("a", 7), vector("c", 8));
}

#[test]
fn new_documents_grow_the_vocabulary_and_removal_asks_for_a_fresh_start() {
    let sandbox = Sandbox::new();
    let store = store_of(&sandbox, &topical(0..20, 1000));
    let before =
        KINDS.map(|kind| trained(&store, kind.name(), &options(kind, 20, if kind == ModelKind::Lbl { 2 } else { 25 })));
    add(&sandbox, &store, "second.seq", &topical(20..40, 1000));
    for before in before {
        let after = trained(&store, &before.info().name, &TrainOptions::default());
        assert_eq!((before.info().vocabulary, after.info().vocabulary), (100, 200));
        assert_eq!(after.losses().len(), 2 * before.losses().len());
        assert_eq!(after.vector("t3u3").unwrap(), before.vector("t3u3").unwrap());
        assert_knows_topic(&after, "t3");
        assert_knows_topic(&after, "t33");
        assert_eq!(
            store.train(&after.info().name, &TrainOptions::default()).unwrap().generation,
            after.info().generation
        );
    }
    sandbox.run("remove store second.seq");
    assert_contains(&sandbox.run("info store"), "--fresh");
    assert_eq!(sandbox.json("train store cbow")["needs_fresh"], true);
    let fresh = sandbox.json("train store cbow --fresh");
    assert_eq!(
        (&fresh["needs_fresh"], &fresh["stale"], &fresh["vocabulary"]),
        (&false.into(), &false.into(), &100.into())
    );
}

#[test]
fn matrices_larger_than_memory_train_nearly_as_well_and_answer_alike() {
    let sandbox = Sandbox::new();
    // Rare units fill the matrices to several times the half of 4 MiB that training keeps for them.
    let rare = (0..1500).map(|line| (0..8).map(|unit| format!("r{line}.{unit}")).join(" ") + "\n");
    let text: String = topical(0..40, 1500).split_inclusive('\n').map(String::from).interleave(rare).collect();
    let store = store_of(&sandbox, &text);
    let small = store.clone().with_budget(Budget::for_writing().with_memory(4 << 20).with_threads(2));
    for (kind, epochs) in [(ModelKind::Skipgram, 8), (ModelKind::Lbl, 2)] {
        let (options, name) = (options(kind, 32, epochs), format!("paged-{kind}"));
        let (resident, paged) = (trained(&store, kind.name(), &options), trained(&small, &name, &options));
        let ratio = paged.losses()[epochs - 1] / resident.losses()[epochs - 1];
        assert!(ratio < 1.05, "{kind}: {ratio}");
        // A chunk has fewer noise units to draw from, which lowers the loss by itself, so real text decides.
        let lines = topical(0..40, 100);
        let log10 = |model: &Model| -> f64 {
            let scores = model.score_batch(&Vec::from_iter(lines.lines()), &Default::default()).unwrap();
            scores.iter().map(|score| score.log10).sum()
        };
        let ratio = log10(&paged) / log10(&resident);
        assert!((0.8..1.2).contains(&ratio), "{kind}: {ratio}");
        assert!(fillers(&paged, "t7u1 t7u2 _ t7u3")[0].0.starts_with('t'));
        let cached = store.model(&name).unwrap();
        for _ in 0..3 {
            assert_eq!(paged.similar("r9.1", 20).unwrap(), cached.similar("r9.1", 20).unwrap());
            assert_eq!(fillers(&paged, "r9.1 t7u1 _")[..20], fillers(&cached, "r9.1 t7u1 _")[..20]);
        }
    }
}

#[test]
fn the_end_of_a_very_long_sequence_is_learned() {
    let sandbox = Sandbox::new();
    let text = "filler ".repeat(150_000) + &topical(0..40, 400).repeat(2).lines().sorted().join(" ");
    let model = trained(&store_of(&sandbox, &text), "long", &options(ModelKind::Skipgram, 20, 15));
    assert_knows_topic(&model, "t9");
}

#[test]
fn degenerate_corpora_give_finite_scores() {
    for text in ["a\n".into(), "a b ".repeat(5000)] {
        let sandbox = Sandbox::new();
        let store = store_of(&sandbox, &text);
        for (kind, min_count) in KINDS.into_iter().cartesian_product([1, 2]) {
            let mut options = options(kind, 3, 2);
            (options.window, options.min_count) = (Some(20), Some(min_count));
            let model = trained(&store, &format!("{kind}{min_count}"), &options);
            assert!(model.score("a b c", &Default::default()).unwrap().log10.is_finite(), "{kind}");
        }
    }
}

#[test]
fn similar_lists_exact_cosines_and_explains_what_it_cannot() {
    let sandbox = Sandbox::new();
    let model = trained(&store_of(&sandbox, &topical(0..10, 200)), "sg", &options(ModelKind::Skipgram, 19, 3));
    let answer = sandbox.json("similar store sg t1u1 --top 0");
    let neighbours = answer["neighbours"].as_array().unwrap();
    assert_eq!(neighbours.len(), 49);
    let dot = |a: &str, b: &str| -> f32 {
        model.vector(a).unwrap().unwrap().iter().zip(model.vector(b).unwrap().unwrap()).map(|(a, b)| a * b).sum()
    };
    for near in neighbours {
        let token = near["token"].as_str().unwrap();
        let cosine = dot("t1u1", token) / (dot("t1u1", "t1u1") * dot(token, token)).sqrt();
        assert!((near["similarity"].as_f64().unwrap() - f64::from(cosine)).abs() < 1e-5);
    }
    assert!(neighbours.iter().map(|near| near["similarity"].as_f64()).is_sorted_by(|a, b| a >= b));
    assert_eq!(sandbox.json("similar store sg t1u1")["neighbours"].as_array().unwrap()[..], neighbours[..10]);

    assert_contains(&sandbox.error("similar store sg absent"), "no vector for \"absent\"");
    sandbox.run("train store trigram");
    assert_contains(&sandbox.error("similar store trigram t1u1"), "--model skipgram");
}

#[test]
fn a_wide_window_scores_alike_under_any_budget_and_names_the_memory_that_it_needs() {
    let sandbox = Sandbox::new();
    let text = zipf_lines(&mut fastrand::Rng::with_seed(1), 100, 400, 20_000);
    sandbox.write("a.seq", &text);
    sandbox.run("ingest s a.seq");
    sandbox.run("train s m --model lbl --window 100 --dim 32 --epochs 1 --min-count 1");
    let asked = text.lines().take(3).join("\n");
    assert_eq!(sandbox.pipe("score s m --memory 4M", &asked), sandbox.pipe("score s m", &asked));

    sandbox.pipe("ingest tiny - --format sequences", "a b c");
    let refusal = sandbox.stderr("train tiny m --model lbl --window 1000 --dim 4096 --min-count 1 --memory 8M", 2);
    assert_contains(&refusal, "need --memory");
}

#[test]
fn a_mixture_has_the_vectors_of_its_first_model() {
    let sandbox = Sandbox::new();
    let store = store_of(&sandbox, &topical(0..2, 20));
    let lbl = trained(&store, "lbl", &options(ModelKind::Lbl, 8, 1));
    let mixed = lbl.mixed(&trained(&store, "trigram", &TrainOptions::default()), 0.5).unwrap();
    assert_eq!(mixed.similar("t0u0", 3).unwrap(), lbl.similar("t0u0", 3).unwrap());
}
