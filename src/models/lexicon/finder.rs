//! Looking up units one at a time.

use foldhash::HashMap;

use super::{Lexicon, TOKENS, reserved_id};
use crate::storage::{Finder, Texts};
use crate::support::error::Result;

/// What a kept unit takes beside its text, in a hash table that is about to double.
const BYTES_PER_UNIT: usize = 128;

/// A vocabulary, with the units and pages of it that were read lately.
pub(crate) struct UnitFinder {
    lexicon: Lexicon,
    tokens: Finder<Texts>,
    recent: HashMap<Box<str>, Option<u32>>,
    recent_bytes: usize,
    most_recent_bytes: usize,
}

impl UnitFinder {
    /// It keeps up to `bytes`.
    pub fn new(lexicon: &Lexicon, bytes: usize) -> Self {
        let tokens = TOKENS.finder(&lexicon.db, &lexicon.tables, bytes / 4 * 3);
        let (lexicon, recent) = (lexicon.clone(), HashMap::default());
        Self { lexicon, tokens, recent, recent_bytes: 0, most_recent_bytes: bytes / 4 }
    }

    /// A unit's id after projection, or `None` if the model drops it.
    pub fn id(&mut self, unit: &str) -> Result<Option<u32>> {
        if let Some(&id) = self.recent.get(unit) {
            return Ok(id);
        }
        let id = match (reserved_id(unit), self.lexicon.state.projection.apply(unit)) {
            (None, Some(token)) => Some(self.lexicon.checked(self.tokens.get(token.as_bytes())?[1])?),
            (reserved, _) => reserved,
        };
        self.recent_bytes += unit.len() + BYTES_PER_UNIT;
        if self.recent_bytes > self.most_recent_bytes {
            self.recent.clear();
            self.recent_bytes = 0;
        } else {
            self.recent.insert(unit.into(), id);
        }
        Ok(id)
    }
}
