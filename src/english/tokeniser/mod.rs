//! Splits English into words by rule, as the English treebanks of Universal Dependencies do: `can't` is `ca n't`,
//! `well-known` is three words, and `Mr.`, `re-elect`, `1,000` and a URL are one each.

mod abbreviations;
mod bounds;
mod compounds;
mod sentences;
#[cfg(test)]
mod tests;

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use abbreviations::classify;
pub(crate) use sentences::{plain_sentences, plain_words, push_plain_words, sentence_starts};

/// Longer runs without a space are cut, so that no word is past the limit on tokens.
const LONGEST: usize = 2048;
const APOSTROPHES: [char; 3] = ['\'', '’', '`'];
const EMOTICONS: [&str; 12] = [":)", ":(", ":-)", ":-(", ";)", ";-)", ":D", ":P", "=)", ":/", "^_^", "<3"];

/// A word's place in the text.
pub(crate) struct Span {
    pub bytes: Range<usize>,
    /// Whether it only marks up other words, as the underscores of `_emphasis_` do.
    pub is_markup: bool,
}

/// Adds the words of one paragraph of `text`, whose only whitespace is spaces and newlines. Every other character
/// goes into exactly one word, and some word is not markup.
pub(crate) fn tokenise(text: &str, paragraph: Range<usize>, spans: &mut Vec<Span>) {
    let (text, mut at, first) = (&text[..paragraph.end], paragraph.start, spans.len());
    let mut chunk_end = at;
    while at < text.len() {
        if matches!(text.as_bytes()[at], b' ' | b'\n') {
            at += 1;
            continue;
        }
        if at >= chunk_end {
            let limit = (at..=text.len().min(at + LONGEST)).rfind(|&end| text.is_char_boundary(end)).unwrap_or(at);
            chunk_end = text[at..limit].find([' ', '\n']).map_or(limit, |length| at + length);
        }
        let (rest, after) = (&text[at..chunk_end], &text[chunk_end..]);
        let before = text[paragraph.start..at].chars().next_back().map(|last| if last == '\n' { ' ' } else { last });
        let mut push = |length: usize, is_markup| {
            spans.push(Span { bytes: at..at + length, is_markup });
            at += length;
        };
        if let Some(length) = address(rest, before) {
            push(length, false);
        } else if rest.starts_with(char::is_alphanumeric) {
            let word = &rest[..compounds::length(rest)];
            let next = &text[chunk_end - rest.len() + word.len()..];
            if next.strip_prefix('.').is_some_and(|next| !next.starts_with('.') && classify(word, next).is_some()) {
                push(word.len() + 1, false);
            } else {
                compounds::parts(word).for_each(|length| push(length, false));
            }
        } else {
            let length = symbol(rest, before);
            push(length, is_markup(&rest[..length], before, &rest[length..], after));
        }
    }
    if spans[first..].iter().all(|span| span.is_markup) {
        spans[first..].iter_mut().for_each(|span| span.is_markup = false);
    }
}

/// The length of the URL or e-mail address that `rest` starts with.
fn address(rest: &str, before: Option<char>) -> Option<usize> {
    const SCHEMES: [&str; 6] = ["http://", "https://", "ftp://", "file://", "mailto:", "www."];
    if !rest.starts_with(|first: char| first.is_ascii_alphanumeric()) || before.is_some_and(char::is_alphanumeric) {
        return None;
    }
    let starts = |scheme: &&str| rest.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    if SCHEMES.iter().any(starts) {
        let url = rest.split(['"', '<', '>', '”', ']']).next().unwrap_or(rest);
        let is_trailing = |last| ".,;:!?'’".contains(last) || (last == ')' && !url.contains('('));
        return Some(url.trim_end_matches(is_trailing).len());
    }
    // An address has at most 64 characters before the @, which also bounds this search.
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-+".contains(byte);
    let local = rest.bytes().take(64).take_while(is_part).count();
    let domain = rest[local..].strip_prefix('@')?;
    let domain = domain[..domain.bytes().take_while(is_part).count()].trim_end_matches(['.', '-']);
    domain.starts_with(char::is_alphabetic).then_some(local + 1 + domain.len())
}

/// The length of the word at the start of `rest`, which is no letter or digit.
fn symbol(rest: &str, before: Option<char>) -> usize {
    let first = rest.graphemes(true).next().unwrap_or(rest);
    let (tail, is_free) = (&rest[first.len()..], !before.is_some_and(char::is_alphanumeric));
    let run_of = |marks: &[char]| rest.len() - rest.trim_start_matches(marks).len();
    let word = &tail[..tail.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(tail.len())];
    let is_number = word.starts_with(|digit: char| digit.is_ascii_digit());
    match first {
        _ if EMOTICONS.contains(&rest) => rest.len(),
        _ if rest.starts_with("<br>") => 4,
        "(" if tail.starts_with(')') && before == Some(' ') => 2,
        "#" | "@" if is_free && word.starts_with(char::is_alphabetic) => 1 + word.len(),
        "." if is_number && before.is_none_or(|before| " $(".contains(before)) => 1 + word.len(),
        "'" | "’" | "‘" if is_free && is_shortened(word, before) => first.len() + word.len(),
        "'" | "’" | "‘" if is_free && ["tis", "twas"].contains(&&*word.to_ascii_lowercase()) => first.len() + 1,
        "." | "!" | "?" => run_of(&['.', '!', '?']),
        "-" | "—" | "=" | "*" | "_" | "~" | "+" | "<" | ">" | "#" | "$" | "'" | "`" | "’" | "‘" => {
            rest.len() - rest.trim_start_matches(first).len()
        }
        _ => first.len(),
    }
}

/// Whether an apostrophe before `word` stands for letters that are left out: `'em`, `'90s`, or `'s` after `Inc.`
fn is_shortened(word: &str, before: Option<char>) -> bool {
    let is_year = matches!(word.as_bytes(), [b'0'..=b'9', b'0'..=b'9'] | [b'0'..=b'9', b'0', b's']);
    is_year || matches!(word, "em" | "til" | "cause") || (before.is_some() && compounds::is_clitic(word))
}

/// Marks of emphasis and of a heading, and what WikiExtractor leaves of a line break or a dropped template.
fn is_markup(symbol: &str, before: Option<char>, joined: &str, after: &str) -> bool {
    let touches_word = !joined.is_empty() || before.is_some_and(|before| before != ' ');
    let is_between_numbers = before.is_some_and(char::is_numeric) && joined.starts_with(char::is_numeric);
    match symbol {
        "<br>" | "()" => true,
        "_" | "__" | "*" | "**" => touches_word && !is_between_numbers,
        _ => before.is_none() && symbol.bytes().all(|byte| byte == b'#') && joined.is_empty() && !after.is_empty(),
    }
}

/// A token of the Penn Treebank as running text spells it.
pub(crate) fn unescape(token: &str) -> &str {
    match token {
        "-LRB-" => "(",
        "-RRB-" => ")",
        "-LSB-" => "[",
        "-RSB-" => "]",
        "-LCB-" => "{",
        "-RCB-" => "}",
        "``" => "“",
        "''" => "”",
        _ => token,
    }
}

/// Whether running text would have no space between these tokens, for input that does not say.
pub(crate) fn is_written_joined(token: &str, next: &str) -> bool {
    let is_clitic = next.strip_prefix(APOSTROPHES).is_some_and(compounds::is_clitic) || matches!(next, "n't" | "n’t");
    matches!(token, "(" | "[" | "“" | "‘" | "$" | "-")
        || matches!(next, "," | "." | ";" | ":" | "!" | "?" | ")" | "]" | "”" | "’" | "%" | "-")
        || is_clitic
}
