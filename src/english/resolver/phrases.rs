//! What is known of each possible mention before any is resolved.

use std::ops::Range;

use hashbrown::HashMap;

use super::clauses;
use super::lexicon::{Form, Gender, Kinship, Sort, ending, look_up};
use super::spans::{self, Span, name_word};
use super::speech::Speech;
use crate::corpus::document::Document;
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::learn::{combine, hash, hash_lowercase};

/// Phrases are compared by at most this many words.
const MOST_WORDS: usize = 12;

/// A phrase's place in its clause. Weights hold these numbers: only append.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    MainSubject,
    Subject,
    Object,
    Possessor,
    Oblique,
    Modifier,
    Conjunct,
    Predicate,
    Vocative,
    Fragment,
    Other,
}

/// A phrase's part in a conversation. Weights hold these numbers: only append.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// *Ann* in *said Ann to Tom*.
    Speaker,
    /// *Tom* there.
    Addressee,
    Vocative,
    /// *I* and *you* inside a quotation.
    I,
    You,
    /// *I* and *you* outside.
    Narrator,
    Reader,
    Other,
}

/// A possible mention. Words are hashes, and 0 where there is none.
pub(super) struct Phrase {
    pub span: Range<usize>,
    pub head: usize,
    pub sentence: usize,
    pub sentence_start: usize,
    pub form: Form,
    pub role: Role,
    pub is_reflexive: bool,
    pub is_plural: bool,
    pub in_question: bool,
    pub gender: Gender,
    /// For a name or a word such as *the doctor*, the gender of the pronouns that tend to follow it in this document.
    pub likely_gender: Gender,
    /// The same for any subject, by the one pronoun that follows it here.
    pub next_gender: Gender,
    pub sort: Sort,
    pub kinship: Kinship,
    /// See [`ending`].
    pub ending: u8,
    /// How many clauses and phrases it is within, up to 4.
    pub depth: u8,
    /// The head of the nearest clause that it is in.
    pub clause: usize,
    /// The lemma of the word that it depends on.
    pub governor: u64,
    /// The head's lemma, or a name's last word.
    pub key: u64,
    /// The noun that an apposition, a copula or a title says it is.
    pub alias: u64,
    /// For a pronoun, the noun that a copula says it is: *man* in *he was an old man*.
    pub predicate: u64,
    pub title: u64,
    /// A name's first letters, or the name itself if it is all capitals.
    pub initials: u64,
    /// All its words but a determiner and *'s*.
    pub text: u64,
    /// The same, without what follows the head noun or name.
    pub core: u64,
    /// The head of its first prepositional phrase.
    pub complement: u64,
    pub numeral: u64,
    /// How many phrases of the document have its key, and how many its text.
    pub key_count: u32,
    pub text_count: u32,
    /// In `Phrases::words`: the words of its name without titles, and the lemmas of its other modifiers.
    names: Range<usize>,
    modifiers: Range<usize>,
    /// The head of its possessor.
    pub possessor: Option<usize>,
    /// If it is an object, the head of its verb's subject.
    pub subject: Option<usize>,
    /// The heads of the subjects, stated or understood, of its clause and of the clause above.
    pub subjects: [Option<usize>; 2],
    /// The turn in which it is spoken.
    pub turn: Option<u32>,
    /// That turn, or the one whose speaker or addressee it names.
    pub belongs_to: Option<u32>,
    pub part: Part,
}

impl Phrase {
    pub fn is_speaker(&self) -> bool {
        self.part == Part::Speaker
    }

    pub fn is_subject(&self) -> bool {
        matches!(self.role, Role::MainSubject | Role::Subject)
    }

    pub fn may_be_person(&self) -> bool {
        self.sort == Sort::Person || self.form == Form::Name && self.sort == Sort::Unknown
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.span.start <= other.span.start && other.span.end <= self.span.end
    }
}

/// A document's possible mentions in the order of resolution. That is the order of the text, except that the phrases
/// that name a turn's speaker and hearer come before the turn, so that its *I* and *you* can refer to them.
pub(super) struct Phrases {
    pub all: Vec<Phrase>,
    /// By token: the smallest phrase that it heads.
    pub headed_by: Vec<Option<u32>>,
    pub speech: Speech,
    words: Vec<u64>,
}

impl Phrases {
    pub fn new(document: &Document, syntax: &Syntax) -> Self {
        let (headed_by, speech) = (vec![None; document.tokens.len()], Speech::new(document, syntax));
        let mut phrases = Self { all: Vec::new(), headed_by, speech, words: Vec::new() };
        let mut parties = HashMap::new();
        for (number, turn) in phrases.speech.turns.iter().enumerate().rev() {
            let heads =
                [(turn.vocative, Part::Vocative), (turn.addressee, Part::Addressee), (turn.speaker, Part::Speaker)];
            parties.extend(heads.into_iter().filter_map(|(head, part)| Some((head?, (part, number)))));
        }
        let mut spans = spans::find(document, syntax);
        phrases.put_in_order(syntax, &parties, &mut spans);
        phrases.all.reserve(spans.len());
        for span in spans {
            phrases.headed_by[span.head] = Some(phrases.all.len() as u32);
            let mut phrase = phrases.describe(document, syntax, span);
            (phrase.part, phrase.belongs_to) = match (parties.get(&phrase.head), phrase.form, phrase.turn) {
                (Some(&(part, turn)), ..) => (part, Some(turn as u32)),
                (_, Form::I, None) => (Part::Narrator, None),
                (_, Form::You, None) => (Part::Reader, None),
                (_, Form::I, turn) => (Part::I, turn),
                (_, Form::You, turn) => (Part::You, turn),
                (.., turn) => (Part::Other, turn),
            };
            phrases.all.push(phrase);
        }
        phrases.guess_genders();
        phrases.count_repeats();
        phrases
    }

    /// `parties` has the part and the turn of each head that names a speaker or a hearer.
    fn put_in_order(&self, syntax: &Syntax, parties: &HashMap<usize, (Part, usize)>, spans: &mut [Span]) {
        let owned_by = |head: usize| syntax[head].head.filter(|_| syntax[head].relation == Relation::Poss);
        let is_quoted = |head: usize| self.speech.turn_of[head].is_some();
        spans.sort_by_cached_key(|&Span { head, ref words, .. }| {
            match parties.get(&head).or_else(|| parties.get(&owned_by(head).filter(|_| !is_quoted(head))?)) {
                Some(&(part, turn)) => (self.speech.turns[turn].start.min(words.start), part),
                None => (words.start, Part::Other),
            }
        });
        // Whose it is tells *her hand* from another's, so a pronoun comes before what it owns. But *my* in *my dear*
        // is easier once the hearer is known.
        for index in 1..spans.len() {
            let (owned, owner) = (spans[index - 1].head, spans[index].head);
            let is_hearer = || is_quoted(owned) && parties.contains_key(&owned);
            if syntax[owner].pos == Pos::Pron && owned_by(owner) == Some(owned) && !is_hearer() {
                spans.swap(index - 1, index);
            }
        }
    }

    pub fn names(&self, phrase: &Phrase) -> &[u64] {
        &self.words[phrase.names.clone()]
    }

    pub fn modifiers(&self, phrase: &Phrase) -> &[u64] {
        &self.words[phrase.modifiers.clone()]
    }

    /// The index of the phrase that says who speaks this one.
    pub fn speaker(&self, phrase: &Phrase) -> Option<usize> {
        Some(self.headed_by[self.speech.turns[phrase.turn? as usize].speaker?]? as usize)
    }

    fn describe(&mut self, document: &Document, syntax: &Syntax, span: Span) -> Phrase {
        let (head, word) = (span.head, &syntax[span.head]);
        let ancestors = || std::iter::successors(word.head, |&ancestor| syntax[ancestor].head);
        let is_clause = |&index: &usize| syntax[index].pos.is_verbal() || syntax.subject(index).is_some();
        let sentence = document.sentences[word.sentence].clone();
        let mut phrase = Phrase {
            head,
            sentence: word.sentence,
            sentence_start: sentence.start,
            form: Form::Bare,
            role: role(syntax, head),
            is_reflexive: false,
            is_plural: const { [hash("NNS"), hash("NNPS")] }.contains(&word.tag),
            in_question: sentence.rev().take(2).any(|index| syntax[index].form == const { hash("?") }),
            gender: Gender::Unknown,
            likely_gender: Gender::Unknown,
            next_gender: Gender::Unknown,
            sort: Sort::Unknown,
            kinship: look_up(word.lemma).kinship,
            ending: ending(&document.tokens[head].lemma),
            depth: ancestors().take(4).count() as u8,
            clause: ancestors().take(4).find(is_clause).unwrap_or(head),
            governor: word.head.map_or(0, |governor| syntax[governor].lemma),
            key: word.lemma,
            alias: 0,
            predicate: 0,
            title: 0,
            initials: 0,
            text: text(syntax, span.words.clone()),
            core: text(syntax, span.words.start..head + 1),
            complement: 0,
            numeral: 0,
            key_count: 0,
            text_count: 0,
            names: 0..0,
            modifiers: 0..0,
            possessor: None,
            subject: word
                .head
                .filter(|_| matches!(word.relation, Relation::Obj | Relation::Iobj))
                .and_then(|verb| syntax.subject(verb)),
            subjects: clauses::subjects_above(syntax, head),
            turn: self.speech.turn_of[head],
            belongs_to: None,
            part: Part::Other,
            span: span.words,
        };
        match Form::of_pronoun(word.form).filter(|_| !matches!(word.pos, Pos::Noun | Pos::Propn | Pos::Num)) {
            _ if span.is_coordination => {
                let last = syntax.children_by(head, Relation::Conj).next_back().unwrap_or(head);
                (phrase.form, phrase.is_plural) = (Form::Coordination, true);
                (phrase.key, phrase.core) = (word.lemma.wrapping_add(syntax[last].lemma), phrase.text);
                phrase.sort = if word.pos == Pos::Pron { Sort::Person } else { look_up(word.lemma).sort };
            }
            Some((form, is_reflexive)) => {
                (phrase.form, phrase.is_reflexive, phrase.key) = (form, is_reflexive, word.form);
                phrase.is_plural = matches!(form, Form::We | Form::They | Form::Those);
                (phrase.sort, phrase.gender) = match form {
                    Form::He => (Sort::Person, Gender::Male),
                    Form::She => (Sort::Person, Gender::Female),
                    Form::I | Form::We | Form::You => (Sort::Person, Gender::Unknown),
                    _ => Default::default(),
                };
                let predicate =
                    word.head.filter(|&noun| syntax[noun].pos == Pos::Noun && word.relation == Relation::Nsubj);
                phrase.predicate = predicate.map_or(0, |noun| syntax[noun].lemma);
            }

            None => self.describe_noun(document, syntax, &mut phrase),
        }
        phrase
    }

    fn describe_noun(&mut self, document: &Document, syntax: &Syntax, phrase: &mut Phrase) {
        let (head, word) = (phrase.head, &syntax[phrase.head]);
        let entry = look_up(word.lemma);
        phrase.form = match word.pos {
            Pos::Num => Form::Number,
            Pos::Noun if phrase.is_plural => Form::BarePlural,
            Pos::Noun => Form::Bare,
            _ => Form::Quantified,
        };
        if word.pos != Pos::Propn {
            (phrase.sort, phrase.gender) = (entry.sort, entry.gender);
        }
        let start = self.words.len();
        let mut name = (word.pos == Pos::Propn).then_some(head);
        for &child in syntax.children(head).iter().filter(|child| phrase.span.contains(child)).take(MOST_WORDS) {
            let dependent = &syntax[child];
            match dependent.relation {
                Relation::Det if phrase.form != Form::Demonstrative => {
                    phrase.form = Form::of_determiner(dependent.form)
                }
                Relation::Poss => (phrase.form, phrase.possessor) = (Form::Possessed, Some(child)),
                Relation::Nummod => phrase.numeral = dependent.form,
                Relation::Amod if look_up(dependent.form).is_ordinal => phrase.numeral = dependent.form,
                Relation::Nmod if phrase.complement == 0 => phrase.complement = dependent.lemma,
                Relation::Appos if dependent.pos == Pos::Propn && name.is_none() => {
                    (name, phrase.alias) = (Some(child), word.lemma);
                }
                Relation::Appos if phrase.alias == 0 => phrase.alias = dependent.lemma,
                Relation::Compound if word.pos == Pos::Propn && dependent.pos == Pos::Noun => {
                    phrase.alias = dependent.lemma;
                }
                Relation::Amod | Relation::Compound => self.words.push(dependent.lemma),
                _ => {}
            }
        }
        phrase.modifiers = start..self.words.len();
        if let Some(predicate) = word.head.filter(|&predicate| syntax[predicate].pos == Pos::Noun)
            && word.relation == Relation::Nsubj
            && phrase.alias == 0
        {
            phrase.alias = syntax[predicate].lemma;
        }
        if let Some(name) = name {
            self.describe_name(document, syntax, name, phrase);
        }
        let alias = look_up(phrase.alias);
        (phrase.sort, phrase.gender) = (phrase.sort.or(alias.sort), phrase.gender.or(alias.gender));
        if word.pos == Pos::Num && document.tokens[head].form.len() == 4 {
            phrase.sort = phrase.sort.or(Sort::Time);
        }
    }

    fn describe_name(&mut self, document: &Document, syntax: &Syntax, name: usize, phrase: &mut Phrase) {
        let is_part = |&child: &usize| match syntax[child].relation {
            Relation::Flat => true,
            Relation::Compound | Relation::Amod => document.tokens[child].form.starts_with(char::is_uppercase),
            _ => false,
        };
        let parts = || syntax.children(name).iter().copied().take(MOST_WORDS).filter(is_part);
        let first = parts().next().map_or(name, |part| syntax.span(part).start.min(name));
        let has_stray_title = first > phrase.span.start && spans::is_stray_title(document, syntax, first - 1);
        let first = first - usize::from(has_stray_title);
        let last = parts().next_back().map_or(name, |part| part.max(name));
        let start = self.words.len();
        let mut initials = String::new();
        for index in (first..=last).filter(|&index| syntax[index].pos != Pos::Punct).take(MOST_WORDS) {
            let word = name_word(document, syntax, index);
            let entry = look_up(word);
            if entry.is_title && index < last {
                (phrase.title, phrase.sort, phrase.gender) = (word, Sort::Person, phrase.gender.or(entry.gender));
                self.words.truncate(start);
                continue;
            }
            if self.words.len() == start && phrase.form != Form::Definite && entry.given_name != Gender::Unknown {
                (phrase.sort, phrase.gender) = (Sort::Person, phrase.gender.or(entry.given_name));
            }
            self.words.push(word);
            initials.extend(document.tokens[index].form.chars().next());
        }
        phrase.names = start..self.words.len();
        phrase.key = name_word(document, syntax, last);
        if name == phrase.head {
            phrase.core = text(syntax, phrase.span.start..last + 1);
        }
        let form = &document.tokens[last].form;
        if phrase.names.len() > 1 {
            phrase.initials = hash_lowercase(&initials);
        } else if form.len() > 1 && !form.contains(char::is_lowercase) {
            phrase.initials = hash_lowercase(&form.replace('.', ""));
        }
        // *Harrow School* is a place and *the Queen* a woman, but *Mr. Hall* is no place.
        let entry = look_up(phrase.key);
        if phrase.title == 0
            && (phrase.sort != Sort::Person
                || entry.sort != Sort::Person && entry.sort != Sort::Unknown && document.tokens[name].ner.is_empty())
        {
            phrase.sort = entry.sort.or(phrase.sort);
            phrase.gender = entry.gender;
        }
        phrase.sort = phrase.sort.or(Sort::of_name_tag(&document.tokens[name].ner));
        if phrase.alias == 0 {
            phrase.alias = phrase.title;
        }
        phrase.form = if syntax[phrase.head].relation == Relation::Compound { Form::ModifyingName } else { Form::Name };
    }

    fn count_repeats(&mut self) {
        let (mut keys, mut texts) = (HashMap::<u64, u32>::new(), HashMap::<u64, u32>::new());
        for phrase in self.all.iter().filter(|phrase| !phrase.form.is_pronoun()) {
            *keys.entry(phrase.key).or_default() += 1;
            *texts.entry(phrase.text).or_default() += 1;
        }
        for phrase in self.all.iter_mut().filter(|phrase| !phrase.form.is_pronoun()) {
            (phrase.key_count, phrase.text_count) = (keys[&phrase.key], texts[&phrase.text]);
        }
    }

    /// A name that is a subject tends to be followed by its own pronoun (Bergsma and Lin 2006).
    fn guess_genders(&mut self) {
        /// How many phrases later the pronoun may come.
        const REACH: usize = 8;
        let mut votes = HashMap::<u64, [u32; 2]>::new();
        let is_subject = Phrase::is_subject;
        let voter = |phrase: &Phrase| combine(phrase.title, phrase.key);
        let is_gendered = |phrase: &Phrase| {
            phrase.form == Form::Name
                || phrase.sort == Sort::Person && phrase.form == Form::Definite && !phrase.is_plural
        };
        for index in 0..self.all.len() {
            if !is_gendered(&self.all[index]) || !is_subject(&self.all[index]) {
                continue;
            }
            let ends_wait = |next: &&Phrase| {
                next.form.is_pronoun() && is_subject(next)
                    || matches!(next.form, Form::He | Form::She) && next.role == Role::Possessor
                    || next.form == Form::Name && is_subject(next)
            };
            let next = self.all[index + 1..].iter().take(REACH).find(ends_wait).filter(|next| next.form.is_pronoun());
            let gender = next.map_or(Gender::Unknown, |next| next.gender);
            self.all[index].next_gender = gender;
            if gender != Gender::Unknown {
                votes.entry(voter(&self.all[index])).or_default()[usize::from(gender == Gender::Female)] += 1;
            }
        }
        for phrase in self.all.iter_mut().filter(|phrase| is_gendered(phrase)) {
            let [male, female] = votes.get(&voter(phrase)).copied().unwrap_or_default();
            let leads = |more: u32, fewer: u32| more > 2 * fewer;
            phrase.likely_gender = match (leads(male, female), leads(female, male)) {
                (true, _) => Gender::Male,
                (_, true) => Gender::Female,
                _ => Gender::Unknown,
            };
            if male + female >= 5 && phrase.form == Form::Name {
                phrase.gender = phrase.gender.or(phrase.likely_gender);
            }
        }
    }
}

fn role(syntax: &Syntax, head: usize) -> Role {
    let word = &syntax[head];
    match word.relation {
        _ if syntax.child(head, Relation::Cop).is_some() && syntax.child(head, Relation::Case).is_none() => {
            Role::Predicate
        }
        relation if relation.is_subject() => {
            let is_main = word.head.is_some_and(|verb| syntax[verb].head.is_none());
            if is_main { Role::MainSubject } else { Role::Subject }
        }
        Relation::Obj | Relation::Iobj => Role::Object,
        Relation::Poss => Role::Possessor,
        Relation::Obl | Relation::Agent => Role::Oblique,
        Relation::Nmod => Role::Modifier,
        Relation::Conj => Role::Conjunct,
        Relation::Xcomp => Role::Predicate,
        Relation::Vocative => Role::Vocative,
        Relation::Unmarked if word.pos == Pos::Propn => Role::Vocative,
        Relation::Root => Role::Fragment,
        _ => Role::Other,
    }
}

fn text(syntax: &Syntax, words: Range<usize>) -> u64 {
    let words = syntax.words()[words].iter().take(MOST_WORDS);
    let telling = words.filter(|word| !matches!(word.pos, Pos::Part | Pos::Punct) && word.relation != Relation::Det);
    telling.fold(0, |text, word| combine(text, word.form))
}
