//! Full disks, flipped bytes, and readers beside a writer.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use itertools::Itertools;
use semlm::{Error, IngestOptions, SnapshotOptions, Store};

use crate::stores::{copy_folder, listing, rounds, scores, text};
use crate::support::{Sandbox, assert_contains};

fn tables(store: &Store) -> Vec<PathBuf> {
    listing(store.path()).into_keys().filter(|path| path.extension().is_some_and(|end| end == "sst")).collect()
}

#[test]
fn a_command_that_finds_no_room_says_so_and_finishes_when_there_is() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let lines = [text(&mut rng, 8000), text(&mut rng, 8000), text(&mut rng, 8000)];
    for (name, lines) in ["a.seq", "b.seq", "c.seq"].into_iter().zip(&lines) {
        sandbox.write(name, lines);
    }
    sandbox.run("ingest other c.seq");
    let commands =
        ["ingest s a.seq", "train s m", "ingest s b.seq", "merge s other", "compact s", "snapshot s f", "restore f r"];
    for line in commands {
        // The first is too little to open a store, and the second too little for its work.
        for bytes in [1000, 60_000] {
            let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
            let mut command = sandbox.command(line);
            // SAFETY: setrlimit may be called between fork and exec.
            unsafe {
                command.pre_exec(move || match libc::setrlimit(libc::RLIMIT_FSIZE, &limit) {
                    0 => Ok(()),
                    _ => Err(std::io::Error::last_os_error()),
                })
            };
            let output = command.output().unwrap();
            assert_eq!(output.status.code(), Some(1), "{line} within {bytes} bytes");
            assert_contains(&String::from_utf8_lossy(&output.stderr), "no room to write");
            if sandbox.path("s").exists() {
                sandbox.store("s").verify().unwrap();
            }
        }
        sandbox.run(line);
    }
    sandbox.assert_holds("r", &lines.concat());
}

#[test]
fn a_flipped_byte_or_a_missing_table_is_named_and_gives_no_wrong_number() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(2));
    for name in ["a.seq", "b.seq"] {
        sandbox.write(name, text(&mut rng, 100));
        sandbox.run(&format!("ingest s {name}"));
        sandbox.run("train s m --min-count 2");
    }
    sandbox.run("train s vectors --model cbow --dim 4 --epochs 1");
    let store = sandbox.store("s");
    let answers = || (store.info(), scores(&store, "m"), scores(&store, "vectors"));
    let (Ok(info), Ok(ngrams), Ok(vectors)) = answers() else { panic!("the store is not sound") };
    let check = |file: &str, what: &str| {
        let error = store.verify().err().unwrap_or_else(|| panic!("{what} of {file} went unnoticed"));
        assert!(matches!(&error, Error::Damaged(text) if text.contains(file)), "{what} of {file}: {error}");
        let found = answers();
        assert!(found.0.ok().is_none_or(|found| found == info));
        assert!(found.1.ok().is_none_or(|found| found == ngrams) && found.2.ok().is_none_or(|found| found == vectors));
    };
    for path in tables(&store) {
        let (intact, file) = (std::fs::read(&path).unwrap(), path.file_name().unwrap().to_str().unwrap());
        for flip in 0..rounds("SEMLM_FLIPS", 4) {
            // Half of them hit the index, properties and footer at the file's end.
            let at = intact.len() - 1 - rng.usize(..intact.len().min([usize::MAX, 1000][flip % 2]));
            let mut flipped = intact.clone();
            flipped[at] ^= 1 << rng.u8(..8);
            std::fs::write(&path, flipped).unwrap();
            check(file, &format!("byte {at} of {}", intact.len()));
        }
        std::fs::remove_file(&path).unwrap();
        check(file, "the loss");
        std::fs::write(&path, intact).unwrap();
    }
    store.verify().unwrap();
}

/// A reader skips what a deleted range hides, and a compaction would stop at it.
#[test]
fn verify_also_reads_what_was_deleted() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(5));
    sandbox.write("kept.seq", text(&mut rng, 100_000));
    sandbox.write("gone.seq", text(&mut rng, 4000));
    for line in ["ingest s gone.seq", "train s m --order 1", "ingest s kept.seq"] {
        sandbox.run(line);
    }
    let store = sandbox.store("s");
    let older = tables(&store);
    sandbox.run("remove s gone.seq");
    let shelved = tables(&store).into_iter().filter(|path| !older.contains(path));
    let shelved = shelved.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    sandbox.run("drop s m");
    let mut bytes = std::fs::read(&shelved).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    std::fs::write(&shelved, bytes).unwrap();
    assert_contains(&sandbox.error("verify s"), shelved.file_name().unwrap().to_str().unwrap());
}

/// RocksDB's own errors do not say which table these are in.
#[test]
fn damaged_properties_are_traced_to_their_table() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "w1 w2\n");
    sandbox.run("ingest s a.seq");
    sandbox.run("train s m --order 1");
    let (store, mut cases) = (sandbox.store("s"), 0);
    for path in tables(&store) {
        let (intact, file) = (std::fs::read(&path).unwrap(), path.file_name().unwrap().to_str().unwrap());
        // The first name that is stored whole, a name that must be there, and a value that has no checksum.
        for (property, offset) in [("rocksdb.block.based", 0), ("column.family.id", 0), ("global_seqno", 19)] {
            let Some(at) = memchr::memmem::find(&intact, property.as_bytes()) else { continue };
            let mut flipped = intact.clone();
            flipped[at + offset] ^= 0x10;
            std::fs::write(&path, flipped).unwrap();
            for error in [store.verify().unwrap_err(), store.compact().unwrap_err()] {
                assert!(matches!(&error, Error::Damaged(text) if text.contains(file)), "{property} in {file}: {error}");
            }
            cases += 1;
        }
        std::fs::write(&path, intact).unwrap();
    }
    assert!(cases > 2 * tables(&store).len());
}

#[test]
fn a_manifest_that_has_lost_a_commit_is_refused_untouched() {
    let sandbox = Sandbox::new();
    for name in ["a.seq", "b.seq"] {
        sandbox.write(name, "w1 w2\n");
        sandbox.run(&format!("ingest s {name}"));
    }
    let (store, path) = (sandbox.store("s"), sandbox.path("s").join(sandbox.read("s/CURRENT").trim()));
    let intact = std::fs::read(&path).unwrap();
    let is_refused = |error: Option<Error>| matches!(error, Some(Error::Damaged(_)));
    for length in (0..intact.len()).rev().step_by(rounds("SEMLM_CUT_STEP", 61)) {
        std::fs::write(&path, &intact[..length]).unwrap();
        let before = listing(store.path());
        assert!(is_refused(store.verify().err()) && is_refused(store.info().err()), "{length}");
        assert!(is_refused(store.model("m").err()) && is_refused(store.compact().err()), "{length}");
        assert!(is_refused(store.ingest(&[sandbox.path("a.seq")], &Default::default()).err()), "{length}");
        assert_eq!(listing(store.path()), before, "{length}");
    }
    std::fs::write(&path, &intact[..intact.len() - 1]).unwrap();
    assert_contains(&sandbox.error("verify s"), "MANIFEST has lost its end");
    assert_contains(&sandbox.run("salvage s new"), "2 documents and 0 models to new\nnothing is lost");
}

#[test]
fn copies_of_an_idle_store_stay_sound_when_it_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ingest s - --format sequences", "w1 w2\n");
    copy_folder(&sandbox.path("s"), &sandbox.path("copied"));
    let mut link = std::process::Command::new("cp");
    assert!(link.args(["-al", "s", "linked"]).current_dir(sandbox.path("")).status().unwrap().success());
    sandbox.pipe("ingest s - --format sequences", "w3\n");
    assert_eq!(["s", "copied", "linked"].map(|store| sandbox.store(store).verify().unwrap().documents), [2, 1, 1]);
}

/// Most of these are RocksDB's defaults, which a new release of it may change.
#[test]
fn rocksdb_runs_with_the_options_that_we_rely_on() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ingest s - --format sequences", "w1 w2\n");
    let newest = listing(&sandbox.path("s")).into_keys().rfind(|path| path.to_string_lossy().contains("/OPTIONS-"));
    let options = std::fs::read_to_string(newest.unwrap()).unwrap();
    for (name, wanted) in [
        // Nothing is rewritten for its age, or for being read.
        ("ttl", "0"),
        ("periodic_compaction_seconds", "0"),
        ("read_triggered_compaction_threshold", "0.000000"),
        // A reader opens and checks every table before it answers, and never falls back to an earlier state.
        ("max_open_files", "-1"),
        ("open_files_async", "false"),
        ("paranoid_checks", "true"),
        ("verify_sst_unique_id_in_manifest", "true"),
        ("best_efforts_recovery", "false"),
        // A commit is atomic, and a writer never appends to a MANIFEST that a linked copy may share.
        ("atomic_flush", "true"),
        ("reuse_manifest_on_open", "false"),
        ("checksum", "kXXH3"),
        ("format_version", "6"),
        // Memory stays within the budget, and idle threads stay asleep.
        ("allow_mmap_reads", "false"),
        ("max_write_buffer_number", "2"),
        ("max_background_jobs", "2"),
        ("stats_dump_period_sec", "0"),
        ("stats_persist_period_sec", "0"),
    ] {
        let values = options.lines().filter_map(|line| line.trim().strip_prefix(name)?.strip_prefix('='));
        assert_eq!(values.dedup().collect_vec(), [wanted], "{name}");
    }
}

/// A reader may find the MANIFEST at any length, as the writer adds to it.
#[test]
fn a_manifest_cut_anywhere_gives_a_published_state_or_an_error() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(4));
    sandbox.write("a.seq", text(&mut rng, 20));
    sandbox.run("ingest s a.seq");
    sandbox.run("train s m");
    let store = sandbox.store("s");
    let state = || Ok::<_, Error>((store.verify()?.documents, scores(&store, "m")?));
    // Keeps the tables that the writer deletes, as if the reader had opened them in time.
    let (before, kept) = (state().unwrap(), tables(&store).into_iter().map(|path| (std::fs::read(&path), path)));
    let (kept, committed) = (kept.collect_vec(), std::fs::read(sandbox.path("s/COMMITTED")).unwrap());
    sandbox.write("b.seq", text(&mut rng, 20));
    sandbox.run("ingest s b.seq --train m");
    kept.into_iter().for_each(|(bytes, path)| std::fs::write(path, bytes.unwrap()).unwrap());
    // Such a reader has read this file before the writer changed it.
    sandbox.write("s/COMMITTED", committed);
    let after = state().unwrap();

    let logs = listing(store.path()).into_iter().filter(|(path, _)| path.extension().is_some_and(|end| end == "log"));
    assert_eq!(logs.map(|(_, (bytes, _))| bytes).max(), Some(0), "nothing may go through the write-ahead log");
    let manifest = std::fs::File::options().write(true).open(store.path().join(sandbox.read("s/CURRENT").trim()));
    let (manifest, mut seen) = (manifest.unwrap(), Vec::new());
    for length in (0..=manifest.metadata().unwrap().len()).rev().step_by(rounds("SEMLM_CUT_STEP", 61)) {
        manifest.set_len(length).unwrap();
        seen.extend(state().ok());
        if seen.last() == Some(&before) {
            break;
        }
    }
    seen.dedup();
    // The tables of the state between the two may have come and gone.
    seen.retain(|state| *state != (after.0, before.1.clone()));
    assert_eq!(seen, [after, before]);
}

#[test]
fn readers_beside_a_busy_writer_see_only_published_generations() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(3));
    sandbox.write("a.seq", text(&mut rng, 200));
    sandbox.run("ingest s a.seq");
    sandbox.run("train s m --min-count 2");
    sandbox.run("snapshot s first.semlm");
    let (store, is_done) = (sandbox.store("s"), AtomicBool::new(false));
    let (oldest, mut published) = (store.model("m").unwrap(), vec![scores(&store, "m").unwrap()]);
    let oldest_fillers = || oldest.predict("w1 _", &Default::default()).unwrap();
    let fillers = oldest_fillers();
    let read = || {
        let (mut seen, mut options) = (Vec::new(), SnapshotOptions::default());
        options.force = true;
        while !is_done.load(Ordering::Relaxed) {
            seen.push(scores(&store, "m").unwrap());
            if seen.len() % 8 == 0 {
                store.verify().unwrap();
                store.snapshot(sandbox.path("beside.semlm"), &options).unwrap();
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        seen
    };
    let mut write = || {
        let mut options = IngestOptions::default();
        options.train = vec!["m".into()];
        for round in 0..rounds("SEMLM_GENERATIONS", 16) {
            match round % 8 {
                3 => sandbox.run(&format!("remove s {}", round - 1)),
                5 => sandbox.run("compact s"),
                7 => sandbox.run("restore first.semlm s --force"),
                _ => String::new(),
            };
            store.ingest_sequences(Some(&round.to_string()), text(&mut rng, 40).lines().map(Ok), &options).unwrap();
            published.push(scores(&store, "m").unwrap());
        }
    };
    let seen = std::thread::scope(|scope| {
        let (reader, writer) = (scope.spawn(read), scope.spawn(&mut write));
        let written = writer.join();
        is_done.store(true, Ordering::Relaxed);
        written.and(reader.join()).unwrap()
    });
    assert!(seen.iter().all(|scores| published.contains(scores)));
    assert!(seen.iter().dedup().count() > 2);
    assert_eq!(oldest_fillers(), fillers);
    assert_eq!(oldest.refreshed().unwrap().info(), store.model("m").unwrap().info());
    // To a reader that closes, all that was written since it opened looks like litter.
    drop(oldest);
    store.verify().unwrap();
    sandbox.run("verify beside.semlm");
}
