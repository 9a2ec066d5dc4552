//! Puts a document's sequences together from those of its sections.

use super::annotator::{Annotator, Assembly, Layers};
use super::syntax::Syntax;
use super::views::{self, Chain};
use crate::corpus::document::Document;
use crate::support::error::Result;
use crate::support::unit::View;

/// A document reduced to what is stored of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Extracted {
    pub name: String,
    /// In the order in which the views were asked for. A sequence has spaces between its units, and is never empty.
    pub views: Vec<(View, Vec<String>)>,
    /// As [`Document::annotator`].
    pub annotator: Option<String>,
}

impl Annotator {
    /// The sequences of each document in these views, in order, as [`for_each`](Self::for_each) hands things on.
    pub fn extract_all<Tag: Send>(
        &self,
        documents: impl Iterator<Item = Result<(Tag, Document)>> + Send,
        views: &[View],
        mut sink: impl FnMut(Result<(Tag, Extracted)>) -> Result<()>,
    ) -> Result<()> {
        self.assemble_each(documents, &Extraction(views), |outcome| {
            sink(outcome.map(|(tag, all)| (tag, all.finish(views))))
        })
    }
}

struct Extraction<'a>(&'a [View]);

/// The chains of a section, or of all sections so far.
#[derive(Default)]
struct Chains {
    name: String,
    annotator: Option<String>,
    by_view: Vec<Vec<Chain>>,
    ends_inside_sentence: bool,
}

impl Assembly for Extraction<'_> {
    type Part = Chains;
    type Whole = Chains;

    fn layers(&self) -> Option<Layers> {
        Layers::of(self.0)
    }

    fn part(&self, section: Document, syntax: Option<&Syntax>) -> Chains {
        let (by_view, ends_inside_sentence) = (views::chains(&section, syntax, self.0), !section.text.ends_with('\n'));
        Chains { name: section.name, annotator: section.annotator, by_view, ends_inside_sentence }
    }

    fn add(&self, whole: &mut Chains, mut part: Chains, entity: &dyn Fn(usize) -> usize) {
        whole.by_view.resize_with(self.0.len(), Vec::new);
        for ((view, all), chains) in self.0.iter().zip(&mut whole.by_view).zip(part.by_view.drain(..)) {
            let next_sentence = all.len().saturating_sub(whole.ends_inside_sentence.into());
            for (index, chain) in chains.into_iter().enumerate() {
                let place = match view {
                    View::Fc => 0,
                    View::Ec | View::Events => entity(index),
                    View::Tokens => next_sentence + index,
                };
                all.resize_with(all.len().max(place + 1), Chain::default);
                append(&mut all[place], chain);
            }
        }
        *whole = Chains { by_view: std::mem::take(&mut whole.by_view), ..part };
    }
}

fn append(chain: &mut Chain, more: Chain) {
    chain.frames += more.frames;
    if chain.units.is_empty() {
        chain.units = more.units;
    } else if !more.units.is_empty() {
        chain.units.extend([" ", &more.units]);
    }
}

impl Chains {
    /// An entity that takes part in fewer than two frames has no sequence.
    fn finish(self, views: &[View]) -> Extracted {
        let sequences = |(&view, chains): (&View, Vec<Chain>)| {
            let is_kept = |chain: &Chain| {
                !chain.units.is_empty() && (chain.frames > 1 || matches!(view, View::Fc | View::Tokens))
            };
            (view, chains.into_iter().filter(is_kept).map(|chain| chain.units).collect())
        };
        Extracted {
            name: self.name,
            views: views.iter().zip(self.by_view).map(sequences).collect(),
            annotator: self.annotator,
        }
    }
}
