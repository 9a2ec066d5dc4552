//! Input formats, and the files that a path stands for.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::iter;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use super::Packing;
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
    /// A sequence a line, its units split on ASCII whitespace (`.seq`).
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

    /// The format that a file's name implies, looking past compression and log rotation: `app.seq.2.gz`.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let name = Packing::strip_extension(&name);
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
        Ok(buffered(self.packing().reader(file, self.window_bytes).at(self.label())?))
    }

    /// Reads a compressed file to its end, and fails if a checksum does. A pipe is left alone: it can be read only once.
    pub fn verify_checksums(&self) -> Result<()> {
        if self.is_packed() && self.path.as_deref().is_some_and(Path::is_file) {
            io::copy(&mut self.open()?, &mut io::sink()).at(self.label())?;
        }
        Ok(())
    }

    pub fn is_packed(&self) -> bool {
        self.packing() != Packing::Plain
    }

    fn packing(&self) -> Packing {
        self.path.as_deref().map_or(Packing::Plain, Packing::of)
    }

    fn file(path: &Path, name: &Path, format: InputFormat) -> Result<Self> {
        let modified = fs::metadata(path).at(path)?.modified().ok();
        Ok(Self { path: Some(path.into()), name: name.to_string_lossy().into(), format, modified, ..Self::plain(path) })
    }
}

fn buffered(reader: impl Read + Send + 'static) -> Box<dyn BufRead + Send> {
    Box::new(BufReader::with_capacity(64 << 10, reader))
}

/// The sources that `path` stands for: a file, `-`, or a folder's files in sorted order. In a folder, hidden entries
/// are passed over, and so are files of no known extension unless `format` is given.
pub(crate) fn discover(path: &Path, format: Option<InputFormat>) -> Box<dyn Iterator<Item = Result<Source>> + Send> {
    if path == Path::new("-") || !path.is_dir() {
        return Box::new(iter::once(single(path, format)));
    }
    let root = path.to_owned();
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    Box::new(entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_file() => {
            let path = entry.path();
            Some(Source::file(
                path,
                path.strip_prefix(&root).unwrap_or(path),
                format.or_else(|| InputFormat::of(path))?,
            ))
        }
        Ok(_) => None,
        Err(error) => {
            let path = error.path().unwrap_or(&root).to_owned();
            let cause =
                error.into_io_error().unwrap_or_else(|| io::Error::other("this link leads to a folder above it"));
            // Such as a stale link called `latest` among logs.
            let is_no_input = cause.kind() == io::ErrorKind::NotFound && InputFormat::of(&path).is_none();
            (!is_no_input).then(|| Err(Error::io(path, cause)))
        }
    }))
}

fn single(path: &Path, format: Option<InputFormat>) -> Result<Source> {
    let advice = format!("give --format: {}", alternatives(InputFormat::ALL));
    if path == Path::new("-") {
        let format = format.ok_or_else(|| Error::Usage(format!("{STDIN} has no extension to go by; {advice}")))?;
        return Ok(Source { name: "stdin".into(), format, ..Source::plain(path) });
    }
    fs::metadata(path).at(path)?;
    let unknown = || Error::input(path.display(), None, format!("its extension names no format; {advice}"));
    let format = format.or_else(|| InputFormat::of(path)).ok_or_else(unknown)?;
    Source::file(path, path.file_name().map_or(path, Path::new), format)
}
