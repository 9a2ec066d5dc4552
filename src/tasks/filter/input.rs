//! Reading ahead the documents that are to be scored. JSONL is only cut into lines here, so that all threads can parse it.

use std::fs::File;
use std::io::{BufRead, Seek};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::queue::Queue;
use crate::corpus::document::{Document, Token};
use crate::corpus::{self, Compression, InputFormat, LineLimit, Lines, ReadOptions, Source};
use crate::english::InputOptions;
use crate::support::error::{AtPath, Result};
use crate::support::shares;

/// What even an empty document takes, for its name, its scores and its places in lists.
pub(super) const BYTES_PER_DOCUMENT: usize = 256;
/// A token of a column format, with its strings.
const BYTES_PER_TOKEN: usize = size_of::<Token>() + 128;
/// The place in a file is looked up once for so many bytes of documents.
const BYTES_PER_REPORT: usize = 64 << 10;

type Items = Queue<Result<Item>>;

pub(super) enum Item {
    /// A line of JSONL, which has not been checked.
    Record(Line),
    /// A line of `sequences`.
    Sequence(Line),
    Document(Box<Document>),
}

pub(super) struct Line {
    pub text: String,
    pub source: Arc<Source>,
    pub number: u64,
}

impl Item {
    fn bytes(&self) -> usize {
        BYTES_PER_DOCUMENT
            + match self {
                Self::Record(line) | Self::Sequence(line) => line.text.len(),
                Self::Document(document) => document.text.len() + document.tokens.len() * BYTES_PER_TOKEN,
            }
    }
}

/// What some paths stand for.
pub(crate) struct Inputs {
    paths: Vec<PathBuf>,
    options: InputOptions,
    /// The size of all files, or `None` if a pipe is among them.
    pub bytes: Option<u64>,
    /// Whether any is compressed with a [window](Compression::has_window).
    pub has_window: bool,
}

impl Inputs {
    /// Fails if a path is missing or has no known format, so that no long run ends in that.
    pub fn survey(paths: &[impl AsRef<Path>], options: &InputOptions) -> Result<Self> {
        let (mut bytes, mut has_window) = (Some(0), false);
        for source in options.sources(paths) {
            let source = source?;
            bytes = bytes.zip(size(&source)).map(|(before, size)| before + size);
            has_window |= source.path.is_some_and(|path| Compression::of(&path).has_window());
        }
        let paths = paths.iter().map(|path| path.as_ref().into()).collect();
        Ok(Self { paths, options: options.clone(), bytes, has_window })
    }

    /// Starts a thread that reads until the queue is closed. Wait for it only if it has closed the queue itself, since a
    /// pipe may keep it waiting.
    pub(super) fn read_ahead(self, reading: ReadOptions, batch_bytes: usize) -> Result<(Arc<Items>, JoinHandle<()>)> {
        let queue = Arc::new(Queue::new(batch_bytes, self.bytes.is_none()));
        let filled = Arc::clone(&queue);
        let reader = thread::Builder::new().spawn(move || self.read(&reading, &filled)).at("the reading thread")?;
        Ok((queue, reader))
    }

    fn read(&self, reading: &ReadOptions, queue: &Items) {
        let (_closing, mut before) = (queue.closing_on_drop(), 0);
        let limit = LineLimit { may_skip: true, ..LineLimit::new(shares::SCORED_RECORD, self.options.budget) };
        for source in self.options.sources(&self.paths) {
            let (mut file, mut position, mut unreported) = (None, 0, 0);
            let file_bytes = source.as_ref().ok().and_then(size).unwrap_or(0);
            let opened = source.and_then(|source| Ok(items(open(&source, &mut file)?, source, reading, limit)));
            for item in opened.unwrap_or_else(|error| Box::new(iter::once(Err(error)))) {
                let bytes = item.as_ref().map_or(BYTES_PER_DOCUMENT, Item::bytes);
                unreported += bytes;
                if unreported >= BYTES_PER_REPORT {
                    unreported = 0;
                    position = file.as_mut().and_then(|file| file.stream_position().ok()).unwrap_or(0);
                }
                if !queue.push(item, bytes, before + position) {
                    return;
                }
            }
            before += file_bytes;
        }
    }
}

/// `None` for a pipe.
fn size(source: &Source) -> Option<u64> {
    source.path.as_ref()?.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
}

/// Also leaves a second handle in `file`, which tells how far a file has been read even if it is compressed.
fn open(source: &Source, file: &mut Option<File>) -> Result<Box<dyn BufRead + Send>> {
    let Some(path) = &source.path else { return source.open() };
    source.unpack(file.insert(File::open(path).at(path)?).try_clone().at(path)?)
}

/// After a malformed item it goes on with the next.
fn items(
    reader: Box<dyn BufRead + Send>,
    source: Source,
    reading: &ReadOptions,
    limit: LineLimit,
) -> Box<dyn Iterator<Item = Result<Item>>> {
    if !source.format.has_record_per_line() {
        let documents = corpus::documents(reader, &source, reading);
        return Box::new(documents.map(|document| Ok(Item::Document(document?.into()))));
    }
    let (mut lines, source) = (Lines::new(reader, source.label()).limited(limit), Arc::new(source));
    let mut next = move || {
        while lines.advance()? {
            let (number, is_json) = (lines.position().lines, source.format == InputFormat::Jsonl);
            let text = if is_json { lines.text()? } else { lines.sequence()? };
            if !text.is_empty() {
                let line = Line { text: text.into(), source: Arc::clone(&source), number };
                return Ok(Some(if is_json { Item::Record(line) } else { Item::Sequence(line) }));
            }
        }
        Ok(None)
    };
    Box::new(iter::from_fn(move || next().transpose()))
}
