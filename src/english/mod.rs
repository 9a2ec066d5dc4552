//! From English to sequences of units. The [`Annotator`] adds the layers that a document lacks (trees, roles,
//! connectives and coreference), and [`views`] reads sequences off them.

mod annotator;
pub(crate) mod connectives;
mod extraction;
mod input;
mod kernel;
#[cfg(feature = "serve")]
pub(crate) mod marking;
pub(crate) mod parser;
mod pipeline;
pub(crate) mod resolver;
pub(crate) mod roles;
mod sections;
pub(crate) mod syntax;
#[cfg(test)]
pub(crate) mod test_trees;
mod tokeniser;
pub(crate) mod training;
#[cfg(store)]
pub(crate) mod transformer;
pub(crate) mod views;

pub(crate) use annotator::{Annotator, Assembly, Layers};
pub(crate) use extraction::Extracted;
pub use input::InputOptions;
pub(crate) use parser::ParserChoice;
pub use parser::ParserKind;
pub(crate) use tokeniser::{plain_sentences, push_plain_words};
