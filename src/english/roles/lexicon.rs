//! The rolesets that each verb can take, from `assets/rolesets.tsv`.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;

use crate::corpus::document::Token;
use crate::english::syntax::Word;
use crate::support::learn::{combine, hash};

/// ARG0 to ARG5.
pub(super) const NUMBERED_ROLES: usize = 6;

/// One sense of a verb. All but its name is hashed.
#[derive(Clone, Debug)]
pub(super) struct Roleset {
    pub name: Box<str>,
    pub id: u64,
    /// What follows the dot: `01`, `LV`.
    pub number: u64,
    pub particle: Option<u64>,
    /// The function tag, such as `PAG` or `GOL`, of each numbered role that it has.
    pub roles: [Option<u64>; NUMBERED_ROLES],
    /// Its first three roles together, which tell how its subject and objects are numbered.
    pub signature: u64,
    /// Its VerbNet class, such as `13.1`, and that class's family, `13`.
    pub class: u64,
    pub family: u64,
    /// Whether the training corpus has it.
    pub is_attested: bool,
}

impl Roleset {
    fn new([name, particle, tagged_roles, class, count]: [&str; 5]) -> Self {
        let mut roles = [None; NUMBERED_ROLES];
        for (number, tag) in tagged_roles.split(' ').filter_map(|role| role.split_once(':')) {
            if let Some(role) = number.parse().ok().and_then(|number: usize| roles.get_mut(number)) {
                *role = Some(hash(tag));
            }
        }
        Self {
            name: name.into(),
            id: hash(name),
            number: hash(name.rsplit('.').next().unwrap_or_default()),
            particle: (!particle.is_empty()).then(|| hash(particle)),
            roles,
            signature: roles[..3].iter().fold(0, |signature, tag| combine(signature, tag.unwrap_or(0))),
            class: hash(class),
            family: hash(class.split('.').next().unwrap_or_default()),
            is_attested: count != "0",
        }
    }

    /// A roleset that the lexicon lacks is taken to be a plain transitive verb.
    pub fn unlisted(name: &str) -> Self {
        Self::new([name, "", "0:PAG 1:PPT", "", "0"])
    }

    /// Light verbs and modals list no roles, and may take any.
    pub fn allows(&self, number: usize) -> bool {
        self.roles[number].is_some() || self.roles.iter().all(Option::is_none)
    }
}

pub(super) struct Lexicon {
    rolesets: Vec<Roleset>,
    by_verb: HashMap<u64, Range<usize>>,
}

impl Lexicon {
    /// The table lists a verb's rolesets together.
    pub fn new(table: &str) -> Self {
        let mut lexicon = Self { rolesets: Vec::new(), by_verb: HashMap::new() };
        for line in table.lines() {
            let mut cells = line.split('\t');
            let [verb, columns @ ..]: [&str; 6] = std::array::from_fn(|_| cells.next().unwrap_or_default());
            let index = lexicon.rolesets.len();
            lexicon.by_verb.entry(hash(verb)).or_insert(index..index).end = index + 1;
            lexicon.rolesets.push(Roleset::new(columns));
        }
        lexicon
    }

    pub fn lists(&self, lemma: u64) -> bool {
        self.by_verb.contains_key(&lemma)
    }

    /// The rolesets of a verb, likeliest first. An unlisted verb has the one sense `01`, and what is no word has none.
    pub fn rolesets(&self, token: &Token, word: &Word) -> Cow<'_, [Roleset]> {
        let listed = |verb: u64| self.by_verb.get(&verb).map(|range| Cow::Borrowed(&self.rolesets[range.clone()]));
        let restored = || lost_final_e(token).then(|| listed(hash(&format!("{}e", token.lemma))))?;
        restored().or_else(|| listed(word.lemma)).or_else(|| listed(contracted(word.form)?)).unwrap_or_else(|| {
            let lemma = if token.lemma.is_empty() { &token.form } else { &token.lemma }.to_lowercase().replace('-', "");
            // Shorter ones are prefixes, which spaCy splits from *re-elect* and tags as verbs.
            if lemma.len() < 3 || !lemma.chars().all(char::is_alphabetic) {
                return Cow::default();
            }
            let respelled = respellings(&lemma).find_map(|spelling| listed(hash(&spelling)));
            respelled.unwrap_or_else(|| vec![Roleset::unlisted(&format!("{lemma}.01"))].into())
        })
    }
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
    verbs.into_iter().find(|(short, _)| hash(short) == form).map(|(_, verb)| hash(verb))
}

/// What an unlisted lemma may stand for: PropBank's spelling is American, and spaCy may cut an ending wrongly.
fn respellings(lemma: &str) -> impl Iterator<Item = String> {
    const ENDINGS: [(&str, &str); 13] = [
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
        ("s", ""),
    ];
    let undoubled = lemma.char_indices().next_back().filter(|&(at, last)| lemma[..at].ends_with(last));
    let changed = ENDINGS.iter().filter_map(move |(old, new)| Some(format!("{}{new}", lemma.strip_suffix(old)?)));
    changed.chain(undoubled.map(|(at, _)| lemma[..at].to_owned()))
}
