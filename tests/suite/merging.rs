//! `merge`: stores built apart equal one store.

use fastrand::Rng;

use crate::stores::text;
use crate::support::{Sandbox, assert_contains};

#[test]
fn shards_count_once_as_stores_or_snapshots() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let (filed, piped) = (text(&mut rng, 2000), text(&mut rng, 10));
    sandbox.write("a.seq", &filed);
    sandbox.write("b.jsonl", "{\"id\": \"x\", \"text\": \"w1 w2\"}\n{\"text\": \"w3\"}\n");
    sandbox.run("ingest one a.seq b.jsonl --view tokens");
    sandbox.run("ingest two b.jsonl --view tokens");
    for shard in ["one", "two"] {
        sandbox.pipe(&format!("ingest {shard} - --format sequences"), &piped);
    }
    sandbox.run("snapshot two two.semlm");
    assert_eq!(sandbox.counts("merge all one two.semlm"), (5, 2));
    assert_eq!(sandbox.counts("merge all two two.semlm one all"), (0, 15));
    assert_eq!(sandbox.counts("ingest all a.seq b.jsonl --view tokens"), (0, 3));
    sandbox.assert_holds("all", &format!("{filed}{piped}{piped}w1 w2\nw3"));
    assert_contains(&sandbox.error("merge new one missing"), "no store at missing");
    assert!(!sandbox.path("new").exists());
}

#[test]
fn stores_that_read_one_log_at_different_times_give_its_lines_once() {
    for seed in 0..3 {
        let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(seed));
        let (whole, mut written) = (text(&mut rng, 8), 0);
        while written < whole.len() {
            let end = whole.len().min(written + rng.usize(1..60));
            sandbox.append("a.seq", &whole[written..end]);
            let shard = sandbox.store(["one", "two"][rng.usize(..2)]);
            shard.ingest(&[sandbox.path("a.seq")], &Default::default()).unwrap();
            if rng.bool() {
                sandbox.store("all").merge(&[shard.path()]).unwrap();
            }
            written = end;
        }
        let shards = ["one", "two"].map(|name| sandbox.path(name)).into_iter().filter(|path| path.exists());
        sandbox.store("all").merge(&Vec::from_iter(shards)).unwrap();
        sandbox.assert_holds("all", &whole);
        assert_eq!(sandbox.counts("ingest all a.seq"), (0, 1));
    }
}

#[test]
fn a_document_gains_the_views_of_each_store() {
    let sandbox = Sandbox::new();
    sandbox.write("a.conllu", include_str!("../../samples/robbery.conllu"));
    for (store, views) in [("one", "fc"), ("two", "ec,tokens"), ("whole", "fc,ec,tokens")] {
        sandbox.run(&format!("ingest {store} a.conllu --view {views}"));
    }
    sandbox.run("merge one two");
    assert_eq!(sandbox.json("info one"), sandbox.json("info whole"));
    sandbox.run("verify one");
}
