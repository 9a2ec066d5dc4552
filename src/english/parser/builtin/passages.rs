//! Cuts a paragraph into passages: stretches of whole sentences, short enough for the network to read at once.

use std::ops::Range;

use super::features::Word;

/// A passage ends at the first sure end of a sentence after this many words.
const ENOUGH: usize = 24;
/// Scoring arcs takes time quadratic in a sentence's length, so a passage without such an end is cut here.
pub(super) const LONGEST: usize = 256;

/// Consecutive ranges that cover the words of `paragraph`.
pub(super) fn cut(words: &[Word], mut paragraph: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let rest = Some(&words[paragraph.clone()]).filter(|rest| !rest.is_empty())?;
        let sure = (ENOUGH..rest.len().min(LONGEST)).find(|&index| surely_starts_sentence(rest, index));
        let start = paragraph.start;
        paragraph.start += sure.unwrap_or_else(|| longest_piece(rest));
        Some(start..paragraph.start)
    })
}

/// How many of the words to take: all if they are few enough, and otherwise up to a late punctuation mark.
pub(super) fn longest_piece(words: &[Word]) -> usize {
    if words.len() <= LONGEST {
        return words.len();
    }
    let after = |marks: &[&str]| (LONGEST / 2..=LONGEST).rfind(|&end| marks.contains(&words[end - 1].form));
    after(&[".", "!", "?", ";"]).or_else(|| after(&[",", ":"])).unwrap_or(LONGEST)
}

fn surely_starts_sentence(words: &[Word], index: usize) -> bool {
    let is_quote = |word: &Word| matches!(word.form, "\"" | "'" | "“" | "”" | "‘" | "’");
    let is_closed = is_quote(&words[index - 1]) && !words[index - 2].space_after;
    let stop = index - 1 - usize::from(is_closed);
    let is_opened = is_quote(&words[index]) && !words[index].space_after;
    let first = words.get(index + usize::from(is_opened));
    // A name may follow a quoted question in its own sentence, and a short word with a period may be an abbreviation.
    let ends = match words[stop].form {
        "." => words[stop - 1].form.len() > 3 || words[stop - 1].form.starts_with(char::is_lowercase),
        "!" | "?" => is_closed && is_opened,
        _ => false,
    };
    ends && words[index - 1].space_after && first.is_some_and(|first| first.form.starts_with(char::is_uppercase))
}
