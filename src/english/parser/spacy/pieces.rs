//! Prose as the parser reads it best: without markup, in pieces of bounded length.

use itertools::Itertools;
use unicode_segmentation::UnicodeSegmentation;

use crate::support::limits::MAX_SENTENCE_TOKENS;

/// A token has a byte at least, so no sentence of such a piece is past the limit.
const LONGEST_PIECE: usize = MAX_SENTENCE_TOKENS;

/// The paragraphs of `text`, the long ones cut between sentences if possible.
pub(super) fn of(text: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    for paragraph in text.lines().map(without_markup) {
        let mut rest = paragraph.as_str();
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(cut(rest));
            pieces.push(piece.trim_end().into());
            rest = after.trim_start();
        }
    }
    pieces
}

fn cut(text: &str) -> usize {
    if text.len() <= LONGEST_PIECE {
        return text.len();
    }
    let limit = (0..=LONGEST_PIECE).rfind(|&index| text.is_char_boundary(index)).unwrap_or(text.len());
    let sentence = text[..limit].split_sentence_bound_indices().map(|(start, _)| start).last();
    sentence.filter(|&start| start > 0).or_else(|| text[..limit].rfind(' ')).unwrap_or(limit)
}

/// Drops the marks of `_emphasis_`, `**emphasis**` and `# headings` and what WikiExtractor leaves, and frees dashes
/// from the words around them, to which the tokeniser would leave some joined.
fn without_markup(paragraph: &str) -> String {
    let paragraph = &paragraph.replace("<br>", " ").replace(" ()", "");
    let unmarked = paragraph.trim_start_matches('#').strip_prefix(' ').unwrap_or(paragraph);
    let mut plain = String::with_capacity(unmarked.len());
    let mut rest = unmarked;
    while let Some(start) = rest.find(['_', '*', '-', '—']) {
        let (before, marked) = rest.split_at(start);
        let first = marked.chars().next().unwrap_or_default();
        let (marks, after) = marked.split_at(marked.len() - marked.trim_start_matches(first).len());
        plain.push_str(before);
        let is_inside_word = before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        match first {
            '-' | '—' if marks.len() > 1 => plain.extend([" ", marks, " "]),
            '_' | '*' if !is_inside_word => {}
            _ => plain.push_str(marks),
        }
        rest = after;
    }
    plain.push_str(rest);
    plain.split_ascii_whitespace().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_goes_and_words_stay() {
        let pieces = of("## A _very_ **well-made** ()<br>snake_case\n* * *\n\"Stop!\"--she ran—fast.\n");
        assert_eq!(pieces, ["A very well-made snake_case", "\"Stop!\" -- she ran — fast."]);
    }

    #[test]
    fn a_long_paragraph_is_cut_between_sentences_and_loses_nothing() {
        let paragraph = ["She ran to the café."; 1000].join(" ");
        let pieces = of(&paragraph);
        assert!(pieces.iter().all(|piece| piece.len() <= LONGEST_PIECE && piece.ends_with('.')));
        assert_eq!(pieces.join(" "), paragraph);
        assert_eq!(of(&"é".repeat(9000)).concat(), "é".repeat(9000));
    }
}
