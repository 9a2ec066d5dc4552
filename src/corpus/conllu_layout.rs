//! Which column of a CoNLL-U row holds what: the usual ten, or those that CoNLL-U Plus names in `# global.columns`.

use super::numbered::{Fault, fault};

const STANDARD: [&str; 10] = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"];

#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    /// `None` in plain CoNLL-U.
    declared: Option<Declared>,
}

/// The positions of the columns that a header names.
#[derive(Clone, Debug)]
struct Declared {
    count: usize,
    standard: [Option<usize>; 10],
    roleset: Option<usize>,
    argument_heads: Option<usize>,
    argument_spans: Option<usize>,
}

/// A row's cells. A column that the file does not have is `_`.
pub(super) struct Row<'a> {
    /// From ID to MISC.
    pub standard: [&'a str; 10],
    pub roles: RoleCells<'a>,
}

pub(super) enum RoleCells<'a> {
    None,
    /// As in Universal Propositions 1.0: the roleset, then this word's role in each predicate of the sentence.
    Columns(Vec<&'a str>),
    /// As in Universal Propositions 2.0: the predicate's own row lists its arguments.
    Lists {
        roleset: &'a str,
        heads: &'a str,
        spans: &'a str,
    },
}

impl Layout {
    /// `names` is what follows `# global.columns =`.
    pub fn declare(names: &str) -> Self {
        let names: Vec<_> = names.split_whitespace().map(str::to_ascii_uppercase).collect();
        // A project's own columns have a prefix, such as `UP:`.
        let own =
            |wanted: &[&str]| names.iter().position(|name| wanted.contains(&name.rsplit(':').next().unwrap_or(name)));
        let declared = Declared {
            count: names.len(),
            standard: STANDARD.map(|wanted| names.iter().position(|name| name == wanted)),
            roleset: own(&["PRED", "PREDS", "ROLESET"]),
            argument_heads: own(&["ARGHEADS"]),
            argument_spans: own(&["ARGSPANS"]),
        };
        Self { declared: Some(declared) }
    }

    pub fn has_ids(&self) -> bool {
        self.declared.as_ref().is_none_or(|declared| declared.standard[0].is_some())
    }

    pub fn split<'a>(&self, row: &'a str, line: u64) -> Result<Row<'a>, Fault> {
        if let Some(declared) = &self.declared {
            return declared.split(row, line);
        }
        let (mut cells, mut standard) = (cells(row), [""; 10]);
        let found = standard.iter_mut().zip(&mut cells).map(|(slot, cell)| *slot = cell).count();
        if found < standard.len() {
            return fault(line, format!("CoNLL-U has 10 columns separated by tabs, and this line has {found}"));
        }
        Ok(Row { standard, roles: RoleCells::columns(cells.collect()) })
    }
}

impl Declared {
    fn split<'a>(&self, row: &'a str, line: u64) -> Result<Row<'a>, Fault> {
        if self.standard[1].is_none() {
            return fault(line, self.why_it_has_no_words());
        }
        let (cells, count) = (Vec::from_iter(cells(row)), self.count);
        // A sentence without predicates has no role columns, although the header names the first.
        let first_role = self.roleset.filter(|&roleset| roleset + 2 >= count && self.argument_spans.is_none());
        let needed = self.standard.iter().flatten().chain(&self.argument_heads).max().map_or(0, |last| last + 1);
        if cells.len() < needed {
            let found = cells.len();
            return fault(
                line,
                format!("global.columns names {count} columns separated by tabs, and this line has {found}"),
            );
        }
        let cell = |column: Option<usize>| column.and_then(|column| cells.get(column)).copied().unwrap_or("_");
        let roles = if self.roleset.is_some() && self.argument_heads.is_some() {
            let [roleset, heads, spans] = [self.roleset, self.argument_heads, self.argument_spans].map(cell);
            RoleCells::Lists { roleset, heads, spans }
        } else {
            // Columns beyond the declared ones are read as in plain CoNLL-U.
            let start = first_role.filter(|&roleset| roleset >= needed).unwrap_or(count);
            RoleCells::columns(cells.get(start..).unwrap_or_default().to_vec())
        };
        Ok(Row { standard: self.standard.map(cell), roles })
    }

    fn why_it_has_no_words(&self) -> &'static str {
        if self.argument_heads.is_some() {
            "this is Universal Propositions 2.0 as it is published, with roles but no words; join it to its UD treebank \
             with that project's merge_ud_up.py, and give the result"
        } else {
            "global.columns names no column FORM, so the file has no words; join it to the treebank that it annotates"
        }
    }
}

impl<'a> RoleCells<'a> {
    fn columns(cells: Vec<&'a str>) -> Self {
        if cells.is_empty() { Self::None } else { Self::Columns(cells) }
    }
}

/// Cells are a few bytes long, so a plain scan is faster than `str::split`.
fn cells(row: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    row.as_bytes().split(|&byte| byte == b'\t').map(move |cell| {
        let text = &row[start..][..cell.len()];
        start += cell.len() + 1;
        text.trim_ascii()
    })
}
