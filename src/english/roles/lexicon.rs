//! The rolesets that each verb can take, from `assets/rolesets.tsv`, with their cues from `assets/sense-cues.tsv`.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::{HashMap, HashSet};

use super::cues::Cues;
use super::vectors::Vectors;
use crate::corpus::document::Token;
use crate::english::syntax::Word;
use crate::support::learn::{combine, hash};

/// ARG0 to ARG5.
pub(super) const NUMBERED_ROLES: usize = 6;

const UNKNOWN_SHARE: u8 = 50;

/// One sense of a verb. All but its name is hashed.
#[derive(Clone, Debug)]
pub(super) struct Roleset {
    pub name: Box<str>,
    pub id: u64,
    /// What follows the dot: `01`, `LV`.
    pub number: u64,
    /// The words that make it a phrasal verb: *up* for `give_up.07`.
    pub particles: Vec<u64>,
    /// The function tag, such as `PAG` or `GOL`, of each numbered role that it has.
    pub roles: [Option<u64>; NUMBERED_ROLES],
    /// Its first three roles together, which tell how its subject and objects are numbered.
    pub signature: u64,
    /// Its VerbNet class, such as `13.1`, and that class's family, `13`.
    pub class: u64,
    pub family: u64,
    /// How often EWT's training set has it.
    pub count: u32,
    /// The percentage of its verb's past forms with no object that are passive: 1 for *died*, 98 for *educated*.
    pub passive_share: u8,
    /// The prepositions that PropBank shows for its numbered roles, each with the role's number.
    pub prepositions: Vec<(u64, u64)>,
    pub cues: Cues,
}

impl Roleset {
    /// `columns` are those of its line of the table, after the verb.
    fn new(columns: [&str; 8], lexicon: &Lexicon) -> Self {
        let [name, particles, tagged_roles, class, count, passive_share, prepositions, description] = columns;
        let described = description.split(' ').filter_map(|word| lexicon.vectors.of_lemma(hash(word))).collect();
        let cues = lexicon.cues_by_roleset.get(&hash(name)).map_or("", |cells| &lexicon.cues[cells.clone()]);
        let mut roles = [None; NUMBERED_ROLES];
        for (number, tag) in tagged_roles.split(' ').filter_map(|role| role.split_once(':')) {
            if let Some(role) = number.parse().ok().and_then(|number: usize| roles.get_mut(number)) {
                *role = Some(hash(tag));
            }
        }
        let prepositions = prepositions.split(' ').filter_map(|pair| pair.split_once(':'));
        Self {
            name: name.into(),
            id: hash(name),
            number: hash(name.rsplit('.').next().unwrap_or_default()),
            particles: particles.split_whitespace().map(hash).collect(),
            roles,
            signature: roles[..3].iter().fold(0, |signature, tag| combine(signature, tag.unwrap_or(0))),
            class: hash(class),
            family: hash(class.split('.').next().unwrap_or_default()),
            count: count.parse().unwrap_or(0),
            passive_share: passive_share.parse().unwrap_or(UNKNOWN_SHARE),
            prepositions: prepositions.filter_map(|(number, word)| Some((hash(word), number.parse().ok()?))).collect(),
            cues: Cues::new(cues, described, &lexicon.vectors),
        }
    }

    /// Whether this is the sense of *take* in *take a walk*, where the noun says what happened.
    pub fn is_light(&self) -> bool {
        self.number == const { hash("LV") }
    }

    /// The numbers of the roles that this preposition can introduce, as a set of bits.
    pub fn roles_after(&self, preposition: u64) -> u64 {
        let roles = self.prepositions.iter().filter(|&&(word, _)| word == preposition);
        roles.fold(0, |bits, &(_, number)| bits | 1 << number.min(7))
    }

    /// Light verbs and modals list no roles, and may take any.
    pub fn allows(&self, number: usize) -> bool {
        self.roles[number].is_some() || self.roles.iter().all(Option::is_none)
    }
}

/// A verb's lines of the table. They are read when it is first met, so that a short query does not wait for them all.
struct Entry {
    lines: Range<usize>,
    rolesets: OnceLock<Box<[Roleset]>>,
}

pub(super) struct Lexicon {
    table: Cow<'static, str>,
    by_verb: HashMap<u64, Entry>,
    cues: Cow<'static, str>,
    cues_by_roleset: HashMap<u64, Range<usize>>,
    event_nouns: HashSet<u64>,
    pub vectors: Vectors,
}

impl Lexicon {
    /// The table lists a verb's rolesets together.
    pub fn new(table: Cow<'static, str>, cues: Cow<'static, str>, event_nouns: &str, vectors: Vectors) -> Self {
        let mut by_verb = HashMap::with_capacity(table.len() / 64);
        for (verb, line) in keyed_lines(&table) {
            let entry = by_verb.entry(hash(verb)).or_insert(Entry { lines: line.clone(), rolesets: OnceLock::new() });
            entry.lines.end = line.end;
        }
        let after_name = |(name, line): (&str, Range<usize>)| (hash(name), line.start + name.len() + 1..line.end);
        let cues_by_roleset = keyed_lines(&cues).map(after_name).collect();
        Self { by_verb, cues_by_roleset, table, cues, event_nouns: event_nouns.lines().map(hash).collect(), vectors }
    }

    /// Whether PropBank has the noun as a predicate, as it has *decision*.
    pub fn is_event_noun(&self, lemma: u64) -> bool {
        self.event_nouns.contains(&lemma)
    }

    pub fn lists(&self, lemma: u64) -> bool {
        self.by_verb.contains_key(&lemma)
    }

    /// How likely a past form of the verb with no object is to be passive, as a percentage.
    pub fn passive_share(&self, lemma: u64) -> u8 {
        self.listed(lemma).and_then(<[_]>::first).map_or(UNKNOWN_SHARE, |roleset| roleset.passive_share)
    }

    /// A roleset that the table lacks is taken to be a plain transitive verb.
    pub fn unlisted(&self, name: &str) -> Roleset {
        Roleset::new([name, "", "0:PAG 1:PPT", "", "0", "", "", ""], self)
    }

    fn listed(&self, verb: u64) -> Option<&[Roleset]> {
        let Entry { lines, rolesets } = self.by_verb.get(&verb)?;
        let roleset = |line: &str| {
            let mut cells = line.split('\t').skip(1);
            Roleset::new(std::array::from_fn(|_| cells.next().unwrap_or_default()), self)
        };
        Some(rolesets.get_or_init(|| self.table[lines.clone()].lines().map(roleset).collect()))
    }

    /// The rolesets of a verb, likeliest first. An unlisted verb has the one sense `01`, and what is no word has none.
    pub fn rolesets(&self, token: &Token, word: &Word) -> Cow<'_, [Roleset]> {
        let listed = |verb: u64| self.listed(verb).map(Cow::Borrowed);
        // A verb without an ending is its own lemma, whatever the lemmatiser made of it.
        let bare = || const { [hash("VB"), hash("VBP")] }.contains(&word.tag).then(|| listed(word.form))?;
        let restored = || lost_final_e(token).then(|| listed(hash(&format!("{}e", token.lemma))))?;
        let found = bare().or_else(restored).or_else(|| listed(word.lemma)).or_else(|| listed(word.form));
        found.or_else(|| listed(contracted(word.form)?)).unwrap_or_else(|| {
            let lemma = if token.lemma.is_empty() { &token.form } else { &token.lemma }.to_lowercase().replace('-', "");
            // Shorter ones are prefixes, which spaCy splits from *re-elect* and tags as verbs.
            if lemma.len() < 3 || !lemma.chars().all(char::is_alphabetic) {
                return Cow::default();
            }
            let is_word = self.vectors.of_lemma(hash(&lemma)).is_some();
            let mut spellings = respellings(&lemma).chain(redoubled(&lemma).filter(|_| !is_word));
            let respelled = spellings.find_map(|spelling| listed(hash(&spelling)));
            respelled.unwrap_or_else(|| vec![self.unlisted(&format!("{lemma}.01"))].into())
        })
    }
}

/// The first cell of each line that has several, and where the line is.
fn keyed_lines(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes()).filter_map(move |end| {
        let line = std::mem::replace(&mut start, end + 1)..end;
        let tab = text[line.clone()].bytes().position(|byte| byte == b'\t')?;
        Some((&text[line.start..][..tab], line))
    })
}

/// spaCy gives *hoped* the lemma *hop*, though that verb would have doubled its consonant.
fn lost_final_e(token: &Token) -> bool {
    let is_vowel = |letter: &u8| b"aeiou".contains(letter);
    let [onset @ .., vowel, last] = token.lemma.as_bytes() else { return false };
    matches!(token.form.strip_prefix(&token.lemma), Some("ed" | "ing"))
        && !onset.iter().any(is_vowel)
        && is_vowel(vowel)
        && b"bdgklmnprt".contains(last)
}

/// The verb of a contraction, which spaCy may leave as its own lemma.
fn contracted(form: u64) -> Option<u64> {
    let verbs = [("'s", "be"), ("'m", "be"), ("'re", "be"), ("ai", "be"), ("'ve", "have"), ("'d", "have")];
    let without_apostrophe = [("s", "be"), ("m", "be"), ("r", "be"), ("ve", "have")];
    verbs.into_iter().chain(without_apostrophe).find(|(short, _)| hash(short) == form).map(|(_, verb)| hash(verb))
}

/// What an unlisted lemma may stand for: PropBank's spelling is American, and spaCy may cut an ending wrongly.
fn respellings(lemma: &str) -> impl Iterator<Item = String> {
    const ENDINGS: [(&str, &str); 14] = [
        ("", ""),
        ("ise", "ize"),
        ("yse", "yze"),
        ("our", "or"),
        ("tre", "ter"),
        ("", "e"),
        ("e", ""),
        ("ied", "y"),
        ("ed", "e"),
        ("ed", ""),
        ("ing", "e"),
        ("ing", ""),
        ("in", ""),
        ("s", ""),
    ];
    let undoubled = lemma.char_indices().next_back().filter(|&(at, last)| lemma[..at].ends_with(last));
    let changed = ENDINGS.iter().filter_map(move |(old, new)| Some(format!("{}{new}", lemma.strip_suffix(old)?)));
    changed.chain(undoubled.map(|(at, _)| lemma[..at].to_owned()))
}

/// The lemma with one consonant doubled or made single, which is the commonest misspelling: *recomend*, *fulfil*.
fn redoubled(lemma: &str) -> impl Iterator<Item = String> {
    const LENGTHS: Range<usize> = 5..20;
    let consonants = lemma.char_indices().skip(1).filter(|(_, letter)| "bcdfglmnprst".contains(*letter));
    consonants.take_while(|_| LENGTHS.contains(&lemma.len())).map(|(at, letter)| {
        let (before, after) = lemma.split_at(at);
        if before.ends_with(letter) { [before, &after[1..]].concat() } else { format!("{before}{letter}{after}") }
    })
}
