//! A JSON object a line, each a document of prose.

use std::io::Read;
use std::iter;

use super::json_object::{self, Value};
use super::{Lines, ReadOptions, prose_document};
use crate::corpus::document::Document;
use crate::support::error::Result;
use crate::support::metadata::checked_value;

/// A float has one exact value for every number of up to this many digits.
const EXACT_DIGITS: usize = 15;

/// `file` names the records that have no id.
pub(super) fn documents(
    mut lines: Lines<impl Read>,
    file: String,
    options: ReadOptions,
) -> impl Iterator<Item = Result<Document>> {
    let records = iter::from_fn(move || JsonRecord::read_next(&mut lines, &options).transpose());
    records.map(move |record| Ok(record?.into_document(&file)))
}

pub(crate) struct JsonRecord {
    id: Option<String>,
    /// If the id is a number with too many digits for a float: that float.
    pub rounded_id: Option<String>,
    /// A paragraph on each line.
    prose: Document,
}

impl JsonRecord {
    /// The record on the next line that is not blank.
    pub fn read_next(lines: &mut Lines<impl Read>, options: &ReadOptions) -> Result<Option<Self>> {
        while lines.advance()? {
            if !lines.bytes().is_empty() {
                return Self::read(lines, options).map(Some);
            }
        }
        Ok(None)
    }

    /// The record on the current line.
    pub fn read(lines: &Lines<impl Read>, options: &ReadOptions) -> Result<Self> {
        Ok(Self::parse(lines.text()?, options, &[]).map_err(|cause| lines.error(cause))?.0)
    }

    /// The record that a line holds, and the first of the `sought` fields that it has; or what is wrong with it.
    pub fn parse<'a>(
        line: &str,
        options: &ReadOptions,
        sought: &'a [String],
    ) -> Result<(Self, Option<&'a str>), String> {
        let ReadOptions { id_field, text_field, meta_fields, .. } = options;
        let names = [id_field, text_field].into_iter().chain(meta_fields).chain(sought);
        let names = Vec::from_iter(names.map(String::as_str));
        let values = json_object::fields(line, &names)
            .map_err(|cause| format!("this is no JSON object ({cause}); write one whole object on each line"))?;
        let (id, rounded_id) = match values[0] {
            // Half a character keeps its escape, so that ids which differ in it stay apart.
            Some(Value::String(id)) => (Some(id.decode(|half| format!("\\u{half:04x}")).into_owned()), None),
            Some(Value::Number(number)) => match number.parse::<serde_json::Number>().ok().map(|id| id.to_string()) {
                Some(parsed) if parsed == number || is_short_float(number) => (Some(parsed), None),
                rounded => (Some(number.into()), rounded),
            },
            None | Some(Value::Missing) => (None, None),
            Some(Value::Other(_)) => {
                return Err(format!("{id_field:?} is no string or number; name another with --id-field"));
            }
        };
        let Some(Value::String(text)) = values[1] else {
            return Err(format!("the object has no string {text_field:?}; name its text with --text-field"));
        };
        let replaced = |_| char::REPLACEMENT_CHARACTER.into();
        let mut prose = prose_document("", &text.decode(replaced))?;
        for (field, value) in meta_fields.iter().zip(&values[2..]) {
            let value = match value {
                Some(Value::String(value)) => value.decode(replaced),
                Some(Value::Number(written) | Value::Other(written)) => (*written).into(),
                None | Some(Value::Missing) => continue,
            };
            prose.metadata.insert(field.clone(), checked_value(field, &value)?);
        }
        let found = sought.iter().zip(&values[2 + meta_fields.len()..]).find(|(_, value)| value.is_some());
        Ok((Self { id: id.filter(|id| !id.is_empty()), rounded_id, prose }, found.map(|(name, _)| name.as_str())))
    }

    /// `file` names it if it has no id.
    pub fn into_document(self, file: &str) -> Document {
        Document { name: self.id.unwrap_or_else(|| file.into()), ..self.prose }
    }
}

/// Whether a number loses nothing as a float, so that `1.50` and `1.5` can be one id.
fn is_short_float(number: &str) -> bool {
    number.bytes().take_while(|byte| !matches!(byte, b'e' | b'E')).filter(u8::is_ascii_digit).count() <= EXACT_DIGITS
}
