//! Power loss. Each command that writes runs once under `strace`, and its calls are replayed on a simulated disk. At
//! many points of the replay, what was not yet synced is thrown away, and the rest is written out and examined.
//! `tools/crash-test` runs this at length.

mod disk;
mod trace;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use fastrand::Rng;
use itertools::Itertools;
use semlm::{Budget, Error, ModelKind, Store};

use crate::frozen;
use crate::stores::{copy_folder, rounds, text};
use crate::support::{Sandbox, assert_contains};
use disk::{Disk, Survival, read_tree, write_tree};
use trace::Event;

/// Each command, after the store or file that it writes. They run on the simulated disk, and their input lies beside it.
const SESSION: [(&str, &str); 26] = [
    ("new/folder/s", "ingest new/folder/s ../a.seq"),
    ("s", "ingest s ../a.seq ../b.jsonl --view tokens"),
    ("s", "train s ngram --order 2 --min-count 2"),
    ("s", "train s pmi --model pmi --window 1"),
    ("s", "train s index --model index"),
    ("s", "ingest s - --format sequences --follow --batches --train ngram"),
    ("s", "remove s b1 b2"),
    ("s", "merge s ../shard"),
    ("s", "train s ngram"),
    ("s", "train s skipgram --model skipgram --dim 2 --epochs 2 --window 1"),
    ("s", "train s cbow --model cbow --dim 2 --epochs 1 --window 1"),
    ("s", "train s lbl --model lbl --dim 2 --epochs 1 --window 1"),
    ("m.arpa", "export s ngram m.arpa --format arpa"),
    ("s", "import s imported m.arpa --format arpa"),
    ("s", "drop s pmi"),
    ("s", "compact s"),
    ("s.semlm", "snapshot s s.semlm"),
    ("restored/s", "restore s.semlm restored/s"),
    ("s", "train s ngram --fresh --keep-generations 1"),
    ("patch", "snapshot s patch --since s.semlm"),
    ("s.semlm", "apply s.semlm patch s.semlm --force"),
    ("s", "rollback s ngram"),
    ("saved", "salvage s saved"),
    ("s", "restore ../shard.semlm s --force"),
    ("v1", "migrate v1"),
    ("also-v1", "ingest also-v1 ../a.seq"),
];

/// What a user can see of a store or a file. It is the default if that is not there.
#[derive(Clone, Debug, Default, PartialEq)]
struct State {
    /// The hash of a file.
    file: Option<u64>,
    schema: u32,
    documents: BTreeMap<String, usize>,
    /// Each model's kind, generation and size. `verify` has checked its content.
    models: BTreeMap<String, (ModelKind, u64, u64)>,
}

fn store(path: &Path) -> Store {
    Store::create(path).unwrap().with_budget(Budget::for_queries().with_threads(1))
}

/// Fails if a store does not verify.
fn state(path: &Path) -> Result<State, Error> {
    if path.is_file() {
        return Ok(State { file: Some(xxhash_rust::xxh3::xxh3_64(&std::fs::read(path).unwrap())), ..State::default() });
    }
    if path.read_dir().map_or(true, |mut entries| entries.next().is_none()) {
        return Ok(State::default());
    }
    let (store, mut documents) = (store(path), BTreeMap::new());
    if store.verify()?.documents > 0 {
        store.for_each_document(|document| {
            *documents.entry(document.name).or_default() += 1;
            Ok(())
        })?;
    }
    let info = store.info()?;
    let models = info.models.into_iter().map(|(name, model)| (name, (model.kind, model.generation, model.bytes)));
    Ok(State { file: None, schema: info.schema, documents, models: models.collect() })
}

/// One command as it really ran.
struct Recording {
    target: &'static str,
    line: &'static str,
    disk_before: Disk,
    events: Vec<Event>,
    before: State,
    after: State,
}

impl Recording {
    fn follows(&self) -> bool {
        self.line.contains("--follow")
    }

    /// Whether `found` is allowed once the command has printed so many lines, or has ended.
    fn allows(&self, found: &State, printed: usize, has_ended: bool) -> bool {
        let Self { before, after, .. } = self;
        if has_ended || (printed > 0 && !self.follows()) {
            return found == after;
        }
        // A restore takes one step. Other commands may commit a part of their work.
        if self.line.starts_with("restore") || self.line.starts_with("salvage") || found.file.is_some() {
            return found == before || found == after;
        }
        let states = [found, before, after];
        let has_documents = states.iter().flat_map(|state| state.documents.keys()).all(|name| {
            let [found, before, after] = states.map(|state| state.documents.get(name).copied().unwrap_or(0));
            (before.min(after)..=before.max(after)).contains(&found)
        });
        let has_models = states.iter().flat_map(|state| state.models.keys()).all(|name| {
            let [found, before, after] = states.map(|state| state.models.get(name).map_or(0, |model| model.1));
            found == after || (before..after).contains(&found) || found == before
        });
        // A follower acknowledges each batch, which is one document here, with a line.
        let [count, count_before, count_after] = states.map(|state| state.documents.values().sum::<usize>());
        let has_batches = !self.follows() || count >= count_after.min(count_before + printed);
        has_documents && has_models && has_batches && (before.schema..=after.schema).contains(&found.schema)
    }

    /// The points at which a loss differs from one just before: after so many events.
    fn cuts(&self) -> Vec<usize> {
        let mut disk = self.disk_before.clone();
        let matters = |event: &Event| disk.apply(event).is_some() || matches!(event, Event::Print { .. });
        self.events.iter().positions(matters).map(|index| index + 1).collect()
    }

    /// Loses power after `cut` events, and says what is wrong with the remains, if anything.
    fn lose_power(&self, cut: usize, mut survival: Survival, scratch: &Path) -> Result<(), String> {
        let (mut disk, mut printed) = (self.disk_before.clone(), 0);
        for event in &self.events[..cut] {
            disk.apply(event);
            printed += if let Event::Print { lines } = event { *lines } else { 0 };
        }
        let _ = std::fs::remove_dir_all(scratch);
        write_tree(&disk.after_loss(&mut survival, |entry| Path::new(self.target).starts_with(entry)), scratch);
        let (target, place) =
            (scratch.join(self.target), format!("{}, after {cut} of {} calls", self.line, self.events.len()));
        let found = state(&target).map_err(|error| format!("{place}: {error}"))?;
        if !self.allows(&found, printed, cut == self.events.len()) {
            return Err(format!("{place}: found {found:?}, between {:?} and {:?}", self.before, self.after));
        }
        if self.after.file.is_none() {
            let store = store(&target);
            let written =
                store.ingest_sequences(None, ["w1 w2"].map(Ok), &Default::default()).and_then(|_| store.info());
            let documents = written.map_err(|error| format!("{place}, at the next write: {error}"))?.documents;
            assert_eq!(documents as usize, found.documents.values().sum::<usize>() + 1, "{place}");
        }
        Ok(())
    }
}

/// Runs these commands. The sandbox's `scratch` is free for what a loss leaves.
fn record(session: &[(&'static str, &'static str)], rng: &mut Rng) -> (Sandbox, Vec<Recording>) {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", text(rng, 60));
    sandbox.write("b.jsonl", (0..4).map(|id| format!("{{\"id\": \"b{id}\", \"text\": \"w1 w{id} w2\"}}\n")).join(""));
    sandbox.store("shard").ingest_sequences(Some("shard"), text(rng, 20).lines().map(Ok), &Default::default()).unwrap();
    sandbox.store("shard").snapshot(sandbox.path("shard.semlm"), &Default::default()).unwrap();
    let first_format = frozen::copy_of(1);
    ["disk/v1", "disk/also-v1"].iter().for_each(|name| copy_folder(&first_format.path("store"), &sandbox.path(name)));

    let (root, log): (PathBuf, _) = (sandbox.path("disk").canonicalize().unwrap(), sandbox.path("calls"));
    let mut disk = Disk::new(&root);
    let run = |&(target, line): &(&'static str, &'static str)| {
        let (disk_before, before) = (disk.clone(), state(&root.join(target)).unwrap());
        let mut command = trace::traced(&format!("{line} --threads 1 --quiet"), &root, &log);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("strace is installed");
        let (mut input, mut output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for _ in (0..4).filter(|_| line.contains("--follow")) {
            input.write_all(text(rng, 1).as_bytes()).unwrap();
            output.next().unwrap().unwrap();
        }
        drop(input);
        output.for_each(drop);
        assert!(child.wait().unwrap().success(), "{line}");
        let events = trace::events(&std::fs::read_to_string(&log).unwrap(), &root);
        events.iter().for_each(|event| _ = disk.apply(event));
        let (simulated, real) = (disk.after_loss(&mut Survival::Everything, |_| true), read_tree(&root));
        let differing = simulated.keys().chain(real.keys()).find(|&path| simulated.get(path) != real.get(path));
        assert_eq!(differing, None, "{line}: the simulated disk is not the real one");
        Recording { target, line, disk_before, events, before, after: state(&root.join(target)).unwrap() }
    };
    let recordings = session.iter().map(run).collect();
    (sandbox, recordings)
}

#[test]
fn a_power_loss_loses_nothing_acknowledged() {
    let mut rng = Rng::with_seed(rounds("SEMLM_SEED", 1) as u64);
    let (sandbox, recordings) = record(&SESSION, &mut rng);
    let (scratch, each) = (sandbox.path("scratch"), rounds("SEMLM_LOSSES", 42).div_ceil(SESSION.len()));
    let mut points = BTreeSet::new();
    for recording in &recordings {
        // The hardest points come first: just as the work is acknowledged.
        let is_printed = |&cut: &usize| matches!(recording.events[cut - 1], Event::Print { .. });
        let (mut hardest, mut others): (Vec<_>, Vec<_>) = recording.cuts().into_iter().partition(is_printed);
        if hardest.is_empty() {
            hardest.push(recording.events.len());
        }
        rng.shuffle(&mut others);
        let strict = hardest.iter().map(|&cut| (cut, true));
        // Each other point is tried once with nothing unsynced kept, and then again and again with a random part of it.
        let passes = (0..).flat_map(|pass| (0..).zip(&others).map(move |(index, &cut)| (cut, pass == index % 2)));
        for (cut, is_strict) in strict.chain(passes).take(each) {
            let survival = if is_strict { Survival::Nothing } else { Survival::Random(rng.fork()) };
            recording.lose_power(cut, survival, &scratch).unwrap();
            points.insert((recording.line, cut));
        }
    }
    println!(
        "power losses survived: {} at {} points of {} commands",
        each * SESSION.len(),
        points.len(),
        SESSION.len()
    );
}

#[test]
fn a_missing_sync_is_noticed() {
    let (sandbox, mut recordings) = record(&SESSION[..1], &mut Rng::with_seed(1));
    let (mut recording, scratch) = (recordings.remove(0), sandbox.path("scratch"));
    let events = recording.events.clone();
    let mut without_syncs_of = |name: &str| {
        let is_named = |path: &Path| path.file_name().is_some_and(|file| file.to_string_lossy().contains(name));
        let is_kept = |event: &&Event| !matches!(event, Event::SyncBegin { path, .. } if is_named(path));
        recording.events = events.iter().filter(is_kept).cloned().collect();
        recording.lose_power(recording.events.len(), Survival::Nothing, &scratch)
    };
    without_syncs_of("no such file").unwrap();
    for name in ["disk", "folder", "MANIFEST", ".sst"] {
        assert_contains(&without_syncs_of(name).unwrap_err(), "ingest new/folder/s");
    }
}
