//! A pattern of units, and reading one from its text.

use std::borrow::Cow;

use itertools::Itertools;

use super::term::Term;
use crate::models::projection::Projection;
use crate::support::error::{Error, Result};
use crate::support::unit::{self, END, GAP, START, View, split_units};

/// The matcher keeps a bit for each element, and two more.
pub(super) const MAX_ELEMENTS: usize = 62;
const MAX_STRETCHES: usize = 8;
const MAX_TERMS: usize = 256;
const MAX_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Element {
    /// One unit that any of these accepts.
    Choice(Vec<Term>),
    /// Any one unit.
    Any,
    /// Any units, from none to so many.
    Stretch(usize),
}

/// It neither starts nor ends with a stretch.
pub(super) struct Pattern<'a> {
    pub elements: Vec<Element>,
    /// Whether a match must start or end its sequence.
    pub anchors: [bool; 2],
    /// That of the model whose tokens the terms are. The units that it drops are passed over.
    pub projection: Option<&'a Projection>,
}

/// Takes a leading `<s>` and a trailing `</s>` off some units, and says which were there.
pub(super) fn strip_anchors<'a, 'b>(units: &'a [&'b str]) -> Result<(&'a [&'b str], [bool; 2]), String> {
    let (starts, ends) = (units.first() == Some(&START), units.last() == Some(&END));
    let inner = &units[usize::from(starts)..units.len() - usize::from(ends)];
    if inner.iter().any(|&unit| unit == START || unit == END) {
        return Err(format!("{START} may only begin it, and {END} only end it"));
    }
    Ok((inner, [starts, ends]))
}

/// The alternatives of `a|b`. A backslash makes the next character plain.
fn alternatives(text: &str) -> Vec<String> {
    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).filter(|text| text.contains('|'));
    let (mut alternatives, mut characters) = (vec![String::new()], bracketed.unwrap_or(text).chars());
    while let Some(character) = characters.next() {
        let last = alternatives.len() - 1;
        match character {
            '|' if text != "|" => alternatives.push(String::new()),
            '\\' => alternatives[last].push(characters.next().unwrap_or(character)),
            _ => alternatives[last].push(character),
        }
    }
    alternatives
}

impl Pattern<'_> {
    /// `within` is the most units in a stretch.
    pub fn parse(text: &str, view: View, within: Option<usize>) -> Result<Self> {
        Self::read(text, view, within.unwrap_or(usize::MAX)).map_err(|cause| Error::input("the pattern", None, cause))
    }

    fn read(text: &str, view: View, within: usize) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!(
                "it has {} bytes, and the limit is {MAX_BYTES}; `count` takes longer phrases",
                text.len()
            ));
        }
        let (units, spelling) = (split_units(text).collect_vec(), Projection::plain(view));
        let (units, anchors) = strip_anchors(&units)?;
        let term = |unit: String| {
            if unit.is_empty() || unit == START || unit == END {
                return Err(format!("an alternative cannot be empty, {START} or {END}; write \\| for a bar itself"));
            }
            let unit = spelling.apply(&unit).map(Cow::into_owned).unwrap_or_default();
            let may_be_event = view != View::Tokens && (unit::is_frame(&unit) || unit::is_connective(&unit));
            Ok(if may_be_event { Term::Event(unit) } else { Term::Exact(unit) })
        };
        let element = |&unit: &&str| match unit {
            GAP => Ok(Element::Any),
            "*" => Ok(Element::Stretch(within)),
            _ => alternatives(unit).into_iter().map(term).try_collect().map(Element::Choice),
        };
        let pattern = Self { elements: units.iter().map(element).try_collect()?, anchors, projection: None };
        let is_stretch = |element: &Element| matches!(element, Element::Stretch(_));
        let sizes = [
            (pattern.elements.len(), MAX_ELEMENTS, "units"),
            (pattern.elements.iter().filter(|element| is_stretch(element)).count(), MAX_STRETCHES, "stretches (*)"),
            (pattern.choices().map(<[Term]>::len).sum(), MAX_TERMS, "alternatives"),
        ];
        if let Some((found, most, what)) = sizes.into_iter().find(|(found, most, _)| found > most) {
            return Err(format!("it has {found} {what}, and the limit is {most}; shorten it"));
        }
        match (pattern.elements.first(), pattern.elements.last()) {
            (Some(first), Some(last)) if !is_stretch(first) && !is_stretch(last) => Ok(pattern),
            (Some(_), _) => Err("a stretch (*) needs a unit on each side; write \\* for an asterisk itself".into()),
            _ => Err("it has no unit; write units, with _ for any one and * for any stretch".into()),
        }
    }

    pub fn choices(&self) -> impl Iterator<Item = &[Term]> {
        self.elements.iter().filter_map(|element| match element {
            Element::Choice(terms) => Some(terms.as_slice()),
            _ => None,
        })
    }

    /// The longest runs of elements that each accept one unit.
    pub fn literal_runs(&self) -> impl Iterator<Item = Vec<&str>> {
        fn literal(element: &Element) -> Option<&str> {
            let Element::Choice(terms) = element else { return None };
            terms.iter().exactly_one().ok()?.literal()
        }
        let runs = self.elements.split(|element| literal(element).is_none()).filter(|run| !run.is_empty());
        runs.map(|run| run.iter().filter_map(literal).collect())
    }

    /// The unit as the pattern's model reads it, or `None` if that drops it.
    pub fn token<'u>(&self, unit: &'u str) -> Option<Cow<'u, str>> {
        self.projection.map_or(Some(unit.into()), |projection| projection.apply(unit))
    }

    pub fn accepts(&self, terms: &[Term], unit: &str) -> bool {
        let could = |term: &Term| term.needle().is_none_or(|needle| unit.contains(needle));
        terms.iter().any(could)
            && self.token(unit).is_some_and(|token| terms.iter().any(|term| term.accepts(unit, &token)))
    }
}
