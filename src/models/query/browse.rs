//! What someone who types a query wants to know: how the model reads each unit, and which units start alike.

use std::borrow::Cow;
use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;

use super::OpenModel;
use crate::models::lexicon::FIRST_ID;
use crate::support::error::Result;
use crate::support::unit::{self, END, GAP, START, View, split_units};

/// At most so many of the units with one prefix are read, so that completing is quick in any vocabulary.
const MAX_SCANNED: usize = 5000;
/// If a prefix has more, the units with ids below this are searched too. The lowest ids are the frequent units.
const COMMON_IDS: u32 = 2048;
const MAX_SENSES: usize = 20;

/// A unit of a query.
#[derive(Serialize)]
pub(crate) struct Reading {
    /// As it was written.
    unit: String,
    /// As the model names it, unless the model drops it.
    token: Option<String>,
    known: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    gloss: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Completion {
    token: String,
    count: u64,
    /// The sense that starts with the prefix, if the token is its frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    sense: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gloss: Option<String>,
}

impl OpenModel {
    /// What a sense or frame means, in PropBank's words.
    pub fn gloss(&self, unit: &str) -> Option<String> {
        self.vocabulary().projection().gloss(unit)
    }

    pub fn read(&self, query: &str) -> Result<Vec<Reading>> {
        let (vocabulary, units) = (self.vocabulary(), Vec::from_iter(split_units(query)));
        let read = |(&unit, id): (&&str, Option<u32>)| {
            let is_marker = [GAP, START, END].contains(&unit);
            let token = if is_marker { Some(unit.into()) } else { vocabulary.projection().apply(unit) };
            let known = is_marker || id.is_some();
            Reading { unit: unit.into(), token: token.map(Cow::into_owned), known, gloss: self.gloss(unit) }
        };
        Ok(units.iter().zip(vocabulary.ids(&units)?).map(read).collect())
    }

    /// The different units of a query that it takes for `<unk>`.
    pub fn unknown_units<'a>(&self, query: &'a str) -> Result<Vec<&'a str>> {
        let (vocabulary, units) = (self.vocabulary(), split_units(query).unique().collect_vec());
        let is_read = |unit: &str| unit != GAP && vocabulary.projection().apply(unit).is_some();
        let ids = vocabulary.ids(&units)?;
        Ok(units
            .into_iter()
            .zip(ids)
            .filter(|&(unit, id)| id.is_none() && is_read(unit))
            .map(|(unit, _)| unit)
            .collect())
    }

    /// Frequent units that start with `prefix`, or whose senses do, in a time that does not grow with the vocabulary.
    /// Under a prefix of thousands of units it may miss some that [`for_each_unit`](Self::for_each_unit) lists first.
    pub fn completions(&self, prefix: &str, top: usize) -> Result<Vec<Completion>> {
        let projection = self.vocabulary().projection();
        let mut spellings = vec![prefix.to_owned()];
        spellings.extend(projection.apply(prefix).map(Cow::into_owned));
        if projection.maps_frames() && prefix.starts_with(|first: char| first.is_ascii_lowercase()) {
            spellings.push(prefix[..1].to_ascii_uppercase() + &prefix[1..]);
        }
        let mut found = Vec::new();
        for spelling in spellings.iter().unique() {
            found.extend(self.candidates(spelling, top)?.into_iter().map(|(token, count)| (token, count, None)));
        }
        let senses = projection.mapped_senses(prefix).filter(|_| prefix.len() > 2).unique_by(|&(_, frame)| frame);
        for (sense, frame) in senses.take(MAX_SENSES) {
            let units = match self.view() {
                View::Ec => self.first_units(&format!("{frame}#"), MAX_SCANNED)?,
                _ => Vec::from_iter(self.first_units(frame, 1)?.into_iter().filter(|(token, _)| token == frame)),
            };
            found.extend(units.into_iter().map(|(token, count)| (token, count, Some(sense))));
        }
        found.sort_unstable_by(|a, b| (Reverse(a.1), &a.0, a.2).cmp(&(Reverse(b.1), &b.0, b.2)));
        found.dedup_by(|a, b| a.0 == b.0);
        let describe = |(token, count, sense): (String, u64, Option<&'static str>)| {
            let gloss = self.gloss(sense.unwrap_or(&token));
            Completion { token, count, sense, gloss }
        };
        Ok(found.into_iter().take(top).map(describe).collect())
    }

    fn candidates(&self, prefix: &str, top: usize) -> Result<Vec<(String, u64)>> {
        let mut units = self.first_units(prefix, MAX_SCANNED)?;
        if units.len() == MAX_SCANNED {
            let common = self.lexicon().names(&Vec::from_iter(FIRST_ID..COMMON_IDS))?;
            for token in common.iter().filter(|token| !token.is_empty() && token.starts_with(prefix)).take(top) {
                units.extend(self.first_units(token, 1)?);
            }
        }
        Ok(units)
    }

    /// Up to `most` units that start with `prefix` and their counts, in the order of their bytes.
    fn first_units(&self, prefix: &str, most: usize) -> Result<Vec<(String, u64)>> {
        self.lexicon().first_matching(prefix, most, |_, _| true)
    }

    /// One of the commonest units, a frame if there is one, to show in an example.
    pub fn common_unit(&self) -> Result<Option<String>> {
        let names = self.lexicon().names(&Vec::from_iter(FIRST_ID..FIRST_ID + 60))?.into_iter();
        let is_plain = |name: &String| name.starts_with(char::is_alphanumeric);
        Ok(names.filter(is_plain).min_by_key(|name| self.view() != View::Tokens && !unit::is_frame(name)))
    }
}
