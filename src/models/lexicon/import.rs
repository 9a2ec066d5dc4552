//! Builds a vocabulary from the tokens of another program's model, giving ids in their order.

use super::update::{NameSorter, too_many_units};
use super::{FIRST_ID, Lexicon, LexiconState, NAMES, TOKENS, reserved_id};
use crate::models::projection::Projection;
use crate::storage::{Db, Tables, numbers};
use crate::support::error::{Error, Result};
use crate::support::limits::MAX_TOKEN_BYTES;
use crate::support::sort::{ScratchSpace, StringSorter};

/// What follows a token in the sorter: a NUL, its id and its count.
const TRAILER_BYTES: usize = 13;

/// Takes half of its space. `blame` turns what is wrong with a token into an error that names its place.
pub(crate) struct Importer {
    tokens: StringSorter,
    names: NameSorter,
    state: LexiconState,
    has_reserved: [bool; FIRST_ID as usize],
}

impl Importer {
    pub fn new(projection: Projection, space: &ScratchSpace) -> Self {
        let (tokens, names) = (StringSorter::new(space.part(4)), NameSorter::new(space.part(4)));
        Self { tokens, names, state: LexiconState::empty(projection, 1), has_reserved: Default::default() }
    }

    /// Returns the token's id. `<unk>`, `<s>` and `</s>` get their reserved ones.
    pub fn push(&mut self, token: &str, count: u64, blame: impl FnOnce(String) -> Error) -> Result<u32> {
        if token.len() > MAX_TOKEN_BYTES {
            return Err(blame(format!("a token is longer than the limit of {MAX_TOKEN_BYTES} bytes")));
        }
        if token.is_empty() || token.bytes().any(|byte| byte == 0 || byte.is_ascii_whitespace()) {
            return Err(blame(format!("the token {token:?} is empty, or holds a space or NUL")));
        }
        if let Some(id) = reserved_id(token) {
            let is_repeated = std::mem::replace(&mut self.has_reserved[id as usize], true);
            return if is_repeated { Err(blame(repeated(token.as_bytes()))) } else { Ok(id) };
        }
        let id = self.state.id_bound;
        self.state.id_bound = id.checked_add(1).ok_or_else(too_many_units)?;
        self.state.units += 1;
        self.state.tokens = self.state.tokens.saturating_add(count);
        self.tokens.push(&[token.as_bytes(), &[0], &id.to_be_bytes(), &count.to_ne_bytes()])?;
        self.names.set(id, token.as_bytes(), true)?;
        Ok(id)
    }

    /// Writes the tables. `blame` is given the id of a token's second occurrence.
    pub fn finish(self, db: &Db, blame: impl Fn(u32, String) -> Error) -> Result<Lexicon> {
        let (mut writer, mut last) = (TOKENS.writer(db), Vec::new());
        self.tokens.finish()?.for_each(|record| {
            let (token, trailer) = record.split_at(record.len() - TRAILER_BYTES);
            let id = u32::from_be(bytemuck::pod_read_unaligned(&trailer[1..5]));
            if token == last {
                return Err(blame(id, repeated(token)));
            }
            token.clone_into(&mut last);
            writer.push(token, &numbers([bytemuck::pod_read_unaligned(&trailer[5..]), id.into()]))
        })?;
        let mut tables = Tables::new();
        TOKENS.add(db, &mut tables, writer.finish()?)?;
        NAMES.add(db, &mut tables, self.names.write(db)?)?;
        Ok(Lexicon { db: db.clone(), tables, state: self.state })
    }
}

fn repeated(token: &[u8]) -> String {
    format!("the token {:?} occurs twice; keep one of them", String::from_utf8_lossy(token))
}
