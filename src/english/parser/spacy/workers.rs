//! A pool of long-lived spaCy processes. It starts one whenever a thread finds none idle.

use std::env;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, MutexGuard};

use super::{Request, Row};
use crate::support::budget::locked;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

const INSTALL: &str = "pip install spacy click && python3 -m spacy download en_core_web_sm";
/// spaCy remembers every word that it has seen, so a worker is replaced after this many requests.
const REQUESTS_PER_WORKER: usize = 1000;

pub(crate) struct Spacy {
    python: Option<PathBuf>,
    monitor: Monitor,
    idle: Mutex<Vec<Worker>>,
}

impl Spacy {
    /// Without a `python`, the one that `tools/test` installed is used, or else `python3`.
    pub fn new(python: Option<PathBuf>, monitor: Monitor) -> Self {
        Self { python, monitor, idle: Mutex::default() }
    }

    fn interpreter(&self) -> PathBuf {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let caches = [variable("SEMLM_CACHE"), dirs::cache_dir().map(|cache| cache.join("semlm"))];
        let installed =
            || caches.iter().flatten().map(|cache| cache.join("spacy/bin/python")).find(|path| path.exists());
        self.python.clone().or_else(installed).unwrap_or_else(|| "python3".into())
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        locked(&self.idle)
    }

    fn start(&self, document: &str) -> Result<Worker> {
        let python = self.interpreter();
        Worker::start(&python).map_err(|cause| {
            Error::Parser(format!(
                "{document} has to be parsed, but {} cannot load spaCy and its model ({cause}); install them with \
                 `{INSTALL}`, or set SEMLM_PYTHON to a Python that has them. --parser builtin needs neither",
                python.display()
            ))
        })
    }

    /// The error is what became of a worker that died.
    fn ask(&self, mut worker: Worker, request: &Request) -> Result<Vec<Vec<Row>>, String> {
        let answer = worker.ask(request).map_err(|_| worker.last_words())?;
        if worker.requests < REQUESTS_PER_WORKER {
            self.idle().push(worker);
        }
        Ok(answer)
    }

    /// The sentences of part of the named document.
    pub(super) fn parse(&self, request: &Request, document: &str) -> Result<Vec<Vec<Row>>> {
        self.monitor.check()?;
        let idle = self.idle().pop();
        self.ask(idle.map_or_else(|| self.start(document), Ok)?, request).or_else(|cause| {
            self.monitor.check()?;
            self.monitor.warn(format!("the parser died on {document} ({cause}); restarting it"));
            self.ask(self.start(document)?, request).map_err(|cause| {
                Error::input(document, None, format!("the parser died twice on this document ({cause}); leave it out"))
            })
        })
    }
}

struct Worker {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// A file, since a pipe that nobody reads would fill and stop the worker.
    errors: File,
    requests: usize,
}

impl Worker {
    fn start(python: &Path) -> Result<Self, String> {
        let mut worker = Self::spawn(python).map_err(|cause| cause.to_string())?;
        // A start-up script may print before the worker does.
        let is_ready = worker.output.by_ref().lines().map_while(io::Result::ok).any(|line| line == "ready");
        if is_ready { Ok(worker) } else { Err(worker.last_words()) }
    }

    fn spawn(python: &Path) -> io::Result<Self> {
        let errors = tempfile::tempfile()?;
        let mut process = Command::new(python)
            .args(["-c", include_str!("worker.py")])
            .envs(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"].map(|name| (name, "1")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors.try_clone()?)
            .spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { process, input, output: BufReader::new(output), errors, requests: 0 })
    }

    fn ask(&mut self, request: &Request) -> io::Result<Vec<Vec<Row>>> {
        self.requests += 1;
        let mut line = serde_json::to_vec(request)?;
        line.push(b'\n');
        self.input.write_all(&line)?;
        line.clear();
        self.output.read_until(b'\n', &mut line)?;
        Ok(serde_json::from_slice(&line)?)
    }

    /// Ends the worker, and gives the last line of its error output, or else its exit status.
    fn last_words(&mut self) -> String {
        let status = self.stop().map_or_else(|cause| cause.to_string(), |status| status.to_string());
        let errors = self.errors.rewind().and_then(|()| io::read_to_string(&self.errors)).unwrap_or_default();
        errors.lines().rfind(|line| !line.trim().is_empty()).map_or(status, String::from)
    }

    fn stop(&mut self) -> io::Result<std::process::ExitStatus> {
        self.process.kill()?;
        self.process.wait()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}
