//! Unicode's boundaries of sentences and words (UAX #29), with short cuts through ASCII text. They are those of
//! `unicode_segmentation`, which looks up every character and is left the places that need it.

use std::iter;

use itertools::Either;
use unicode_segmentation::UnicodeSegmentation;

use crate::support::scan::find_byte;

/// Where each sentence after the first starts.
///
/// No rule for sentences looks past a letter, in either direction. So it is enough to apply the rules from the letter
/// before a mark that may end a sentence to the letter after it.
pub(super) fn sentence_bounds(text: &str) -> impl Iterator<Item = usize> {
    let may_end = |byte: u8, _| (byte == b'.') | (byte == b'!') | (byte == b'?') | !(b' '..=b'~').contains(&byte);
    let (bytes, mut done) = (text.as_bytes(), 0);
    let stretches = iter::from_fn(move || {
        let mark = done + find_byte(&bytes[done..], may_end)?;
        let start = bytes[..mark].iter().rposition(u8::is_ascii_alphabetic).unwrap_or(0);
        done = bytes[mark..].iter().position(u8::is_ascii_alphabetic).map_or(text.len(), |letter| mark + letter + 1);
        Some(start..done)
    });
    stretches.flat_map(move |stretch| match bytes[stretch.clone()] {
        [_, b'.', b' ', b'A'..=b'Z'] => Either::Left(iter::once(stretch.end - 1)),
        _ => {
            let bounds = text[stretch.clone()].split_sentence_bound_indices().skip(1);
            Either::Right(bounds.map(move |(start, _)| stretch.start + start))
        }
    })
}

/// The words and marks of a text that has no whitespace.
pub(super) fn word_bounds(mut text: &str) -> impl Iterator<Item = &str> {
    if !text.is_ascii() {
        return Either::Left(text.split_word_bounds());
    }
    Either::Right(iter::from_fn(move || {
        let word;
        (word, text) = text.split_at_checked(ascii_word_length(text.as_bytes()).max(1))?;
        Some(word)
    }))
}

fn ascii_word_length(bytes: &[u8]) -> usize {
    let joins = |at: usize| {
        matches!(
            bytes.get(at.wrapping_sub(1)..at + 2),
            Some(
                [b'0'..=b'9', b'.' | b'\'' | b',' | b';', b'0'..=b'9']
                | [b'a'..=b'z' | b'A'..=b'Z', b'.' | b'\'' | b':', b'a'..=b'z' | b'A'..=b'Z'],
            )
        )
    };
    (0..bytes.len()).take_while(|&at| bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_' || joins(at)).count()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::english::tokeniser::{plain_words, push_plain_words};

    #[test]
    fn the_short_cuts_change_no_boundary() {
        let common = "a|B|7|word|Mr|U.S| | | |. |.|.|!|?|,|;|:|'|\"|)|_|-|é|É|’|”|。|東|א|\u{301}|\u{ad}|\u{2028}|👩‍🚀";
        let (common, mut random) = (common.split('|').collect_vec(), fastrand::Rng::with_seed(1));
        for _ in 0..10_000 {
            let piece = |_| match random.u8(..8) {
                0 => char::from(random.u8(..128)).into(),
                _ => String::from(common[random.usize(..common.len())]),
            };
            let text: String = (0..24).map(piece).collect();
            let wanted = text.split_sentence_bound_indices().skip(1).map(|(start, _)| start).collect_vec();
            assert_eq!(sentence_bounds(&text).collect_vec(), wanted, "{text:?}");
            for chunk in text.split_ascii_whitespace() {
                assert_eq!(word_bounds(chunk).collect_vec(), chunk.split_word_bounds().collect_vec(), "{chunk:?}");
            }
            let (regular, mut words) = (text.split_ascii_whitespace().join(" "), String::new());
            push_plain_words(&regular, &mut words);
            assert_eq!(words, plain_words(&regular).join(" "), "{regular:?}");
        }
    }
}
