//! Finds the roles that a mention fills, such as `ARG0` of `rob.01` for *Tom* in *Tom robbed a bank*.

use std::ops::Range;

use super::frames::Frame;
use crate::corpus::document::Argument;
use crate::english::syntax::{Relation, Syntax};
use crate::support::view::UnitStyle;

/// An argument of a frame.
pub(crate) struct Slot<'a> {
    /// An index into the document's frames.
    pub frame: usize,
    /// The role without PropBank's prefix `R-` (a relative pronoun) or `C-` (the rest of an interrupted argument).
    pub role: &'a str,
    sentence: usize,
    head: usize,
    span: Range<usize>,
}

/// Every argument of every frame, in the order of the frames.
pub(crate) struct Slots<'a>(Vec<Slot<'a>>);

impl<'a> Slots<'a> {
    pub fn new(frames: &[Frame<'a>], syntax: &Syntax) -> Self {
        let mut slots = Vec::new();
        for (frame, predicate) in frames.iter().enumerate().flat_map(|(i, f)| f.predicates.iter().map(move |p| (i, *p)))
        {
            for argument in &predicate.arguments {
                let role = argument.role.trim_start_matches("R-").trim_start_matches("C-");
                let is_plain = role.len() < 32 && role.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
                if role.starts_with("ARG") && is_plain {
                    let head = head(syntax, argument);
                    let span = argument.span.clone().unwrap_or_else(|| phrase(syntax, head, predicate.token));
                    slots.push(Slot { frame, role, sentence: syntax[predicate.token].sentence, head, span });
                }
            }
        }
        Self(slots)
    }

    /// The arguments that a mention fills, given its head word; at most one for each frame. They are those with the
    /// same head. In plain units they are also those of which it is a conjunct. In the paper's, if there are none, they
    /// are the smallest that contain the word, so *her* fills the argument *her dog*.
    pub fn filled_by(&self, head: usize, syntax: &Syntax, style: UnitStyle) -> Vec<&Slot<'a>> {
        let sentence = syntax[head].sentence;
        let near = &self.0[self.0.partition_point(|slot| slot.sentence < sentence)..];
        let near = near.iter().take_while(|slot| slot.sentence == sentence);
        let first = if style == UnitStyle::Plain { super::plain::first_conjunct(syntax, head) } else { head };
        let mut filled: Vec<_> = near.clone().filter(|slot| slot.head == head || slot.head == first).collect();
        if filled.is_empty() && style == UnitStyle::Paper {
            filled.extend(near.filter(|slot| slot.span.contains(&head)));
            let smallest = filled.iter().map(|slot| slot.span.len()).min();
            filled.retain(|slot| Some(slot.span.len()) == smallest);
        }
        filled.dedup_by_key(|slot| slot.frame);
        filled
    }
}

/// The main word of an argument. For *in Paris* that is *Paris*, even if the input puts the role on *in*.
pub(super) fn head(syntax: &Syntax, argument: &Argument) -> usize {
    let word = &syntax[argument.head];
    match (&argument.span, word.head) {
        (Some(span), _) => syntax.head_of(span.clone()),
        (None, Some(noun)) if word.relation == Relation::Case => noun,
        _ => argument.head,
    }
}

/// The words of an argument whose head is `head`. That is the head's subtree, without the clause of `verb` if the tree
/// puts that clause inside it, as it does with a copula or a relative clause: in *the man who left*, the argument of
/// *left* is *the man*.
fn phrase(syntax: &Syntax, head: usize, verb: usize) -> Range<usize> {
    let whole = syntax.span(head);
    let children = || syntax.children(head).iter().copied();
    match children().find(|&child| syntax.span(child).contains(&verb)) {
        None => whole,
        Some(clause) if clause > head => whole.start..syntax.span(clause).start,
        Some(clause) => {
            let is_beside = |&child: &usize| {
                child > head && matches!(syntax[child].relation, Relation::Advcl | Relation::Conj | Relation::Parataxis)
            };
            let beside = children().find(is_beside).filter(|_| syntax[verb].relation == Relation::Cop);
            syntax.span(clause).end..beside.map_or(whole.end, |child| syntax.span(child).start)
        }
    }
}
