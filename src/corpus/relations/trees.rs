//! Constituency trees in the Penn Treebank's brackets.

use std::ops::Range;

use super::files::{Files, each_line};
use crate::corpus::Source;
use crate::corpus::document::Document;
use crate::support::error::Result;
use crate::support::monitor::Monitor;

/// The trees of those sentences of a document that have one.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Trees {
    nodes: Vec<Node>,
    /// For each token, the node of its part-of-speech tag.
    leaves: Vec<Option<usize>>,
}

#[derive(Debug, PartialEq)]
struct Node {
    /// Without function tags: `NP` for `NP-SBJ`.
    category: String,
    tokens: Range<usize>,
    parent: Option<usize>,
    left: Option<usize>,
    right: Option<usize>,
}

impl Trees {
    /// The trees in the `.ptb` file that is named after `document`, if there is one.
    pub(super) fn find(document: &Document, source: &Source, files: &Files, monitor: &Monitor) -> Result<Self> {
        let mut trees = Self::default();
        let name = format!("{}.ptb", document.name.strip_suffix(".conllu").unwrap_or(&document.name));
        let Some(file) = files.companion(source, &name, "../const") else { return Ok(trees) };
        let (mut sentences, mut tree, mut depth, mut fitted) = (document.sentences.iter(), String::new(), 0, 0);
        each_line(&file, |line, _| {
            tree.extend([line, " "]);
            depth += line.matches('(').count() as isize - line.matches(')').count() as isize;
            if depth <= 0 {
                fitted += usize::from(sentences.next().is_some_and(|sentence| trees.add(&tree, sentence.clone())));
                tree.clear();
                depth = 0;
            }
            Ok(())
        })?;
        if fitted < document.sentences.len() {
            let (file, left) = (file.label(), document.sentences.len() - fitted);
            monitor.warn(format!("{file}: no tree has the tokens of {left} of the sentences; dependencies stand in"));
        }
        Ok(trees)
    }

    /// Adds the tree of a sentence that follows those added before, unless it is malformed or has other tokens.
    pub(super) fn add(&mut self, brackets: &str, sentence: Range<usize>) -> bool {
        let known = self.nodes.len();
        self.leaves.resize(sentence.start, None);
        let fits = self.parse(brackets).is_some() && self.leaves.len() == sentence.end;
        if !fits {
            self.nodes.truncate(known);
            self.leaves.truncate(sentence.start);
        }
        fits
    }

    fn parse(&mut self, brackets: &str) -> Option<()> {
        // Each open node, with its last child so far.
        let mut open: Vec<(usize, Option<usize>)> = Vec::new();
        for piece in brackets.split('(').skip(1) {
            let mut words = piece.split(')').next()?.split_whitespace();
            let (label, index, at) = (words.next().unwrap_or_default(), self.nodes.len(), self.leaves.len());
            let category = label.split(['-', '=']).next().filter(|category| !category.is_empty()).unwrap_or(label);
            let parent = open.last().map(|&(parent, _)| parent);
            self.nodes.push(Node { category: category.into(), tokens: at..at, parent, left: None, right: None });
            open.push((index, None));
            if words.next().is_some() && label != "-NONE-" {
                self.leaves.push(Some(index));
            }
            for _ in piece.matches(')') {
                let (closed, _) = open.pop()?;
                self.nodes[closed].tokens.end = self.leaves.len();
                if let Some((_, last)) = open.last_mut().filter(|_| !self.nodes[closed].tokens.is_empty()) {
                    self.nodes[closed].left = last.replace(closed);
                    if let Some(left) = self.nodes[closed].left {
                        self.nodes[left].right = Some(closed);
                    }
                }
            }
        }
        open.is_empty().then_some(())
    }

    /// The categories of a connective's node, its parent, its left sibling and its right sibling (Pitler and Nenkova
    /// 2009); a missing one is empty. Its node is the highest that covers exactly `tokens`, or else the lowest that
    /// covers them all.
    pub fn categories(&self, tokens: Range<usize>) -> Option<[&str; 4]> {
        let leaf = &self.nodes[(*self.leaves.get(tokens.start)?)?];
        let ancestors = || std::iter::successors(Some(leaf), |node| node.parent.map(|parent| &self.nodes[parent]));
        let exact =
            ancestors().take_while(|node| node.tokens.len() <= tokens.len()).filter(|node| node.tokens == tokens);
        let own = exact.last().or_else(|| ancestors().find(|node| node.tokens.end >= tokens.end))?;
        let category = |node: Option<usize>| node.map_or("", |node| self.nodes[node].category.as_str());
        Some([&own.category, category(own.parent), category(own.left), category(own.right)])
    }
}
