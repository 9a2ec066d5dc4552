//! Puts a document's sequences together from those of its sections.

use itertools::Itertools;

use super::annotator::{Annotator, Assembly, Layers};
use super::syntax::Syntax;
use super::views::{self, Chain};
use crate::corpus::document::Document;
use crate::support::error::Result;
use crate::support::view::{StyledView, View};

/// A document reduced to what is stored of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Extracted {
    pub name: String,
    /// In the order in which the views were asked for. No chain is empty.
    pub views: Vec<(View, Vec<Chain>)>,
    /// Where each of the parser's sentences starts in the original text, in characters.
    pub sentence_starts: Vec<u32>,
    /// As [`Document::annotator`].
    pub annotator: Option<String>,
}

impl Annotator {
    /// The sequences of each document in these views, in order, as [`for_each`](Self::for_each) hands things on.
    pub fn extract_all<Tag: Send>(
        &self,
        documents: impl Iterator<Item = Result<(Tag, Document)>> + Send,
        views: &[StyledView],
        mut sink: impl FnMut(Result<(Tag, Extracted)>) -> Result<()>,
    ) -> Result<()> {
        self.assemble_each(documents, &Extraction(views), |outcome| {
            sink(outcome.map(|(tag, all)| (tag, all.finish(views))))
        })
    }
}

struct Extraction<'a>(&'a [StyledView]);

/// The chains of a section, or of all sections so far.
#[derive(Default)]
struct Chains {
    name: String,
    annotator: Option<String>,
    by_view: Vec<Vec<Chain>>,
    /// By view, the chains that no later section can continue.
    lone: Vec<Vec<Chain>>,
    sentence_starts: Vec<u32>,
    ends_inside_sentence: bool,
}

impl Assembly for Extraction<'_> {
    type Part = Chains;
    type Whole = Chains;

    fn layers(&self) -> Option<Layers> {
        Layers::of(&self.0.iter().map(|styled| styled.view).collect_vec())
    }

    fn part(&self, section: Document, syntax: Option<&Syntax>) -> Chains {
        let (by_view, ends_inside_sentence) = (views::chains(&section, syntax, self.0), !section.text.ends_with('\n'));
        let firsts = section.sentences.iter().filter_map(|sentence| section.tokens[sentence.start].offsets.as_ref());
        let sentence_starts = firsts.map(|offsets| offsets.start as u32).collect();
        let Document { name, annotator, .. } = section;
        Chains { name, annotator, by_view, lone: Vec::new(), sentence_starts, ends_inside_sentence }
    }

    fn add(&self, whole: &mut Chains, part: Chains, entity: &dyn Fn(usize) -> usize) {
        whole.by_view.resize_with(self.0.len(), Vec::new);
        whole.lone.resize_with(self.0.len(), Vec::new);
        for (styled, all, lone, chains) in itertools::izip!(self.0, &mut whole.by_view, &mut whole.lone, part.by_view) {
            let next_sentence = all.len().saturating_sub(whole.ends_inside_sentence.into());
            for (index, chain) in chains.into_iter().enumerate() {
                let place = match styled.view {
                    _ if chain.is_lone => {
                        lone.push(chain);
                        continue;
                    }
                    View::Fc | View::Arguments => 0,
                    View::Ec | View::Events | View::Participants => entity(index),
                    View::Tokens => next_sentence + index,
                };
                all.resize_with(all.len().max(place + 1), Chain::default);
                append(&mut all[place], chain);
            }
        }
        whole.sentence_starts.extend(part.sentence_starts);
        (whole.name, whole.annotator, whole.ends_inside_sentence) =
            (part.name, part.annotator, part.ends_inside_sentence);
    }
}

fn append(chain: &mut Chain, more: Chain) {
    chain.frames += more.frames;
    if chain.units.is_empty() {
        (chain.units, chain.places) = (more.units, more.places);
    } else if !more.units.is_empty() {
        chain.units.extend([" ", &more.units]);
        chain.places.extend(more.places);
    }
}

impl Chains {
    /// An entity that takes part in fewer than two frames has no sequence.
    fn finish(self, views: &[StyledView]) -> Extracted {
        let sequences = |(&StyledView { view, .. }, mut chains, lone): (_, Vec<Chain>, Vec<Chain>)| {
            chains.retain(|chain| !chain.units.is_empty() && (chain.frames > 1 || !view.follows_entities()));
            chains.extend(lone);
            (view, chains)
        };
        let views = itertools::izip!(views, self.by_view, self.lone).map(sequences).collect();
        Extracted { name: self.name, views, sentence_starts: self.sentence_starts, annotator: self.annotator }
    }
}
