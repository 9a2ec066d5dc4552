//! A document and its layers of annotation. Every position is an index into the whole document's tokens.

use std::ops::Range;

/// A document as read or annotated. A layer is `None` until the input or the annotator supplies it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Document {
    pub name: String,
    /// Prose that is yet to be tokenised: paragraphs, one a line. Empty when the input supplied tokens.
    pub text: String,
    pub tokens: Vec<Token>,
    /// Consecutive, non-empty, and together covering `tokens`.
    pub sentences: Vec<Range<usize>>,
    /// Whether the tokens have tags, lemmas and dependencies.
    pub parsed: bool,
    /// In text order.
    pub predicates: Option<Vec<Predicate>>,
    /// Coreference chains, each in text order. Singletons may be among them.
    pub entities: Option<Vec<Vec<Mention>>>,
    /// Explicit connectives in discourse use, in text order.
    pub connectives: Option<Vec<Connective>>,
}

/// A word. Missing columns are empty strings.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Token {
    pub form: String,
    pub lemma: String,
    pub upos: String,
    /// The Penn Treebank tag.
    pub xpos: String,
    pub feats: String,
    /// A token of the same sentence, or `None` for a root. Heads form no cycle.
    pub head: Option<usize>,
    /// As supplied: a Universal Dependencies label, or one of spaCy's ClearNLP labels.
    pub deprel: String,
    /// A named-entity tag such as `B-PERSON`.
    pub ner: String,
    /// What CoNLL-U's MISC column holds besides the layers above. Carried through, and never a feature.
    pub misc: String,
}

/// A predicate with its PropBank roleset, such as `give_up.08`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Predicate {
    pub token: usize,
    pub roleset: String,
    pub arguments: Vec<Argument>,
}

/// A semantic role, such as `ARG0`, `ARGM-NEG` or `R-ARG1`, on the head of its phrase.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Argument {
    pub role: String,
    pub head: usize,
    /// The phrase, where the input gave it. Otherwise it is the head's subtree.
    pub span: Option<Range<usize>>,
}

/// A phrase that refers to an entity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mention {
    /// From its first token to its last, also when it is discontinuous.
    pub span: Range<usize>,
}

/// An explicit connective.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Connective {
    /// Ascending, and apart for a pair such as *if … then*.
    pub tokens: Vec<usize>,
    /// The tokens of its two arguments, where the input gave them.
    pub arguments: Option<[Vec<Range<usize>>; 2]>,
}
