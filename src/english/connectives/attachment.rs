//! Where a connective attaches in the tree, and the two arguments that follow from that.

use std::ops::Range;

use crate::corpus::document::Document;
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::learn::hash;

/// How many children or ancestors of a word are looked at, so that a freak sentence still takes linear time.
const REACH: usize = 24;

/// What kind of clause a word heads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clause {
    None,
    /// Tensed, with a subject of its own.
    Full,
    /// Tensed, sharing a subject.
    Predicate,
    /// An imperative, or a verb that shares an auxiliary.
    Bare,
    Infinitive,
    Gerund,
    Participle,
    /// A subject without a tensed verb: *with the door open*.
    Absolute,
}

impl Clause {
    pub fn of(syntax: &Syntax, word: usize) -> Self {
        let is_helper =
            |&child: &usize| matches!(syntax[child].relation, Relation::Aux | Relation::AuxPass | Relation::Cop);
        let verb = children(syntax, word).find(is_helper).or(syntax[word].pos.is_verbal().then_some(word));
        let has_subject = children(syntax, word).any(|child| syntax[child].relation.is_subject());
        let tag = verb.map_or(0, |verb| syntax[verb].tag);
        let is_tensed = const { [hash("VBD"), hash("VBP"), hash("VBZ"), hash("MD")] }.contains(&tag);
        match (is_tensed, has_subject) {
            (true, true) => Self::Full,
            (true, false) => Self::Predicate,
            _ if children(syntax, word).any(|child| syntax[child].tag == const { hash("TO") }) && verb.is_some() => {
                Self::Infinitive
            }
            (false, true) => Self::Absolute,
            _ if verb.is_none() => Self::None,
            _ if tag == const { hash("VBG") } => Self::Gerund,
            _ if tag == const { hash("VBN") } => Self::Participle,
            _ => Self::Bare,
        }
    }
}

/// A word's children, up to [`REACH`] of them.
pub(crate) fn children(syntax: &Syntax, word: usize) -> impl DoubleEndedIterator<Item = usize> {
    syntax.children(word).iter().copied().take(REACH)
}

/// Where a phrase is attached in the tree. In *He left because it rained*, the anchor is *because*, the host is
/// *rained* and the governor is *left*.
pub(crate) struct Attachment {
    /// The phrase's own head.
    pub anchor: usize,
    /// The head of the clause or phrase that this phrase opens or modifies. For a connective, that is its second
    /// argument.
    pub host: usize,
    /// The dependency relation of the host to `governor`.
    pub relation: Relation,
    pub governor: Option<usize>,
}

impl Attachment {
    pub fn of(syntax: &Syntax, phrase: Range<usize>) -> Self {
        let anchor = syntax.head_of(phrase.clone());
        // In *as soon as he left* or *given that he left*, the clause hangs from the phrase.
        let is_clause_after = |&child: &usize| {
            matches!(syntax[child].relation, Relation::Advcl | Relation::Acl | Relation::Ccomp | Relation::Relcl)
                && child >= phrase.end
        };
        match (children(syntax, anchor).find(is_clause_after), syntax[anchor].head) {
            (Some(host), Some(governor)) => Self { anchor, host, relation: Relation::Advcl, governor: Some(governor) },
            (_, head) => {
                let host = head.unwrap_or(anchor);
                Self { anchor, host, relation: syntax[host].relation, governor: syntax[host].head }
            }
        }
    }

    /// This attachment with its host moved up the tree to a whole clause. An adverbial such as *however* is about its
    /// clause, whichever word it is attached to.
    fn raised(mut self, syntax: &Syntax) -> Self {
        for _ in 0..REACH {
            let links_clauses = matches!(self.relation, Relation::Conj | Relation::Advcl | Relation::Parataxis);
            let is_own_clause = self.relation != Relation::Xcomp && Clause::of(syntax, self.host) != Clause::None;
            let Some(governor) = self.governor.filter(|_| !links_clauses && !is_own_clause) else { break };
            self =
                Self { host: governor, relation: syntax[governor].relation, governor: syntax[governor].head, ..self };
        }
        self
    }
}

/// The two arguments of the connective with these ascending tokens. As in the PDTB, the second is the clause that the
/// connective belongs to. The first is empty if nothing comes before the connective.
pub(crate) fn arguments(document: &Document, syntax: &Syntax, tokens: &[usize]) -> [Vec<Range<usize>>; 2] {
    let runs: Vec<_> = tokens.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[run.len() - 1] + 1).collect();
    // For a pair, the second argument is the clause of *if* in *if … then*, but that of *or* in *either … or*.
    let bound = runs.iter().find(|run| syntax[run.start].relation == Relation::Mark).or(runs.last());
    let Some(phrase) = bound.cloned() else { return Default::default() };
    let Attachment { anchor, host, relation, governor } = Attachment::of(syntax, phrase.clone()).raised(syntax);
    let subordinates = syntax[anchor].relation == Relation::Mark || syntax[anchor].tag == const { hash("WRB") };
    let own = syntax.span(host);
    let is_earlier_clause = |&child: &usize| {
        matches!(syntax[child].relation, Relation::Ccomp | Relation::Parataxis)
            && syntax.span(child).end <= phrase.start
    };
    let (first, second) = match (governor, children(syntax, host).rfind(is_earlier_clause)) {
        // Where two sentences are run together, spaCy makes the first depend on the second.
        (_, Some(earlier)) if !subordinates => (syntax.span(earlier), syntax.span(earlier).end..own.end),
        (Some(governor), _) if governor < host && matches!(relation, Relation::Conj | Relation::Parataxis) => {
            (syntax.span(governor).start..own.start, own)
        }
        (Some(governor), _) if relation != Relation::Ccomp || subordinates => {
            (clause_around(syntax, governor, host), own)
        }
        _ => (sentence_before(document, syntax, host), own),
    };
    let first = without(first, std::slice::from_ref(&second));
    [first.into_iter().flat_map(|part| without(part, &runs)).collect(), without(second, &runs)]
}

/// The smallest clause that contains `word`. If `dependent` comes after that clause's head, the clause ends before any
/// further clause that is coordinated with it after `dependent`.
fn clause_around(syntax: &Syntax, word: usize, dependent: usize) -> Range<usize> {
    let mut ancestors = std::iter::successors(Some(word), |&word| syntax[word].head).take(REACH);
    let head = ancestors.find(|&word| Clause::of(syntax, word) != Clause::None).unwrap_or(word);
    let is_added = |&child: &usize| {
        matches!(syntax[child].relation, Relation::Conj | Relation::Parataxis) && dependent > head && child > dependent
    };
    let whole = syntax.span(head);
    whole.start..children(syntax, head).find(is_added).map_or(whole.end, |added| syntax.span(added).start)
}

/// The sentence before that of `word`, passing over a heading or caption.
fn sentence_before(document: &Document, syntax: &Syntax, word: usize) -> Range<usize> {
    let earlier = &document.sentences[..syntax[word].sentence];
    let has_verb = |sentence: &&Range<usize>| {
        syntax.words()[(*sentence).clone()].iter().take(4 * REACH).any(|word| matches!(word.pos, Pos::Verb | Pos::Aux))
    };
    earlier.iter().rev().take(2).find(has_verb).or(earlier.last()).cloned().unwrap_or_default()
}

/// The parts of `whole` that lie outside `holes`, which are in ascending order.
fn without(whole: Range<usize>, holes: &[Range<usize>]) -> Vec<Range<usize>> {
    let starts = std::iter::once(0).chain(holes.iter().map(|hole| hole.end));
    let ends = holes.iter().map(|hole| hole.start).chain([usize::MAX]);
    let parts = starts.zip(ends).map(|(start, end)| start.max(whole.start)..end.min(whole.end));
    parts.filter(|part| !part.is_empty()).collect()
}
