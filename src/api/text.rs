//! Queries in English, which a model of the view `tokens` reads a sentence at a time, as ingestion does.

use itertools::Itertools;

use super::Model;
use crate::corpus::prose_document;
use crate::english::{plain_sentences, push_plain_words};
use crate::models::query::{Score, ScoreOptions};
use crate::support::batch::{answer_up_to_fault, read_each};
use crate::support::error::{Error, Result};
use crate::support::unit::{END, GAP, START, View};

/// About this much English is read and scored at once.
const BYTES_AT_ONCE: usize = 4 << 20;

impl Model {
    /// The probability of English text. In the view `tokens` it is that of its sentences, each from `<s>` to `</s>`;
    /// the options can leave out only the first `<s>` and the last `</s>`. In other views it is that of its
    /// [`units_of_text`](Self::units_of_text).
    pub fn score_text(&self, text: &str, options: &ScoreOptions) -> Result<Score> {
        Ok(self.score_texts(&[text], options)?.swap_remove(0))
    }

    /// [`score_text`](Self::score_text) for each text, many times faster than one by one. In an error, the line is the
    /// number of the text, counted from 1.
    pub fn score_texts(&self, texts: &[impl AsRef<str>], options: &ScoreOptions) -> Result<Vec<Score>> {
        let mut scores = Vec::with_capacity(texts.len());
        let keep = |score| {
            scores.push(score);
            Ok(())
        };
        self.for_each_text_score(texts, options, |_| Ok(()), keep)?;
        Ok(scores)
    }

    /// Hands `each` the score of each text before the first malformed one. `inspect` is shown the sequences that are
    /// about to be scored.
    pub(crate) fn for_each_text_score(
        &self,
        texts: &[impl AsRef<str>],
        options: &ScoreOptions,
        mut inspect: impl FnMut(&[String]) -> Result<()>,
        mut each: impl FnMut(Score) -> Result<()>,
    ) -> Result<()> {
        // The sequences come with their anchors.
        let unanchored = ScoreOptions { no_start: true, no_end: true, ..options.clone() };
        let texts = texts.iter().map(AsRef::as_ref).collect_vec();
        let answer = |texts: &[&str], emit: &mut dyn FnMut(Score) -> Result<()>| {
            let mut done = 0;
            loop {
                let mut bytes = 0;
                let fits = |text: &&&str| {
                    bytes += text.len() + size_of::<Score>();
                    bytes < BYTES_AT_ONCE
                };
                let part = &texts[done..][..texts[done..].iter().take_while_inclusive(fits).count()];
                let read = read_each(part, |text| self.anchored_sequences(text, options));
                let read = read.map_err(|error| error.lines_later(done))?;
                let mut counts = read.iter().map(Vec::len).collect_vec().into_iter().peekable();
                let (sequences, mut joined, mut added) = (read.into_iter().flatten().collect_vec(), None, 0);
                inspect(&sequences)?;
                self.open.for_each_score(&sequences, &unanchored, |score| {
                    let so_far = followed_by(joined.take(), score);
                    added += 1;
                    if counts.next_if_eq(&added).is_none() {
                        joined = Some(so_far);
                        return Ok(());
                    }
                    added = 0;
                    emit(so_far)
                })?;
                done += part.len();
                if done == texts.len() {
                    return Ok(());
                }
            }
        };
        answer_up_to_fault(&texts, answer, &mut each)
    }

    /// The units to [`predict`](Self::predict) from for English with a gap. They are its
    /// [`units_of_text`](Self::units_of_text), but in the view `tokens` only those of the sentence with the gap, or else
    /// of the last. That starts with `<s>` if a sentence comes before it, and ends with `</s>` if one follows.
    pub fn query_of_text(&self, text: &str) -> Result<Vec<String>> {
        if self.view() != View::Tokens {
            return self.units_of_text(text);
        }
        let sentences = sentences(text)?;
        let last = sentences.len() - 1;
        let gapped = sentences.iter().positions(|sentence| sentence.split(' ').contains(&GAP));
        let (first, end) = gapped.minmax().into_option().unwrap_or((last, last));
        let units = sentences[first..=end].iter().flat_map(|sentence| sentence.split_ascii_whitespace());
        let anchored = (first > 0).then_some(START).into_iter().chain(units).chain((end < last).then_some(END));
        Ok(anchored.map(String::from).collect())
    }

    /// There is at least one.
    fn anchored_sequences(&self, text: &str, options: &ScoreOptions) -> Result<Vec<String>> {
        self.open.monitor().check()?;
        let sequences = match self.view() {
            View::Tokens => sentences(text)?,
            _ => vec![self.units_of_text(text)?.iter().filter(|&unit| unit != GAP).join(" ")],
        };
        let last = sequences.len() - 1;
        let anchored = |(index, units): (usize, &String)| {
            let start = if index == 0 && options.no_start { "" } else { START };
            let end = if index == last && options.no_end { "" } else { END };
            [start, units, end].join(" ")
        };
        Ok(sequences.iter().enumerate().map(anchored).collect())
    }
}

/// The words of each sentence. A text without any has one empty sentence.
fn sentences(text: &str) -> Result<Vec<String>> {
    const NAME: &str = "the query";
    let prose = prose_document(NAME, text).map_err(|cause| Error::input(NAME, None, cause))?;
    let words = |sentence| {
        let mut words = String::new();
        push_plain_words(sentence, &mut words);
        words
    };
    // No sentence starts where the next letter is small, so a gap must pass for a capital while the bounds are found.
    let marked = prose.text.replace(" _ ", " X ");
    let unmarked = |sentence: &str| &prose.text[sentence.as_ptr().addr() - marked.as_ptr().addr()..][..sentence.len()];
    Ok(plain_sentences(&marked).map(unmarked).map(words).pad_using(1, |_| String::new()).collect())
}

fn followed_by(first: Option<Score>, next: Score) -> Score {
    let Some(mut score) = first else { return next };
    score.log10 += next.log10;
    score.unknown += next.unknown;
    score.length += next.length;
    score.tokens.iter_mut().zip(next.tokens).for_each(|(tokens, more)| tokens.extend(more));
    score
}
