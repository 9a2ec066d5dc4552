//! `salvage`, after each file of a store is lost or damaged in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;
use semlm::{Error, Salvaged, TrainOptions, View};

use crate::frozen;
use crate::stores::{assert_same_scores, copy_folder, listing, rounds, scores, text};
use crate::support::{Sandbox, assert_contains};

/// The store `s`, and what is known of it without asking `salvage`.
struct History {
    sandbox: Sandbox,
    /// The lines of each document that remains.
    documents: BTreeMap<String, String>,
    scores: BTreeMap<String, Vec<f64>>,
    /// The documents or the model that the command which wrote each table was about.
    subjects: BTreeMap<String, &'static str>,
}

fn files(store: &Path) -> Vec<String> {
    let paths = listing(store).into_keys().filter(|path| path.is_file());
    paths.map(|path| path.file_name().unwrap().to_str().unwrap().to_owned()).collect()
}

/// A table's column family, from its properties. A model's runs have none.
fn family(table: &Path) -> Option<&'static str> {
    let bytes = std::fs::read(table).unwrap();
    let is_named = |name: &&str| memchr::memmem::find(&bytes, format!("name{name}").as_bytes()).is_some();
    ["catalog", "documents", "sequences"].into_iter().find(is_named)
}

impl History {
    /// It has a model in two generations, one that has yet to unlearn, one that was dropped, and a removed document.
    /// It is short enough that the corpus is never compacted, so each of its tables holds the work of one command.
    fn new() -> Self {
        let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
        let sizes = [("a", 2500), ("b", 30), ("gone", 10), ("c", 30)];
        let mut documents = BTreeMap::from(sizes.map(|(name, lines)| (format!("{name}.seq"), text(&mut rng, lines))));
        documents.iter().for_each(|(name, lines)| sandbox.write(name, lines));
        let mut subjects = BTreeMap::new();
        for (line, subject) in [
            ("ingest s a.seq", "a.seq"),
            ("train s m --order 2 --min-count 30", "m"),
            ("train s dropped --order 1 --min-count 30", "dropped"),
            ("ingest s b.seq gone.seq", "b.seq"),
            ("train s m", "m"),
            ("train s vectors --model cbow --dim 2 --epochs 1 --window 1 --min-count 300", "vectors"),
            ("remove s gone.seq", "gone.seq"),
            ("drop s dropped", "dropped"),
            ("ingest s c.seq", "c.seq"),
        ] {
            sandbox.run(line);
            files(&sandbox.path("s")).into_iter().for_each(|file| _ = subjects.entry(file).or_insert(subject));
        }
        documents.remove("gone.seq");
        let scores = ["m", "vectors"].map(|name| (name.into(), scores(&sandbox.store("s"), name).unwrap())).into();
        Self { sandbox, documents, scores, subjects }
    }

    /// Salvages a damaged copy of the store into `new`, and checks what must hold after any damage.
    fn salvage(&self, damage: impl FnOnce(&Path)) -> Salvaged {
        let (old, new) = (self.sandbox.store("old"), self.sandbox.store("new"));
        [&old, &new].iter().for_each(|store| _ = std::fs::remove_dir_all(store.path()));
        copy_folder(&self.sandbox.path("s"), old.path());
        damage(old.path());
        let before = listing(old.path());
        let salvaged = old.salvage(new.path()).unwrap();
        assert_eq!(listing(old.path()), before);
        let verified = new.verify().unwrap();
        assert_eq!((verified.documents, &verified.models), (salvaged.documents, &salvaged.models));
        salvaged
    }

    /// Checks that exactly these documents and models are lost, and that the rest is as it was.
    #[track_caller]
    fn assert_lost(&self, salvaged: &Salvaged, lost: &[&str], file: &str) {
        let (new, context) = (self.sandbox.store("new"), format!("without {file}: {salvaged:?}"));
        let (lost_documents, kept): (Vec<_>, Vec<_>) =
            self.documents.keys().partition(|name| lost.contains(&&name[..]));
        let (lost_models, models): (Vec<_>, Vec<_>) =
            self.scores.keys().cloned().partition(|it| lost.contains(&&it[..]));
        assert!(!salvaged.uncertain, "{context}");
        assert_eq!(self.sandbox.names("new").iter().collect_vec(), kept, "{context}");
        assert_eq!((&salvaged.models, &salvaged.lost_models), (&models, &lost_models), "{context}");
        assert_eq!(salvaged.lost_documents, lost_documents.len() as u64, "{context}");
        let lost_lines: usize = lost_documents.iter().map(|&name| self.documents[name].lines().count()).sum();
        assert_eq!(salvaged.lost_sequences, lost_lines as u64, "{context}");
        assert!(salvaged.lost_names.iter().all(|name| lost_documents.contains(&name)), "{context}");
        for name in &models {
            assert_eq!(scores(&new, name).unwrap(), self.scores[name], "{context}");
        }
    }

    /// Checks that ingesting again and updating `m` gives a fresh model's scores, or is refused.
    fn assert_catches_up(&self, salvaged: &Salvaged, fresh: &[f64]) {
        let new = self.sandbox.store("new");
        new.ingest(&self.documents.keys().map(|name| self.sandbox.path(name)).collect_vec(), &Default::default())
            .unwrap();
        assert_eq!(self.sandbox.size("new"), self.sandbox.size("s"), "{salvaged:?}");
        if salvaged.not_updatable.contains(&"m".into()) {
            assert!(matches!(new.train("m", &Default::default()), Err(Error::Unsupported(_))));
        } else if salvaged.models.contains(&"m".into()) {
            new.train("m", &Default::default()).unwrap();
            assert_same_scores(&scores(&new, "m").unwrap(), fresh);
        }
    }

    fn fresh_scores(&self) -> Vec<f64> {
        let (store, mut options) = (self.sandbox.store("fresh"), TrainOptions::default());
        store
            .ingest_sequences(None, self.documents.values().flat_map(|it| it.lines()).map(Ok), &Default::default())
            .unwrap();
        (options.order, options.min_count) = (Some(2), Some(30));
        store.train("m", &options).unwrap();
        scores(&store, "m").unwrap()
    }

    /// What cannot be recovered without this file.
    fn dependants(&self, file: &str) -> Vec<&'static str> {
        let subject = self.subjects[file];
        match file.ends_with(".sst").then(|| family(&self.sandbox.path("s").join(file))) {
            Some(None) => vec![subject],
            Some(Some("documents" | "sequences")) if self.documents.contains_key(subject) => vec![subject],
            _ => Vec::new(),
        }
    }

    fn table(&self, subject: &str, wanted: &str) -> String {
        let store = self.sandbox.path("s");
        let is_wanted = |file: &String| self.subjects[file] == subject && family(&store.join(file)) == Some(wanted);
        files(&store).into_iter().filter(|file| file.ends_with(".sst")).find(is_wanted).unwrap()
    }
}

fn flip(file: &Path, at: impl FnOnce(usize) -> usize) {
    let mut bytes = std::fs::read(file).unwrap();
    let at = at(bytes.len());
    bytes[at] ^= 4;
    std::fs::write(file, bytes).unwrap();
}

#[test]
fn each_lost_file_costs_only_what_was_in_it() {
    let history = History::new();
    let (fresh, mut all_lost) = (history.fresh_scores(), BTreeSet::new());
    for file in files(&history.sandbox.path("s")) {
        let salvaged = history.salvage(|old| std::fs::remove_file(old.join(&file)).unwrap());
        let lost = history.dependants(&file);
        history.assert_lost(&salvaged, &lost, &file);
        let is_dispensable = ["IDENTITY", "LOCK", "OPTIONS", "RESERVE", ".log"].iter().any(|name| file.contains(name));
        match history.sandbox.store("old").verify() {
            Ok(_) => assert!(is_dispensable, "the loss of {file} went unnoticed"),
            Err(error) => assert_contains(&error.to_string(), "semlm salvage"),
        }
        // `m` has yet to subtract the removed document, and only the MANIFEST can show that all of that is there.
        let is_journal = family(&history.sandbox.path("s").join(&file)) == Some("sequences");
        if !lost.iter().any(|name| name.ends_with(".seq")) && !is_journal && !file.starts_with("MANIFEST") {
            assert!(salvaged.not_updatable.is_empty(), "without {file}: {salvaged:?}");
        }
        if is_journal && lost.len() == 1 {
            assert_eq!(salvaged.lost_names, lost);
        }
        history.assert_catches_up(&salvaged, &fresh);
        all_lost.extend(lost);
    }
    assert_eq!(Vec::from_iter(all_lost), ["a.seq", "b.seq", "c.seq", "m", "vectors"]);
}

#[test]
fn each_damaged_file_costs_at_most_what_was_in_it() {
    let (history, mut rng) = (History::new(), Rng::with_seed(rounds("SEMLM_SEED", 1) as u64));
    for file in files(&history.sandbox.path("s")) {
        let length = history.sandbox.path("s").join(&file).metadata().unwrap().len();
        for _ in (0..rounds("SEMLM_FLIPS", 4).div_ceil(4)).filter(|_| length > 0) {
            let salvaged = history.salvage(|old| match rng.u8(..4) {
                0 => std::fs::File::options()
                    .write(true)
                    .open(old.join(&file))
                    .unwrap()
                    .set_len(rng.u64(..length))
                    .unwrap(),
                _ => flip(&old.join(&file), |length| rng.usize(..length)),
            });
            let kept = [history.sandbox.names("new"), salvaged.models.clone()].concat();
            let lost = history.dependants(&file).into_iter().filter(|&name| !kept.contains(&name.into())).collect_vec();
            history.assert_lost(&salvaged, &lost, &file);
        }
    }
}

#[test]
fn a_damaged_block_costs_only_its_own_documents() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(2));
    let record =
        |number| serde_json::json!({"id": format!("d{number}"), "text": text(&mut rng, 60)}).to_string() + "\n";
    sandbox.write("a.jsonl", (0..100).map(record).join(""));
    sandbox.run("ingest s a.jsonl --view tokens");
    sandbox.run("compact s");
    let tables =
        listing(&sandbox.path("s")).into_keys().filter(|path| path.is_file() && family(path) == Some("sequences"));
    flip(&tables.exactly_one().unwrap(), |length| length / 2);

    let printed = sandbox.run("salvage s new");
    let lost =
        (0..100).map(|number| format!("d{number}")).filter(|name| !sandbox.names("new").contains(name)).collect_vec();
    assert!((1..30).contains(&lost.len()), "{printed}");
    lost.iter().for_each(|name| assert_contains(&printed, &format!("lost document: {name}\n")));
    assert_eq!(sandbox.counts("ingest new a.jsonl --view tokens").0, lost.len() as u64);
    assert_eq!(sandbox.size("new"), sandbox.size("s"));
}

#[test]
fn what_was_removed_does_not_come_back_in_silence() {
    let history = History::new();
    let removal = ["documents", "sequences"].map(|family| history.table("gone.seq", family));
    let salvaged = history.salvage(|old| removal.iter().for_each(|file| std::fs::remove_file(old.join(file)).unwrap()));
    assert!(history.sandbox.names("new").contains(&"gone.seq".into()) && salvaged.uncertain);
    assert_eq!(salvaged.not_updatable, salvaged.models);
    assert_contains(&history.sandbox.warnings("salvage old again"), "removed documents");
}

#[test]
fn the_loss_of_both_copies_of_a_models_record_is_not_silent() {
    let sandbox = Sandbox::new();
    ["a.seq", "b.seq"].iter().for_each(|name| sandbox.write(name, "w1 w2\n"));
    let [_, older, newer, _] = ["ingest s a.seq", "compact s", "train s m --order 1", "ingest s b.seq"].map(|line| {
        sandbox.run(line);
        files(&sandbox.path("s"))
    });
    let written = newer.iter().filter(|file| file.ends_with(".sst") && !older.contains(file));
    let copies = written.map(|file| sandbox.path("s").join(file)).filter(|file| family(file).is_some()).collect_vec();
    assert_eq!(copies.len(), 2);
    copies.iter().for_each(|file| std::fs::remove_file(file).unwrap());
    let salvaged = sandbox.store("s").salvage(sandbox.path("new")).unwrap();
    assert!(salvaged.uncertain && salvaged.models.is_empty() && salvaged.documents == 2, "{salvaged:?}");
}

#[test]
fn a_store_of_the_first_format_is_salvaged_with_its_answers() {
    let sandbox = frozen::copy_of(1);
    let views = sandbox.store("store").info().unwrap().views;
    std::fs::remove_file(sandbox.path("store/CURRENT")).unwrap();
    assert_contains(&sandbox.run("salvage store new"), "nothing is lost");
    frozen::assert_recorded_answers(&sandbox, "new");

    std::fs::remove_file(
        sandbox
            .path("store")
            .join(files(&sandbox.path("store")).iter().find(|file| file.starts_with("MANIFEST")).unwrap()),
    )
    .unwrap();
    let salvaged = sandbox.store("store").salvage(sandbox.path("rebuilt")).unwrap();
    assert_eq!(salvaged.models, sandbox.store("new").verify().unwrap().models);
    assert_eq!(sandbox.store("rebuilt").info().unwrap().views[&View::Tokens], views[&View::Tokens]);
    sandbox.run("verify rebuilt");
}

#[test]
fn salvage_writes_only_to_a_new_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "w1 w2\n");
    for line in ["ingest s a.seq", "ingest other a.seq", "snapshot s s.semlm"] {
        sandbox.run(line);
    }
    let before = listing(&sandbox.path(""));
    assert_contains(&sandbox.stderr("salvage s s", 2), "never writes");
    assert_contains(&sandbox.stderr("salvage s s/inner/new", 2), "never writes");
    assert_contains(&sandbox.error("salvage s other"), "exists");
    assert_contains(&sandbox.error("salvage s.semlm new"), "snapshot");
    assert_contains(&sandbox.error("salvage nothing new"), "no store");
    assert_eq!(listing(&sandbox.path("")), before);
}
