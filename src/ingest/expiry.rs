//! Keeping expired documents out when their file is read again under a rolling window.
//!
//! Appending to a file gives all of it a new date. So the store remembers which documents the file started with, and
//! since when ([`SeenFile`]).

use super::documents::Candidates;
use super::line_file::identity_at;
use crate::corpus::{self, ReadOptions, Source};
use crate::storage::{Date, Db, Mark, SeenFile};
use crate::support::error::Result;

pub(super) struct ExpiryFilter {
    /// Describes the documents that have passed so far.
    seen: SeenFile,
    /// How many documents at the file's start were already there before the window began.
    old: u64,
}

fn after(mark: Mark, fingerprint: u128) -> Mark {
    mark.after(&fingerprint.to_be_bytes())
}

impl ExpiryFilter {
    /// `None` unless the source is a file. It has this `date`, and the window starts at `oldest`.
    pub fn new(db: &Db, source: &Source, options: &ReadOptions, date: Date, oldest: Date) -> Result<Option<Self>> {
        let Some(file) = source.path.as_deref().and_then(identity_at) else { return Ok(None) };
        let (since, old) = match db.seen_file(&file)? {
            Some(last) if last.since < oldest => (last.since, still_there(&last, source, options)),
            Some(last) => (last.since.min(date), 0),
            None => (date, 0),
        };
        let (before_last, end) = Default::default();
        Ok(Some(Self { seen: SeenFile { file, since, before_last, end }, old }))
    }

    /// Flags the file's old documents. After the last document, `remember` gets the record to store for next time.
    pub fn apply<'a>(
        self,
        mut documents: Candidates<'a>,
        remember: impl FnOnce(SeenFile) + Send + 'a,
    ) -> Candidates<'a> {
        let (Self { mut seen, old }, mut remember) = (self, Some(remember));
        Box::new(std::iter::from_fn(move || {
            let mut next = documents.next();
            match &mut next {
                Some(Ok((candidate, _))) => {
                    (seen.before_last, seen.end) = (seen.end, after(seen.end, candidate.fingerprint));
                    candidate.was_read_before_window = seen.end.lines <= old;
                }
                None if seen.end.lines > 0 => remember.take()?(seen.clone()),
                _ => {}
            }
            next
        }))
    }
}

/// How many of the documents that were seen the file still starts with: all, all but the last, or none.
fn still_there(last: &SeenFile, source: &Source, options: &ReadOptions) -> u64 {
    let documents = corpus::open_documents(source, options).flatten().take(last.end.lines as usize);
    let marks = documents.scan(Mark::default(), |mark, document| {
        *mark = after(*mark, document.fingerprint());
        Some(*mark)
    });
    marks.filter(|mark| [last.before_last, last.end].contains(mark)).last().map_or(0, |mark| mark.lines)
}
