//! Recognising a file of lines as a feed that has been read before, and finding where its new lines start.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use quick_cache::unsync::Cache;
use xxhash_rust::xxh3::xxh3_64;

use super::ingestion::Ingestion;
use crate::corpus::{LinePosition, Lines, Source};
use crate::storage::{Feed, FileIdentity, Mark};
use crate::support::error::{AtPath, Error, Result};
use crate::support::unit::View;

const MAX_BOOKMARKS: usize = 4096;
/// A bookmark holds while this many bytes before it are unchanged.
const CHECKED_BYTES: u64 = 4096;
/// The time that rotation may take between copying a log and emptying it.
const COPY_GRACE: Duration = Duration::from_secs(5);

/// What following remembers, so that a batch costs its new lines alone.
pub(super) struct Watch {
    bookmarks: Cache<(u64, Option<View>), Bookmark>,
    /// Files to look at again, even if they do not change.
    pub deferred: Vec<PathBuf>,
}

impl Default for Watch {
    fn default() -> Self {
        Self { bookmarks: Cache::new(MAX_BOOKMARKS), deferred: Vec::new() }
    }
}

#[derive(Clone, Copy)]
struct Bookmark {
    feed: u64,
    place: Place,
    hash_before: u64,
}

/// A place both in a file and in its feed.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub position: LinePosition,
    pub mark: Mark,
}

/// Where a file's new lines start.
pub(super) struct Resumption {
    pub feed: Feed,
    /// `None` if the file ends with the feed's open line. Before that line if it has grown.
    pub place: Option<Place>,
}

/// A file that is held open, so that it stays the same one whatever is renamed meanwhile.
pub(super) struct LineFile<'a> {
    pub source: &'a Source,
    pub identity: FileIdentity,
    pub metadata: Metadata,
    file: File,
}

pub(super) fn inode(metadata: &Metadata) -> u64 {
    // Inode numbers are reused at once, and the time of birth tells the new file from the old.
    let birth = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    xxh3_64([metadata.dev(), metadata.ino(), birth.as_nanos() as u64].map(u64::to_le_bytes).as_flattened())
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

impl<'a> LineFile<'a> {
    /// `None` for standard input or a pipe, which can be read only once.
    pub fn open(source: &'a Source) -> Result<Option<Self>> {
        let Some(path) = source.path.as_deref() else { return Ok(None) };
        if !path.metadata().at(path)?.is_file() {
            return Ok(None);
        }
        let file = File::open(path).at(path)?;
        let metadata = file.metadata().at(path)?;
        Ok(Some(Self { source, identity: identity(path, &metadata)?, metadata, file }))
    }

    /// Its lines from `position` on. Only the newest of these readers may be used.
    pub fn lines(&self, position: LinePosition) -> Result<Lines<Box<dyn Read + Send>>> {
        let label = self.source.label();
        let (sought, skipped) = if self.source.is_packed() { (0, position.bytes) } else { (position.bytes, 0) };
        let mut file = self.file.try_clone().at(&label)?;
        file.seek(SeekFrom::Start(sought)).at(&label)?;
        let mut reader = self.source.unpack(file)?;
        io::copy(&mut reader.by_ref().take(skipped), &mut io::sink()).at(&label)?;
        Ok(Lines::resuming(reader, label, position))
    }

    fn hash_before(&self, offset: u64) -> Option<u64> {
        let mut bytes = vec![0; offset.min(CHECKED_BYTES) as usize];
        self.file.read_exact_at(&mut bytes, offset.saturating_sub(CHECKED_BYTES)).ok()?;
        (!self.source.is_packed()).then(|| xxh3_64(&bytes))
    }

    /// Shows `visit` each line that counts, with the places before and after it, for as long as it returns true. A
    /// last line without its line end has no place after it, and is `None` itself if it is malformed.
    fn scan(
        &self,
        view: Option<View>,
        mut visit: impl FnMut(Place, Option<&[u8]>, Option<Place>) -> bool,
    ) -> Result<()> {
        let mut lines = self.lines(LinePosition::default())?;
        let mut mark = Mark::default();
        loop {
            let before = Place { position: lines.position(), mark };
            match lines.advance() {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(Error::Input { .. }) => continue,
                Err(error) => return Err(error),
            }
            let end = lines.is_terminated().then(|| lines.position());
            let line = if view.is_some() { lines.sequence().ok().map(str::as_bytes) } else { Some(lines.bytes()) };
            if line.map_or(end.is_some(), <[u8]>::is_empty) {
                continue;
            }
            mark = line.map_or(mark, |line| mark.after(line));
            if !visit(before, line, end.map(|position| Place { position, mark })) {
                return Ok(());
            }
        }
    }

    fn first_line(&self, view: Option<View>) -> Result<u64> {
        let mut hash = 0;
        self.scan(view, |before, line, _| {
            hash = line.map_or(0, |line| before.mark.after(line).hash);
            false
        })?;
        Ok(hash)
    }

    /// Those of `feeds` whose lines the file starts with, the shortest first.
    fn continued(&self, view: Option<View>, mut feeds: Vec<Feed>) -> Result<Vec<Resumption>> {
        let mut found = Vec::new();
        if feeds.is_empty() {
            return Ok(found);
        }
        feeds.sort_by_key(|feed| std::cmp::Reverse(feed.taken.lines));
        self.scan(view, |before, line, after| {
            while let Some(feed) = feeds.pop_if(|feed| feed.taken.lines <= before.mark.lines + 1) {
                let was_open_here = feed.open_line.is_some_and(|open| open.before == before.mark);
                if line.is_some_and(|line| before.mark.after(line) == feed.taken) {
                    found.push(Resumption { feed, place: after });
                } else if line.map_or(was_open_here, |line| feed.is_completed_by(before.mark, line)) {
                    found.push(Resumption { feed, place: Some(before) });
                }
            }
            !feeds.is_empty()
        })?;
        Ok(found)
    }

    fn is(&self, feed: &Feed) -> bool {
        feed.file.as_ref().is_some_and(|file| file.inode == self.identity.inode)
    }

    fn neighbour<'f>(&self, feed: &'f Feed) -> Option<&'f Path> {
        feed.file.as_ref().map(FileIdentity::path).filter(|path| path.parent() == self.identity.path().parent())
    }

    /// Whether the file that a neighbouring feed was read from still holds its lines, which makes this one a copy.
    fn is_copy_of(&self, feed: &Feed) -> bool {
        let Some(path) = self.neighbour(feed).filter(|&path| path != self.identity.path()) else { return false };
        let source = Source { path: Some(path.into()), ..self.source.clone() };
        let original = LineFile::open(&source).ok().flatten();
        original.is_some_and(|file| file.continued(feed.view, vec![feed.clone()]).is_ok_and(|found| !found.is_empty()))
    }
}

pub(super) fn new_feed(name: &str, view: Option<View>, first_line: u64) -> Feed {
    let (name, first_name, taken) = (name.into(), name.into(), Mark::default());
    Feed {
        id: 0,
        name,
        first_name,
        view,
        first_line,
        taken,
        open_line: None,
        expired: 0,
        was_stored: false,
        file: None,
    }
}

impl Ingestion<'_> {
    /// The feed that `file` is, under the file's present name; its id is 0 if it is new. `None` if it is too soon to tell.
    pub(super) fn recognise(&mut self, file: &LineFile, view: Option<View>) -> Result<Option<Resumption>> {
        let mut found = match self.bookmarked(file, view)? {
            None => self.search(file, view)?,
            found => found,
        };
        if let Some(Resumption { feed, .. }) = &mut found {
            (feed.name, feed.file) = (file.source.name.clone(), Some(file.identity.clone()));
        }
        Ok(found)
    }

    /// Whether following has been through the start of this JSONL file.
    pub(super) fn is_bookmarked(&self, file: &LineFile) -> Result<bool> {
        Ok(self.bookmarked(file, None)?.is_some())
    }

    fn bookmarked(&self, file: &LineFile, view: Option<View>) -> Result<Option<Resumption>> {
        let bookmark = self.watch.as_ref().and_then(|watch| watch.bookmarks.get(&(file.identity.inode, view)));
        let holds =
            |bookmark: &&Bookmark| file.hash_before(bookmark.place.position.bytes) == Some(bookmark.hash_before);
        let Some(&Bookmark { feed, place, .. }) = bookmark.filter(holds) else { return Ok(None) };
        let feed = self.writer.db().feed(feed)?.filter(|feed| file.is(feed) && feed.taken == place.mark);
        Ok(feed.map(|feed| Resumption { feed, place: Some(place) }))
    }

    fn search(&mut self, file: &LineFile, view: Option<View>) -> Result<Option<Resumption>> {
        let (name, first_line) = (&file.source.name, file.first_line(view)?);
        let mut feeds = self.writer.db().feeds_like(view, name, first_line, Some(file.identity.inode))?;
        let is_known = |feed: &Feed| file.is(feed) || feed.name == *name;
        feeds.retain(|feed| feed.may_start_with(first_line) && (is_known(feed) || file.neighbour(feed).is_some()));
        let resembles_neighbour = feeds.iter().any(|feed| !is_known(feed));
        let mut found = file.continued(view, feeds)?;
        found.sort_by_key(|found| (file.is(&found.feed), is_known(&found.feed)));
        match found.into_iter().rev().find(|found| is_known(&found.feed) || !file.is_copy_of(&found.feed)) {
            // It was skipped for its age, and now there is no window.
            Some(Resumption { feed, .. }) if !feed.was_stored && self.plan.keep.is_none() => {
                let feed = Feed { id: feed.id, ..new_feed(name, view, first_line) };
                return Ok(Some(Resumption { feed, place: Some(Place::default()) }));
            }
            Some(found) => return Ok(Some(found)),
            None => {}
        }
        let birth = file.metadata.created().or_else(|_| file.metadata.modified());
        let is_young = birth.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < COPY_GRACE));
        if let Some(watch) = self.watch.as_mut().filter(|_| resembles_neighbour && is_young) {
            watch.deferred.extend(file.source.path.clone());
            return Ok(None);
        }
        Ok(Some(Resumption { feed: new_feed(name, view, first_line), place: Some(Place::default()) }))
    }

    /// Stores what has changed about a feed, numbering it if it is new.
    pub(super) fn save_feed(&mut self, feed: &mut Feed) -> Result<()> {
        if self.writer.db().feed(feed.id)?.as_ref() == Some(feed) {
            return Ok(());
        }
        let mut change = self.writer.change()?;
        if feed.id == 0 {
            feed.id = change.new_id();
        }
        change.put_feed(feed)?;
        change.apply()
    }

    /// Remembers, while following, that `file` has been read up to `place`.
    pub(super) fn bookmark(&mut self, file: &LineFile, feed: &Feed, place: Place) {
        if let (Some(watch), Some(hash_before)) = (&mut self.watch, file.hash_before(place.position.bytes)) {
            watch.bookmarks.insert((file.identity.inode, feed.view), Bookmark { feed: feed.id, place, hash_before });
        }
    }
}
