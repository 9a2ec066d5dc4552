//! Reading a file of documents again under a rolling window, without taking back what has expired.

use super::documents::Offered;
use super::feed::identity_at;
use crate::corpus::{self, ReadOptions, Source};
use crate::storage::{Date, Db, Mark, SeenFile};
use crate::support::error::Result;

pub(super) struct ExpiryFilter {
    /// Of the documents that have passed so far.
    seen_file: SeenFile,
    /// How many documents at the file's start were there before, if they are old enough to have expired.
    old: u64,
}

fn after(mark: Mark, fingerprint: u128) -> Mark {
    mark.after(&fingerprint.to_be_bytes())
}

impl ExpiryFilter {
    /// `None` unless the source is a file. It has this `date`, and the window starts at `oldest`.
    pub fn start(db: &Db, source: &Source, options: &ReadOptions, date: Date, oldest: Date) -> Result<Option<Self>> {
        let Some(file) = source.path.as_deref().and_then(identity_at) else { return Ok(None) };
        let (since, old) = match db.seen_file(&file)? {
            Some(last) if last.since < oldest => (last.since, still_there(&last, source, options)),
            Some(last) => (last.since.min(date), 0),
            None => (date, 0),
        };
        let (before_last, end) = Default::default();
        Ok(Some(Self { seen_file: SeenFile { file, since, before_last, end }, old }))
    }

    /// Marks those of the file's documents that may have expired. At their end, `seen` gets what to remember.
    pub fn mark<'a>(self, mut documents: Offered<'a>, seen: impl FnOnce(SeenFile) + Send + 'a) -> Offered<'a> {
        let (Self { mut seen_file, old }, mut seen) = (self, Some(seen));
        Box::new(std::iter::from_fn(move || {
            let mut offer = documents.next();
            match &mut offer {
                Some(Ok((intake, _))) => {
                    (seen_file.before_last, seen_file.end) = (seen_file.end, after(seen_file.end, intake.fingerprint));
                    intake.may_have_expired = seen_file.end.lines <= old;
                }
                None if seen_file.end.lines > 0 => seen.take()?(seen_file.clone()),
                _ => {}
            }
            offer
        }))
    }
}

/// How many of the seen documents the file still starts with: all, all but the last, or none.
fn still_there(last: &SeenFile, source: &Source, options: &ReadOptions) -> u64 {
    let documents = corpus::open_documents(source, options).flatten().take(last.end.lines as usize);
    let marks = documents.scan(Mark::default(), |mark, document| {
        *mark = after(*mark, document.fingerprint());
        Some(*mark)
    });
    marks.filter(|mark| [last.before_last, last.end].contains(mark)).last().map_or(0, |mark| mark.lines)
}
