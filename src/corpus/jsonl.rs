//! A JSON object a line, each a document of prose.

use std::iter;

use serde_json::{Map, Value};

use super::ReadOptions;
use super::numbered::{Fault, Line, NumberedLines, fault};
use super::prose::Prose;
use crate::corpus::document::Document;
use crate::support::error::Result;

pub(super) fn documents(
    mut lines: NumberedLines,
    file: String,
    options: ReadOptions,
) -> impl Iterator<Item = Result<Document>> {
    let mut next = move || {
        while let Some(line) = lines.next_line()? {
            if !line.bytes.is_empty() {
                return record(&line, &file, &options).map(Some).map_err(|fault| lines.error(fault));
            }
        }
        Ok(None)
    };
    iter::from_fn(move || next().transpose())
}

fn record(line: &Line, file: &str, ReadOptions { id_field, text_field, .. }: &ReadOptions) -> Result<Document, Fault> {
    let number = line.number;
    let object: Map<String, Value> = serde_json::from_str(line.text()?).or_else(|cause| {
        let cause = cause.to_string().replace("line 1 ", "");
        fault(number, format!("this is no JSON object ({cause}); write one whole object on each line"))
    })?;
    let name = match object.get(id_field) {
        Some(Value::String(id)) if !id.is_empty() => id.clone(),
        Some(Value::Number(id)) => id.to_string(),
        None | Some(Value::Null | Value::String(_)) => file.into(),
        Some(_) => return fault(number, format!("{id_field:?} is no string or number; name another with --id-field")),
    };
    let Some(Value::String(text)) = object.get(text_field) else {
        return fault(number, format!("the object has no string {text_field:?}; name its text with --text-field"));
    };
    let mut prose = Prose::default();
    text.lines().try_for_each(|text| prose.push_line(text, number))?;
    Ok(prose.into_document(name))
}
