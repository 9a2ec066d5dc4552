//! Documents grouped by a field of their metadata: a phrase's rate in each group, and a summary of each field.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use hashbrown::HashMap;
use itertools::Itertools;
use serde::Serialize;

use super::search::Search;
use crate::storage::Db;
use crate::support::error::{Error, Result};
use crate::support::metadata::{compare_values, number};
use crate::support::svg;

/// What a group takes beside its value.
const GROUP_BYTES: usize = 200;
/// A field with more values than this is an id of some kind, and they are not listed.
const MAX_LISTED_VALUES: usize = 200;
const MAX_BARS: usize = 500;

/// A phrase's occurrences in the documents that have one value of a field.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// `None` for the documents without the field.
    pub value: Option<String>,
    /// The phrase's occurrences.
    pub count: u64,
    /// How many of the documents have it.
    pub documents: u64,
    /// How many units the documents have in all.
    pub units: u64,
    /// Its occurrences for each million of those.
    pub per_million: f64,
}

pub(super) struct Groups<'a> {
    search: &'a Search,
    field: &'a str,
    groups: HashMap<Option<String>, Group>,
    bytes: usize,
    /// The document at hand, its value, and whether the phrase has occurred in it.
    open: Option<(u64, Option<String>, bool)>,
}

impl<'a> Groups<'a> {
    pub fn new(search: &'a Search, field: &'a str) -> Result<Self> {
        search.db.corpus()?.warn_of_missing([field].into_iter(), &search.monitor);
        Ok(Self { search, field, groups: HashMap::new(), bytes: 0, open: None })
    }

    /// Adds a block of so many units, in which the phrase occurs `count` times.
    pub fn add(&mut self, document: u64, count: u64, units: u64) -> Result<()> {
        let (_, value, was_found) = match self.open.take().filter(|(open, ..)| *open == document) {
            Some(open) => open,
            None => (document, self.search.db.document(document)?.metadata.remove(self.field), false),
        };
        let group = self.groups.entry(value.clone()).or_insert_with(|| {
            self.bytes += GROUP_BYTES + value.as_ref().map_or(0, String::len);
            Group::default()
        });
        (group.count, group.units) = (group.count + count, group.units + units);
        group.documents += u64::from(count > 0 && !was_found);
        self.open = Some((document, value, was_found || count > 0));
        if self.bytes <= self.search.space().bytes / 4 {
            return Ok(());
        }
        Err(Error::Unsupported(format!(
            "the field {:?} has too many values to count by; select fewer with --where, or raise --memory",
            self.field
        )))
    }

    /// In the order of the values, with the documents that have none last.
    pub fn finish(self) -> Vec<Group> {
        let rated = |group: Group| Group { per_million: 1e6 * group.count as f64 / group.units as f64, ..group };
        // Values that a condition takes for equal, such as 1900 and 1900.0, are one group.
        let joined = |a: Group, b: Group| match (&a.value, &b.value) {
            (Some(first), Some(second)) if compare_values(first, second).is_eq() => Ok(Group {
                count: a.count + b.count,
                documents: a.documents + b.documents,
                units: a.units + b.units,
                ..a
            }),
            _ => Err((a, b)),
        };
        let in_order = |a: &Group, b: &Group| match (&a.value, &b.value) {
            (Some(a), Some(b)) => compare_values(a, b).then_with(|| a.cmp(b)),
            (a, b) => b.cmp(a),
        };
        let groups = self.groups.into_iter().map(|(value, group)| Group { value, ..group });
        groups.sorted_by(in_order).coalesce(joined).map(rated).collect()
    }
}

/// A bar for each group's rate, as SVG.
pub(crate) fn bar_chart(title: &str, groups: &[Group]) -> Result<String> {
    const ROW: f64 = 22.0;
    let [left, longest, top] = [190.0, 440.0, 48.0];
    if groups.len() > MAX_BARS {
        return Err(Error::Unsupported(format!(
            "a chart has at most {MAX_BARS} bars, not {}; select fewer with --where",
            groups.len()
        )));
    }
    let highest = groups.iter().map(|group| group.per_million).fold(f64::MIN_POSITIVE, f64::max);
    let bar = |(row, group): (usize, &Group)| {
        let (y, width) = (top + row as f64 * ROW, longest * (group.per_million / highest));
        let (value, figures) =
            (group.value.as_deref().unwrap_or("(none)"), format!("{:.1} ({})", group.per_million, group.count));
        [
            svg::text(left - 8.0, y + 13.0, r#"font-size="13" text-anchor="end""#, &svg::shortened(value, 24)),
            format!(r##"<rect x="{left}" y="{y}" width="{width:.1}" height="17" fill="#0072b2"/>"##),
            svg::text(left + width + 6.0, y + 13.0, r#"font-size="12" text-anchor="start""#, &figures),
        ]
    };
    let heading = svg::text(380.0, 28.0, r#"font-size="16""#, &svg::shortened(title, 90));
    let content = [heading].into_iter().chain(groups.iter().enumerate().flat_map(bar)).join("\n");
    Ok(svg::picture(760.0, top + groups.len() as f64 * ROW + 12.0, &content))
}

/// One field of a store's metadata.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FieldInfo {
    /// How many documents have it.
    pub documents: u64,
    /// How many documents have each value, or `None` if there are over 200 different values.
    pub values: Option<BTreeMap<String, u64>>,
    /// The lowest and the highest of its values, if they are all numbers.
    pub range: Option<[String; 2]>,
}

impl FieldInfo {
    /// The commonest values first.
    pub(crate) fn commonest(&self) -> impl Iterator<Item = (&String, &u64)> {
        self.values.iter().flatten().sorted_by_key(|&(_, count)| Reverse(count))
    }

    fn add(&mut self, value: String) {
        if self.documents == 0 {
            (self.values, self.range) = (Some(BTreeMap::new()), Some([value.clone(), value.clone()]));
        }
        self.documents += 1;
        self.range.take_if(|_| number(&value).is_none());
        for (bound, beyond) in self.range.iter_mut().flatten().zip([Ordering::Less, Ordering::Greater]) {
            if compare_values(&value, bound) == beyond {
                bound.clone_from(&value);
            }
        }
        if let Some(values) = &mut self.values {
            *values.entry(value).or_default() += 1;
        }
        self.values.take_if(|values| values.len() > MAX_LISTED_VALUES);
    }
}

pub(crate) fn summarise_fields(db: &Db) -> Result<BTreeMap<String, FieldInfo>> {
    let mut fields = BTreeMap::<String, FieldInfo>::new();
    for document in db.documents()? {
        document?.metadata.into_iter().for_each(|(field, value)| fields.entry(field).or_default().add(value));
    }
    Ok(fields)
}
