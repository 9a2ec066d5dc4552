//! Documents that are annotated: telling new ones from stored ones, and storing their sequences.

use std::path::PathBuf;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::decision::{DocumentDecision, DocumentFacts, decide_document};
use super::document_files::half_written;
use super::ingestion::Ingestion;
use super::replace::ReadDocuments;
use crate::corpus;
use crate::corpus::document::Document;
use crate::english::Extracted;
use crate::english::views::Chain;
use crate::storage::{Change, Date, Db, Extent, Feed, Origin, PackedText, Places, StoredDocument, TextPacker};
use crate::support::error::{Error, Result};
use crate::support::metadata::Metadata;
use crate::support::shares;
use crate::support::sort::ScratchSpace;
use crate::support::view::{StyledView, View};

/// How a document is told from the stored ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Identity {
    /// By its name and content.
    Named,
    /// By its content and its place in a feed. It is a JSONL record without an id, so it has its file's name.
    Placed,
    /// It comes from a pipe, so it is always new.
    Piped { has_own_name: bool },
}

/// What is known of a document besides its content. It travels beside the document while that is annotated.
pub(super) struct Candidate {
    pub identity: Identity,
    pub fingerprint: u128,
    pub date: Date,
    pub origin: Origin,
    /// A number for its file, if documents of one name in that file are parts of a whole. In JSONL they are versions.
    pub file: Option<u64>,
    /// The path of its file, if that is being followed.
    pub followed: Option<PathBuf>,
    /// As in [`DocumentFacts`].
    pub was_read_before_window: bool,
    /// Its own fields, and the run's tags for those that it lacks.
    pub metadata: Metadata,
    /// Its original text, once it is known to be wanted.
    pub text: Option<PackedText>,
    /// Whether only its metadata is new, so that its content was dropped and not annotated.
    pub is_emptied: bool,
}

pub(super) type Candidates<'a> = Box<dyn Iterator<Item = Result<(Candidate, Document)>> + Send + 'a>;

/// The stored documents that have a candidate's name.
#[derive(Default)]
struct Namesakes {
    /// The one that has its content too.
    same: Option<StoredDocument>,
    /// The id of one of them.
    any: Option<u64>,
}

impl Candidate {
    pub fn new(document: &Document, identity: Identity, date: Date) -> Self {
        let (fingerprint, origin) = (document.fingerprint(), Origin::Whole);
        let (file, followed, was_read_before_window, metadata, text, is_emptied) = Default::default();
        Self { identity, fingerprint, date, origin, file, followed, was_read_before_window, metadata, text, is_emptied }
    }

    fn has_own_name(&self) -> bool {
        matches!(self.identity, Identity::Named | Identity::Piped { has_own_name: true })
    }

    fn namesakes(&self, db: &Db, name: &str, replaces: bool) -> Result<Namesakes> {
        let same = match (self.identity, self.origin) {
            (Identity::Piped { has_own_name: false }, _) => None,
            // What an older feed of that name holds is about to be replaced.
            (Identity::Placed, Origin::Lines { feed, .. }) if replaces => {
                let alike = db.documents_like(name, self.fingerprint)?;
                alike.filter_ok(|stored| stored.feed() == Some(feed)).next().transpose()?
            }
            (Identity::Placed, _) => db.find_document(name, self.fingerprint)?,
            (identity, _) => {
                let Some(first) = db.documents_named(name)?.next().transpose()? else {
                    return Ok(Namesakes::default());
                };
                let any = Some(first.id);
                let same = match identity {
                    Identity::Named if first.fingerprint == self.fingerprint => Some(first),
                    Identity::Named => db.find_document(name, self.fingerprint)?,
                    _ => None,
                };
                return Ok(Namesakes { same, any });
            }
        };
        Ok(Namesakes { same, any: None })
    }

    /// A stored document's metadata with the fields that this adds. Only `--replace` changes a value that it has.
    fn metadata_over(&self, stored: &StoredDocument, replaces: bool) -> Metadata {
        let [under, over] =
            if replaces { [&stored.metadata, &self.metadata] } else { [&self.metadata, &stored.metadata] };
        under.iter().chain(over).map(|(field, value)| (field.clone(), value.clone())).collect()
    }

    /// Takes from a wanted document what must be taken before it is annotated.
    fn prepare(&mut self, document: &mut Document, decision: DocumentDecision, keeps_text: bool) -> Result<()> {
        if decision == DocumentDecision::GainsMetadata {
            let (name, predicates, entities, connectives) =
                (std::mem::take(&mut document.name), Some(vec![]), Some(vec![]), Some(vec![]));
            *document = Document { name, parsed: true, predicates, entities, connectives, ..Document::default() };
            self.is_emptied = true;
        } else if keeps_text {
            let mut packer = TextPacker::default();
            document.write_original(|piece| packer.push(piece))?;
            self.text = packer.finish()?;
        }
        Ok(())
    }

    fn facts(&self, namesakes: &Namesakes, views: &[StyledView], oldest: Date, replaces: bool) -> DocumentFacts {
        let stored = namesakes.same.as_ref();
        DocumentFacts {
            is_too_old: self.date < oldest,
            was_read_before_window: self.was_read_before_window,
            is_stored: namesakes.same.is_some(),
            lacks_a_view: stored.is_some_and(|stored| !views.iter().all(|styled| stored.has(styled.view))),
            lacks_metadata: stored.is_some_and(|stored| self.metadata_over(stored, replaces) != stored.metadata),
            is_name_taken: namesakes.any.is_some(),
        }
    }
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

/// What stays the same while a stream of documents is stored.
struct Destination<'a> {
    views: &'a [StyledView],
    oldest: Date,
    /// The feed that the documents' origins name.
    feed: Option<&'a mut Feed>,
    /// The number of the file at hand, and the last id that was given out before it.
    file: Option<(u64, u64)>,
}

impl Ingestion<'_> {
    /// Adds documents that the caller has made.
    pub fn add_given(&mut self, documents: impl Iterator<Item = Result<Document>> + Send) -> Result<()> {
        let date = self.dates().of(None);
        let candidates = documents.map_ok(|document| (Candidate::new(&document, Identity::Named, date), document));
        self.add_documents(candidates, None)
    }

    /// Annotates and stores those of `candidates` that are wanted. `feed` is the one that their origins name.
    pub(super) fn add_documents(
        &mut self,
        candidates: impl Iterator<Item = Result<(Candidate, Document)>> + Send,
        feed: Option<&mut Feed>,
    ) -> Result<()> {
        let (plan, oldest, rules) = (self.plan, self.dates().oldest, self.rules());
        let (db, monitor) = (self.writer.db().clone(), self.monitor.clone());
        let corpus = db.corpus()?;
        let views = plan.document_views().into_iter().map(|view| plan.styled(view, &corpus)).collect_vec();
        let space = || ScratchSpace::new(&db.staging(), shares::REPLACED_NAMES.of(self.plan.budget));
        let mut read = rules.replaces.then(|| ReadDocuments::new(space()));
        let (mut skipped, mut count) = (0, 0);
        // This runs ahead on the reading thread, and spares annotating what is stored or too old.
        let mut if_wanted = |(mut candidate, mut document): (Candidate, Document)| {
            monitor.check()?;
            candidate.metadata = plan.tags.clone();
            candidate.metadata.append(&mut document.metadata);
            let name = &document.name;
            let facts =
                candidate.facts(&candidate.namesakes(&db, name, rules.replaces)?, &views, oldest, rules.replaces);
            let decision = decide_document(facts, rules);
            count += 1;
            if let Some(read) =
                read.as_mut().filter(|_| candidate.has_own_name() && decision != DocumentDecision::Expired)
            {
                read.note(name, candidate.file.unwrap_or(count), candidate.fingerprint)?;
            }
            if matches!(decision, DocumentDecision::Expired | DocumentDecision::Stored) {
                skipped += 1;
                return Ok(None);
            }
            candidate.prepare(&mut document, decision, plan.keeps_text)?;
            Ok(Some((candidate, document)))
        };
        let wanted = candidates.filter_map(|next| next.and_then(&mut if_wanted).transpose());
        let mut destination = Destination { views: &views, oldest, feed, file: None };
        let outcome = self.annotator.extract_all(wanted, &views, |outcome| {
            let outcome =
                outcome.and_then(|(candidate, extracted)| self.store(&candidate, extracted, &mut destination));
            let outcome = self.tolerate_unreadable(outcome);
            if self.bad_input.tolerate(outcome)?.is_none() {
                self.counts.skipped += 1;
            }
            self.checkpoint()
        });
        self.counts.skipped += skipped;
        outcome.and(read.map_or(Ok(()), |read| self.replace_earlier_versions(read)))
    }

    /// The store may have changed while the document was being annotated, so the decision is made again.
    fn store(&mut self, candidate: &Candidate, extracted: Extracted, destination: &mut Destination) -> Result<()> {
        let (Extracted { name, views, sentence_starts, annotator }, db) = (extracted, self.writer.db().clone());
        if destination.file.map(|(file, _)| file) != candidate.file {
            let last_id = db.corpus()?.next_document;
            destination.file = candidate.file.map(|file| (file, last_id));
        }
        let namesakes = candidate.namesakes(&db, &name, self.plan.replace)?;
        let facts = candidate.facts(&namesakes, destination.views, destination.oldest, self.plan.replace);
        let decision = decide_document(facts, self.rules());
        if matches!(decision, DocumentDecision::Expired | DocumentDecision::Stored)
            || (candidate.is_emptied && decision != DocumentDecision::GainsMetadata)
        {
            self.counts.skipped += 1;
            return Ok(());
        }
        let shares_name = matches!(decision, DocumentDecision::Replaces | DocumentDecision::KeptBeside);
        let half_written = if shares_name { half_written(&db, &name, candidate)? } else { None };
        let mut change = self.writer.change()?;
        let mut document = namesakes.same.clone().unwrap_or_else(|| {
            let is_anonymous = matches!(candidate.identity, Identity::Piped { .. })
                && (decision == DocumentDecision::KeptBeside || !candidate.has_own_name());
            let fingerprint = if is_anonymous { unique_fingerprint() } else { candidate.fingerprint };
            let origin = if is_anonymous { Origin::Piped } else { candidate.origin };
            StoredDocument::new(change.new_id(), &name, candidate.date, fingerprint, origin)
        });
        document.credit(annotator.as_deref());
        let metadata = candidate.metadata_over(&document, self.plan.replace);
        if document.extents.is_empty() {
            document.metadata = metadata;
        } else if metadata != document.metadata {
            change.relabel(&mut document, metadata)?;
        }
        let has_text = candidate.text.as_ref().map_or(Ok(false), |text| change.put_text(&mut document, text))?;
        for (&styled, (view, chains)) in destination.views.iter().zip(views) {
            if !document.has(view) {
                change.note_style(styled);
                let (extent, places) = append(&mut change, &name, view, chains, &sentence_starts)?;
                if has_text && extent.len() > 0 {
                    change.put_places(document.id, view, &places)?;
                }
                document.extents.push(extent);
            }
        }
        match &namesakes.same {
            Some(stored) => change.amend_document(stored, &document)?,
            None => change.add_document(&document)?,
        }
        half_written.iter().try_for_each(|part| change.remove_document(part))?;
        if shares_name {
            change.count_edit();
        }
        if let (Some(feed), Origin::Lines { to, .. }) = (&mut destination.feed, candidate.origin) {
            feed.was_stored = true;
            feed.taken = if to.lines > feed.taken.lines { to } else { feed.taken };
            change.put_feed(feed)?;
        }
        change.apply()?;
        self.counts.added += 1;
        self.counts.removed += u64::from(half_written.is_some());
        let is_later_part = destination.file.is_some_and(|(_, last_id)| namesakes.any > Some(last_id));
        if decision == DocumentDecision::KeptBeside && half_written.is_none() && !is_later_part {
            self.plan.monitor.warn(kept_beside(&name));
        }
        Ok(())
    }
}

/// Adds a document's chains to a view, and returns them with their places in its text.
fn append(
    change: &mut Change,
    name: &str,
    view: View,
    chains: Vec<Chain>,
    sentence_starts: &[u32],
) -> Result<(Extent, Places)> {
    // Whether a document is held out follows from its name alone, so its views and parts stay together.
    let mut appender = change.append_document(view, xxh3_64(name.as_bytes()) as u32);
    let mut places = Places::default();
    if view != View::Tokens {
        places.sentence_starts = sentence_starts.into();
    }
    for chain in chains {
        let mut line = chain.units.into_bytes();
        match corpus::normalise(&mut line).map_err(|cause| Error::input(format!("document {name}"), None, cause))? {
            "" => continue,
            line => appender.push(line)?,
        }
        if view == View::Tokens {
            places.sentence_starts.push(chain.places.first().map_or(0, |place| place.start));
        } else {
            places.units.extend(chain.places);
            places.sequence_ends.push(places.units.len() as u32);
        }
    }
    Ok((appender.finish()?, places))
}
