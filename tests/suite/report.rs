//! `semlm report`, on a small made-up corpus.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use semlm::{Error, Monitor, MonitorEvent, ReportOptions, Store};
use serde_json::{Value, json};

use crate::eval::{assert_close, chains, number};
use crate::support::{Sandbox, assert_contains};

const SMALL: &str = "--min-count 3 --dim 16 --epochs 2 --max-gaps 100 --threads 1";
const HOSTILE: &str = "<script>alert(1)</script>.01";

/// A store of frame chains, each file a document.
fn ingested() -> Sandbox {
    let sandbox = Sandbox::new();
    for (index, chains) in chains(1, 400).chunks(4).enumerate() {
        sandbox.write(&format!("corpus/{index}.seq"), chains.join("\n").replace("v1.01", HOSTILE));
    }
    sandbox.write("test.seq", chains(2, 100).join("\n"));
    sandbox.run("ingest store corpus --view fc");
    sandbox
}

fn results(sandbox: &Sandbox, folder: &str) -> Value {
    serde_json::from_str(&sandbox.read(&format!("{folder}/results.json"))).unwrap()
}

fn row<'a>(test: &'a Value, system: &str) -> &'a Value {
    test["rows"].as_array().unwrap().iter().find(|row| row["system"] == system).unwrap()
}

#[test]
fn the_figures_are_those_of_eval_on_models_that_never_saw_the_held_out_documents() {
    let sandbox = ingested();
    sandbox.run(&format!("report store out --holdout 0.3 --test <b>new=test.seq {SMALL}"));
    let fc = &results(&sandbox, "out")["views"]["fc"];
    let [held_out, given] = [0, 1].map(|index| &fc["tests"][index]);
    let vocabulary = &fc["vocabularies"][0];
    let sizes = [&vocabulary["sequences"], &fc["development_sequences"], &held_out["sequences"]].map(number);
    assert!(sizes.iter().sum::<f64>() == 400.0 && sizes[0] > sizes[2] && sizes[2] > sizes[1] && sizes[1] > 0.0);
    assert_eq!(number(&vocabulary["single_frames"]) + 2.0, number(&vocabulary["types"]));
    assert_eq!([0, 2].map(|variant| number(&fc["vocabularies"][variant]["connectives"])), [1.0, 0.0]);
    assert_eq!([&held_out["resampled"], &given["resampled"]], ["documents", "sequences"]);

    assert_eq!(given["rows"].as_array().unwrap().len(), 20);
    for system in ["PMI", "BG", "SG", "LBL+TRI", "LBL5+TRI", "LBL+TRI w/o DIS"] {
        let row = row(given, system);
        let mix = row["mix"].as_str().map_or(String::new(), |mix| format!("--mix {mix} --weight {}", row["weight"]));
        let figures = sandbox.json(&format!("eval store {} test.seq {mix}", row["model"].as_str().unwrap()));
        for measure in ["/perplexity", "/mrr", "/recall_at_30", "/frames/mrr"] {
            let (estimate, wanted) = (row.pointer(measure).unwrap(), figures.pointer(measure).unwrap());
            assert_eq!(estimate.is_null(), wanted.is_null());
            if let Some(wanted) = wanted.as_f64() {
                assert_close(&estimate["value"], wanted);
                assert!(number(&estimate["low"]) < wanted && wanted <= number(&estimate["high"]), "{system} {measure}");
            }
        }
    }
    let [mixed, trigram] = ["LBL+TRI", "TRI"].map(|system| number(&row(held_out, system)["perplexity"]["value"]));
    assert_close(&held_out["findings"][0]["change"]["value"], mixed / trigram - 1.0);
    assert_close(&held_out["findings"][0]["paper"], 108.5 / 119.2 - 1.0);

    let page = sandbox.read("out/index.html");
    assert_contains(&page, "&lt;script&gt;alert(1)");
    assert_contains(&page, "&lt;b&gt;new");
    assert!(!page.contains("<script") && !page.contains("src=") && !page.contains("href="));
    assert_eq!(["<svg", "<figcaption>"].map(|tag| page.matches(tag).count()), [4, 4]);
    assert_contains(&page, "weights were fitted");
    for term in ["fc", "ec", "UNI", "LBL", "-FM", "w/o DIS", "MRR", "R@30", "perplexity"] {
        assert_contains(&page, &format!("<dt>{term}</dt>"));
    }
}

#[test]
fn the_papers_window_has_its_own_row_and_each_departure_is_marked() {
    let sandbox = ingested();
    sandbox.run(&format!("report store out --holdout 0.3 {SMALL}"));
    let models = &sandbox.json("info store")["models"];
    assert_eq!(["report-fc-lbl", "report-fc-lbl5"].map(|name| number(&models[name]["window"])), [256.0, 5.0]);

    let test = &results(&sandbox, "out")["views"]["fc"]["tests"][0];
    assert_eq!(row(test, "TRI")["departures"], json!(["minimum count 3"]));
    assert_eq!(row(test, "SG")["departures"], json!(["width 16", "minimum count 3", "scoring"]));
    let against_trigram = |system: &str| {
        test["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["system"] == system && it["baseline"] == "TRI")
            .unwrap()
    };
    assert_eq!(against_trigram("LBL+TRI")["departures"], json!(["window 256", "width 16", "minimum count 3"]));
    let finding = against_trigram("LBL5+TRI");
    assert_eq!(finding["departures"], json!(["width 16", "minimum count 3"]));
    let [mixed, trigram] = ["LBL5+TRI", "TRI"].map(|system| number(&row(test, system)["perplexity"]["value"]));
    assert_close(&finding["change"]["value"], mixed / trigram - 1.0);
    assert_close(&finding["paper"], 108.5 / 119.2 - 1.0);

    let page = sandbox.read("out/index.html");
    assert_contains(&page, "<i>−9.0%</i></td><td><small>window 256");
    assert_contains(&page, "<b>scoring: </b>");
    assert!(!page.contains("role matching"));
}

#[test]
fn a_tiny_store_is_told_how_much_would_do_and_that_its_mixtures_are_even() {
    let sandbox = ingested();
    let printed = sandbox.run(&format!("report store out --holdout 0 --test new=test.seq {SMALL}"));
    let results = results(&sandbox, "out");
    let fc = &results["views"]["fc"];
    let times = (50_000.0 / number(&fc["vocabularies"][0]["units"])).ceil();
    assert!(printed.starts_with("There is too little data") && !printed.contains(" against "), "{printed}");
    assert_contains(&printed, &format!("About {times} times as much text"));
    assert_eq!([&fc["tests"][0]["findings"][0]["too_little_data"], &fc["weights_fitted"]], [true, false]);

    let page = sandbox.read("out/index.html");
    let shown = page.split("<details>").next().unwrap();
    assert_contains(shown, "left even");
    assert!(!page.contains("were fitted") && !page.contains("<h2>Findings") && !shown.contains("<svg"));
}

#[test]
fn with_enough_data_it_opens_with_the_winner() {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let mut chain = |_| {
        let next = |event: &usize| Some(if rng.f64() < 0.7 { (event + 1) % 101 } else { rng.usize(..101) });
        std::iter::successors(Some(0), next).take(100).map(|event| format!("v{event}.01")).join(" ")
    };
    sandbox.write("train.seq", (0..500).map(&mut chain).join("\n"));
    sandbox.write("test.seq", (0..10).map(&mut chain).join("\n"));
    sandbox.run("ingest store train.seq --view fc");
    let options = "--dim 4 --epochs 1 --window 2 --max-gaps 250 --threads 1";
    let printed = sandbox.run(&format!("report store out --holdout 0 --test new=test.seq {options}"));
    let results = results(&sandbox, "out");
    let summary = results["summary"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect_vec();
    assert_eq!(summary, printed.lines().take(3).collect_vec());
    assert_contains(&printed, "paper -9.0%; departs in window 2");

    let test = &results["views"]["fc"]["tests"][0];
    let recall = |row: &Value| number(&row["frames"]["recall_at_30"]["value"]);
    let rows = test["rows"].as_array().unwrap().iter().filter(|row| row["variant"] == "full");
    let winner = row(test, summary[0].split("the best model is ").nth(1).unwrap().split(' ').next().unwrap());
    assert_eq!(recall(winner), rows.map(recall).fold(0.0, f64::max));
    for share in [recall(winner), recall(row(test, "UNI"))] {
        assert_contains(summary[1], &format!("finds {:.0}%", 100.0 * share));
    }
    let page = sandbox.read("out/index.html");
    assert!(page.find(summary[0]).unwrap() < page.find("<h2>").unwrap() && !page.contains("<details>"));
}

#[test]
fn weights_come_from_the_development_set_and_other_studies_need_force() {
    let sandbox = ingested();
    // The trigram has these by heart, and never saw those.
    sandbox.write("familiar.seq", (0..40).map(|index| sandbox.read(&format!("corpus/{index}.seq"))).join("\n"));
    sandbox.write("strange.seq", chains(4, 100).iter().map(|chain| chain.split(' ').rev().join(" ")).join("\n"));
    let weight = |arguments: &str| {
        sandbox.run(&format!("report store out {arguments} {SMALL}"));
        number(&row(&results(&sandbox, "out")["views"]["fc"]["tests"][0], "LBL+TRI")["weight"])
    };
    let familiar = weight("--dev familiar.seq");
    assert_eq!(weight("--dev familiar.seq"), familiar);
    assert_contains(&sandbox.error(&format!("report store out --dev strange.seq {SMALL}")), "results.json exists");
    assert!(weight("--dev strange.seq --force") < familiar - 0.3);
    assert_contains(&sandbox.error(&format!("report store new --holdout 0.2 {SMALL}")), "other settings");
    assert_eq!(sandbox.json("info store")["models"]["report-fc-trigram"]["generation"], 1);
}

#[test]
fn an_interrupted_report_goes_on_where_it_stopped() {
    let sandbox = ingested();
    let mut options = ReportOptions::default();
    (options.min_count, options.dim, options.epochs, options.max_gaps) = (Some(3), Some(16), Some(1), 30);
    // How many evaluations a run began, if it is stopped in the one given.
    let run = |last: usize| {
        let (begun, own) = (Arc::new(AtomicUsize::new(0)), Arc::new(OnceLock::<Monitor>::new()));
        let (counter, stopper) = (begun.clone(), own.clone());
        let monitor = Monitor::new(move |event| {
            if matches!(event, MonitorEvent::Progress { stage: "evaluating", .. })
                && counter.fetch_add(1, Ordering::Relaxed) + 1 == last
            {
                stopper.get().unwrap().stop();
            }
        });
        let store = Store::open(sandbox.path("store")).unwrap().with_monitor(own.get_or_init(|| monitor).clone());
        (store.report(sandbox.path("out"), &options), begun.load(Ordering::Relaxed))
    };
    assert!(matches!(run(4), (Err(Error::Interrupted), 4)));
    assert!(!sandbox.path("out/results.json").exists());
    let models = sandbox.json("info store")["models"].clone();
    let (resumed, rest) = run(usize::MAX);
    assert_eq!(sandbox.json("info store")["models"], models);
    std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    let (unbroken, all) = run(usize::MAX);
    assert_eq!((resumed.unwrap(), rest + 3), (unbroken.unwrap(), all));
}

#[test]
fn a_study_that_cannot_be_run_is_refused_before_any_training() {
    let sandbox = ingested();
    assert_contains(&sandbox.error("report store out --holdout 0"), "nothing to test on");
    assert_contains(&sandbox.error("report store out --test gold=missing.conllu"), "missing.conllu");
    assert_contains(&sandbox.stderr("report store out --test test.seq", 2), "LABEL=PATH");
    assert_contains(&sandbox.stderr("report store out --holdout 1", 2), "--holdout");
    assert_eq!(sandbox.json("info store")["models"], serde_json::json!({}));
    sandbox.run("ingest words test.seq");
    assert_contains(&sandbox.error("report words out"), "fc or ec");
    assert_contains(&sandbox.error("report nowhere out"), "nowhere");
    assert!(!sandbox.path("out").exists() && !sandbox.path("nowhere").exists());
}
