//! Input formats, and the files that a path stands for.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::iter;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::Compression;
use crate::support::budget::MIB;
use crate::support::error::{AtPath, Error, Result};
use crate::support::named::{alternatives, by_name};

const STDIN: &str = "standard input";
/// The largest window that `zstd -d` takes by default.
const DEFAULT_WINDOW_BYTES: usize = 128 * MIB;

/// How an input file is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InputFormat {
    /// A sequence a line, its units split at ASCII whitespace and NUL (`.seq`).
    Sequences,
    /// CoNLL-U, with any of role columns, `Entity=`, `Conn=` and `PDTB=` (`.conllu`), or CoNLL-U Plus (`.conllup`).
    Conllu,
    /// The columns of OntoNotes and LitBank (`.conll`, `*_conll`).
    Conll2012,
    /// Prose: one document, or one for each of WikiExtractor's `<doc>` blocks (`.txt`, `.md`).
    Text,
    /// A JSON object a line, each a document of prose (`.jsonl`).
    Jsonl,
}

impl InputFormat {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Sequences, Self::Conllu, Self::Conll2012, Self::Text, Self::Jsonl];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sequences => "sequences",
            Self::Conllu => "conllu",
            Self::Conll2012 => "conll2012",
            Self::Text => "text",
            Self::Jsonl => "jsonl",
        }
    }

    /// Whether each line is a record of its own, so that a file can be read a few lines at a time.
    pub(crate) fn has_record_per_line(self) -> bool {
        matches!(self, Self::Sequences | Self::Jsonl)
    }

    /// The format that a file's name implies, looking past compression and log rotation: `app.seq.2.gz`.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let name = Compression::strip_extension(&name);
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '_'));
        if name.ends_with("_conll") {
            return Some(Self::Conll2012);
        }
        match name.rsplit_once('.')?.1 {
            "seq" => Some(Self::Sequences),
            "conllu" | "conllup" => Some(Self::Conllu),
            "conll" => Some(Self::Conll2012),
            "txt" | "md" => Some(Self::Text),
            "jsonl" => Some(Self::Jsonl),
            _ => None,
        }
    }
}

by_name!(InputFormat, "format");

/// A file to read, or standard input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    /// The path below the folder that was given, or else the file's own name.
    pub name: String,
    pub format: InputFormat,
    pub modified: Option<SystemTime>,
    /// The most memory that decompressing it may take.
    pub window_bytes: usize,
}

impl Source {
    /// A file that holds no documents, or standard input for `-`.
    pub fn plain(path: &Path) -> Self {
        Self {
            path: (path != "-").then(|| path.into()),
            name: String::new(),
            format: InputFormat::Text,
            modified: None,
            window_bytes: DEFAULT_WINDOW_BYTES,
        }
    }

    /// This source, to be refused if decompressing it takes more than `window_bytes` of memory.
    pub fn within(self, window_bytes: usize) -> Self {
        Self { window_bytes, ..self }
    }

    /// What messages call it.
    pub fn label(&self) -> String {
        self.path.as_ref().map_or_else(|| STDIN.into(), |path| path.display().to_string())
    }

    /// Its bytes, decompressed if its name ends in `.gz`, `.zst`, `.bz2` or `.xz`.
    pub fn open(&self) -> Result<Box<dyn BufRead + Send>> {
        let Some(path) = &self.path else { return Ok(buffered(io::stdin())) };
        self.unpack(File::open(path).at(path)?)
    }

    /// As [`open`](Self::open), for a caller that has opened the file.
    pub fn unpack(&self, file: File) -> Result<Box<dyn BufRead + Send>> {
        Ok(buffered(self.compression().reader(file, self.window_bytes).at(self.label())?))
    }

    /// Reads a compressed file to its end, and fails if a checksum does. A pipe is left alone: it can be read only once.
    pub fn verify_checksums(&self) -> Result<()> {
        if self.is_packed() && self.path.as_deref().is_some_and(Path::is_file) {
            io::copy(&mut self.open()?, &mut io::sink()).at(self.label())?;
        }
        Ok(())
    }

    pub fn is_packed(&self) -> bool {
        self.compression() != Compression::Plain
    }

    fn compression(&self) -> Compression {
        self.path.as_deref().map_or(Compression::Plain, Compression::of)
    }

    /// The file at `path`, named by its path below `root`. `None` if it has no format, given or known by its name.
    pub fn file_below(root: Option<&Path>, path: &Path, format: Option<InputFormat>, file: &Metadata) -> Option<Self> {
        let name = root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path).to_string_lossy().into();
        let format = format.or_else(|| InputFormat::of(path))?;
        Some(Self { name, format, modified: file.modified().ok(), path: Some(path.into()), ..Self::plain(path) })
    }
}

fn buffered(reader: impl Read + Send + 'static) -> Box<dyn BufRead + Send> {
    Box::new(BufReader::with_capacity(64 << 10, reader))
}

/// The sources that `path` stands for: a file, `-`, or a folder's files in sorted order. In a folder, hidden entries
/// are passed over, and so are files of no known extension unless `format` is given, and `*_auto_conll` files
/// that have a `*_gold_conll` twin.
pub(crate) fn discover(path: &Path, format: Option<InputFormat>) -> Box<dyn Iterator<Item = Result<Source>> + Send> {
    if path == Path::new("-") || !path.is_dir() {
        return Box::new(iter::once(single(path, format)));
    }
    Box::new(walk(path, format).filter_map_ok(|found| match found {
        Found::File(source) => Some(source),
        Found::Folder(_) => None,
    }))
}

pub(crate) enum Found {
    File(Source),
    Folder(PathBuf),
}

/// The CoNLL-2012 corpus has each text twice: with gold annotation, and with a parser's.
fn has_gold_twin(path: &Path) -> bool {
    let parts = path.file_name().and_then(|name| name.to_str()?.rsplit_once("auto_conll"));
    parts.is_some_and(|(before, after)| path.with_file_name(format!("{before}gold_conll{after}")).is_file())
}

/// The files that [`discover`] finds in a folder, and the folders below it.
pub(crate) fn walk(path: &Path, format: Option<InputFormat>) -> impl Iterator<Item = Result<Found>> + Send + use<> {
    let root = path.to_owned();
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_file() && !has_gold_twin(entry.path()) => {
            let (path, format) = (entry.path(), format.or_else(|| InputFormat::of(entry.path()))?);
            let source =
                fs::metadata(path).at(path).map(|file| Source::file_below(Some(&root), path, Some(format), &file));
            Some(source.transpose()?.map(Found::File))
        }
        Ok(entry) => (entry.file_type().is_dir() && entry.depth() > 0).then(|| Ok(Found::Folder(entry.into_path()))),
        Err(error) => {
            let path = error.path().unwrap_or(&root).to_owned();
            let cause =
                error.into_io_error().unwrap_or_else(|| io::Error::other("this link leads to a folder above it"));
            // Such as a stale link called `latest` among logs.
            let is_no_input = cause.kind() == io::ErrorKind::NotFound && InputFormat::of(&path).is_none();
            (!is_no_input).then(|| Err(Error::io(path, cause)))
        }
    })
}

fn single(path: &Path, format: Option<InputFormat>) -> Result<Source> {
    let advice = format!("give --format: {}", alternatives(InputFormat::ALL));
    if path == Path::new("-") {
        let format = format.ok_or_else(|| Error::Usage(format!("{STDIN} has no extension to go by; {advice}")))?;
        return Ok(Source { name: "stdin".into(), format, ..Source::plain(path) });
    }
    let file = fs::metadata(path).at(path)?;
    let unknown = || Error::input(path.display(), None, format!("its extension names no format; {advice}"));
    Source::file_below(path.parent(), path, format, &file).ok_or_else(unknown)
}
