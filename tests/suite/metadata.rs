//! Metadata, and the selections of documents that it allows.

use fastrand::Rng;
use serde_json::json;

use crate::support::{Sandbox, assert_contains, zipf_lines};

const NOVELS: &str = r#"{"id": "a", "author": "Dickens", "year": 1850, "text": "The coach came. The coach left."}
{"id": "b", "author": "Eliot", "year": 950, "text": "A coach came."}
{"id": "c", "author": "<b>Woolf", "year": 1925, "text": "The car came. The car left."}
{"id": "d", "year": null, "text": "The end."}
"#;

fn novels() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("novels.jsonl", NOVELS);
    sandbox.run("ingest s novels.jsonl --view tokens --meta author,year --tag genre=novel");
    sandbox
}

#[test]
fn conditions_select_what_is_counted_and_removed() {
    let sandbox = novels();
    let count = |flags: &str| sandbox.json(&format!("count s came {flags}"))["documents"].clone();
    assert_eq!([count(""), count("--where year>=1000"), count("--where year<1900 --where author=dickens")], [3, 2, 1]);
    assert_contains(&sandbox.warnings("count s came --where yaer=1850"), "the fields are author, genre, year");
    assert_contains(&sandbox.stderr("count s came --where year", 2), "is no condition");
    assert_contains(&sandbox.run("info s"), "field year: 3 documents, 3 values from 950 to 1925");
    assert_eq!(sandbox.json("remove s a c --where year>1900")["removed"], 1);
    assert_eq!(sandbox.json("remove s --where year<1900")["removed"], 2);
    assert_eq!(sandbox.json("info s --documents")["meta"], json!({ "genre": "novel" }));
}

#[test]
fn headers_give_metadata_too() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.conllu",
        "# newdoc id = a\n# meta::title = A = B\n# meta::other = x\n1\tHi\t_\t_\t_\t_\t_\t_\t_\t_\n",
    );
    sandbox.write("b.txt", "<doc id=\"b\" title=\"Bee\">\nBuzz.\n</doc>\n");
    sandbox.run("ingest s a.conllu b.txt --view tokens --meta title");
    assert_eq!(
        sandbox.json("info s")["meta"],
        json!({ "title": { "documents": 2, "values": { "A = B": 1, "Bee": 1 }, "range": null } })
    );
}

#[test]
fn counts_by_a_field_are_rates() {
    let sandbox = novels();
    let groups = sandbox.json("count s coach --by year")["groups"].clone();
    assert_eq!(groups[0], json!({ "value": "950", "count": 1, "documents": 1, "units": 4, "per_million": 250_000.0 }));
    assert_eq!([&groups[1]["count"], &groups[2]["count"], &groups[3]["value"]], [&json!(2), &json!(0), &json!(null)]);
    sandbox.run("count s coach --by author --chart chart.svg");
    assert_contains(&sandbox.read("chart.svg"), ">&lt;b&gt;Woolf<");
}

#[test]
fn a_comparison_is_by_log_odds_with_a_prior() {
    let comparison = novels().json("compare s --where year<1900 --against year>1900 --top 1");
    let (first, second) = (&comparison["units"][0], &comparison["units"][1]);
    assert_eq!(json!([first["phrase"], first["counts"], second["phrase"]]), json!(["coach", [3, 0], "car"]));
    // Equations 16, 20 and 22 of Monroe et al., for 12 and 8 units.
    let prior: f64 = 500.0 * 3.0 / 20.0;
    let log_odds = ((3.0 + prior) / (512.0 - 3.0 - prior)).ln() - (prior / (508.0 - prior)).ln();
    assert!((first["z"].as_f64().unwrap() - log_odds / (1.0 / (3.0 + prior) + 1.0 / prior).sqrt()).abs() < 1e-12);
    assert_eq!(comparison["pairs"][1]["phrase"], "The car");
}

#[test]
fn a_stored_document_gains_fields_and_only_replace_changes_them() {
    let sandbox = novels();
    let ingest = |flags: &str| sandbox.json(&format!("ingest s novels.jsonl --view tokens {flags}"))["added"].clone();
    assert_eq!([ingest("--tag genre=poem"), ingest("--tag shelf=1"), ingest("--tag genre=poem --replace")], [0, 4, 4]);
    assert_eq!(sandbox.json("show s d")["meta"], json!({ "genre": "poem", "shelf": "1" }));
    assert_eq!(sandbox.json("count s The")["count"], 5);
}

#[test]
fn a_model_of_a_selection_stays_exact() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    sandbox.write("test.seq", zipf_lines(&mut rng, 30, 8, 40));
    sandbox.write("base.txt", zipf_lines(&mut rng, 30, 8, 40));
    sandbox.run("ingest s base.txt --view tokens --tag side=1");
    sandbox.run("train s kept --where side=1 --min-count 3");
    for step in 0..40 {
        let name = format!("{}.txt", rng.usize(..8));
        if rng.usize(..4) == 0 {
            sandbox.run(&format!("remove s {name}"));
        } else {
            // The same text under another tag moves its document into the selection, or out of it.
            if !sandbox.path(&name).exists() || rng.bool() {
                sandbox.write(&name, zipf_lines(&mut rng, 10, 8, 40));
            }
            sandbox.run(&format!("ingest s {name} --view tokens --replace --tag side={}", rng.usize(..2)));
        }
        if step % 4 == 3 {
            assert_eq!(sandbox.json("train s kept")["where"], json!(["side=1"]));
            sandbox.run(&format!("merge copy{step} s"));
            sandbox.run(&format!("remove copy{step} --where side=0"));
            sandbox.run(&format!("train copy{step} kept --min-count 3"));
            assert_eq!(sandbox.run("score s kept test.seq"), sandbox.run(&format!("score copy{step} kept test.seq")));
        }
    }
    sandbox.run("verify s");
    assert_contains(&sandbox.error("train s kept --where side=0"), "--where side=1, not side=0");
    assert_contains(&sandbox.error("train s none --where side=2"), "that meet --where");
}

#[test]
fn a_meta_comment_just_above_a_documents_id_is_that_documents() {
    let sandbox = Sandbox::new();
    let document = |(author, word)| {
        format!("# meta::author = {author}\n# newdoc id = {word}\n1\t{word}\t_\t_\t_\t_\t_\t_\t_\t_\n\n")
    };
    sandbox.write("a.conllu", [("Austen", "a"), ("Eliot", "b"), ("ELIOT", "c")].map(document).concat());
    sandbox.run("ingest s a.conllu --view tokens --meta author");
    assert_eq!(sandbox.json("count s a --where author=austen")["count"], 1);
    let groups = sandbox.json("count s c --by author")["groups"].take();
    assert_eq!((groups.as_array().unwrap().len(), &groups[1]["units"]), (2, &2.into()));
    assert_eq!(sandbox.pipe("count s", "a\n\nb\n"), "1\t1 document\n0\t0 documents\n1\t1 document\n");
}

#[test]
fn a_snapshot_warns_while_it_would_hold_something_removed() {
    let sandbox = Sandbox::new();
    sandbox.write("kept.seq", "a b c d e f g h\n".repeat(9));
    sandbox.write("gone.seq", "secret\n");
    for line in ["ingest s kept.seq gone.seq", "train s index --model index", "remove s gone.seq"] {
        sandbox.run(line);
    }
    let warns = || sandbox.warnings("snapshot s s.semlm --force").contains("removed documents");
    assert!(warns());
    sandbox.run("train s index");
    assert!(warns());
    sandbox.run("compact s");
    assert!(!warns());
}
