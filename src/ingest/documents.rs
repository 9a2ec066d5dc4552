//! Documents that are annotated: telling new ones from stored ones, and storing their sequences.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::iter;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::expiry::ExpiryFilter;
use super::ingestion::Ingestion;
use crate::corpus::document::Document;
use crate::corpus::{self, Documents, InputFormat, Source};
use crate::english::views::{Extracted, Sequence};
use crate::storage::{Change, Date, Db, Extent, Feed, Hashing, Origin, StoredDocument};
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;
use crate::support::unit::View;

/// More documents than a thread of the pipeline ever has in flight.
const IN_FLIGHT_PER_THREAD: usize = 32;

/// How a document is told from the stored ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Identity {
    /// By its name and content.
    Named,
    /// By its content and its place in a feed, whose other records share its name.
    Placed,
    /// It is not: it comes from a pipe.
    Piped { has_own_name: bool },
}

/// What goes through the pipeline beside a document.
pub(super) struct Intake {
    pub identity: Identity,
    pub fingerprint: u128,
    pub date: Date,
    pub origin: Origin,
    /// The file that it is in, if that is being followed.
    pub followed: Option<PathBuf>,
    /// Whether it was in its file before the rolling window began, so that it is not new even if it is not stored.
    pub may_have_expired: bool,
}

impl Intake {
    pub fn new(document: &Document, identity: Identity, date: Date) -> Self {
        let fingerprint = document.fingerprint();
        Self { identity, fingerprint, date, origin: Origin::Whole, followed: None, may_have_expired: false }
    }

    fn stored_as(&self, db: &Db, name: &str, replaces: bool) -> Result<Option<StoredDocument>> {
        match (self.identity, self.origin) {
            (Identity::Piped { .. }, _) => Ok(None),
            // What an older feed of that name holds is about to go.
            (Identity::Placed, Origin::Lines { feed, .. }) if replaces => {
                let alike = db.documents_like(name, self.fingerprint)?;
                alike.filter_ok(|stored| stored.feed() == Some(feed)).next().transpose()
            }
            _ => db.find_document(name, self.fingerprint),
        }
    }
}

/// Which side of a held-out split a document is on follows from its name alone.
fn lot_of(name: &str) -> u32 {
    xxh3_64(name.as_bytes()) as u32
}

pub(super) fn kept_beside(name: &str) -> String {
    format!("{name:?} is stored already; both are kept, and `ingest --replace` would keep only the new one")
}

/// A fingerprint that no other document has, so that a merge tells it from the same text piped again.
pub(super) fn unique_fingerprint() -> u128 {
    use std::hash::{BuildHasher, RandomState};
    // Thread-local seeds survive a fork, so the process and the time go in too.
    let half = || u128::from(RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now())));
    half() << 64 | half()
}

impl Ingestion<'_> {
    pub fn add_given(&mut self, documents: impl Iterator<Item = Result<Document>> + Send) -> Result<()> {
        let date = self.dating().date(None);
        self.add_documents(documents.map_ok(|document| (Intake::new(&document, Identity::Named, date), document)), None)
    }

    pub fn add_document_files(&mut self, sources: impl Iterator<Item = Source> + Send) -> Result<()> {
        let (dating, options, is_following) = (self.dating(), self.plan.read.clone(), self.watch.is_some());
        let (monitor, db, has_window) = (&self.plan.monitor, self.writer.db().clone(), self.plan.keep.is_some());
        let open = |source: Source, date| -> Offered {
            let is_file = source.path.as_ref().is_some_and(|path| path.is_file());
            match (is_file, source.path.clone()) {
                (true, Some(path)) if is_following => {
                    let end = file_end(&path, u64::MAX);
                    followed(corpus::open_documents(&source, &options), path, source.format, end, date, monitor)
                }
                _ => Box::new(corpus::open_documents(&source, &options).map_ok(move |document| {
                    let piped = Identity::Piped { has_own_name: document.name != source.name };
                    (Intake::new(&document, if is_file { Identity::Named } else { piped }, date), document)
                })),
            }
        };
        let (seen, seen_files) = crossbeam_channel::unbounded();
        let offered = sources.flat_map(|source| -> Offered {
            let date = dating.date(source.modified);
            let filter = has_window.then(|| ExpiryFilter::start(&db, &source, &options, date, dating.oldest));
            match filter.transpose().map(Option::flatten) {
                Ok(Some(filter)) => filter.mark(open(source, date), |seen_file| drop(seen.send(seen_file))),
                Ok(None) => open(source, date),
                Err(error) => Box::new(iter::once(Err(error))),
            }
        });
        self.add_documents(offered, None)?;
        seen_files.try_iter().try_for_each(|seen_file| self.writer.put_seen_file(&seen_file))
    }

    /// Annotates and stores those of `offered` that are wanted. `feed` is the one that their origins name.
    pub(super) fn add_documents(
        &mut self,
        offered: impl Iterator<Item = Result<(Intake, Document)>> + Send,
        mut feed: Option<&mut Feed>,
    ) -> Result<()> {
        let views = if self.plan.views.is_empty() { View::ALL } else { &self.plan.views };
        let views = views.iter().copied().unique().collect_vec();
        let mut screen = Screen {
            db: self.writer.db().clone(),
            views: &views,
            oldest: self.dating().oldest,
            replaces: self.plan.replace,
            in_flight: iter::repeat_n(0, IN_FLIGHT_PER_THREAD * self.plan.budget.threads()).collect(),
            skipped: 0,
        };
        let monitor = self.monitor.clone();
        let wanted = offered.filter_map(|offer| {
            let screened = |(intake, document): (Intake, Document)| {
                monitor.check()?;
                Ok(screen.wants(&intake, &document.name)?.then_some((intake, document)))
            };
            offer.and_then(screened).transpose()
        });
        let outcome = self.annotator.extract_all(wanted, &views, |outcome| {
            let outcome = outcome.and_then(|(intake, extracted)| self.store(&intake, extracted, feed.as_deref_mut()));
            if self.plan.tolerate(self.tolerate_unreadable(outcome))?.is_none() {
                self.counts.skipped += 1;
            }
            self.checkpoint()
        });
        self.counts.skipped += screen.skipped;
        outcome
    }

    fn store(&mut self, intake: &Intake, Extracted { name, views }: Extracted, feed: Option<&mut Feed>) -> Result<()> {
        let db = self.writer.db().clone();
        let stored = intake.stored_as(&db, &name, self.plan.replace)?;
        let is_new = stored.is_none();
        let has_own_name = matches!(intake.identity, Identity::Named | Identity::Piped { has_own_name: true });
        let has_namesake = is_new && has_own_name && db.documents_named(&name)?.next().is_some();
        let mut change = self.writer.change()?;
        let mut document = stored.clone().unwrap_or_else(|| {
            let is_anonymous = matches!(intake.identity, Identity::Piped { .. }) && (has_namesake || !has_own_name);
            let fingerprint = if is_anonymous { unique_fingerprint() } else { intake.fingerprint };
            let origin = if is_anonymous { Origin::Piped } else { intake.origin };
            let (id, name, date) = (change.new_id(), name.clone(), intake.date);
            StoredDocument { id, name, date, fingerprint, origin, extents: Vec::new() }
        });
        for (view, sequences) in &views {
            if !document.has(*view) {
                document.extents.push(append(&mut change, &name, *view, sequences)?);
            }
        }
        let half_written = if has_namesake { half_written(&db, &name, intake)? } else { None };
        if stored.as_ref() == Some(&document) {
            self.counts.skipped += 1;
        } else {
            match &stored {
                Some(stored) => change.amend_document(stored, &document)?,
                None => change.add_document(&document)?,
            }
            half_written.iter().try_for_each(|part| change.remove_document(part))?;
            if let (Some(feed), Origin::Lines { to, .. }) = (feed, intake.origin) {
                feed.was_stored = true;
                feed.taken = if to.lines > feed.taken.lines { to } else { feed.taken };
                change.put_feed(feed)?;
            }
            change.apply()?;
            self.counts.added += 1;
            self.counts.removed += u64::from(half_written.is_some());
        }
        if self.plan.replace && has_own_name {
            self.replace(&name, |other| other.id == document.id)?;
        } else if has_namesake && half_written.is_none() {
            self.plan.monitor.warn(kept_beside(&name));
        }
        Ok(())
    }
}

/// Passes over stored and old documents before they are annotated.
struct Screen<'a> {
    db: Db,
    views: &'a [View],
    oldest: Date,
    replaces: bool,
    /// The hashed names of the last documents let through, which may yet replace one that is stored now.
    in_flight: VecDeque<u64>,
    skipped: u64,
}

impl Screen<'_> {
    fn wants(&mut self, intake: &Intake, name: &str) -> Result<bool> {
        let hash = xxh3_64(name.as_bytes());
        let may_replace = self.replaces && intake.identity == Identity::Named;
        let is_wanted = intake.date >= self.oldest
            && match intake.stored_as(&self.db, name, self.replaces)? {
                None => !intake.may_have_expired,
                Some(stored) if !self.views.iter().all(|&view| stored.has(view)) => true,
                Some(_) => {
                    may_replace && (self.in_flight.contains(&hash) || self.db.documents_named(name)?.nth(1).is_some())
                }
            };
        if is_wanted {
            self.in_flight.pop_front();
            self.in_flight.push_back(hash);
        } else {
            self.skipped += 1;
        }
        Ok(is_wanted)
    }
}

fn append(change: &mut Change, name: &str, view: View, sequences: &[Sequence]) -> Result<Extent> {
    let mut appender = change.append(view, Some(lot_of(name)));
    for units in sequences {
        let mut line = units.join(" ").into_bytes();
        match corpus::normalise(&mut line).map_err(|cause| Error::input(format!("document {name}"), None, cause))? {
            "" => {}
            line => appender.push(line)?,
        }
    }
    appender.finish()
}

pub(super) type Offered<'a> = Box<dyn Iterator<Item = Result<(Intake, Document)>> + Send + 'a>;

/// The documents of a followed file. The last may be half written: if it is malformed it is left for later, and
/// otherwise it is marked, so that the whole of it can take its place.
fn followed<'a>(
    documents: Documents<'static>,
    path: PathBuf,
    format: InputFormat,
    end: Result<Origin>,
    date: Date,
    monitor: &'a Monitor,
) -> Offered<'a> {
    let origin = match end {
        Ok(origin) => origin,
        Err(error) => return Box::new(iter::once(Err(error))),
    };
    let mut documents = documents.peekable();
    Box::new(iter::from_fn(move || {
        let document = documents.next()?;
        let is_last = documents.peek().is_none();
        match document {
            Err(error @ Error::Input { .. }) if is_last => {
                monitor.warn(format!("{error}; waiting for the rest of this {format} file"));
                None
            }
            Err(error) => Some(Err(error)),
            Ok(document) => {
                let origin = if is_last { origin } else { Origin::Whole };
                let intake = Intake::new(&document, Identity::Named, date);
                Some(Ok((Intake { origin, followed: Some(path.clone()), ..intake }, document)))
            }
        }
    }))
}

/// The origin of a document that ends with the file's first `limit` bytes.
fn file_end(path: &Path, limit: u64) -> Result<Origin> {
    let mut hasher = Hashing::new(io::sink());
    let bytes = File::open(path).and_then(|file| io::copy(&mut file.take(limit), &mut hasher)).at(path)?;
    Ok(Origin::FileEnd { bytes, hash: hasher.sum.digest() })
}

/// The stored document of this name that was taken when its file was only partly written.
fn half_written(db: &Db, name: &str, intake: &Intake) -> Result<Option<StoredDocument>> {
    let Some(path) = &intake.followed else { return Ok(None) };
    for stored in db.documents_named(name)? {
        let stored = stored?;
        if let Origin::FileEnd { bytes, .. } = stored.origin
            && stored.origin != intake.origin
            && file_end(path, bytes)? == stored.origin
        {
            return Ok(Some(stored));
        }
    }
    Ok(None)
}
