//! Sentences and words by rule alone, for the `tokens` view: Unicode's boundaries, which suit any language, without
//! those that are wrong in English prose.

use std::ops::Range;

use itertools::Itertools;

use super::abbreviations::{Abbreviation, classify};
use super::bounds::{sentence_bounds, word_bounds};
use crate::support::scan::find_byte;

/// Words that are capitalised only at the start of a sentence.
const OPENERS: &str = "A After An And As At But By For He Her His How However I If In It Its Many Most My No Now On One \
    Our She So Some That The Their Then There These They This To We What When While Who Why With You";

/// Where each sentence after the first starts.
pub(crate) fn sentence_starts(text: &str) -> impl Iterator<Item = usize> {
    sentence_bounds(text).filter(|&start| !continues(&text[..start], &text[start..]))
}

/// The sentences of a text that has a paragraph on each line.
pub(crate) fn plain_sentences(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| {
        let bounds = [0].into_iter().chain(sentence_starts(line)).chain([line.len()]);
        bounds.tuple_windows().map(|(start, end)| &line[start..end])
    })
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
    text.split_ascii_whitespace().flat_map(|chunk| words_between_spaces(text, place_in(text, chunk)))
}

/// Appends the [`plain_words`] of a sentence whose only whitespace is single spaces, with spaces between them. Most of
/// it is words already, and is copied as it is.
pub(crate) fn push_plain_words(sentence: &str, words: &mut String) {
    let (text, mut done) = (sentence.trim_ascii(), 0);
    let bytes = text.as_bytes();
    while let Some(found) = find_byte(&bytes[done..], |byte, _| !(byte.is_ascii_alphanumeric() | (byte == b' '))) {
        let mark = done + found;
        // The commonest case, such as a comma after a word.
        if let [b'a'..=b'z' | b'0'..=b'9', b',' | b';' | b')', b' ', ..] = bytes[mark.saturating_sub(1)..] {
            words.extend([&text[done..mark], " ", &text[mark..=mark]]);
            done = mark + 1;
            continue;
        }
        let start = bytes[..mark].iter().rposition(|&byte| byte == b' ').map_or(0, |space| space + 1);
        words.push_str(&text[done..start]);
        done = bytes[mark..].iter().position(|&byte| byte == b' ').map_or(text.len(), |space| mark + space);
        for word in words_between_spaces(text, start..done) {
            words.push_str(word);
            words.push(' ');
        }
        words.pop();
    }
    words.push_str(&text[done..]);
}

fn place_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn words_between_spaces(text: &str, chunk: Range<usize>) -> impl Iterator<Item = &str> {
    let pieces = word_bounds(&text[chunk]).map(|piece| place_in(text, piece));
    let words = pieces.coalesce(|word, next| {
        let (form, mark, after) = (&text[word.clone()], &text[next.clone()], &text[next.end..]);
        let is_run = matches!(mark, "-" | ".") && form.len() < 8 && form.trim_start_matches(mark).is_empty();
        let is_period = mark == "." && !after.starts_with('.') && classify(form, after).is_some();
        if is_run || is_period { Ok(word.start..next.end) } else { Err((word, next)) }
    });
    words.map(|word| &text[word])
}
