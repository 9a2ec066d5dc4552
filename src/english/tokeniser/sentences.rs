//! Sentences and words by rule alone, for the `tokens` view: Unicode's boundaries, which suit any language, without
//! those that are wrong in English prose.

use itertools::Itertools;
use unicode_segmentation::UnicodeSegmentation;

use super::abbreviations::{Abbreviation, classify};

/// Words that are capitalised only at the start of a sentence.
const OPENERS: &str = "A After An And As At But By For He Her His How However I If In It Its Many Most My No Now On One \
    Our She So Some That The Their Then There These They This To We What When While Who Why With You";

/// Where each sentence after the first starts.
pub(crate) fn sentence_starts(text: &str) -> impl Iterator<Item = usize> {
    let bounds = text.split_sentence_bound_indices().filter(|&(start, _)| start > 0);
    bounds.map(|(start, _)| start).filter(|&start| !continues(&text[..start], &text[start..]))
}

fn continues(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches(' ');
    if before.ends_with(['"', '”', '\'', '’', ')']) {
        // "Stop!" she cried.
        return after.starts_with(char::is_lowercase);
    }
    let Some(stem) = before.strip_suffix('.') else { return false };
    let is_part = |letter: &char| letter.is_alphanumeric() || matches!(letter, '.' | '\'' | '’');
    let length: usize = stem.chars().rev().take(16).take_while(is_part).map(char::len_utf8).sum();
    let next = after.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or(after);
    let is_opener = || OPENERS.split(' ').any(|opener| opener == next) && !after[next.len()..].starts_with('.');
    match classify(stem[stem.len() - length..].trim_start_matches(['\'', '’', '.']), after) {
        Some(Abbreviation::Leading) => true,
        Some(Abbreviation::Initials) => !next.is_empty() && !is_opener(),
        Some(Abbreviation::Trailing) => !next.starts_with(char::is_uppercase) && !after.starts_with(['"', '“']),
        None => false,
    }
}

/// Unicode's words, except that an abbreviation keeps its period, and `--` and `...` are one word each.
pub(crate) fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split_ascii_whitespace().flat_map(str::split_word_bounds).map(|piece| {
        let start = piece.as_ptr().addr() - text.as_ptr().addr();
        start..start + piece.len()
    });
    let words = pieces.coalesce(|word, next| {
        let (form, mark, after) = (&text[word.clone()], &text[next.clone()], &text[next.end..]);
        let is_run = matches!(mark, "-" | ".") && form.len() < 8 && form.trim_start_matches(mark).is_empty();
        let is_period = mark == "." && !after.starts_with('.') && classify(form, after).is_some();
        if word.end == next.start && (is_run || is_period) { Ok(word.start..next.end) } else { Err((word, next)) }
    });
    words.map(|word| &text[word])
}
