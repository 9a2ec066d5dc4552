//! An open file of lines, and comparing its start with the lines that feeds have taken.

use std::cmp::Reverse;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::UNIX_EPOCH;

use xxhash_rust::xxh3::xxh3_64;

use crate::corpus::{LineLimit, LinePosition, Lines, Source};
use crate::storage::{Date, Feed, FileIdentity, Mark, date_of};
use crate::support::error::{AtPath, Error, Result};
use crate::support::unit::View;

/// How many bytes [`LineFile::hash_before`] covers.
const CHECKED_BYTES: u64 = 4096;

/// A point between two lines, both in a file and in its feed.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub position: LinePosition,
    pub mark: Mark,
}

/// A feed whose lines a file starts with.
#[derive(Clone)]
pub(super) struct Continued {
    pub feed: Feed,
    /// Where the file's new lines start. If the feed's last line had no line end, this is before that line if it has
    /// grown since, and `None` if the file still ends with it.
    pub place: Option<Place>,
}

/// A file that is held open, so that it stays the same one whatever is renamed meanwhile.
pub(super) struct LineFile {
    pub source: Source,
    pub identity: FileIdentity,
    pub metadata: Metadata,
    file: File,
    limit: LineLimit,
}

/// A number that stays with a file when it is renamed.
pub(super) fn inode(metadata: &Metadata) -> u64 {
    // Inode numbers are reused at once, and the time of birth tells the new file from the old.
    let birth = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    xxh3_64([metadata.dev(), metadata.ino(), birth.as_nanos() as u64].map(u64::to_le_bytes).as_flattened())
}

pub(super) fn modified(metadata: &Metadata) -> Option<Date> {
    metadata.modified().ok().map(date_of)
}

fn identity(path: &Path, metadata: &Metadata) -> Result<FileIdentity> {
    let absolute = path.canonicalize().or_else(|_| std::path::absolute(path)).at(path)?;
    Ok(FileIdentity { path: absolute.into_os_string().into_vec(), inode: inode(metadata) })
}

/// `None` unless there is a file at `path`.
pub(super) fn identity_at(path: &Path) -> Option<FileIdentity> {
    identity(path, &path.metadata().ok().filter(Metadata::is_file)?).ok()
}

pub(super) fn is_in_place(file: &FileIdentity) -> bool {
    file.path().metadata().is_ok_and(|metadata| inode(&metadata) == file.inode)
}

impl LineFile {
    /// `None` for standard input or a pipe, which can be read only once.
    pub fn open(source: Source, limit: LineLimit) -> Result<Option<Self>> {
        let Some(path) = source.path.as_deref() else { return Ok(None) };
        if !path.metadata().at(path)?.is_file() {
            return Ok(None);
        }
        let file = File::open(path).at(path)?;
        let metadata = file.metadata().at(path)?;
        Ok(Some(Self { identity: identity(path, &metadata)?, source, metadata, file, limit }))
    }

    /// Opens another file of the same folder and format, if it can.
    pub fn open_beside(&self, path: &Path) -> Option<Self> {
        let name = Path::new(&self.source.name).with_file_name(path.file_name()?).to_string_lossy().into();
        Self::open(Source { path: Some(path.into()), name, ..self.source.clone() }, self.limit).ok().flatten()
    }

    /// Its absolute path.
    pub fn path(&self) -> &Path {
        self.identity.path()
    }

    pub fn modified(&self) -> Option<Date> {
        modified(&self.metadata)
    }

    /// Its lines from `position` on. These readers share the file's offset, so only the newest may be used.
    pub fn lines(&self, position: LinePosition) -> Result<Lines<Box<dyn Read + Send>>> {
        let label = self.source.label();
        let (sought, skipped) = if self.source.is_packed() { (0, position.bytes) } else { (position.bytes, 0) };
        let mut file = self.file.try_clone().at(&label)?;
        file.seek(SeekFrom::Start(sought)).at(&label)?;
        let mut reader: Box<dyn Read + Send> = self.source.unpack(file)?;
        io::copy(&mut reader.by_ref().take(skipped), &mut io::sink()).at(&label)?;
        Ok(Lines::resuming(reader, label, position).limited(self.limit))
    }

    /// Reads a compressed file to its end, where its checksum is.
    pub fn verify_checksums(&self) -> Result<()> {
        if self.source.is_packed() {
            self.lines(LinePosition { lines: 0, bytes: u64::MAX })?;
        }
        Ok(())
    }

    /// A hash of the bytes just before `offset`, or `None` if the file is compressed or shorter than that.
    pub fn hash_before(&self, offset: u64) -> Option<u64> {
        let mut bytes = vec![0; offset.min(CHECKED_BYTES) as usize];
        self.file.read_exact_at(&mut bytes, offset.saturating_sub(CHECKED_BYTES)).ok()?;
        (!self.source.is_packed()).then(|| xxh3_64(&bytes))
    }

    /// Shows `visit` each line that a feed would take, with the places before and after it, until it returns false. A
    /// last line without its line end has no place after it, and is `None` itself if it is malformed.
    ///
    /// The first `format1_lines` are split as format 1 split them. Returns whether that matters to any line it passed.
    fn scan(
        &self,
        view: Option<View>,
        format1_lines: u64,
        mut visit: impl FnMut(Place, Option<&[u8]>, Option<Place>) -> bool,
    ) -> Result<bool> {
        let mut lines = self.lines(LinePosition::default())?;
        let (mut mark, mut format_matters) = (Mark::default(), false);
        loop {
            let before = Place { position: lines.position(), mark };
            match lines.advance() {
                Ok(true) => {}
                Ok(false) => return Ok(format_matters),
                Err(Error::Input { .. }) => continue,
                Err(error) => return Err(error),
            }
            let end = lines.is_terminated().then(|| lines.position());
            format_matters |= view.is_some() && lines.differs_in_format1();
            let line = match view {
                None => Some(lines.bytes()),
                Some(_) if mark.lines < format1_lines => lines.format1_sequence().map(str::as_bytes),
                Some(_) => lines.sequence().ok().map(str::as_bytes),
            };
            if line.map_or(end.is_some(), <[u8]>::is_empty) {
                continue;
            }
            mark = line.map_or(mark, |line| mark.after(line));
            if !visit(before, line, end.map(|position| Place { position, mark })) {
                return Ok(format_matters);
            }
        }
    }

    /// The hash by which feeds that open like this file are found.
    pub fn first_line(&self, view: Option<View>) -> Result<u64> {
        let mut hash = 0;
        self.scan(view, 0, |before, line, _| {
            hash = line.map_or(0, |line| before.mark.after(line).hash);
            false
        })?;
        Ok(hash)
    }

    /// Those of `feeds` whose lines the file starts with.
    pub fn continued(&self, view: Option<View>, feeds: &[Feed]) -> Result<Vec<Continued>> {
        let mut found = Vec::new();
        if self.find_continued(view, 0, feeds.iter().collect(), &mut found)? {
            for feed in feeds.iter().filter(|feed| feed.format1_lines > 0) {
                found.retain(|found| found.feed.id != feed.id);
                self.find_continued(view, feed.format1_lines, vec![feed], &mut found)?;
            }
        }
        Ok(found)
    }

    /// Compares all of `feeds` in one pass. Returns what [`scan`](Self::scan) does.
    fn find_continued(
        &self,
        view: Option<View>,
        format1_lines: u64,
        mut feeds: Vec<&Feed>,
        found: &mut Vec<Continued>,
    ) -> Result<bool> {
        feeds.retain(|feed| feed.taken.lines > 0);
        if feeds.is_empty() {
            return Ok(false);
        }
        feeds.sort_by_key(|feed| Reverse(feed.taken.lines));
        self.scan(view, format1_lines, |before, line, after| {
            while let Some(feed) = feeds.pop_if(|feed| feed.taken.lines <= before.mark.lines + 1) {
                let was_open_here = feed.open_line.is_some_and(|open| open.before == before.mark);
                if line.is_some_and(|line| before.mark.after(line) == feed.taken) {
                    found.push(Continued { feed: feed.clone(), place: after });
                } else if line.map_or(was_open_here, |line| feed.is_completed_by(before.mark, line)) {
                    found.push(Continued { feed: feed.clone(), place: Some(before) });
                }
            }
            !feeds.is_empty()
        })
    }

    /// Where the file goes on after the lines of `feed`. `None` if it starts otherwise, or cannot be read.
    pub fn continuing(&self, feed: &Feed) -> Option<Continued> {
        self.continued(feed.view, std::slice::from_ref(feed)).ok()?.pop()
    }

    /// Whether the file starts with all the whole lines of `other`.
    pub fn starts_with(&self, other: &Self, view: Option<View>) -> Result<bool> {
        let mut end = Mark::default();
        other.scan(view, 0, |_, _, after| {
            end = after.map_or(end, |after| after.mark);
            true
        })?;
        let mut reached = Mark::default();
        self.scan(view, 0, |before, line, _| {
            reached = line.map_or(before.mark, |line| before.mark.after(line));
            reached.lines < end.lines
        })?;
        Ok(end.lines == 0 || reached == end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feed_of_format_1_is_recognised_by_the_lines_as_it_split_them() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "a\x0bb\nrefused\0then\nc\nd\x0be\nnew\n").unwrap();
        let limit = LineLimit { bytes: 100, may_skip: false, ..LineLimit::WIDEST };
        let file = LineFile::open(Source::plain(file.path()), limit).unwrap().unwrap();
        let taken = ["a\x0bb", "c", "d e"].iter().fold(Mark::default(), |mark, line| mark.after(line.as_bytes()));
        let feed = Feed { taken, format1_lines: 2, ..Feed::new("log", Some(View::Tokens), 0) };
        assert_eq!(file.continuing(&feed).unwrap().place.unwrap().position.lines, 4);
        assert!(file.continuing(&Feed { format1_lines: 0, ..feed }).is_none());
    }
}
