//! A document's dependency trees in one form, whether the input follows Universal Dependencies (UD) or spaCy's ClearNLP
//! scheme. The later steps of annotation then need not know which parser ran.
//!
//! That form is UD's, in which content words are heads. A preposition depends on its noun (`Case`), a copula on its
//! predicate (`Cop`), and each conjunct on the first. Positions are those of the document's tokens.

mod clear;
mod labels;
mod pronouns;

use std::ops::{Index, Range};

use crate::corpus::document::{Document, Token};
use crate::support::learn::{hash, hash_lowercase};
pub(crate) use labels::{Pos, Relation};
pub(crate) use pronouns::Pronoun;

/// A token, ready for use in features.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    /// The [`hash_lowercase`] of the form.
    pub form: u64,
    /// The [`hash_lowercase`] of the lemma, or of the form where there is none.
    pub lemma: u64,
    /// The [`hash`] of the Penn tag, in its upper case.
    pub tag: u64,
    pub pos: Pos,
    pub relation: Relation,
    pub head: Option<usize>,
    /// An index into the document's sentences.
    pub sentence: usize,
}

impl Word {
    fn new(token: &Token) -> Self {
        let form = hash_lowercase(&token.form);
        let relation = match Relation::of(&token.deprel) {
            _ if token.head.is_none() => Relation::Root,
            Relation::Advmod if const { [hash("not"), hash("n't"), hash("nt"), hash("never")] }.contains(&form) => {
                Relation::Neg
            }
            relation => relation,
        };
        let lemma = if token.lemma.is_empty() { form } else { hash_lowercase(&token.lemma) };
        Self { form, lemma, tag: hash(&token.xpos), pos: Pos::of(token), relation, head: token.head, sentence: 0 }
    }
}

/// Each word's children, so that the trees can be walked downwards.
struct Tree {
    /// Word `i` has the children `children[starts[i]..starts[i + 1]]`.
    starts: Vec<usize>,
    children: Vec<usize>,
    /// All words, ordered so that each comes after its head.
    top_down: Vec<usize>,
}

impl Tree {
    fn new(words: &[Word]) -> Self {
        let mut starts = vec![0; words.len() + 1];
        words.iter().filter_map(|word| word.head).for_each(|head| starts[head] += 1);
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut tree = Self { children: vec![0; starts[words.len()]], starts, top_down: Vec::new() };
        for (index, word) in words.iter().enumerate().rev() {
            if let Some(head) = word.head {
                tree.starts[head] -= 1;
                tree.children[tree.starts[head]] = index;
            }
        }
        let mut top_down = Vec::with_capacity(words.len());
        let mut pending: Vec<usize> = (0..words.len()).filter(|&index| words[index].head.is_none()).collect();
        while let Some(index) = pending.pop() {
            top_down.push(index);
            pending.extend(tree.children(index));
        }
        Self { top_down, ..tree }
    }

    fn children(&self, index: usize) -> &[usize] {
        &self.children[self.starts[index]..self.starts[index + 1]]
    }
}

/// The words and trees of a parsed document. `syntax[position]` is a [`Word`].
pub(crate) struct Syntax {
    words: Vec<Word>,
    tree: Tree,
    spans: Vec<Range<usize>>,
}

impl Syntax {
    pub fn new(document: &Document) -> Self {
        let mut words: Vec<Word> = document.tokens.iter().map(Word::new).collect();
        for (sentence, range) in document.sentences.iter().enumerate() {
            words[range.clone()].iter_mut().for_each(|word| word.sentence = sentence);
        }
        let supplied = Self::over(words);
        if clear::is_used_by(&document.tokens) {
            Self::over(clear::reshape(&supplied, &document.tokens))
        } else {
            supplied
        }
    }

    fn over(words: Vec<Word>) -> Self {
        let tree = Tree::new(&words);
        let mut spans: Vec<_> = (0..words.len()).map(|index| index..index + 1).collect();
        for &index in tree.top_down.iter().rev() {
            if let Some(head) = words[index].head {
                spans[head] = spans[head].start.min(spans[index].start)..spans[head].end.max(spans[index].end);
            }
        }
        Self { words, tree, spans }
    }

    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// The word's children, in text order.
    pub fn children(&self, index: usize) -> &[usize] {
        self.tree.children(index)
    }

    /// The children with this relation, in text order.
    pub fn children_by(&self, index: usize, relation: Relation) -> impl DoubleEndedIterator<Item = usize> {
        self.children(index).iter().copied().filter(move |&child| self[child].relation == relation)
    }

    /// The first child with this relation.
    pub fn child(&self, index: usize, relation: Relation) -> Option<usize> {
        self.children_by(index, relation).next()
    }

    /// The word's own subject, active, passive or clausal.
    pub fn subject(&self, index: usize) -> Option<usize> {
        self.children(index).iter().copied().rfind(|&child| self[child].relation.is_subject())
    }

    /// The positions that the word's subtree covers, including any preposition and punctuation.
    pub fn span(&self, index: usize) -> Range<usize> {
        self.spans[index].clone()
    }

    /// The head of a non-empty span: the word that depends on no other word in it. If there are several, it is the one
    /// with the widest subtree, and the last of those. Punctuation is chosen only if there is nothing else.
    pub fn head_of(&self, span: Range<usize>) -> usize {
        let tops = span.clone().filter(|&index| self[index].head.is_none_or(|head| !span.contains(&head)));
        tops.max_by_key(|&index| (self[index].pos != Pos::Punct, self.spans[index].len())).unwrap_or(span.start)
    }
}

impl Index<usize> for Syntax {
    type Output = Word;

    fn index(&self, index: usize) -> &Word {
        &self.words[index]
    }
}

#[cfg(test)]
mod tests;
