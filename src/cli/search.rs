//! What the commands that search the corpus share.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use crate::{Hit, View};

/// How many characters of its sentences a hit shows on each side of its marks, and between two of them.
const CONTEXT_CHARACTERS: usize = 60;

/// The part of a corpus that is searched.
#[derive(Args)]
pub(super) struct CorpusArguments {
    /// The store, or a snapshot with its corpus
    pub store: PathBuf,
    /// fc, ec, events, tokens, arguments or participants [default: the only one that has sequences]
    #[arg(long)]
    pub view: Option<View>,
    /// Only the documents whose metadata meets this, such as 'year>=1900'; may be repeated
    #[arg(long = "where", value_name = "COND")]
    pub conditions: Vec<String>,
}

/// A corpus's text for one line or column of a terminal, which a control character in it could otherwise command.
pub(super) fn printable(text: &str) -> String {
    let spaced = text.chars().map(|c| if c.is_control() || c.is_whitespace() { ' ' } else { c });
    spaced.dedup_by(|&a, &b| a == ' ' && b == ' ').collect()
}

/// The document's name, a tab, and the hit's text with its marked words in brackets; or without text, its units.
pub(super) fn hit_in_a_line(hit: &Hit) -> String {
    let shown = match &hit.text {
        Some(text) => marked(&text.chars().collect_vec(), &hit.marks),
        None => format!("{} [{}] {}", hit.before.join(" "), hit.units.join(" "), hit.after.join(" ")),
    };
    format!("{}\t{}", printable(&hit.document), printable(shown.trim()))
}

fn marked(text: &[char], marks: &[[usize; 2]]) -> String {
    let marks = marks.iter().map(|mark| mark.map(|at| at.min(text.len()))).filter(|[start, end]| start < end).sorted();
    let is_blank = |from: usize, to: usize| text[from.min(to)..to].iter().all(|c| c.is_whitespace());
    let joined = marks.coalesce(|a, b| if is_blank(a[1], b[0]) { Ok([a[0], a[1].max(b[1])]) } else { Err((a, b)) });
    let (mut shown, mut at) = (String::new(), 0);
    for [start, end] in joined {
        shown += &abridged(&text[at..start], if at == 0 { 0 } else { CONTEXT_CHARACTERS }, CONTEXT_CHARACTERS);
        shown.extend(['['].iter().chain(&text[start..end]).chain(&[']']));
        at = end;
    }
    shown + &abridged(&text[at..], CONTEXT_CHARACTERS, 0)
}

/// About so many characters of its start and of its end, cut between words.
fn abridged(text: &[char], start: usize, end: usize) -> String {
    if text.len() <= start + end + CONTEXT_CHARACTERS / 4 {
        return text.iter().collect();
    }
    let (head, tail) = (&text[..start], &text[text.len() - end..]);
    let head = &head[..head.iter().rposition(|c| c.is_whitespace()).map_or(head.len(), |space| space + 1)];
    head.iter().chain(&['…']).chain(&tail[tail.iter().position(|c| c.is_whitespace()).unwrap_or(0)..]).collect()
}
