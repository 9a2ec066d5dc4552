//! What each word of a sentence governs, and the subjects that its verbs leave unsaid.

use std::ops::{Index, Range};

use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::learn::{combine, hash};

/// How far up the tree an unsaid subject or an antecedent is looked for.
const MAX_CLIMB: usize = 8;

/// How many children on either side of a word are looked at, which keeps the time linear on any tree.
const MAX_CHILDREN_A_SIDE: usize = 12;

/// A word's dependents of note.
#[derive(Clone, Debug, Default)]
pub(super) struct Phrase {
    /// The lemmas of its prepositions and subordinators together, or 0.
    pub marker: u64,
    /// The lemma of its determiner, or 0.
    pub determiner: u64,
    /// The lemma of its last auxiliary, or 0.
    pub auxiliary: u64,
    pub subject: Option<usize>,
    pub outer_subject: Option<usize>,
    pub object: Option<usize>,
    pub indirect_object: Option<usize>,
    pub xcomp: Option<usize>,
    pub ccomp: Option<usize>,
    pub particle: Option<usize>,
    pub copula: Option<usize>,
    pub expletive: Option<usize>,
    /// A *wh* word or relative *that* before it, or the phrase that holds one.
    pub relative: Option<usize>,
    /// A preposition that has no object.
    pub stranded: Option<usize>,
    pub is_marked_passive: bool,
}

/// A verb in its clause.
#[derive(Clone, Copy)]
pub(super) struct Verb {
    pub token: usize,
    /// The word that its arguments depend on: itself, or for a copula its predicate.
    pub anchor: usize,
    pub is_passive: bool,
    /// Its own subject.
    pub subject: Option<usize>,
    /// A bit for each kind of complement that it has, and for the passive.
    pub valency: u64,
}

/// One sentence at a time. `clauses[position]` is a [`Phrase`].
pub(super) struct Clauses<'a> {
    pub syntax: &'a Syntax,
    pub sentence: Range<usize>,
    phrases: Vec<Phrase>,
}

impl<'a> Clauses<'a> {
    pub fn new(syntax: &'a Syntax) -> Self {
        Self { syntax, sentence: 0..0, phrases: Vec::new() }
    }

    pub fn read(&mut self, sentence: Range<usize>) {
        self.phrases.clear();
        self.phrases.resize(sentence.len(), Phrase::default());
        self.sentence = sentence.clone();
        for index in sentence.clone() {
            let word = &self.syntax[index];
            let Some(head) = word.head else { continue };
            let is_relative = index < head && (self.is_wh(index) || self.holds_wh(index));
            let phrase = &mut self.phrases[head - sentence.start];
            if is_relative {
                phrase.relative.get_or_insert(index);
            }
            phrase.is_marked_passive |=
                matches!(word.relation, Relation::AuxPass | Relation::NsubjPass | Relation::Agent);
            match word.relation {
                Relation::Case | Relation::Mark => phrase.marker = combine(phrase.marker, word.lemma),
                Relation::Det => phrase.determiner = word.lemma,
                Relation::Aux | Relation::AuxPass => phrase.auxiliary = word.lemma,
                Relation::NsubjOuter => phrase.outer_subject = Some(index),
                Relation::Nsubj | Relation::NsubjPass | Relation::Csubj => phrase.subject = Some(index),
                Relation::Obj => phrase.object = Some(index),
                Relation::Iobj => phrase.indirect_object = Some(index),
                Relation::Xcomp => phrase.xcomp = Some(index),
                Relation::Ccomp => phrase.ccomp = Some(index),
                Relation::Prt => phrase.particle = Some(index),
                Relation::Cop => phrase.copula = Some(index),
                Relation::Expl => phrase.expletive = Some(index),
                Relation::Obl if word.pos == Pos::Adp => phrase.stranded = Some(index),
                _ => {}
            }
        }
    }

    pub fn is_wh(&self, index: usize) -> bool {
        const { [hash("WDT"), hash("WP"), hash("WP$"), hash("WRB")] }.contains(&self.syntax[index].tag)
    }

    /// As *whose son* does.
    fn holds_wh(&self, index: usize) -> bool {
        self[index].relative.is_some_and(|wh| matches!(self.syntax[wh].relation, Relation::Det | Relation::Poss))
    }

    /// The children of `head` that are nearest to `position`.
    pub fn children_near(&self, head: usize, position: usize) -> &'a [usize] {
        let children = self.syntax.children(head);
        let middle = children.partition_point(|&child| child < position);
        &children[middle.saturating_sub(MAX_CHILDREN_A_SIDE)..children.len().min(middle + MAX_CHILDREN_A_SIDE)]
    }

    /// The form of the word this far from `index`, or 0 outside the sentence.
    pub fn form_at(&self, index: usize, offset: isize) -> u64 {
        self.beside(index, offset).map_or(0, |index| self.syntax[index].form)
    }

    pub fn tag_at(&self, index: usize, offset: isize) -> u64 {
        self.beside(index, offset).map_or(0, |index| self.syntax[index].tag)
    }

    fn beside(&self, index: usize, offset: isize) -> Option<usize> {
        index.checked_add_signed(offset).filter(|index| self.sentence.contains(index))
    }

    pub fn verb(&self, token: usize) -> Verb {
        let word = &self.syntax[token];
        let anchor = word.head.filter(|_| word.relation == Relation::Cop).unwrap_or(token);
        let phrase = &self[anchor];
        let is_passive = anchor == token && self.is_passive(token);
        let subject = if anchor == token { phrase.subject } else { phrase.outer_subject.or(phrase.subject) };
        let complements = [phrase.object, phrase.indirect_object, phrase.xcomp, phrase.ccomp, phrase.expletive];
        let facts = complements.map(|complement| complement.is_some()).into_iter().chain([is_passive, anchor != token]);
        Verb { token, anchor, is_passive, subject, valency: facts.fold(0, |bits, fact| bits << 1 | u64::from(fact)) }
    }

    /// A past participle is passive unless it has the perfect's *have*, its own or a first conjunct's.
    fn is_passive(&self, index: usize) -> bool {
        let (word, phrase) = (&self.syntax[index], &self[index]);
        if phrase.is_marked_passive {
            return true;
        }
        if word.tag != const { hash("VBN") } || phrase.auxiliary != 0 || phrase.subject.is_some() {
            return false;
        }
        match word.head.filter(|_| word.relation == Relation::Conj) {
            Some(first) if self[first].is_marked_passive => true,
            Some(first) => self[first].auxiliary != const { hash("have") } && phrase.object.is_none(),
            None => true,
        }
    }

    /// The subject of a verb that has none of its own: a first conjunct's, its controller, or the noun that it modifies.
    pub fn understood_subject(&self, verb: &Verb) -> Option<usize> {
        if verb.subject.is_some() {
            return None;
        }
        let mut clause = verb.anchor;
        for _ in 0..MAX_CLIMB {
            let head = self.syntax[clause].head?;
            let above = &self[head];
            let found = match self.syntax[clause].relation {
                Relation::Acl | Relation::Amod | Relation::Relcl if above.copula.is_none() || clause < head => {
                    return Some(head);
                }
                Relation::Acl | Relation::Relcl if self[clause].marker == 0 => return Some(head),
                Relation::Xcomp if self.syntax[head].lemma != const { hash("promise") } => {
                    above.indirect_object.or(above.object).or(above.subject)
                }
                _ => above.outer_subject.or(above.subject),
            };
            if let Some(subject) = found {
                return Some(self.antecedent(head).filter(|_| self.is_wh(subject)).unwrap_or(subject));
            }
            clause = head;
        }
        None
    }

    /// The noun that is modified by the relative clause that this clause is, continues or completes.
    pub fn antecedent(&self, mut clause: usize) -> Option<usize> {
        for _ in 0..MAX_CLIMB {
            match self.syntax[clause].relation {
                Relation::Relcl => return self.syntax[clause].head,
                Relation::Conj | Relation::Xcomp | Relation::Ccomp => clause = self.syntax[clause].head?,
                _ => break,
            }
        }
        None
    }
}

impl Index<usize> for Clauses<'_> {
    type Output = Phrase;

    fn index(&self, index: usize) -> &Phrase {
        &self.phrases[index - self.sentence.start]
    }
}
