//! Finds the stretches of a document that stand between quotation marks.

use std::ops::Range;

use crate::corpus::document::Document;
use crate::corpus::layout::Offsets;
use crate::english::syntax::{Pos, Syntax};

/// A quotation in single marks may end without punctuation only if it has at most this many words.
const QUOTED_TERM: usize = 6;

/// The first token of each paragraph but the first. Only prose has any: files of tokens do not keep their paragraphs.
pub(super) struct Paragraphs(Vec<usize>);

impl Paragraphs {
    pub fn new(document: &Document) -> Self {
        let Document { text, layout, tokens, .. } = document;
        let (mut offsets, mut token) = (Offsets::default(), 0);
        let first_token = |paragraph: Range<usize>| {
            let start = offsets.of(layout, text, paragraph.start..paragraph.start).start;
            token +=
                tokens[token..].iter().position(|token| token.offsets.as_ref().is_some_and(|at| at.start >= start))?;
            Some(token)
        };
        Self(layout.paragraphs(text).skip(1).map_while(first_token).collect())
    }

    pub fn are_known(&self) -> bool {
        !self.0.is_empty()
    }

    /// The number of the token's paragraph.
    pub fn of(&self, token: usize) -> usize {
        self.0.partition_point(|&start| start <= token)
    }
}

/// The outermost quotations, with their marks.
pub(super) fn find(document: &Document, syntax: &Syntax, paragraphs: &Paragraphs) -> Vec<Range<usize>> {
    let mut quotations = Vec::new();
    // Where the open quotation starts, and whether its marks are double.
    let mut open: Option<(usize, bool)> = None;
    let mut paragraph_starts = paragraphs.0.iter().copied().peekable();
    for (index, token) in document.tokens.iter().enumerate() {
        let mut starts_paragraph = false;
        while paragraph_starts.next_if(|&start| start <= index).is_some() {
            starts_paragraph = true;
        }
        let mark = Some(token.form.as_str()).filter(|_| syntax[index].pos == Pos::Punct).unwrap_or_default();
        // A speech of several paragraphs opens each of them. Otherwise the closing mark was left out.
        if starts_paragraph && !matches!(mark, "“" | "``" | "\"" | "‘" | "`" | "'") {
            quotations.extend(open.take().map(|(start, _)| start..index));
        }
        let sentence = &document.sentences[syntax[index].sentence];
        let (is_double, opens) = match (mark, token.xpos.as_str()) {
            ("“" | "``", _) => (true, true),
            ("”" | "''", _) => (true, false),
            ("‘" | "`", _) | ("'", "``") => (false, true),
            ("'", _) => (false, starts_paragraph),
            ("’", _) => (false, false),
            ("\"", _) if starts_paragraph => (true, true),
            // Straight marks alternate. The tag is trusted at a sentence's edge, so one stray mark does little harm.
            ("\"", "``") if index == sentence.start => (true, true),
            ("\"", "''") if index + 1 == sentence.end => (true, false),
            ("\"", _) => (true, !matches!(open, Some((_, true)))),
            _ => continue,
        };
        // In *goin’ home* the mark is an apostrophe.
        let may_close = |start| is_double || syntax[index - 1].pos == Pos::Punct || index - start <= QUOTED_TERM + 1;
        match open {
            Some((_, true)) if !is_double => {}
            Some((start, double)) if double == is_double && !opens && may_close(start) => {
                quotations.push(start..index + 1);
                open = None;
            }
            Some((_, double)) if double == is_double => {}
            _ if opens => open = Some((index, is_double)),
            _ => {}
        }
    }
    quotations
}
