//! The forms of each pronoun.

use std::sync::LazyLock;

use hashbrown::HashMap;

use crate::support::learn::hash;

/// The resolver's weights hold the places in this list: only append.
const PARADIGMS: [&str; 10] = [
    "i me my mine myself",
    "we us our ours ourselves 's",
    "you your yours yourself yourselves ya ye yer yeh thou thee thy thine thyself",
    "he him his himself",
    "she her hers herself",
    "it its itself",
    "they them their theirs themselves 'em em",
    "that this",
    "those these",
    "there here",
];

#[derive(Clone, Copy)]
pub(crate) struct Pronoun {
    /// The place of its paradigm.
    pub number: usize,
    pub is_reflexive: bool,
}

impl Pronoun {
    /// The pronoun that has this [`form`](super::Word::form).
    pub fn of(form: u64) -> Option<Self> {
        static FORMS: LazyLock<HashMap<u64, Pronoun>> = LazyLock::new(|| {
            let forms = |(number, words): (usize, &'static str)| {
                words.split(' ').map(move |word| (hash(word), Pronoun { number, is_reflexive: word.contains("sel") }))
            };
            PARADIGMS.into_iter().enumerate().flat_map(forms).collect()
        });
        FORMS.get(&form).copied()
    }

    /// Its first form: *he* for *himself*.
    pub fn name(self) -> &'static str {
        PARADIGMS[self.number].split(' ').next().unwrap_or_default()
    }
}
