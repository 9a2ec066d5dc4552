//! What the tests of operating a store share.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fastrand::Rng;
use itertools::Itertools;
use semlm::{Budget, Store, TrainOptions, View};

use crate::support::{BINARY, Sandbox};

/// Lines of units whose frequencies fall off steeply.
pub fn text(rng: &mut Rng, lines: usize) -> String {
    let mut line = || (0..rng.usize(2..12)).map(|_| format!("w{}", 300f64.powf(rng.f64()) as u32)).join(" ") + "\n";
    (0..lines).map(|_| line()).collect()
}

/// A number of rounds: `short` in the suite, or what the environment variable says.
pub fn rounds(variable: &str, short: usize) -> usize {
    std::env::var(variable).map_or(short, |number| number.parse().unwrap())
}

/// Every file and folder below `folder`, with its size and time.
pub fn listing(folder: &Path) -> BTreeMap<PathBuf, (u64, SystemTime)> {
    let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten();
    let described = |entry: walkdir::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((entry.into_path(), (metadata.len(), metadata.modified().ok()?)))
    };
    entries.filter_map(described).collect()
}

/// Copies the files of a store, or of any folder without subfolders that matter.
pub fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for file in listing(from).into_keys().filter(|path| path.is_file()) {
        std::fs::copy(&file, to.join(file.file_name().unwrap())).unwrap();
    }
}

/// A model's scores of some fixed lines.
pub fn scores(store: &Store, model: &str) -> semlm::Result<Vec<f64>> {
    let lines = text(&mut Rng::with_seed(0), 12);
    let model = store.model(model)?;
    lines.lines().map(|line| Ok(model.score(line, &Default::default())?.log10)).collect()
}

pub fn assert_same_scores(left: &[f64], right: &[f64]) {
    assert!(left.iter().zip_eq(right).all(|(left, right)| (left - right).abs() < 1e-9), "{left:?} != {right:?}");
}

impl Sandbox {
    pub fn append(&self, name: &str, content: impl AsRef<[u8]>) {
        let mut file = std::fs::File::options().append(true).create(true).open(self.path(name)).unwrap();
        file.write_all(content.as_ref()).unwrap();
    }

    /// The stdout of a bash script that must succeed. It may mount file systems, which only it sees. `$0` is the binary.
    pub fn run_with_own_mounts(&self, script: &str) -> String {
        let mut shell = std::process::Command::new("unshare");
        shell.args(["--map-root-user", "--mount", "bash", "-c", script, BINARY]).current_dir(self.path(""));
        let output = shell.output().unwrap();
        let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(output.status.success(), "{printed}{errors}");
        printed.into()
    }

    pub fn rename(&self, from: &str, to: &str) {
        std::fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn store(&self, name: &str) -> Store {
        Store::create(self.path(name)).unwrap().with_budget(Budget::for_queries().with_threads(1))
    }

    /// How many documents a command added and skipped.
    pub fn counts(&self, line: &str) -> (u64, u64) {
        let counts = self.json(line);
        (counts["added"].as_u64().unwrap(), counts["skipped"].as_u64().unwrap())
    }

    /// The sequences and units of a store's `tokens` view.
    pub fn size(&self, store: &str) -> (u64, u64) {
        let views = self.store(store).info().map(|info| info.views).unwrap_or_default();
        views.get(&View::Tokens).map_or((0, 0), |view| (view.sequences, view.tokens))
    }

    /// The names of a store's documents, in order.
    pub fn names(&self, store: &str) -> Vec<String> {
        let mut names = Vec::new();
        let note = |document: semlm::DocumentInfo| {
            names.push(document.name);
            Ok(())
        };
        self.store(store).for_each_document(note).unwrap();
        names
    }

    /// Checks that a store is sound, and that its model `m`, created or updated, is the one that `lines` give at once.
    #[track_caller]
    pub fn assert_holds(&self, store: &str, lines: &str) {
        let (store, batch) = (self.store(store), Sandbox::new());
        let batch = batch.store("s");
        batch.ingest_sequences(None, lines.lines().map(Ok), &Default::default()).unwrap();
        assert_eq!(store.info().unwrap().views[&View::Tokens], batch.info().unwrap().views[&View::Tokens]);
        let [found, wanted] = [&store, &batch].map(|store| {
            let mut options = TrainOptions::default();
            options.view = Some(View::Tokens);
            (store.train("m", &options).unwrap().ngrams, scores(store, "m").unwrap())
        });
        assert_eq!(found.0, wanted.0);
        assert_same_scores(&found.1, &wanted.1);
        store.verify().unwrap();
    }
}
