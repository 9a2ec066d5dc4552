//! The units of a query in English, in which `_` stands for a missing clause.

use std::cmp::Reverse;

use itertools::Itertools;

use super::chains::Chains;
use super::{Sequence, Units, arguments, events, participants, tokens};
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::{Relation, Syntax};
use crate::support::unit::PERIOD;
use crate::support::view::{StyledView, UnitStyle, View};

/// The clause that is put in each gap, since the parser needs whole clauses. Its subject, *something*, refers to no
/// other mention.
const STAND_IN: [&str; 2] = ["something", "happened"];

/// A query with a stand-in clause in each gap.
pub(crate) struct Gapped {
    pub text: String,
    /// For each *happened* in `text`, whether it was put in for a gap. The user may have written that word too.
    stands_in: Vec<bool>,
}

impl Gapped {
    pub fn new(query: &str) -> Self {
        let mut gapped = Self { text: String::new(), stands_in: Vec::new() };
        for piece in unicode_segmentation::UnicodeSegmentation::split_word_bounds(query) {
            let is_gap = piece.bytes().all(|byte| byte == b'_');
            if is_gap || piece == STAND_IN[1] {
                gapped.stands_in.push(is_gap);
            }
            if is_gap {
                let opens_sentence = gapped.text.trim_end().chars().next_back().is_none_or(ends_sentence);
                gapped.text.extend([if opens_sentence { " Something" } else { STAND_IN[0] }, " ", STAND_IN[1]]);
            } else {
                gapped.text.push_str(piece);
            }
        }
        gapped
    }

    /// The position of the stand-in's verb in each gap.
    fn gaps(&self, document: &Document) -> Vec<usize> {
        let verbs = document.tokens.iter().positions(|token| token.form == STAND_IN[1]);
        verbs.zip(&self.stands_in).filter(|(_, stands_in)| **stands_in).map(|(verb, _)| verb).collect()
    }
}

fn ends_sentence(c: char) -> bool {
    matches!(c, '.' | '!' | '?')
}

/// The units of `document`, which is `query.text` after annotation. In a view of entities they are the chain of the
/// entity that takes part in the most frames, or of the first such entity. If the query does not end its last sentence,
/// no period is added.
pub(crate) fn query_units(query: &Gapped, document: &Document, syntax: &Syntax, view: StyledView) -> Sequence {
    let (gaps, StyledView { view, style }) = (query.gaps(document), view);
    let chains =
        Chains::styled(document, syntax, &gaps, if view == View::Arguments { UnitStyle::Plain } else { style });
    match view {
        View::Fc => {
            let mut units = chains.frame_chain().texts();
            let is_closed = query.text.trim_end().trim_end_matches(['"', '”', '\'', '’', ')']).ends_with(ends_sentence);
            units.pop_if(|last| last == PERIOD && !is_closed);
            units
        }
        View::Ec | View::Events | View::Participants => {
            protagonist(document, syntax, &chains, &gaps, view.styled(style)).1.texts()
        }
        View::Arguments => arguments::chain(document, syntax, &chains).texts(),
        View::Tokens => tokens::words(&document.text),
    }
}

/// The first mention of the entity whose chain [`query_units`] gives in a view of entities.
#[cfg(feature = "serve")]
pub(crate) fn query_protagonist(
    query: &Gapped,
    document: &Document,
    syntax: &Syntax,
    view: StyledView,
) -> Option<Mention> {
    let gaps = query.gaps(document);
    protagonist(document, syntax, &Chains::styled(document, syntax, &gaps, view.style), &gaps, view).0
}

fn protagonist(
    document: &Document,
    syntax: &Syntax,
    chains: &Chains,
    gaps: &[usize],
    view: StyledView,
) -> (Option<Mention>, Units) {
    let chain = |mentions: &[Mention]| match view.view {
        View::Ec => chains.entity_chain(mentions),
        View::Participants => participants::chain(document, syntax, mentions, gaps),
        _ => events::chain(document, syntax, mentions, gaps, view.style),
    };
    let all =
        entities(document, syntax, gaps).into_iter().map(|mentions| (mentions.first().cloned(), chain(&mentions)));
    all.min_by_key(|(_, chain)| Reverse(chain.frames)).unwrap_or_else(|| (None, chain(&[])))
}

/// The document's entities in order of appearance. Each subject is also added as an entity of one mention, because a
/// short query may mention its main character only once.
fn entities(document: &Document, syntax: &Syntax, gaps: &[usize]) -> Vec<Vec<Mention>> {
    let mut entities = document.entities.clone().unwrap_or_default();
    let is_subject = |word: &usize| matches!(syntax[*word].relation, Relation::Nsubj | Relation::NsubjPass);
    let subjects = (0..document.tokens.len()).filter(is_subject).filter(|word| !gaps.contains(&(word + 1)));
    entities.extend(subjects.map(|word| vec![Mention { span: word..word + 1 }]));
    entities.sort_by_key(|mentions| mentions.first().map(|mention| mention.span.start));
    entities
}

#[cfg(test)]
mod tests {
    use crate::english::Annotator;
    use crate::{Budget, Monitor, View};

    #[test]
    fn a_missing_clause_becomes_a_gap() {
        let annotator = Annotator::new(Budget::for_queries(), &Monitor::default(), &Default::default());
        for (query, view, expected) in [
            ("She was _, then.", View::Tokens, "She was _ , then ."),
            ("Mara was robbed by two men, but _", View::Fc, "rob.01 but _"),
            ("Mara was robbed by two men, but _.", View::Fc, "rob.01 but _ ."),
            ("It happened. _. The police arrested him.", View::Fc, "happen.01 . _ . arrest.01 ."),
            ("Mara was robbed by two men, but _", View::Ec, "rob.01#ARG1 but _"),
            ("Tom robbed a bank and _. The police arrested him.", View::Ec, "rob.01#ARG0 and _ arrest.01#ARG1"),
            ("Tom robbed a bank and _. The police arrested him.", View::Events, "rob#subj _ arrest#obj"),
            ("Tom robbed a bank and _. The police arrested him.", View::Participants, ":Tom rob#subj _ :he arrest#obj"),
            ("They robbed a bank, but", View::Fc, "rob.01 but"),
            ("The police arrested him", View::Fc, "arrest.01"),
            ("_", View::Ec, "_"),
            ("", View::Fc, ""),
        ] {
            assert_eq!(annotator.query_units(query, view.into()).unwrap().join(" "), expected, "{query}");
        }
    }
}
