//! `snapshot` and `restore`, and snapshots in place of stores.

use fastrand::Rng;
use semlm::Error;

use crate::stores::{listing, rounds, scores, text};
use crate::support::{Sandbox, assert_contains};

/// The store `s` with the models `m` and `vectors`, and its snapshot.
fn prepared(lines: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", text(&mut Rng::with_seed(1), lines));
    sandbox.run("ingest s a.seq");
    sandbox.run("train s m");
    sandbox.run("train s vectors --model skipgram --dim 4 --epochs 1 --min-count 1");
    sandbox.run("snapshot s s.semlm");
    sandbox
}

/// Gives unpacked content a frame and a valid trailer, as if a faulty writer had made it.
fn sealed(content: &[u8]) -> Vec<u8> {
    let packed = zstd::encode_all(content, 1).unwrap();
    let checksum = xxhash_rust::xxh3::xxh3_128(&packed).to_be_bytes();
    [&packed[..], b"\x5e\x2a\x4d\x18\x18\0\0\0semlmsum", &checksum].concat()
}

#[test]
fn a_restored_store_carries_on_where_the_snapshot_was_taken() {
    let sandbox = prepared(200);
    sandbox.write("b.seq", "w1 w2\n");
    sandbox.run("ingest s b.seq --train m");
    sandbox.run("remove s b.seq");
    assert_contains(&sandbox.error("snapshot s s.semlm"), "--force");
    sandbox.run("snapshot s s.semlm --force");
    sandbox.run("restore s.semlm r");
    assert_eq!(sandbox.json("info r"), sandbox.json("info s"));
    assert_eq!(scores(&sandbox.store("r"), "vectors").unwrap(), scores(&sandbox.store("s"), "vectors").unwrap());
    sandbox.append("a.seq", "w3 w4\n");
    sandbox.run("ingest r a.seq");
    sandbox.assert_holds("r", &sandbox.read("a.seq"));
}

#[test]
fn commands_that_read_take_a_snapshot_and_change_nothing() {
    let sandbox = prepared(200);
    let before = listing(&sandbox.path("s"));
    for command in ["info {}", "info {} --documents", "verify {}", "predict {} m w1", "similar {} vectors w1"] {
        let [store, snapshot] = ["s", "s.semlm"].map(|path| sandbox.json_lines(&command.replace("{}", path), ""));
        assert_eq!(store, snapshot);
    }
    assert_eq!(listing(&sandbox.path("s")), before);
    assert_contains(&sandbox.error("predict s.semlm other w1"), "s.semlm has no model");
    assert_contains(&sandbox.error("train s.semlm m"), "semlm restore s.semlm");

    let unpacked = listing(&sandbox.path("cache"));
    sandbox.run("info s.semlm");
    assert_eq!(listing(&sandbox.path("cache")), unpacked);
    let table = unpacked.keys().find(|file| file.extension().is_some_and(|end| end == "sst")).unwrap();
    std::fs::remove_file(table).unwrap();
    sandbox.run("verify s.semlm");

    let mut flipped = std::fs::read(sandbox.path("s.semlm")).unwrap();
    flipped[300] ^= 1;
    sandbox.write("flipped.semlm", flipped);
    assert_contains(&sandbox.error("predict flipped.semlm m w1"), "flipped.semlm fails its checksum");
}

#[test]
fn a_snapshot_of_models_holds_no_corpus_and_says_so() {
    let sandbox = prepared(200);
    assert_eq!(sandbox.json("snapshot s.semlm m.semlm --model m")["models"], serde_json::json!(["m"]));
    sandbox.run("restore m.semlm r");
    sandbox.run("verify r");
    assert_eq!(sandbox.size("r"), (0, 0));
    assert_eq!(scores(&sandbox.store("r"), "m").unwrap(), scores(&sandbox.store("s"), "m").unwrap());
    assert_contains(&sandbox.error("train r m"), "no corpus");
    assert_contains(&sandbox.error("ingest r a.seq --train m"), "no corpus");
}

#[test]
fn restore_replaces_only_a_store_and_only_by_force() {
    let sandbox = prepared(20);
    sandbox.write("other/notes", "keep me");
    assert_contains(&sandbox.error("restore s.semlm other --force"), "is not a store");
    assert_contains(&sandbox.error("restore s.semlm s"), "--force");
    assert_contains(&sandbox.error("restore a.seq s --force"), "not a store or a snapshot");
    sandbox.run("drop s m");
    sandbox.write("s/CURRENT", "damaged");
    std::os::unix::fs::symlink("s", sandbox.path("link")).unwrap();
    sandbox.run("restore s.semlm link --force");
    assert_eq!(sandbox.json("verify s")["models"], sandbox.json("snapshot s all.semlm --force")["models"]);
    assert_eq!(sandbox.read("other/notes"), "keep me");
}

#[test]
fn a_flipped_or_cut_snapshot_is_refused_and_leaves_nothing() {
    let sandbox = prepared(3);
    let intact = std::fs::read(sandbox.path("s.semlm")).unwrap();
    for at in 0..intact.len() {
        let mut flipped = intact.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&flipped[..], &intact[..at]] {
            sandbox.write("in/bad.semlm", damaged);
            let error = sandbox.store("in/r").restore(sandbox.path("in/bad.semlm"), &Default::default()).unwrap_err();
            assert!(matches!(error, Error::Damaged(_) | Error::Input { .. }), "{error}");
            assert_contains(&error.to_string(), "bad.semlm");
        }
        assert_eq!(listing(&sandbox.path("in")).len(), 1);
    }
}

#[test]
fn arbitrary_content_under_a_valid_checksum_never_panics() {
    let (sandbox, mut rng) = (prepared(3), Rng::with_seed(2));
    let intact = zstd::decode_all(&std::fs::read(sandbox.path("s.semlm")).unwrap()[..]).unwrap();
    let restore = |content: &[u8]| {
        sandbox.write("in/odd.semlm", sealed(content));
        sandbox.store("in/r").restore(sandbox.path("in/odd.semlm"), &Default::default())
    };
    restore(&intact).unwrap();
    std::fs::remove_dir_all(sandbox.path("in/r")).unwrap();
    let version = intact.windows(9).position(|window| window == b"\"schema\":").unwrap() + 9;
    assert!(matches!(restore(&[&intact[..version], b"9", &intact[version..]].concat()), Err(Error::Version(_))));

    for round in 0..rounds("SEMLM_MUTATIONS", 24) {
        let (mut content, at) = (intact.clone(), rng.usize(..intact.len()));
        match round % 3 {
            0 => content.truncate(at),
            1 => content[at] = rng.u8(..),
            _ => rng.fill(&mut content[at..intact.len().min(at + 8)]),
        }
        if restore(&content).is_ok() {
            assert_ne!(round % 3, 0);
            let _ = (sandbox.store("in/r").verify(), scores(&sandbox.store("in/r"), "m"));
            std::fs::remove_dir_all(sandbox.path("in/r")).unwrap();
        }
        assert_eq!(listing(&sandbox.path("in")).len(), 1);
    }
}

#[test]
fn unpacking_evicts_old_copies_and_nothing_else() {
    let sandbox = prepared(20);
    let old_copy = format!("{}-1", "0".repeat(32));
    let entries = [&old_copy, "backup.semlm", "2025-03"].map(|name| sandbox.path(&format!("cache/snapshots/{name}")));
    for entry in &entries {
        std::fs::create_dir_all(entry).unwrap();
        std::fs::File::open(entry).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    sandbox.run("info s.semlm");
    assert_eq!(entries.map(|entry| entry.exists()), [false, true, true]);
}

#[test]
fn a_snapshot_is_not_written_to_a_file_called_dash() {
    assert_contains(&prepared(20).stderr("snapshot s -", 2), "standard output");
}
