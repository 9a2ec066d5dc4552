//! Which stored senses gave each token of a model that maps them to frames. *Buy* and *purchase* both give
//! `Commerce_buy`, and the token's label names whichever was commoner.

use itertools::Itertools;

use super::update::changed_count;
use super::{Lexicon, text_of};
use crate::storage::{Caching, Family, Table, Texts, numbers};
use crate::support::error::Result;
use crate::support::sort::{ScratchSpace, StringSorter};
use crate::support::unit::{members, split_role};

/// Token, a NUL, and the sense of each of its verbs with spaces between them → count.
pub(super) const SOURCES: Table<Texts> = Table::of_texts("sources", Family::Vocabulary, 1);

/// Changes to the table, in any order.
pub(super) struct SourceChanges(StringSorter);

impl SourceChanges {
    pub fn new(space: ScratchSpace) -> Self {
        Self(StringSorter::new(space))
    }

    /// Notes that the stored `unit` gave `token` so many more times.
    pub fn push(&mut self, token: &str, unit: &str, change: i64) -> Result<()> {
        if change == 0 || token == unit {
            return Ok(());
        }
        let senses = members(split_role(unit).0).map(|member| member.sense).join(" ");
        self.0.push(&[token.as_bytes(), &[0], senses.as_bytes(), &[0], &change.to_ne_bytes()])
    }
}

impl Lexicon {
    /// Applies the changes. Call it before the new sequences are added to the state.
    pub(super) fn count_sources(&mut self, changes: Option<SourceChanges>) -> Result<()> {
        // A model of format 1 has not counted its earlier sources, so it cannot start now.
        let is_counting = self.state.sequences == 0 || self.tables.contains_key(SOURCES.name);
        let Some(changes) = changes.filter(|_| is_counting) else { return Ok(()) };
        let (mut stored, mut writer) =
            (SOURCES.cursor(&self.db, &self.tables, Caching::Keep), SOURCES.writer(&self.db));
        let mut write = |key: &[u8], change: i64| match change {
            0 => Ok(()),
            _ => writer.push(key, &numbers([changed_count(stored.get(key)?[0], change)?])),
        };
        let (mut current, mut sum) = (Vec::new(), 0);
        changes.0.finish()?.for_each(|record| {
            let (key, trailer) = record.split_at(record.len() - 1 - size_of::<i64>());
            if key != current {
                write(&current, std::mem::take(&mut sum))?;
                key.clone_into(&mut current);
            }
            sum += bytemuck::pod_read_unaligned::<i64>(&trailer[1..]);
            Ok(())
        })?;
        write(&current, sum)?;
        SOURCES.add(&self.db, &mut self.tables, writer.finish()?)
    }

    /// Each list of senses that gave a token, with its count.
    fn sources(&self, token: &str) -> Result<Vec<(String, u64)>> {
        let mut sources = Vec::new();
        if self.tables.contains_key(SOURCES.name) {
            let (mut cursor, prefix) = (SOURCES.cursor(&self.db, &self.tables, Caching::Keep), [token, "\0"].concat());
            cursor.seek(prefix.as_bytes())?;
            while let Some(senses) = cursor.key().and_then(|key| key.strip_prefix(prefix.as_bytes())) {
                sources.push((text_of(senses)?.to_owned(), cursor.value()[0]));
                cursor.advance()?;
            }
        }
        Ok(sources)
    }

    /// How often a sense of this verb gave the token, or `None` if the model has not counted the token's sources.
    pub fn count_from(&self, token: &str, verb: &str) -> Result<Option<u64>> {
        let (sources, prefix) = (self.sources(token)?, format!("{verb}."));
        let own = sources.iter().filter(|(senses, _)| senses.starts_with(&prefix));
        Ok((!sources.is_empty()).then(|| own.map(|(_, count)| count).sum()))
    }

    /// A few plain words for a token.
    pub fn label(&self, token: &str) -> Result<String> {
        Ok(self.state.projection.label(token, &self.sources(token)?))
    }
}
