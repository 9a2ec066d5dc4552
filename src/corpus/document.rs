//! A document and its layers of annotation. Every position is an index into the whole document's tokens.

use std::ops::Range;

use xxhash_rust::xxh3::Xxh3;

use super::layout::Layout;
use crate::support::metadata::Metadata;

/// A document as read or annotated. A layer is `None` until the input or the annotator supplies it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Document {
    pub name: String,
    /// Prose as it was read: paragraphs, one a line. Empty when the input supplied tokens.
    pub text: String,
    pub layout: Layout,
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
    /// The name of the parser that read it, or `None` if none did.
    pub annotator: Option<String>,
    /// The fields of its record or header that the reader was asked to keep.
    pub metadata: Metadata,
}

impl Document {
    /// A hash of all but the name, the annotator and the metadata, to be taken before annotation. Stores keep it, so it
    /// must never change.
    pub fn fingerprint(&self) -> u128 {
        let mut hash = Fingerprint(Xxh3::new());
        hash.texts([&self.text]);
        hash.numbers(self.sentences.iter().map(|sentence| sentence.end));
        for Token { form, lemma, upos, xpos, feats, head, deprel, ner, misc, offsets: _ } in &self.tokens {
            hash.texts([form, lemma, upos, xpos, feats, deprel, ner, misc]);
            hash.numbers(*head);
        }
        hash.numbers(self.predicates.as_ref().map(Vec::len));
        for predicate in self.predicates.iter().flatten() {
            hash.texts([&predicate.roleset]);
            hash.numbers([predicate.token, predicate.arguments.len()]);
            for Argument { role, head, span } in &predicate.arguments {
                hash.texts([role]);
                hash.numbers(span.iter().flat_map(|span| [span.start, span.end]).chain([*head]));
            }
        }
        hash.numbers(self.entities.as_ref().map(Vec::len));
        for chain in self.entities.iter().flatten() {
            hash.numbers(chain.iter().flat_map(|mention| [mention.span.start, mention.span.end]));
        }
        hash.numbers(self.connectives.as_ref().map(Vec::len));
        for connective in self.connectives.iter().flatten() {
            hash.numbers(connective.tokens.iter().copied());
        }
        hash.0.digest128()
    }

    /// The token that heads a non-empty span: the first whose own head is outside it, punctuation aside.
    pub fn head_of(&self, span: &Range<usize>) -> usize {
        let mut tops = span.clone().filter(|&token| !self.tokens[token].head.is_some_and(|head| span.contains(&head)));
        let is_content = |&token: &usize| {
            let label = self.tokens[token].deprel.as_str();
            !matches!(label, "punct" | "det" | "case" | "cc" | "mark" | "amod" | "compound" | "poss" | "nmod:poss")
        };
        tops.clone().find(is_content).or(tops.next_back()).unwrap_or(span.start)
    }
}

/// Ends each text and list with bytes that none can hold, so that different content gives different bytes.
struct Fingerprint(Xxh3);

impl Fingerprint {
    fn texts<const N: usize>(&mut self, texts: [&String; N]) {
        for text in texts {
            self.0.update(text.as_bytes());
            self.0.update(&[0xff]);
        }
    }

    fn numbers(&mut self, numbers: impl IntoIterator<Item = usize>) {
        for number in numbers.into_iter().map(|number| number as u32).chain([u32::MAX]) {
            self.0.update(&number.to_le_bytes());
        }
    }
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
    /// Where a token of prose stands in the original text, in characters. The original is the file after any byte-order
    /// mark, what stands between `<doc>` lines, or a JSONL record's text.
    pub offsets: Option<Range<usize>>,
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

impl Argument {
    /// Takes a role as any corpus writes it: `ARG0`, `A0`, `R-A1`, `AM-NEG`.
    pub fn new(role: &str, head: usize, span: Option<Range<usize>>) -> Self {
        let mut role = role.to_ascii_uppercase();
        let start = if role.starts_with("R-") || role.starts_with("C-") { 2 } else { 0 };
        if matches!(role.as_bytes()[start..], [b'A', b'0'..=b'9' | b'M', ..]) {
            role.insert_str(start + 1, "RG");
        }
        Self { role, head, span }
    }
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
