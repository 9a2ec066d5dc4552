//! Adding a file of lines: gathering the facts about it, and carrying out the decision.

use std::time::Duration;

use super::decision::{Doubt, FileDecision, FileFacts, Link, Match, Previous, Successor, decide_file};
use super::ingestion::Ingestion;
use super::line_file::{Continued, LineFile, Place, inode, modified};
use super::rotation::{Rotated, has_rotated_suffix, is_named_like_old_log, is_rotated_form};
use crate::corpus::{InputFormat, Source};
use crate::storage::{Date, Feed, FileIdentity};
use crate::support::error::Result;
use crate::support::unit::View;

/// The time that rotation may take between copying a log and emptying it.
const COPY_GRACE: Duration = Duration::from_secs(5);

/// Where a follower stopped reading a file. It spares comparing the file's start with its feed at each batch.
#[derive(Clone, Copy)]
pub(super) struct Bookmark {
    feed: u64,
    place: Place,
    /// The bookmark holds while the bytes just before it are unchanged.
    hash_before: u64,
}

/// A file's feed, and where to start reading.
pub(super) struct Start {
    /// Its id is 0 if it is new.
    pub feed: Feed,
    /// As [`Continued::place`].
    pub place: Option<Place>,
    /// Whether this run has already read the file up to there.
    pub is_bookmarked: bool,
    /// Whether the file is the next log of a rotation, so that it is expected to share its name with stored documents.
    pub is_next_log: bool,
}

impl From<Continued> for Start {
    fn from(Continued { feed, place }: Continued) -> Self {
        Self { feed, place, is_bookmarked: false, is_next_log: false }
    }
}

/// The facts about a file, with the feeds and files that they refer to.
#[derive(Default)]
struct Survey {
    facts: FileFacts,
    /// One for each of the facts' matches.
    continued: Vec<Continued>,
    is_bookmarked: bool,
    previous: Option<Feed>,
    successor: Option<(LineFile, Continued)>,
}

fn file_of(feed: &Feed) -> Option<&std::path::Path> {
    feed.file.as_ref().map(FileIdentity::path)
}

impl LineFile {
    fn has_inode_of(&self, feed: &Feed) -> bool {
        feed.file.as_ref().is_some_and(|file| file.inode == self.identity.inode)
    }

    fn has_name_or_inode_of(&self, feed: &Feed) -> bool {
        self.has_inode_of(feed) || feed.name == self.source.name
    }

    fn shares_folder_with(&self, feed: &Feed) -> bool {
        file_of(feed).is_some_and(|path| path.parent() == self.path().parent())
    }

    fn has_rotated_out(&self, feed: &Feed) -> bool {
        self.shares_folder_with(feed) && file_of(feed).is_some_and(|path| is_rotated_form(self.path(), path))
    }
}

impl Ingestion<'_> {
    /// Adds the new lines of a `sequences` or JSONL file. With `only_if_known`, a file that is no feed yet is left alone.
    pub(super) fn add_line_source(&mut self, source: &Source, only_if_known: bool) -> Result<()> {
        let Some(file) = LineFile::open(source.clone(), self.plan.line_limit())? else { return self.add_piped(source) };
        if source.format == InputFormat::Jsonl {
            return self.add_line_file(&file, None, only_if_known);
        }
        self.sequence_views().into_iter().try_for_each(|view| self.add_line_file(&file, Some(view), only_if_known))
    }

    fn add_line_file(&mut self, file: &LineFile, view: Option<View>, only_if_known: bool) -> Result<()> {
        if self.recovered.contains(&(file.identity.inode, view)) {
            return Ok(());
        }
        let mut survey = self.survey(file, view)?;
        let (decision, doubt) = decide_file(&survey.facts, self.rules());
        if only_if_known && !matches!(decision, FileDecision::Grown(_)) {
            return Ok(());
        }
        self.warn_of(doubt, file, survey.successor.as_ref().map(|(successor, _)| successor));
        let is_rotated = decision == FileDecision::Rotated;
        let start = match decision {
            FileDecision::Undecided => {
                self.postponed_files.extend(file.source.path.clone());
                return Ok(());
            }
            FileDecision::Grown(index) => {
                Start { is_bookmarked: survey.is_bookmarked, ..survey.continued.swap_remove(index).into() }
            }
            FileDecision::Retaken(index) => {
                let Feed { id, first_line, salt, .. } = survey.continued[index].feed;
                let feed = Feed { id, salt, ..Feed::new(&file.source.name, view, first_line) };
                Continued { feed, place: Some(Place::default()) }.into()
            }
            FileDecision::New | FileDecision::Replaced | FileDecision::Rotated => {
                if let Some(previous) = survey.previous.as_ref().filter(|_| is_rotated) {
                    self.recover_rotated(file, previous, survey.successor)?;
                }
                self.start_anew(file, view, survey.previous, is_rotated)?
            }
        };
        let mut feed = self.add_feed_lines(file, start)?;
        // An empty log is remembered too, so that its first lines are found even if it is rotated before the next look.
        if feed.taken.lines == 0 && (is_rotated || self.is_following) && self.is_named(file) {
            self.save_feed(&mut feed)?;
        }
        Ok(())
    }

    /// Reads `file` from `start` on, and returns its feed as it is then.
    fn add_feed_lines(&mut self, file: &LineFile, mut start: Start) -> Result<Feed> {
        let feed = &mut start.feed;
        (feed.name, feed.file, feed.modified) =
            (file.source.name.clone(), Some(file.identity.clone()), file.modified());
        match feed.view {
            Some(_) => self.add_sequence_file(file, start),
            None => self.add_record_file(file, start),
        }
    }

    fn start_anew(
        &self,
        file: &LineFile,
        view: Option<View>,
        previous: Option<Feed>,
        is_rotated: bool,
    ) -> Result<Start> {
        let (name, first_line) = (&file.source.name, file.first_line(view)?);
        let mut alike = self.writer.db().feeds_opening_with(view, first_line)?;
        alike.retain(|feed| feed.first_name == *name && feed.taken.lines > 0);
        let is_next_log = !self.plan.replace
            && (is_rotated
                || (self.is_following && previous.is_some())
                || alike.iter().any(|feed| file.has_rotated_out(feed)));
        let salt = alike.iter().map(|feed| feed.salt + 1).max().filter(|_| is_next_log).unwrap_or(0);
        let id = previous.filter(|feed| feed.taken.lines == 0).map_or(0, |empty| empty.id);
        let feed = Feed { id, salt, ..Feed::new(name, view, first_line) };
        Ok(Start { feed, place: Some(Place::default()), is_bookmarked: false, is_next_log })
    }

    /// Takes the rest of the previous log from its successor, and then any logs that came and went unseen since.
    fn recover_rotated(
        &mut self,
        file: &LineFile,
        previous: &Feed,
        successor: Option<(LineFile, Continued)>,
    ) -> Result<()> {
        let (view, mut since) = (previous.view, previous.modified);
        if let Some((successor, continued)) = successor {
            let outcome = self.add_feed_lines(&successor, continued.into()).map(drop);
            self.tolerate_unreadable(outcome)?;
            self.recovered.insert((successor.identity.inode, view));
            since = successor.modified();
        }
        // In a folder that is being ingested, the later logs are read in their turn.
        let Some(since) = since.filter(|_| self.is_named(file)) else { return Ok(()) };
        for rotated in self.folders.rotated_from(file.path()) {
            let is_later_log = rotated.was_written_since(since)
                && has_rotated_suffix(file.path(), &rotated.path)
                && !self.recovered.contains(&(rotated.inode, view));
            if let Some(later) = is_later_log.then(|| file.open_beside(&rotated.path)).flatten() {
                let outcome = self.add_later_log(file, &later, view);
                self.tolerate_unreadable(outcome)?;
            }
        }
        Ok(())
    }

    fn add_later_log(&mut self, file: &LineFile, later: &LineFile, view: Option<View>) -> Result<()> {
        let is_copy = file.starts_with(later, view)?;
        self.add_line_file(later, view, is_copy)?;
        if is_copy && later.first_line(view)? != 0 && !self.is_read_as_another_feed(later, view, None)? {
            self.warn_of(Some(Doubt::WasCopied), file, Some(later));
        }
        Ok(())
    }

    /// Whether the file was given by its own path, and not found in a folder.
    fn is_named(&self, file: &LineFile) -> bool {
        file.source.path.as_ref().is_some_and(|path| self.plan.paths.contains(path))
    }

    fn warn_of(&self, doubt: Option<Doubt>, file: &LineFile, copy: Option<&LineFile>) {
        let file_name = file.source.label();
        let warning = match (doubt, copy) {
            (Some(Doubt::PreviousIsGone), _) => format!(
                "{file_name} was truncated or rewritten, and its folder has no rotated copy of it; any lines that were \
                 added to it after it was last read are lost"
            ),
            (Some(Doubt::WasRecreated), _) => format!(
                "{file_name} is a new file that starts with the lines stored from the old one, so only the rest is \
                 added; if it is a new log, those lines are missing: keep rotated logs in its folder"
            ),
            // A copy in a folder that is being ingested is added in its turn.
            (Some(Doubt::WasCopied), Some(copy)) if self.is_named(file) => format!(
                "{file_name} starts with all the lines of {0}, which is taken for a backup; if it is a rotated log, \
                 ingest {0} too",
                copy.source.label()
            ),
            _ => return,
        };
        self.plan.monitor.warn(warning);
    }

    fn survey(&mut self, file: &LineFile, view: Option<View>) -> Result<Survey> {
        let mut survey = Survey::default();
        let candidates = if let Some(continued) = self.bookmarked(file, view)? {
            let feed = continued.feed.clone();
            (survey.continued, survey.is_bookmarked) = (vec![continued], true);
            vec![feed]
        } else {
            let first_line = file.first_line(view)?;
            let feeds = self.writer.db().feeds_like(view, &file.source.name, first_line, Some(file.identity.inode))?;
            // Format 1 may have split the first line otherwise.
            let may_match = |feed: &&Feed| feed.may_start_with(first_line) || feed.format1_lines > 0;
            let (known, others): (Vec<_>, Vec<_>) =
                feeds.iter().filter(may_match).cloned().partition(|feed| file.has_name_or_inode_of(feed));
            survey.continued = file.continued(view, &known)?;
            if survey.continued.is_empty() {
                let neighbours = Vec::from_iter(others.into_iter().filter(|feed| file.shares_folder_with(feed)));
                let birth = file.metadata.created().or_else(|_| file.metadata.modified());
                let is_young = birth.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < COPY_GRACE));
                survey.facts.may_be_half_copied = is_young && neighbours.iter().any(|feed| feed.taken.lines > 0);
                survey.continued = file.continued(view, &neighbours)?;
            }
            feeds
        };
        let was_here = |feed: &Feed| {
            file_of(feed) == Some(file.path()) && (file.has_inode_of(feed) || !is_named_like_old_log(file.path()))
        };
        survey.previous = candidates.into_iter().filter(was_here).max_by_key(|feed| (feed.modified, feed.id));
        for Continued { feed, .. } in &survey.continued {
            survey.facts.matches.push(Match {
                link: self.link(file, feed)?,
                lines: feed.taken.lines,
                was_elsewhere: file_of(feed) != Some(file.path()),
                is_previous: survey.previous.as_ref().is_some_and(|previous| previous.id == feed.id),
                was_stored: feed.was_stored,
            });
        }
        if let Some(previous) = &survey.previous {
            let continued = survey.continued.iter().find(|continued| continued.feed.id == previous.id);
            survey.successor = self.find_successor(file, previous, continued.is_some())?;
            let successor =
                survey.successor.as_ref().map(|(successor, _)| kind_of_successor(file, previous, successor));
            let new_lines_at = continued.and_then(|continued| continued.place).map(|place| place.position.bytes);
            survey.facts.previous = Some(Previous {
                was_empty: previous.taken.lines == 0,
                has_same_inode: file.has_inode_of(previous),
                has_grown: new_lines_at.is_some_and(|bytes| bytes < file.metadata.len()),
                successor,
            });
        }
        Ok(survey)
    }

    fn link(&self, file: &LineFile, feed: &Feed) -> Result<Link> {
        Ok(match feed {
            _ if file.has_inode_of(feed) => Link::SameInode,
            _ if feed.name == file.source.name => Link::SameName,
            _ if self.is_still_in_its_file(file, feed)? => Link::Copy,
            _ if file.has_rotated_out(feed) => Link::RotatedOut,
            _ => Link::SameFolder,
        })
    }

    /// Whether the lines of `feed` are still at the path where they were read, which is another than that of `file`.
    fn is_still_in_its_file(&self, file: &LineFile, feed: &Feed) -> Result<bool> {
        let Some(recorded) = feed.file.as_ref().filter(|recorded| recorded.path != file.identity.path) else {
            return Ok(false);
        };
        let Ok(metadata) = recorded.path().metadata() else { return Ok(false) };
        if inode(&metadata) == recorded.inode && modified(&metadata) == feed.modified {
            return Ok(true);
        }
        let Some(original) = file.open_beside(recorded.path()) else { return Ok(false) };
        Ok(original.continuing(feed).is_some()
            && (original.has_inode_of(feed) || !self.is_read_as_another_feed(&original, feed.view, Some(feed))?))
    }

    /// The file beside `file` that the previous log at its path has become, and where its unread lines start.
    fn find_successor(
        &mut self,
        file: &LineFile,
        previous: &Feed,
        continues_previous: bool,
    ) -> Result<Option<(LineFile, Continued)>> {
        let (Some(recorded), has_same_inode) = (&previous.file, file.has_inode_of(previous)) else { return Ok(None) };
        let is_untouched = continues_previous && has_same_inode && file.modified() == previous.modified;
        if is_untouched || self.plan.replace || previous.taken.lines == 0 {
            return Ok(None);
        }
        let open = |path: &std::path::Path| {
            let successor = file.open_beside(path)?;
            successor.continuing(previous).map(|continued| (successor, continued))
        };
        let rotated = self.folders.rotated_from(file.path());
        let mut renamed =
            rotated.iter().find(|rotated| rotated.inode == recorded.inode).map(|found| found.path.clone());
        // If the file still has the old lines, an old inode under any other name is an editor's backup.
        if renamed.is_none() && !continues_previous && !has_same_inode {
            renamed = self.folders.renamed(file.path(), recorded.inode);
        }
        if let Some(found) = renamed.as_deref().and_then(open) {
            return Ok(Some(found));
        }
        // Format 1 kept no time. Only for a file that has lost its lines is that no reason to doubt a copy.
        let Some(since) = previous.modified.or((!continues_previous).then_some(Date::MIN)) else { return Ok(None) };
        // copytruncate empties the log after copying it, so a copy that is newer than the log was not rotated from it.
        let is_too_new = |copy: &Rotated| continues_previous && has_same_inode && Some(copy.modified) > file.modified();
        for copy in rotated.iter().filter(|copy| copy.was_written_since(since) && !is_too_new(copy)) {
            if let Some((successor, continued)) = open(&copy.path)
                && !self.is_read_as_another_feed(&successor, previous.view, Some(previous))?
            {
                return Ok(Some((successor, continued)));
            }
        }
        Ok(None)
    }

    /// Whether `file` belongs to a feed other than `own`: one that has its inode, or a longer one that it continues.
    fn is_read_as_another_feed(&self, file: &LineFile, view: Option<View>, own: Option<&Feed>) -> Result<bool> {
        let (own_id, own_lines) = own.map_or((0, 0), |own| (own.id, own.taken.lines));
        let inode = Some(file.identity.inode);
        let mut feeds = self.writer.db().feeds_like(view, &file.source.name, file.first_line(view)?, inode)?;
        feeds.retain(|feed| {
            let is_longer_neighbour = file.shares_folder_with(feed) && feed.taken.lines > own_lines;
            feed.id != own_id && (file.has_inode_of(feed) || is_longer_neighbour)
        });
        Ok(!file.continued(view, &feeds)?.is_empty())
    }

    fn bookmarked(&self, file: &LineFile, view: Option<View>) -> Result<Option<Continued>> {
        let bookmark = self.bookmarks.get(&(file.identity.inode, view));
        let holds =
            |bookmark: &&Bookmark| file.hash_before(bookmark.place.position.bytes) == Some(bookmark.hash_before);
        let Some(&Bookmark { feed, place, .. }) = bookmark.filter(holds) else { return Ok(None) };
        let feed = self.writer.db().feed(feed)?.filter(|feed| file.has_inode_of(feed) && feed.taken == place.mark);
        Ok(feed.map(|feed| Continued { feed, place: Some(place) }))
    }

    /// Remembers, while following, that `file` has been read up to `place`.
    pub(super) fn bookmark(&mut self, file: &LineFile, feed: &Feed, place: Place) {
        if self.is_following
            && place.mark.lines > 0
            && let Some(hash_before) = file.hash_before(place.position.bytes)
        {
            self.bookmarks.insert((file.identity.inode, feed.view), Bookmark { feed: feed.id, place, hash_before });
        }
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
}

fn kind_of_successor(file: &LineFile, previous: &Feed, successor: &LineFile) -> Successor {
    if successor.has_inode_of(previous) || (successor.source.is_packed() && !file.has_inode_of(previous)) {
        Successor::Moved
    } else if matches!(file.starts_with(successor, previous.view), Ok(false)) {
        Successor::CopyOfOtherLines
    } else {
        Successor::CopyOfStart
    }
}
