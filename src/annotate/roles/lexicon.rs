//! The rolesets that each verb can take, from `assets/rolesets.tsv`.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;

use crate::learn::{combine, hash};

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
}

impl Roleset {
    fn new(name: &str, particle: &str, tagged_roles: &str, class: &str) -> Self {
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
        }
    }

    /// A roleset that the lexicon lacks is taken to be a plain transitive verb.
    pub fn unlisted(name: &str) -> Self {
        Self::new(name, "", "0:PAG 1:PPT", "")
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
            let [verb, name, particle, roles, class] = std::array::from_fn(|_| cells.next().unwrap_or_default());
            let index = lexicon.rolesets.len();
            lexicon.by_verb.entry(hash(verb)).or_insert(index..index).end = index + 1;
            lexicon.rolesets.push(Roleset::new(name, particle, roles, class));
        }
        lexicon
    }

    /// The rolesets of a lemma, given with its hash, likeliest first. An unlisted verb has the one sense `01`, and what
    /// is no word has none.
    pub fn rolesets(&self, lemma: &str, hashed: u64) -> Cow<'_, [Roleset]> {
        let listed = |verb: u64| self.by_verb.get(&verb).map(|range| Cow::Borrowed(&self.rolesets[range.clone()]));
        listed(hashed).unwrap_or_else(|| {
            let lemma = lemma.to_lowercase().replace('-', "");
            let is_word = !lemma.is_empty() && lemma.chars().all(char::is_alphabetic);
            let guess = || is_word.then(|| Roleset::unlisted(&format!("{lemma}.01"))).into_iter().collect();
            respellings(&lemma).find_map(|spelling| listed(hash(&spelling))).unwrap_or_else(guess)
        })
    }
}

/// What a lemma may stand for: spaCy leaves some contractions and endings on, and PropBank's spelling is American.
fn respellings(lemma: &str) -> impl Iterator<Item = String> {
    const ENDINGS: [(&str, &str); 12] = [
        ("", ""),
        ("ise", "ize"),
        ("yse", "yze"),
        ("our", "or"),
        ("", "e"),
        ("e", ""),
        ("ied", "y"),
        ("ed", "e"),
        ("ed", ""),
        ("ing", "e"),
        ("ing", ""),
        ("s", ""),
    ];
    let lemma = match lemma.strip_prefix(['\'', '’']).unwrap_or(lemma) {
        "s" | "m" | "re" | "ai" => "be",
        "ve" | "d" => "have",
        _ => lemma,
    };
    let undoubled = lemma.char_indices().next_back().filter(|&(at, last)| lemma[..at].ends_with(last));
    let changed = ENDINGS.iter().filter_map(move |(old, new)| Some(format!("{}{new}", lemma.strip_suffix(old)?)));
    changed.chain(undoubled.map(|(at, _)| lemma[..at].to_owned()))
}
