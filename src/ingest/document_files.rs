//! Files in the formats that are read as whole documents: text, CoNLL-U and CoNLL-2012.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::iter;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::documents::{Candidate, Candidates, Identity};
use super::expiry::ExpiryFilter;
use super::ingestion::Ingestion;
use crate::corpus::{self, Documents, InputFormat, Source};
use crate::storage::{Date, Db, Hashing, Origin, StoredDocument};
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;

/// Opens `source`. If it is compressed, it is first read to its end, where its checksum is, so that nothing is stored
/// from a damaged file. A compressed pipe is decompressed into the folder `scratch` for that.
pub(super) fn open_verified(source: &Source, scratch: &Path) -> Result<Box<dyn BufRead + Send>> {
    if !source.is_packed() || source.path.as_deref().is_some_and(Path::is_file) {
        source.verify_checksums()?;
        return source.open();
    }
    let mut copy = tempfile::tempfile_in(scratch).at(scratch)?;
    io::copy(&mut source.open()?, &mut copy).and_then(|_| copy.rewind()).at(source.label())?;
    Ok(Box::new(BufReader::new(copy)))
}

impl Ingestion<'_> {
    pub(super) fn add_document_files(&mut self, sources: impl Iterator<Item = Source> + Send) -> Result<()> {
        let (plan, dates, is_following, db) = (self.plan, self.dates(), self.is_following, self.writer.db().clone());
        let (remember, seen_files) = crossbeam_channel::unbounded();
        let read = |source: Source| -> Result<Candidates> {
            let date = dates.of(source.modified);
            let filter = plan.keep.map(|_| ExpiryFilter::new(&db, &source, &plan.read, date, dates.oldest));
            let filter = filter.transpose()?.flatten();
            let path = source.path.clone().filter(|path| path.is_file());
            let end = path.as_ref().filter(|_| is_following).map(|path| file_end(path, u64::MAX)).transpose()?;
            let documents = corpus::documents(open_verified(&source, &db.staging())?, &source, &plan.read);
            let candidates: Candidates = match (path, end) {
                (Some(path), Some(end)) => followed(documents, path, source.format, end, date, &plan.monitor),
                (path, _) => Box::new(documents.map_ok(move |document| {
                    let piped = Identity::Piped { has_own_name: document.name != source.name };
                    (Candidate::new(&document, if path.is_some() { Identity::Named } else { piped }, date), document)
                })),
            };
            Ok(match filter {
                Some(filter) => filter.apply(candidates, |seen| drop(remember.send(seen))),
                None => candidates,
            })
        };
        let candidates = sources.zip(0..).flat_map(|(source, file)| {
            let candidates = read(source).unwrap_or_else(|error| Box::new(iter::once(Err(error))));
            candidates.map_ok(move |(candidate, document)| (Candidate { file: Some(file), ..candidate }, document))
        });
        self.add_documents(candidates, None)?;
        seen_files.try_iter().try_for_each(|seen| self.writer.put_seen_file(&seen))
    }
}

/// The documents of a followed file. The last may be half written. If it is malformed it is left for later. Otherwise
/// it gets the origin `end`, by which the finished document finds it and takes its place.
fn followed<'a>(
    documents: Documents<'static>,
    path: PathBuf,
    format: InputFormat,
    end: Origin,
    date: Date,
    monitor: &'a Monitor,
) -> Candidates<'a> {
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
                let origin = if is_last { end } else { Origin::Whole };
                let candidate = Candidate::new(&document, Identity::Named, date);
                Some(Ok((Candidate { origin, followed: Some(path.clone()), ..candidate }, document)))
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

/// The stored document of this name that was taken when the candidate's file was only partly written.
pub(super) fn half_written(db: &Db, name: &str, candidate: &Candidate) -> Result<Option<StoredDocument>> {
    let Some(path) = &candidate.followed else { return Ok(None) };
    for stored in db.documents_named(name)? {
        let stored = stored?;
        if let Origin::FileEnd { bytes, .. } = stored.origin
            && stored.origin != candidate.origin
            && file_end(path, bytes)? == stored.origin
        {
            return Ok(Some(stored));
        }
    }
    Ok(None)
}
