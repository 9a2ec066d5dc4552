//! Connectives in CoNLL-U's MISC column: DISRPT's `Conn=` tags and GUM's `PDTB=` relations.

use std::ops::Range;

use super::numbered::{Fault, fault};
use crate::corpus::document::Connective;

const MAX_CONNECTIVE_TOKENS: usize = 32;

#[derive(Default)]
pub(super) struct ConnectiveMarks {
    /// The connectives marked with `Conn=`, or `None` if the document has no such tag.
    tagged: Option<Vec<Connective>>,
    /// Which of `tagged` an `I-conn` continues.
    current: usize,
    /// The connectives of the explicit `PDTB=` relations, each with its line.
    related: Option<Vec<(u64, Connective)>>,
}

impl ConnectiveMarks {
    pub fn read_tag(&mut self, tag: &str, position: usize, line: u64) -> Result<(), Fault> {
        let tagged = self.tagged.get_or_insert_default();
        match (tag.bytes().next().map(|letter| letter.to_ascii_uppercase()), tagged.get_mut(self.current)) {
            (Some(b'O' | b'_'), _) => {}
            (_, Some(current)) if current.tokens.last() == Some(&position) => {}
            (Some(b'I'), Some(current)) if current.tokens.len() < MAX_CONNECTIVE_TOKENS => {
                current.tokens.push(position)
            }
            (Some(b'B' | b'I'), _) => {
                self.current = tagged.len();
                tagged.push(Connective { tokens: vec![position], arguments: None });
            }
            _ => return fault(line, format!("Conn is {tag:?}; write B-conn, I-conn or O")),
        }
        Ok(())
    }

    /// Joins the connective that starts at `position` to the one that starts `distance` tokens earlier: *if … then*.
    pub fn read_link(&mut self, distance: &str, position: usize, line: u64) -> Result<(), Fault> {
        let tagged = self.tagged.get_or_insert_default();
        let start = distance.parse().ok().and_then(|distance| position.checked_sub(distance));
        let first = tagged.binary_search_by_key(&start, |connective| connective.tokens.first().copied());
        match first {
            Ok(first) if first + 1 < tagged.len() && tagged[tagged.len() - 1].tokens == [position] => {
                tagged.pop();
                tagged[first].tokens.push(position);
                self.current = first;
                Ok(())
            }
            _ => fault(line, "ConnBack must follow Conn=B-conn, and count the tokens back to an earlier Conn=B-conn"),
        }
    }

    /// Reads `type:sense:connective:connective tokens:Arg1:Arg2`, several joined by `;`.
    pub fn read_relations(&mut self, relations: &str, line: u64) -> Result<(), Fault> {
        let related = self.related.get_or_insert_default();
        for relation in relations.split(';').filter(|relation| relation.starts_with("Explicit:")) {
            let spans: Option<Vec<_>> = relation.rsplitn(4, ':').take(3).map(token_ranges).collect();
            let Some(Ok([second, first, words])) = spans.map(<[_; 3]>::try_from) else {
                return fault(line, format!("{relation:?} is not PDTB's type:sense:connective:tokens:Arg1:Arg2"));
            };
            let mut tokens: Vec<_> = words.into_iter().flatten().take(MAX_CONNECTIVE_TOKENS).collect();
            tokens.sort_unstable();
            tokens.dedup();
            if !tokens.is_empty() {
                related.push((line, Connective { tokens, arguments: Some([first, second]) }));
            }
        }
        Ok(())
    }

    /// The document's connectives, if it marks any. `PDTB=` is preferred to `Conn=`, since it gives the arguments too.
    pub fn finish(self, token_count: usize) -> Result<Option<Vec<Connective>>, Fault> {
        let Some(related) = self.related else { return Ok(self.tagged) };
        let mut connectives = Vec::new();
        for (line, connective) in related {
            let ends = connective.arguments.iter().flatten().flatten().map(|span| span.end - 1);
            if ends.chain(connective.tokens.iter().copied()).any(|token| token >= token_count) {
                let advice = "its positions count from the start of the document, so keep that whole";
                return fault(line, format!("PDTB= points past the document's {token_count} tokens; {advice}"));
            }
            connectives.push(connective);
        }
        connectives.sort_by(|a, b| a.tokens.cmp(&b.tokens));
        // A connective with two senses is listed twice.
        connectives.dedup_by(|a, b| a.tokens == b.tokens);
        Ok(Some(connectives))
    }
}

/// Reads positions that count from 1, such as `306-308,315`, or `_` for none.
pub(crate) fn token_ranges(text: &str) -> Option<Vec<Range<usize>>> {
    let range = |piece: &str| {
        let (first, last) = piece.split_once('-').unwrap_or((piece, piece));
        Some(first.parse::<usize>().ok()?.checked_sub(1)?..last.parse().ok()?).filter(|range| !range.is_empty())
    };
    text.split(',').filter(|piece| !matches!(*piece, "" | "_")).map(range).collect()
}
