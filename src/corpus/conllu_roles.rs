//! PropBank senses and roles in CoNLL-U. They come in a column for each predicate (Universal Propositions 1.0), or as
//! lists on the predicate's own row: in three columns (Universal Propositions 2.0) or in MISC (`annotate --strict`).

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;

use super::columns::check_length;
use super::conllu_connectives::token_ranges;
use super::conllu_layout::RoleCells;
use super::numbered::{Fault, fault};
use crate::corpus::document::{Argument, Predicate};

/// The keys in MISC: `PBRoleset=rob.01|PBArgs=ARG1:1,ARG0:6|PBSpans=ARG1:1-1,ARG0:4-6`.
pub(super) const ROLESET_KEY: &str = "PBRoleset";
pub(super) const HEADS_KEY: &str = "PBArgs";
pub(super) const SPANS_KEY: &str = "PBSpans";
/// What would end a value or a list item in MISC, and how each is written there.
const ESCAPES: [(char, &str); 4] = [('%', "%25"), ('|', "%7C"), (',', "%2C"), ('=', "%3D")];

/// The roles of the sentence being read, which cannot be checked until it ends.
#[derive(Default)]
pub(super) struct SentenceRoles {
    predicates: Vec<Predicate>,
    /// Whether some row has role columns.
    has_columns: bool,
    /// Each role in a column, with the index of that column.
    in_columns: Vec<(usize, Argument)>,
    columns: usize,
}

impl SentenceRoles {
    /// Reads the cells of the word at `token`, whose sentence starts at `start`.
    pub fn read(&mut self, cells: &RoleCells, token: usize, start: usize, line: u64) -> Result<(), Fault> {
        match *cells {
            RoleCells::None => {}
            RoleCells::Columns(ref cells) => {
                self.has_columns = true;
                self.columns = self.columns.max(cells.len() - 1);
                if !is_blank(cells[0]) {
                    self.push(cells[0], token, Vec::new(), line)?;
                }
                for (column, cell) in cells[1..].iter().enumerate().filter(|(_, cell)| !is_blank(cell)) {
                    self.in_columns.extend(cell.split('|').map(|role| (column, Argument::new(role, token, None))));
                }
            }
            RoleCells::Lists { roleset, .. } if is_blank(roleset) => {}
            RoleCells::Lists { roleset, heads, spans } => {
                let spans = list(spans, start, line)?;
                let argument = |(role, head): (Cow<str>, Range<usize>)| {
                    let span = spans.iter().find(|(other, span)| *other == role && span.contains(&head.start));
                    Argument::new(&role, head.start, span.map(|(_, span)| span.clone()))
                };
                let heads = list(heads, start, line)?.into_iter().filter(|(role, _)| role != "V");
                let arguments = heads.map(argument).sorted_by_key(|argument| argument.head).collect();
                self.push(&unescape(roleset), token, arguments, line)?;
            }
        }
        Ok(())
    }

    fn push(&mut self, roleset: &str, token: usize, arguments: Vec<Argument>, line: u64) -> Result<(), Fault> {
        check_length(roleset, line)?;
        self.predicates.push(Predicate { token, roleset: roleset.into(), arguments });
        Ok(())
    }

    /// The predicates of the finished sentence. `lines` has the line of each of its words.
    pub fn finish(self, sentence: Range<usize>, lines: &[u64]) -> Result<Vec<Predicate>, Fault> {
        let Self { mut predicates, has_columns, in_columns, columns } = self;
        let (count, line_of) = (predicates.len(), |token: usize| lines[token - sentence.start]);
        let mismatch = |token: usize| {
            let advice = "write a role column for each roleset in column 11, or name the columns in `# global.columns`";
            fault(line_of(token), format!("the sentence has {count} predicates and {columns} role columns; {advice}"))
        };
        if has_columns && columns < count {
            return mismatch(sentence.start);
        }
        for (column, argument) in in_columns {
            match predicates.get_mut(column) {
                Some(_) if argument.role == "V" => {}
                Some(predicate) => predicate.arguments.push(argument),
                None => return mismatch(argument.head),
            }
        }
        let end = |argument: &Argument| argument.span.as_ref().map_or(argument.head + 1, |span| span.end);
        match predicates
            .iter()
            .find(|predicate| predicate.arguments.iter().any(|argument| end(argument) > sentence.end))
        {
            Some(predicate) => {
                let cause = format!("an argument lies past the sentence's {} words; mend its ID", sentence.len());
                fault(line_of(predicate.token), cause)
            }
            None => Ok(predicates),
        }
    }
}

fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "_" | "-" | "*")
}

/// A role, and its words as positions in the document.
type Labelled<'a> = (Cow<'a, str>, Range<usize>);

/// Reads `A0:1|A1:3-5` or `A0:1,A1:3-5`, whose IDs count within the sentence that starts at `start`.
fn list(cell: &str, start: usize, line: u64) -> Result<Vec<Labelled<'_>>, Fault> {
    let items = cell.split(['|', ',']).filter(|item| !is_blank(item));
    items
        .map(|item| {
            let labelled = item.rsplit_once(':').filter(|(role, _)| !role.is_empty()).and_then(|(role, ids)| {
                let ids = token_ranges(ids)?.pop()?;
                Some((unescape(role), start.checked_add(ids.start)?..start.checked_add(ids.end)?))
            });
            labelled
                .map_or_else(|| fault(line, format!("{item:?} is no argument; write A0:1, or A0:1-3 for a span")), Ok)
        })
        .collect()
}

/// The fields of MISC that hold a predicate of this sentence.
pub(super) fn misc_fields(predicate: &Predicate, sentence: &Range<usize>) -> String {
    let id = |token: usize| token - sentence.start + 1;
    let arguments = || predicate.arguments.iter().filter(|argument| sentence.contains(&argument.head));
    let heads = arguments().map(|argument| format!("{}:{}", escape(&argument.role), id(argument.head))).join(",");
    let spans = arguments().filter_map(|Argument { role, span, .. }| {
        span.as_ref().map(|span| format!("{}:{}-{}", escape(role), id(span.start), id(span.end - 1)))
    });
    let fields =
        [(ROLESET_KEY, escape(&predicate.roleset)), (HEADS_KEY, heads), (SPANS_KEY, spans.format(",").to_string())];
    fields.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("{key}={value}")).join("|")
}

fn escape(text: &str) -> String {
    ESCAPES.iter().fold(text.into(), |text, (letter, code)| text.replace(*letter, code))
}

fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('%') {
        return text.into();
    }
    ESCAPES.iter().rev().fold(text.to_owned(), |text, (letter, code)| text.replace(code, &letter.to_string())).into()
}
