//! Following files and folders as they grow.

use std::fs::Metadata;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crossbeam_channel::{Receiver, TryRecvError};
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::feed::{Watch, inode};
use super::ingestion::Ingestion;
use super::{IngestBatch, Ingested};
use crate::corpus::{self, InputFormat, Source};
use crate::support::budget::MIB;
use crate::support::error::{AtPath, Error, Result};
use crate::support::limits::MAX_LINE_BYTES;
use crate::support::stamp::stamp;

/// A file that is not read line by line must have been left alone for this long.
const SETTLING: Duration = Duration::from_secs(2);
const FEED_SWEEP_INTERVAL: Duration = Duration::from_secs(60);
/// How soon a stop is noticed while waiting.
const NAP: Duration = Duration::from_millis(20);
const PIPE_CHUNK_BYTES: usize = 64 << 10;
const PIPE_BATCH_BYTES: usize = 4 * MIB;

/// The files, folders and pipe to follow.
pub(crate) struct Followed {
    watched: Vec<Watched>,
    pipe: Option<Pipe>,
}

impl Followed {
    pub fn open(paths: &[impl AsRef<Path>], format: Option<InputFormat>) -> Result<Self> {
        let (mut watched, mut pipe) = (Vec::new(), None);
        for path in paths.iter().map(AsRef::as_ref) {
            match corpus::discover(path, format).next().transpose()? {
                Some(source) if !path.is_dir() && (source.path.is_none() || !path.is_file()) => {
                    if pipe.replace(Pipe::open(source)?).is_some() {
                        return Err(Error::Usage("only one pipe can be followed; join them first".into()));
                    }
                }
                _ => watched.push(Watched { path: path.into(), stamps: HashMap::default(), inodes: [None; 2] }),
            }
        }
        Ok(Self { watched, pipe })
    }

    pub fn has_pipe(&self) -> bool {
        self.pipe.is_some()
    }
}

impl Ingestion<'_> {
    /// Adds what is new every `interval`, until it is stopped or the input ends.
    pub fn follow(
        &mut self,
        Followed { mut watched, mut pipe }: Followed,
        interval: Duration,
        mut each: impl FnMut(IngestBatch) -> Result<()>,
    ) -> Result<()> {
        self.watch = Some(Watch::default());
        let (mut last_sweep, mut is_first) = (Instant::now(), true);
        loop {
            let (started, before) = (self.begin_batch(), self.counts);
            let revision = self.writer.db().corpus()?.revision;
            let is_last = self.monitor.is_stopped();
            match self.look(&mut watched, &mut pipe, is_last) {
                // A signal from the terminal also reaches the parser's processes.
                Err(Error::Interrupted | Error::Parser(_)) if self.monitor.is_stopped() => {}
                outcome => outcome?,
            }
            self.expire()?;
            if last_sweep.elapsed() > FEED_SWEEP_INTERVAL {
                self.forget_lost_files()?;
                last_sweep = Instant::now();
            }
            if std::mem::take(&mut is_first) || self.writer.db().corpus()?.revision != revision {
                self.publish()?;
            }
            let documents = self.counts.since(before);
            if documents.added + documents.removed > 0 {
                each(IngestBatch { documents, seconds: started.elapsed().as_secs_f64() })?;
            }
            if is_last || (watched.is_empty() && pipe.is_none()) {
                return Ok(());
            }
            let is_behind = || pipe.as_ref().is_some_and(|pipe| pipe.chunks.is_full());
            while started.elapsed() < interval && !self.monitor.is_stopped() && !is_behind() {
                std::thread::sleep(NAP.min(interval));
            }
        }
    }
}

impl Ingested {
    fn since(self, before: Self) -> Self {
        let Self { added, skipped, removed } = self;
        Self { added: added - before.added, skipped: skipped - before.skipped, removed: removed - before.removed }
    }
}

impl Ingestion<'_> {
    /// Adds what is new since the last look. At the end only the pipe is read, since files can wait for the next run.
    fn look(&mut self, watched: &mut [Watched], pipe: &mut Option<Pipe>, is_last: bool) -> Result<()> {
        if let Some(open) = pipe {
            let (lines_passed, bytes) = (open.lines_passed, open.take_lines()?);
            if !bytes.is_empty() {
                // What a pipe has given cannot be read again, so a stop must not cut it short.
                self.monitor = self.plan.monitor.unstoppable();
                self.add_piped_lines(&bytes[..], &open.source, lines_passed)?;
                self.monitor = self.plan.monitor.clone();
            }
            pipe.take_if(|pipe| pipe.has_ended);
        }
        for watched in watched.iter_mut().filter(|_| !is_last) {
            let mut stamps = HashMap::default();
            let rotated = watched.rotated_file(self.plan.format);
            let sources = rotated.into_iter().chain(corpus::discover(&watched.path, self.plan.format).flatten());
            self.add_sources(sources.filter(|source| has_changed(source, &watched.stamps, &mut stamps)).map(Ok))?;
            for path in self.watch.iter_mut().flat_map(|watch| watch.deferred.drain(..)) {
                stamps.remove(&path_hash(&path));
            }
            watched.stamps = stamps;
        }
        Ok(())
    }
}

/// A file or folder that is being followed.
struct Watched {
    path: PathBuf,
    /// For each file that has been read, by the hash of its path, a hash of its size and times.
    stamps: HashMap<u64, u64>,
    /// If it is a file: the inode that it has, and the one that it had before.
    inodes: [Option<u64>; 2],
}

impl Watched {
    /// The file that was at this path before it was rotated, which may have had more lines since the last look.
    fn rotated_file(&mut self, format: Option<InputFormat>) -> Option<Source> {
        let present = self.path.metadata().ok().filter(Metadata::is_file).map(|metadata| inode(&metadata));
        if present != self.inodes[0] {
            self.inodes = [present, self.inodes[0].or(self.inodes[1])];
        }
        let former = self.inodes[1].take().filter(|&former| Some(former) != present)?;
        let format = format.or_else(|| InputFormat::of(&self.path))?;
        let mut neighbours = std::path::absolute(&self.path).ok()?.parent()?.read_dir().ok()?.flatten();
        let renamed = neighbours.find(|entry| entry.metadata().is_ok_and(|metadata| inode(&metadata) == former))?;
        self.inodes[1] = Some(former);
        let source = corpus::discover(&renamed.path(), Some(format)).next()?.ok();
        source.filter(|_| matches!(format, InputFormat::Sequences | InputFormat::Jsonl))
    }
}

fn path_hash(path: &Path) -> u64 {
    xxh3_64(path.as_os_str().as_encoded_bytes())
}

/// Whether `source` should be read now. Notes in `stamps` the state in which it has been read.
fn has_changed(source: &Source, known: &HashMap<u64, u64>, stamps: &mut HashMap<u64, u64>) -> bool {
    let Some((key, Ok(file))) = source.path.as_deref().map(|path| (path_hash(path), path.metadata())) else {
        return false;
    };
    // Unlike the modification time, the time of the last change cannot be set back.
    let changed = UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    let stamp = stamp(&file);
    let is_read_by_line = matches!(source.format, InputFormat::Sequences | InputFormat::Jsonl) && !source.is_packed();
    if !is_read_by_line && SystemTime::now().duration_since(changed).is_ok_and(|age| age < SETTLING) {
        return false;
    }
    stamps.insert(key, stamp);
    known.get(&key) != Some(&stamp)
}

/// Standard input or a named pipe, read by a thread of its own so that waiting for it holds nothing up.
struct Pipe {
    source: Source,
    chunks: Receiver<Result<Vec<u8>>>,
    /// What has arrived since the last whole line.
    pending: Vec<u8>,
    lines_passed: u64,
    has_ended: bool,
}

impl Pipe {
    fn open(source: Source) -> Result<Self> {
        if !matches!(source.format, InputFormat::Sequences | InputFormat::Jsonl) {
            return Err(Error::Usage(
                "a followed pipe must hold sequences or jsonl, which have a record a line".into(),
            ));
        }
        let (sender, chunks) = crossbeam_channel::bounded(PIPE_BATCH_BYTES / PIPE_CHUNK_BYTES);
        let opened = source.clone();
        let pump = move |send: &dyn Fn(Vec<u8>) -> bool| {
            let mut reader = opened.open()?;
            let mut buffer = vec![0; PIPE_CHUNK_BYTES];
            loop {
                match reader.read(&mut buffer) {
                    Ok(read) if read > 0 && send(buffer[..read].to_vec()) => {}
                    Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                    outcome => return outcome.map(drop).at(opened.label()),
                }
            }
        };
        let reading = std::thread::Builder::new().spawn(move || {
            if let Err(error) = pump(&|chunk| sender.send(Ok(chunk)).is_ok()) {
                // Nobody is left to tell if this fails.
                let _ = sender.send(Err(error));
            }
        });
        io::Result::at(reading, source.label())?;
        Ok(Self { source, chunks, pending: Vec::new(), lines_passed: 0, has_ended: false })
    }

    /// The whole lines that have arrived.
    fn take_lines(&mut self) -> Result<Vec<u8>> {
        let limit = self.pending.len() + PIPE_BATCH_BYTES;
        while self.pending.len() < limit {
            match self.chunks.try_recv() {
                Ok(chunk) => self.pending.extend(chunk?),
                Err(emptiness) => {
                    self.has_ended = emptiness == TryRecvError::Disconnected;
                    break;
                }
            }
        }
        let whole = memchr::memrchr(b'\n', &self.pending).map_or(0, |at| at + 1);
        let takes_all = self.has_ended || self.pending.len() - whole > MAX_LINE_BYTES;
        let rest = self.pending.split_off(if takes_all { self.pending.len() } else { whole });
        self.lines_passed += memchr::memchr_iter(b'\n', &self.pending).count() as u64;
        Ok(std::mem::replace(&mut self.pending, rest))
    }
}
