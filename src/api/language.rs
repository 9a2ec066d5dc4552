//! Annotating and extracting, which need no store.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::corpus::document::Document;
use crate::corpus::{Conllu, RolePlacement};
use crate::english::syntax::Syntax;
use crate::english::{Assembly, InputOptions, Layers};
use crate::models::projection::{FrameNames, Projection};
use crate::support::error::Result;
use crate::support::view::{UnitStyle, View};
use crate::tasks::extraction::{ExtractedSequence, extract_through};

/// Which units [`extract()`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExtractOptions {
    /// The view.
    pub view: View,
    /// Replaces senses by their FrameNet frames.
    pub framenet: bool,
    /// A TSV file or SemLink folder that maps PropBank senses to FrameNet frames, in place of the shipped table.
    pub frame_map: Option<PathBuf>,
    /// Drops connectives.
    pub no_connectives: bool,
    /// Folds words to lower case.
    pub lowercase: bool,
    /// The style of the units of `fc`, `ec` and `events`.
    pub units: UnitStyle,
}

impl ExtractOptions {
    /// The units of a view as a store holds them: PropBank senses, with connectives.
    pub fn new(view: View) -> Self {
        Self {
            view,
            framenet: false,
            frame_map: None,
            no_connectives: false,
            lowercase: false,
            units: UnitStyle::Paper,
        }
    }
}

/// Hands `each` the sequences of the documents at `paths`, in order, after annotating the layers that they lack.
///
/// ```
/// use semlm::{ExtractOptions, InputOptions, View};
///
/// let mut chains = Vec::new();
/// semlm::extract(&["samples/robbery.conllu"], &InputOptions::default(), &ExtractOptions::new(View::Fc), |sequence| {
///     chains.push(sequence.units.join(" "));
///     Ok(())
/// })?;
/// assert_eq!(chains, ["rob.01 but arrest.01 ."]);
/// # Ok::<(), semlm::Error>(())
/// ```
pub fn extract(
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    options: &ExtractOptions,
    each: impl FnMut(ExtractedSequence) -> Result<()>,
) -> Result<()> {
    let names = FrameNames::new(options.framenet, options.frame_map.as_deref());
    let mut projection = Projection::new(options.view, names, !options.no_connectives, options.lowercase)?;
    projection.style = options.units;
    extract_through(&projection, paths, input, each)
}

/// A document with every layer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AnnotatedDocument {
    /// The document's id, or else its file's name.
    pub document: String,
    /// CoNLL-U, with the roleset in column 11, then a role column for each predicate, and `Entity=` and `Conn=` in
    /// MISC. Under [`AnnotateOptions::strict`], the senses and roles are in MISC too.
    pub conllu: String,
}

/// How [`annotate_with`] writes documents.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnnotateOptions {
    /// Writes exactly ten columns, which other readers of CoNLL-U require. A predicate's sense and roles go into its
    /// MISC column, as in `PBRoleset=rob.01|PBArgs=ARG1:1,ARG0:6`, where the numbers are the IDs of the arguments'
    /// heads.
    pub strict: bool,
    /// Adds `TokenRange=START:END` to the MISC column of each token of prose: where it stands in the original text, in
    /// characters from 0, with the end excluded.
    pub offsets: bool,
}

/// Hands `each` the documents at `paths`, in order, with the layers that they lack added. Supplied tokens are kept.
///
/// ```
/// semlm::annotate(&["samples/robbery.conll"], &Default::default(), |annotated| {
///     assert!(annotated.conllu.contains("Conn=B-conn"));
///     Ok(())
/// })?;
/// # Ok::<(), semlm::Error>(())
/// ```
pub fn annotate(
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    each: impl FnMut(AnnotatedDocument) -> Result<()>,
) -> Result<()> {
    annotate_with(paths, input, &AnnotateOptions::default(), each)
}

/// As [`annotate()`], with a choice of how the CoNLL-U is written.
pub fn annotate_with(
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    options: &AnnotateOptions,
    mut each: impl FnMut(AnnotatedDocument) -> Result<()>,
) -> Result<()> {
    let roles = if options.strict { RolePlacement::Misc } else { RolePlacement::Columns };
    let (reading, annotation) = (input.read_options(), Annotation { roles, offsets: options.offsets });
    let documents = InputOptions::documents(input.sources(paths), &reading);
    let sink =
        input.sink(|(document, conllu): (String, Conllu)| each(AnnotatedDocument { document, conllu: conllu.text }));
    input.annotator().assemble_each(documents, &annotation, sink)
}

/// Writes annotated sections as one document of CoNLL-U.
struct Annotation {
    roles: RolePlacement,
    offsets: bool,
}

impl Assembly for Annotation {
    type Part = Document;
    type Whole = (String, Conllu);

    fn layers(&self) -> Option<Layers> {
        Some(Layers::ALL)
    }

    fn part(&self, mut section: Document, _: Option<&Syntax>) -> Document {
        for token in section.tokens.iter_mut().filter(|_| self.offsets) {
            if let Some(Range { start, end }) = token.offsets {
                token.misc += &format!("|TokenRange={start}:{end}");
            }
        }
        section
    }

    fn add(&self, (name, conllu): &mut Self::Whole, section: Document, entity: &dyn Fn(usize) -> usize) {
        conllu.add(&section, self.roles, entity);
        *name = section.name;
    }
}
