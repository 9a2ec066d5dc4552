//! A document's metadata, such as its author and year, and the conditions that select documents by it.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::support::error::{Error, Result};

/// Each field's value.
pub(crate) type Metadata = BTreeMap<String, String>;

const MAX_FIELDS: usize = 64;
const MAX_NAME_BYTES: usize = 200;
const MAX_VALUE_BYTES: usize = 4096;
const OPERATOR_CHARACTERS: [char; 4] = ['=', '!', '<', '>'];

/// Refuses names that no condition could refer to, and too many of them.
pub(crate) fn check_field_names<'a>(names: impl Iterator<Item = &'a String>) -> Result<()> {
    for (index, name) in names.enumerate() {
        if index == MAX_FIELDS {
            return Err(Error::Usage(format!("a document can keep at most {MAX_FIELDS} fields; name fewer")));
        }
        if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(OPERATOR_CHARACTERS) || name != name.trim() {
            let rule = format!("use 1 to {MAX_NAME_BYTES} bytes, without =, !, <, > or spaces at the ends");
            return Err(Error::Usage(format!("{name:?} cannot name a field; {rule}")));
        }
    }
    Ok(())
}

/// The value as it is kept, or why it cannot be.
pub(crate) fn checked_value(field: &str, value: &str) -> Result<String, String> {
    match value.trim() {
        value if value.len() <= MAX_VALUE_BYTES => Ok(value.into()),
        value => Err(format!(
            "the field {field:?} has {} bytes, and the limit for metadata is {MAX_VALUE_BYTES}; leave that field out",
            value.len()
        )),
    }
}

/// The value as a number, if it is written as one. `nan` and `inf` are words.
pub(crate) fn number(value: &str) -> Option<f64> {
    value.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Orders values as a reader would: numbers by size, and then the others by their letters, in either case.
pub(crate) fn compare_values(a: &str, b: &str) -> Ordering {
    // Long ids differ in digits that a float lacks.
    if let (Ok(a), Ok(b)) = (a.parse::<i128>(), b.parse::<i128>()) {
        return a.cmp(&b);
    }
    match (number(a), number(b)) {
        (Some(a), Some(b)) => (a + 0.0).total_cmp(&(b + 0.0)),
        (None, None) => compare_letters(a, b),
        (a, _) => {
            if a.is_some() {
                Ordering::Less
            } else {
                Ordering::Greater
            }
        }
    }
}

fn compare_letters(a: &str, b: &str) -> Ordering {
    a.chars().flat_map(char::to_lowercase).cmp(b.chars().flat_map(char::to_lowercase))
}

/// The documents that meet all of some conditions, such as `year>=1900`. Without conditions that is every document.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Selection(Vec<Condition>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Condition {
    field: String,
    operator: &'static str,
    value: String,
}

impl Condition {
    fn parse(text: &str) -> Result<Self> {
        let parts = text.find(OPERATOR_CHARACTERS).map(|at| text.split_at(at)).and_then(|(field, rest)| {
            let operator = ["==", "!=", "<=", ">=", "=", "<", ">"].into_iter().find(|&it| rest.starts_with(it))?;
            let (field, value) = (field.trim(), rest[operator.len()..].trim());
            let is_clear = !field.is_empty() && !value.starts_with(['=', '<', '>']) && !text.contains('\n');
            is_clear.then_some((field, if operator == "==" { "=" } else { operator }, value))
        });
        let (field, operator, value) = parts.ok_or_else(|| {
            Error::Usage(format!(
                "{text:?} is no condition; write a field, one of =, !=, <, <=, > and >=, and a value, as in 'year>=1900'"
            ))
        })?;
        Ok(Self { field: field.into(), operator, value: value.into() })
    }

    /// A document without the field meets no condition on it, and a word is neither more nor less than a number.
    fn holds(&self, metadata: &Metadata) -> bool {
        let Some(value) = metadata.get(&self.field) else { return false };
        let order = compare_values(value, &self.value);
        match self.operator {
            "=" => order.is_eq(),
            "!=" => order.is_ne(),
            _ if number(&self.value).is_some() && number(value).is_none() => false,
            operator => {
                // A year is compared with a date as text.
                let order = if number(&self.value).is_some() { order } else { compare_letters(value, &self.value) };
                operator.contains(['<', '=', '>'][(order as i8 + 1) as usize])
            }
        }
    }
}

impl Selection {
    pub fn parse(conditions: &[impl AsRef<str>]) -> Result<Self> {
        if conditions.len() > MAX_FIELDS {
            return Err(Error::Usage(format!("give at most {MAX_FIELDS} conditions")));
        }
        let mut conditions =
            conditions.iter().map(|text| Condition::parse(text.as_ref())).collect::<Result<Vec<_>>>()?;
        conditions.sort();
        conditions.dedup();
        Ok(Self(conditions))
    }

    /// The conditions in one spelling and order, so that equal selections are written alike.
    pub fn conditions(&self) -> Vec<String> {
        self.0.iter().map(|Condition { field, operator, value }| format!("{field}{operator}{value}")).collect()
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|condition| condition.field.as_str())
    }

    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    pub fn takes(&self, metadata: &Metadata) -> bool {
        self.0.iter().all(|condition| condition.holds(metadata))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_compare_by_size_and_words_by_their_letters() {
        let fields = [("year", "950"), ("author", "eliot"), ("id", "12345678901234567891"), ("day", "2020-03-01")];
        let metadata = Metadata::from(fields.map(|(field, value)| (field.into(), value.into())));
        for (condition, holds) in [
            ("year<1900", true),
            (" year >= 950.0 ", true),
            ("year==950", true),
            ("year>950", false),
            ("author!=dickens", true),
            ("author=Eliot", true),
            ("author>dickens", true),
            ("author>1900", false),
            ("id=12345678901234567890", false),
            ("day>=2020-02", true),
            ("genre!=news", false),
        ] {
            assert_eq!(Selection::parse(&[condition]).unwrap().takes(&metadata), holds, "{condition}");
        }
        for malformed in ["year", "=1900", "year=>1900", "year!1900", "year<>1900"] {
            assert!(matches!(Selection::parse(&[malformed]), Err(Error::Usage(_))), "{malformed}");
        }
    }
}
