//! Which scored documents are kept, and the summary of all.

use serde::Serialize;

use super::distribution::Distribution;
use super::record::{DocumentScore, ScoredDocument};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::sort::ScratchSpace;
use crate::support::spool::Spool;

/// What a document must meet to be kept. The fields are those of [`FilterOptions`](crate::FilterOptions).
#[derive(Clone, Copy)]
pub(crate) struct Criteria {
    pub max_perplexity: Option<f64>,
    pub max_difference: Option<f64>,
    pub keep_best: Option<f64>,
}

/// What became of the documents that were scored, and how their scores are spread. It covers all, kept or not.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FilterSummary {
    /// How many were scored.
    pub documents: u64,
    /// How many of those were kept.
    pub kept: u64,
    /// How many of those that were scored gave no sequence, and so have no perplexity.
    pub empty: u64,
    /// How many more were malformed, and skipped.
    pub skipped: u64,
    /// The perplexity of all of them together.
    pub perplexity: Option<f64>,
    /// How many units were scored, each `</s>` among them.
    pub length: u64,
    /// How many of those are `<unk>` to the model.
    pub unknown: u64,
    /// Eleven numbers: the least perplexity of a document, that which a tenth of them do not exceed, and so on to the
    /// greatest. Empty if no document has a perplexity.
    pub perplexity_deciles: Vec<f64>,
    /// The same for [`DocumentScore::difference`], if there is a second model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub difference_deciles: Vec<f64>,
    /// The highest perplexity, or with a second model the highest difference, that
    /// [`keep_best`](crate::FilterOptions::keep_best) let through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<f64>,
}

pub(super) struct Selection {
    criteria: Criteria,
    summary: FilterSummary,
    sums: DocumentScore,
    perplexities: Distribution,
    differences: Option<Distribution>,
    /// The documents, if none can be chosen before all have been scored. A pipe cannot be read again.
    waiting: Option<Spool>,
}

impl Criteria {
    fn check(self, has_second_model: bool) -> Result<()> {
        let wrong = if self.keep_best.is_some_and(|share| !(share > 0.0 && share <= 1.0)) {
            "--keep-best must be above 0 and at most 1, such as 0.3 for 30%"
        } else if self.max_perplexity.is_some_and(|most| most.is_nan() || most < 1.0) {
            "--max-perplexity must be at least 1, as every perplexity is"
        } else if self.max_difference.is_some_and(f64::is_nan) {
            "--max-difference must be a number"
        } else if self.max_difference.is_some() && !has_second_model {
            "--max-difference needs a second model; name one with --against"
        } else {
            return Ok(());
        };
        Err(Error::Usage(wrong.into()))
    }

    fn is_within_limits(self, score: &DocumentScore) -> bool {
        let limits = [(self.max_perplexity, score.perplexity), (self.max_difference, score.difference)];
        limits.into_iter().all(|(most, value)| most.is_none_or(|most| value.is_some_and(|value| value <= most)))
    }
}

impl Selection {
    pub fn new(criteria: Criteria, has_second_model: bool, space: ScratchSpace) -> Result<Self> {
        criteria.check(has_second_model)?;
        Ok(Self {
            criteria,
            summary: FilterSummary::default(),
            sums: DocumentScore::default(),
            perplexities: Distribution::new(space.part(2)),
            differences: has_second_model.then(|| Distribution::new(space.part(2))),
            waiting: criteria.keep_best.map(|_| Spool::new(&space.folder)),
        })
    }

    pub fn documents(&self) -> u64 {
        self.summary.documents
    }

    /// Counts the next document, which is `None` if it was skipped. Gives it back if it is already sure to be kept.
    pub fn offer(&mut self, document: Option<ScoredDocument>) -> Result<Option<ScoredDocument>> {
        let Some(document) = document else {
            self.summary.skipped += 1;
            return Ok(None);
        };
        let DocumentScore { perplexity, log10, length, unknown, difference, .. } = document.score;
        self.summary.documents += 1;
        self.summary.empty += u64::from(perplexity.is_none());
        self.sums.add(log10, length, unknown);
        perplexity.into_iter().try_for_each(|perplexity| self.perplexities.push(perplexity))?;
        self.differences.iter_mut().zip(difference).try_for_each(|(all, difference)| all.push(difference))?;
        let is_within = self.criteria.is_within_limits(&document.score);
        if let Some(waiting) = &mut self.waiting {
            return put_aside(waiting, &document, is_within).map(|()| None);
        }
        self.summary.kept += u64::from(is_within);
        Ok(is_within.then_some(document))
    }

    /// Hands `each` the best of the documents that have waited. Among equals, the earlier ones are the better.
    pub fn finish(
        self,
        monitor: &Monitor,
        mut each: impl FnMut(ScoredDocument) -> Result<()>,
    ) -> Result<FilterSummary> {
        let Self { criteria, mut summary, sums, perplexities, differences, waiting } = self;
        let (perplexities, differences) = (perplexities.sorted()?, differences.map(Distribution::sorted).transpose()?);
        DocumentScore { perplexity: summary.perplexity, length: summary.length, unknown: summary.unknown, .. } =
            sums.completed(None);
        summary.perplexity_deciles = perplexities.deciles()?;
        summary.difference_deciles = differences.as_ref().map_or(Ok(Vec::new()), |all| all.deciles())?;
        let Some((waiting, share)) = waiting.zip(criteria.keep_best) else { return Ok(summary) };

        // The margin keeps 0.07 × 100, which is a little over 7 as a float, from being rounded up to 8.
        let best = (share * summary.documents as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as u64;
        let cut = differences.as_ref().unwrap_or(&perplexities).cut_after(best)?;
        // Documents without a score come last.
        let (cutoff, mut equals) =
            cut.unwrap_or((f64::INFINITY, best.saturating_sub(summary.documents - summary.empty)));
        summary.cutoff = cut.map(|(cutoff, _)| cutoff);
        let mut at = 0;
        for done in 0..summary.documents {
            let (score, lengths) = read_head(&waiting, &mut at)?;
            let rank = score.difference.or(score.perplexity).unwrap_or(f64::INFINITY);
            let is_last_in = rank == cutoff && equals > 0;
            equals -= u64::from(is_last_in);
            if (rank < cutoff || is_last_in) && criteria.is_within_limits(&score) {
                let [document, json] = lengths.map(|length| read_text(&waiting, &mut at, length));
                each(ScoredDocument { document: document?, score, json: json? })?;
                summary.kept += 1;
            } else {
                at += lengths.iter().sum::<u64>();
            }
            if done % 1024 == 0 {
                monitor.progress("writing the best", done, Some(summary.documents), "")?;
            }
        }
        Ok(summary)
    }
}

/// Writes a document's scores, the lengths of its name and JSON, and those two. They are left out unless it `may_be_kept`.
fn put_aside(spool: &mut Spool, document: &ScoredDocument, may_be_kept: bool) -> Result<()> {
    let DocumentScore { perplexity, log10, length, unknown, against_perplexity, difference } = document.score;
    let texts = if may_be_kept { [document.document.as_str(), &document.json] } else { ["", ""] };
    spool.write(&[perplexity, Some(log10), against_perplexity, difference].map(|number| number.unwrap_or(f64::NAN)))?;
    spool.write(&[length, unknown, texts[0].len() as u64, texts[1].len() as u64])?;
    texts.iter().try_for_each(|text| spool.write(text.as_bytes()))
}

fn read_head(spool: &Spool, at: &mut u64) -> Result<(DocumentScore, [u64; 2])> {
    let mut head = [0u64; 8];
    spool.read(at, &mut head)?;
    let [perplexity, log10, against_perplexity, difference, length, unknown, lengths @ ..] = head;
    let [perplexity, against_perplexity, difference] =
        [perplexity, against_perplexity, difference].map(|bits| Some(f64::from_bits(bits)).filter(|it| !it.is_nan()));
    let log10 = f64::from_bits(log10);
    Ok((DocumentScore { perplexity, log10, length, unknown, against_perplexity, difference }, lengths))
}

fn read_text(spool: &Spool, at: &mut u64, length: u64) -> Result<String> {
    let mut bytes = vec![0u8; length as usize];
    spool.read(at, &mut bytes)?;
    String::from_utf8(bytes).map_err(|_| Error::Storage("a scratch file has changed since it was written".into()))
}
