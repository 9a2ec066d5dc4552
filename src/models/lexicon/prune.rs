//! Dropping the units that are below the minimum count. Only an update needs them, and they can be most of a vocabulary.

use super::sources::SOURCES;
use super::{Lexicon, TOKENS};
use crate::storage::{Caching, Db, Tables};
use crate::support::error::Result;

impl Lexicon {
    /// The tables that change, written anew into `target`.
    pub fn without_rare_units(&self, target: &Db) -> Result<Tables> {
        let mut pruned = Tables::new();
        for table in [&TOKENS, &SOURCES].into_iter().filter(|table| self.tables.contains_key(table.name)) {
            let [mut entries, mut ids] = [table, &TOKENS].map(|it| it.cursor(&self.db, &self.tables, Caching::Skip));
            let mut writer = table.writer(target);
            entries.seek(&[])?;
            while let Some(key) = entries.key() {
                let is_source = table.name == SOURCES.name;
                let token = &key[..key.iter().rposition(|&byte| is_source && byte == 0).unwrap_or(key.len())];
                if ids.get(token)?[1] != 0 {
                    writer.push(key, &entries.value())?;
                }
                entries.advance()?;
            }
            table.add(target, &mut pruned, writer.finish()?)?;
        }
        Ok(pruned)
    }
}
