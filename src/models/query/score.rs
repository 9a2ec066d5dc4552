//! The probabilities of sequences.

use serde::Serialize;

use super::long_lines::SHORT_LINE_BYTES;
use super::{OpenModel, StateScorer};
use crate::models::family::ModelKind;
use crate::models::lexicon::{Anchors, END_ID, START_ID, Sequences, UNKNOWN_ID};
use crate::models::scoring::Scorer;
use crate::support::budget::{MIB, discard, threads_here};
use crate::support::error::{Error, Result};
use crate::support::shares;
use crate::support::unit::{END, START, split_units};

/// The memory that looking up a line takes at worst for each of its bytes, which is when no two of its units are the same.
const ENCODING_BYTES_PER_BYTE: usize = 50;
/// What a batch holds for each unit, beside what its model takes.
const BATCH_BYTES_PER_TOKEN: usize = 16;
/// A batch gets a thread for so much of its memory, since the allocator holds on to some for each.
const BYTES_PER_THREAD: usize = 4 * MIB;
/// Fewer units than this are scored sooner than threads could start.
const MAX_LIGHT_TOKENS: usize = 2000;

/// How to score.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ScoreOptions {
    /// Scores the first unit without any context. By default it follows `<s>`, the start of a sequence.
    pub no_start: bool,
    /// Leaves out the probability of `</s>`, which is that the sequence ends where it does.
    pub no_end: bool,
    /// Also gives each unit's own probability, in [`Score::tokens`].
    pub per_token: bool,
}

impl ScoreOptions {
    fn anchors(&self) -> Anchors {
        Anchors { start: !self.no_start, end: !self.no_end }
    }
}

/// A sequence's probability.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// Its logarithm to base 10.
    pub log10: f64,
    /// How many of its units are `<unk>` to the model.
    pub unknown: u64,
    /// How many units were scored, `</s>` among them.
    pub length: u64,
    /// Each scored unit, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<Vec<TokenScore>>,
}

/// A unit's probability, given those before it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TokenScore {
    /// The unit as the model names it.
    pub token: String,
    /// The logarithm to base 10.
    pub log10: f64,
    /// Whether it was scored as `<unk>`.
    pub unknown: bool,
    /// The length of the longest n-gram of the model that ends in it. It is 0 if the model is of another kind, or mixed.
    pub ngram_length: usize,
}

/// About how many tokens a line has. It also has two anchors, and takes some room of its own.
fn tokens_of(line: &str) -> usize {
    // Sums that fit in a byte are taken many at once.
    let separators = |bytes: &[u8]| usize::from(bytes.iter().map(|&byte| u8::from(byte <= b' ')).sum::<u8>());
    line.as_bytes().chunks(192).map(separators).sum::<usize>() + 4
}

/// How many of `lines` fit in so many tokens (at least one does), and about how many tokens they have.
fn fitting(lines: &[&str], most_tokens: usize) -> (usize, usize) {
    let mut tokens = 0;
    for (index, line) in lines.iter().enumerate() {
        let more = tokens_of(line);
        if index > 0 && tokens + more > most_tokens {
            return (index, tokens);
        }
        tokens += more;
    }
    (lines.len(), tokens)
}

impl OpenModel {
    /// Fails at the first line whose scores would not fit in the budget. Only the command asks: a program that has put
    /// such a line in memory itself gets its answer.
    #[cfg(feature = "cli")]
    pub fn check_scores_fit(&self, lines: &[impl AsRef<str>], options: &ScoreOptions) -> Result<()> {
        /// What a unit's [`TokenScore`] takes, with its text, and when it is printed.
        const LISTED_BYTES_PER_TOKEN: usize = 128;
        let bytes_per_unit = self.bytes_per_scored_unit() + if options.per_token { LISTED_BYTES_PER_TOKEN } else { 0 };
        lines.iter().enumerate().try_for_each(|(index, line)| {
            self.check_line_fits(line.as_ref(), bytes_per_unit).map_err(|error| error.lines_later(index))
        })
    }

    /// A mixture holds the ids and scores of each of its models too.
    pub(super) fn bytes_per_scored_unit(&self) -> usize {
        if self.mixture().is_some() { 2 * BATCH_BYTES_PER_TOKEN } else { BATCH_BYTES_PER_TOKEN }
    }

    /// Hands `each` the score of each sequence. An error's line is the sequence's place, from 1.
    pub fn for_each_score(
        &self,
        sequences: &[impl AsRef<str>],
        options: &ScoreOptions,
        mut each: impl FnMut(Score) -> Result<()>,
    ) -> Result<()> {
        let lines: Vec<&str> = sequences.iter().map(AsRef::as_ref).collect();
        self.for_each_batch(&lines, options.anchors(), |lines, sequences, log10s| {
            let lengths = options.per_token.then(|| self.scorer().ngram_lengths(sequences)).transpose()?;
            for (line, mut range) in lines.iter().zip(sequences.ranges()) {
                range.start += usize::from(sequences.ids[range.clone()].first() == Some(&START_ID));
                let (ids, log10s) = (&sequences.ids[range.clone()], &log10s[range.clone()]);
                each(Score {
                    log10: log10s.iter().fold(0.0, |sum, log10| sum + log10),
                    unknown: ids.iter().filter(|&&id| id == UNKNOWN_ID).count() as u64,
                    length: ids.len() as u64,
                    tokens: lengths.as_ref().map(|lengths| self.token_scores(line, ids, log10s, &lengths[range])),
                })?;
            }
            Ok(())
        })
    }

    pub fn ngram_lengths(&self, sequence: &str, options: &ScoreOptions) -> Result<Vec<usize>> {
        let sequences = self.encode(&[sequence], options.anchors())?;
        let lengths = self.scorer().ngram_lengths(&sequences)?.into_iter().map(usize::from);
        Ok(lengths.skip(usize::from(sequences.ids.first() == Some(&START_ID))).collect())
    }

    /// Visits each line with its ids and their log10 probabilities.
    pub fn for_each_scored(
        &self,
        lines: &[&str],
        anchors: Anchors,
        mut each: impl FnMut(&str, &[u32], &[f64]) -> Result<()>,
    ) -> Result<()> {
        self.for_each_batch(lines, anchors, |lines, sequences, log10s| {
            let mut scored = lines.iter().zip(sequences.ranges());
            scored.try_for_each(|(line, range)| each(line, &sequences.ids[range.clone()], &log10s[range]))
        })
    }

    /// Scores as many lines at once as the budget allows, and visits them with their ids and log10 probabilities.
    fn for_each_batch(
        &self,
        lines: &[&str],
        anchors: Anchors,
        mut each: impl FnMut(&[&str], &Sequences, &[f64]) -> Result<()>,
    ) -> Result<()> {
        let scorer = self.probability_scorer()?;
        let most_tokens = self.space().bytes / (scorer.bytes_per_token() + BATCH_BYTES_PER_TOKEN);
        let mut done = 0;
        while done < lines.len() {
            self.monitor().check()?;
            let (count, tokens) = fitting(&lines[done..], most_tokens);
            let batch = &lines[done..done + count];
            let work = || {
                let sequences = self.encode(batch, anchors).map_err(|error| error.lines_later(done))?;
                let log10s = scorer.score(&sequences)?;
                Ok((sequences, log10s))
            };
            let (sequences, log10s) = if tokens < MAX_LIGHT_TOKENS || self.is_neural() {
                self.run(tokens < MAX_LIGHT_TOKENS, work)?
            } else {
                let threads = self.budget().threads().min((self.space().bytes / BYTES_PER_THREAD).max(2));
                self.budget().with_threads(threads).parallel(work)?
            };
            each(batch, &sequences, &log10s)?;
            discard(sequences.ids);
            discard(log10s);
            done += count;
        }
        Ok(())
    }

    /// Its scorer, or an error if that gives no probabilities.
    pub fn probability_scorer(&self) -> Result<&dyn Scorer> {
        self.require_trained()?;
        let scorer = self.scorer();
        if !scorer.has_probabilities() {
            let (name, kind) = (&self.info().name, self.info().kind);
            return Err(Error::Unsupported(format!(
                "{name} is a {kind} model, which has no probabilities; use predict"
            )));
        }
        Ok(scorer)
    }

    pub fn state_scorer(&self) -> Result<StateScorer> {
        self.require_trained()?;
        let (name, kind) = (&self.info().name, self.info().kind);
        if self.mixture().is_some() || kind != ModelKind::Ngram {
            let what = if self.mixture().is_some() { "mixed".into() } else { format!("a {kind} model") };
            return Err(Error::Unsupported(format!("{name} is {what}, and only a plain n-gram model has states")));
        }
        StateScorer::new(self.stored(), shares::STATE_SCORER.of(self.budget()))
    }

    /// The ids of lines, looked up as many at once as the budget allows.
    pub fn encode(&self, lines: &[&str], anchors: Anchors) -> Result<Sequences> {
        let (mut sequences, bytes) = (Sequences::default(), self.space().bytes);
        // The distinct units take five eighths, and the last line of each thread up to an eighth more.
        let longest = (bytes / 8 / threads_here() / ENCODING_BYTES_PER_BYTE).max(SHORT_LINE_BYTES);
        while sequences.ends.len() < lines.len() {
            let done = sequences.ends.len();
            let count = lines[done..].iter().take_while(|line| line.len() <= longest).count().max(1);
            let more = match &lines[done..done + count] {
                [line] if line.len() > SHORT_LINE_BYTES => self.encode_in_pieces(line, anchors),
                lines => self.vocabulary().encode_within(lines, anchors, bytes / 8 * 5),
            };
            sequences = sequences.append(more.map_err(|error| error.lines_later(done))?);
        }
        Ok(sequences)
    }

    fn token_scores(&self, line: &str, ids: &[u32], log10s: &[f64], lengths: &[u8]) -> Vec<TokenScore> {
        let units = split_units(line).filter(|&unit| unit != START && unit != END);
        let mut tokens = units.filter_map(|unit| self.lexicon().state.projection.apply(unit));
        let score = |(&id, &log10, &length): (&u32, &f64, &u8)| {
            let token = if id == END_ID { END.into() } else { tokens.next().unwrap_or_default().into_owned() };
            TokenScore { token, log10, unknown: id == UNKNOWN_ID, ngram_length: length.into() }
        };
        itertools::izip!(ids, log10s, lengths).map(score).collect()
    }
}
