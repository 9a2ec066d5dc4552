//! What each word of a sentence governs, and the subjects that its verbs leave unsaid.

use std::ops::{Index, Range};

use super::lexicon::Lexicon;
use super::vectors::Meaning;
use crate::corpus::document::Token;
use crate::english::syntax::{Pos, Relation, Syntax, Word};
use crate::support::learn::{combine, hash};

/// How far up the tree an unsaid subject or an antecedent is looked for.
const MAX_CLIMB: usize = 8;

/// How many children on either side of a word are looked at, which keeps the time linear on any tree.
const MAX_CHILDREN_A_SIDE: usize = 12;

/// How many words back the start of a quotation is looked for.
const MAX_QUOTATION: usize = 40;

/// The prepositions after which a gerund's subject is the main verb's object.
const AFTER_OBJECTS: [u64; 4] = [hash("of"), hash("from"), hash("into"), hash("with")];

/// A word's meaning and its most important dependents.
#[derive(Clone, Debug, Default)]
pub(super) struct Phrase {
    pub meaning: Option<Meaning>,
    pub is_person: bool,
    /// The lemmas of its prepositions and subordinators together, or 0.
    pub marker: u64,
    /// The lemma of its first preposition or subordinator, or 0.
    pub preposition: u64,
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
    /// Whether it is a verb directly after a quotation, like *asked* in *"Why?" asked Ann*.
    pub follows_speech: bool,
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
    pub lexicon: &'a Lexicon,
    pub sentence: Range<usize>,
    phrases: Vec<Phrase>,
}

impl<'a> Clauses<'a> {
    pub fn new(syntax: &'a Syntax, lexicon: &'a Lexicon) -> Self {
        Self { syntax, lexicon, sentence: 0..0, phrases: Vec::new() }
    }

    pub fn read(&mut self, sentence: Range<usize>, tokens: &[Token]) {
        self.phrases.clear();
        self.phrases.resize(sentence.len(), Phrase::default());
        self.sentence = sentence.clone();
        for index in sentence.clone() {
            let word = &self.syntax[index];
            let (own, vectors) = (&mut self.phrases[index - sentence.start], &self.lexicon.vectors);
            own.meaning = vectors.of(&tokens[index], word);
            own.is_person = word.pos.is_nominal() && vectors.is_person(own.meaning);
            let Some(head) = word.head else { continue };
            let is_relative = index < head && (self.is_wh(index) || self.holds_wh(index));
            let phrase = &mut self.phrases[head - sentence.start];
            if is_relative {
                phrase.relative.get_or_insert(index);
            }
            phrase.is_marked_passive |=
                matches!(word.relation, Relation::AuxPass | Relation::NsubjPass | Relation::Agent);
            match word.relation {
                Relation::Case | Relation::Mark => {
                    if phrase.marker == 0 {
                        phrase.preposition = word.lemma;
                    }
                    phrase.marker = combine(phrase.marker, word.lemma);
                }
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
        for index in sentence.clone() {
            if self.follows_speech(index) {
                let speaker = self.speaker_after(index);
                let phrase = &mut self.phrases[index - sentence.start];
                phrase.follows_speech = true;
                phrase.subject = speaker.or(phrase.subject);
                phrase.object.take_if(|object| Some(*object) == speaker);
                phrase.indirect_object.take_if(|object| Some(*object) == speaker);
                phrase.xcomp.take_if(|complement| Some(*complement) == speaker);
            }
        }
    }

    /// The quotation may have been split off as a sentence of its own, so this looks beyond the sentence.
    fn follows_speech(&self, verb: usize) -> bool {
        let syntax = self.syntax;
        if verb < 2 || !const { [hash("VBD"), hash("VBZ"), hash("VBN")] }.contains(&syntax[verb].tag) {
            return false;
        }
        let [first, second] = [&syntax[verb - 2], &syntax[verb - 1]];
        // Punctuation beside the closing mark tells speech from a title: *"Emma" made Austen famous*.
        let ends_speech = is_closing_quote(second) && first.pos == Pos::Punct
            || is_closing_quote(first) && second.form == const { hash(",") } && syntax[verb].relation != Relation::Conj;
        let is_quoted = |subject: usize| {
            let mut between = (subject..verb - 2).rev().take(MAX_QUOTATION).map(|index| &syntax[index]);
            subject > verb
                || syntax[subject].relation == Relation::Csubj
                || !between.any(|word| is_closing_quote(word) || word.form == const { hash("“") })
                    && const { [hash("?"), hash("!")] }.contains(&first.form)
        };
        ends_speech && self[verb].auxiliary == 0 && self[verb].subject.is_none_or(is_quoted)
    }

    /// The subject of a verb that follows speech. Parsers often take it for an object, and may take the quotation for
    /// the subject.
    fn speaker_after(&self, verb: usize) -> Option<usize> {
        use Relation::*;
        self.children_near(verb, verb).iter().copied().find(|&child| {
            let word = &self.syntax[child];
            child > verb && word.pos.is_nominal() && matches!(word.relation, Nsubj | Obj | Iobj | Xcomp | Dep)
        })
    }

    /// Whether the verb reports a quotation that ends just before it, or just before its subject.
    pub fn reports_speech(&self, verb: &Verb) -> bool {
        let start = verb.subject.map(|subject| self.syntax.span(subject).start).filter(|&start| start >= 2);
        self[verb.token].follows_speech
            || start.is_some_and(|at| is_closing_quote(&self.syntax[at - 1]) && self.syntax[at - 2].pos == Pos::Punct)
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

    /// The prepositional phrase that ends this noun's phrase.
    pub fn last_phrase_of(&self, noun: usize) -> Option<usize> {
        let is_phrase = |&last: &usize| {
            last > noun
                && matches!(self.syntax[last].relation, Relation::Nmod | Relation::Acl)
                && self[last].marker != 0
        };
        self.syntax.children(noun).last().copied().filter(is_phrase)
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

    /// Whether the word that [`Self::understood_subject`] finds can only be a subject. In *a book to read* and *easy to
    /// read* it is the object.
    pub fn has_plain_subject(&self, verb: &Verb) -> bool {
        let word = &self.syntax[verb.anchor];
        let completes_verb = word.head.is_some_and(|head| self.syntax[head].pos == Pos::Verb);
        word.relation != Relation::Relcl && (completes_verb || self[verb.anchor].preposition != const { hash("to") })
    }

    /// Whether grammar leaves no doubt that the verb shares a subject: *born in Paris*, *after turning round*, *was
    /// tried and hanged*.
    pub fn shares_subject(&self, verb: &Verb) -> bool {
        use Relation::*;
        let (word, phrase) = (&self.syntax[verb.token], &self[verb.token]);
        let is_gerund = word.tag == const { hash("VBG") } || phrase.auxiliary == const { hash("be") };
        let is_person = |subject: usize| self[subject].is_person || self.syntax[subject].pos == Pos::Propn;
        verb.subject.is_none()
            && match word.relation {
                Advcl if phrase.preposition == const { hash("to") } => false,
                // A thing is seldom the subject: *the oven is for baking*.
                Advcl if phrase.marker != 0 => is_gerund && self.understood_subject(verb).is_some_and(is_person),
                Advcl => verb.is_passive || is_gerund,
                Acl | Parataxis => verb.is_passive && phrase.marker == 0,
                Conj => verb.is_passive || word.tag == const { hash("VBD") },
                _ => false,
            }
    }

    /// A past participle is passive unless it has the perfect's *have*, its own or a first conjunct's. In a second
    /// conjunct taggers confuse the two past forms, so the verb's habits count too: *was arrested and ordered to pay*,
    /// but *was arrested and died*.
    fn is_passive(&self, index: usize) -> bool {
        let (word, phrase) = (&self.syntax[index], &self[index]);
        let is_participle = |index: usize| self.syntax[index].tag == const { hash("VBN") };
        let is_bare = |phrase: &Phrase| phrase.auxiliary == 0 && phrase.subject.is_none();
        if phrase.is_marked_passive || !is_bare(phrase) || !is_participle(index) && word.tag != const { hash("VBD") } {
            return phrase.is_marked_passive;
        }
        let Some(first) = word.head.filter(|_| word.relation == Relation::Conj) else { return is_participle(index) };
        let follows_passive = self[first].is_marked_passive || is_participle(first) && is_bare(&self[first]);
        let lacks_object = phrase.object.is_none() && phrase.ccomp.is_none();
        let share = self.lexicon.passive_share(word.lemma);
        match (follows_passive, is_participle(index)) {
            (true, true) => share > 4,
            (true, false) => lacks_object && share > 50,
            (false, true) => lacks_object && share > 40 && self[first].auxiliary != const { hash("have") },
            (false, false) => false,
        }
    }

    /// The passive verb that a participle continues, though the parser gave it to a name: *was born in Leeds, educated
    /// at Eton and called to the bar*.
    pub fn continued_by(&self, participle: usize) -> Option<usize> {
        let syntax = self.syntax;
        let name = syntax[participle].head.filter(|_| syntax[participle].relation == Relation::Acl)?;
        let first = syntax[name].head.filter(|_| syntax[name].relation == Relation::Obl)?;
        let goes_on = |head: usize| {
            let mut children = self.children_near(head, participle).iter();
            children.any(|&child| child > participle && syntax[child].relation == Relation::Conj)
        };
        let is_listed = self.form_at(participle, -1) == const { hash(",") } && (goes_on(first) || goes_on(participle));
        let is_name = matches!(syntax[name].pos, Pos::Propn | Pos::Num);
        (is_listed && is_name && self[first].is_marked_passive && self.is_passive(participle)).then_some(first)
    }

    /// The subject of a verb that has none of its own: a first conjunct's, its controller, or the noun that it modifies.
    pub fn understood_subject(&self, verb: &Verb) -> Option<usize> {
        if verb.subject.is_some() {
            return None;
        }
        let mut clause = verb.anchor;
        for _ in 0..MAX_CLIMB {
            let continued = self.continued_by(clause);
            let head = continued.or(self.syntax[clause].head)?;
            let above = &self[head];
            let found = match self.syntax[clause].relation {
                _ if continued.is_some() => above.subject,
                // *accused him of stealing*, *stopped him from leaving*
                Relation::Advcl
                    if clause > head
                        && AFTER_OBJECTS.contains(&self[clause].preposition)
                        && self.syntax[clause].tag == const { hash("VBG") } =>
                {
                    above.object.or(above.subject)
                }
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
                let subject = self.antecedent(head).filter(|_| self.is_wh(subject)).unwrap_or(subject);
                // In *taking a walk helps*, the subject above is the verb itself.
                return Some(subject).filter(|&subject| subject != verb.token);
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

fn is_closing_quote(word: &Word) -> bool {
    const { [hash("\""), hash("”"), hash("'"), hash("''")] }.contains(&word.form)
}

impl Index<usize> for Clauses<'_> {
    type Output = Phrase;

    fn index(&self, index: usize) -> &Phrase {
        &self.phrases[index - self.sentence.start]
    }
}
