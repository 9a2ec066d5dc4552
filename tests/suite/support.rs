//! What the tests share: running the binary, and finding the real corpora.

#[path = "../needs/src/places.rs"]
mod places;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_semlm");

/// A scratch folder in which the binary runs. Command lines are split at spaces, outside single quotes.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        for (index, piece) in line.split('\'').enumerate() {
            if index % 2 == 1 {
                command.arg(piece)
            } else {
                command.args(piece.split_whitespace())
            };
        }
        command.current_dir(self.0.path()).env("SEMLM_CACHE", self.path("cache")).env_remove("SEMLM_PYTHON");
        command
    }

    pub fn output(&self, line: &str, input: &[u8]) -> Output {
        let piped = Stdio::piped;
        let mut child = self.command(line).stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        })
    }

    /// The stdout of a command that must succeed, given this stdin.
    pub fn pipe(&self, line: &str, input: &str) -> String {
        let output = self.output(line, input.as_bytes());
        assert!(output.status.success(), "semlm {line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn run(&self, line: &str) -> String {
        self.pipe(line, "")
    }

    pub fn json_lines(&self, line: &str, input: &str) -> Vec<Value> {
        let text = self.pipe(&format!("{line} --json"), input);
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The one object that a command prints under `--json`.
    pub fn json(&self, line: &str) -> Value {
        let mut objects = self.json_lines(line, "");
        assert_eq!(objects.len(), 1, "semlm {line}");
        objects.remove(0)
    }

    /// The stderr of a command that must succeed.
    pub fn warnings(&self, line: &str) -> String {
        self.stderr(line, 0)
    }

    /// The stderr of a command that must fail with status 1.
    pub fn error(&self, line: &str) -> String {
        self.stderr(line, 1)
    }

    /// The stderr of a command that must end with this status.
    pub fn stderr(&self, line: &str, status: i32) -> String {
        let output = self.output(line, b"");
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(status), "semlm {line}: {stderr}");
        stderr
    }
}

#[track_caller]
pub fn assert_contains(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in {text:?}");
}

/// Fails the test if `path` is missing. Outside CI, `#[needs]` has the test ignored before it comes to that.
#[track_caller]
fn required(path: PathBuf) -> PathBuf {
    assert!(path.exists(), "this test needs {}, which is not there", path.display());
    path
}

/// A file among the real corpora, for a test with `#[needs(corpora)]`.
pub fn corpus_file(name: &str) -> PathBuf {
    required(places::corpora(Path::new(env!("CARGO_MANIFEST_DIR"))).join(name))
}

/// The top folder of an archive among the real corpora, such as `ewt/ewt-dev`, unpacked once.
pub fn corpus(name: &str) -> PathBuf {
    let archive = corpus_file(&format!("{name}.tar.zst"));
    let unpacked = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace('/', "-"));
    if !unpacked.exists() {
        let staging = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut tar = Command::new("tar");
        tar.args(["--zstd", "--strip-components=1", "-xf"]).arg(archive).arg("-C").arg(staging.path());
        assert!(tar.status().unwrap().success());
        // Another test may have unpacked it meanwhile.
        let _ = std::fs::rename(staging.path(), &unpacked);
    }
    unpacked
}

/// One of KenLM's programs, for a test with `#[needs(kenlm)]`.
pub fn peer(program: &str) -> PathBuf {
    required(places::kenlm().join(program))
}

/// The Python that has spaCy, for a test with `#[needs(spacy)]`.
pub fn spacy() -> PathBuf {
    required(places::spacy())
}

/// `semlm-reader` for aarch64, for a test with `#[needs(reader)]`.
pub fn reader() -> PathBuf {
    required(places::reader())
}

/// Lines of 1 to `longest` units from `w1` to `w{types}`, whose frequencies fall with their numbers.
pub fn zipf_lines(random: &mut fastrand::Rng, lines: usize, longest: usize, types: usize) -> String {
    let mut line = || {
        let length = random.usize(1..=longest);
        let units = (0..length).map(|_| format!("w{}", ((types + 1) as f64).powf(random.f64()) as usize));
        units.collect::<Vec<_>>().join(" ") + "\n"
    };
    (0..lines).map(|_| line()).collect()
}
