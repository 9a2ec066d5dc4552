//! A name for each PropBank roleset: from the shipped table, a user's TSV file, or a SemLink folder.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use itertools::Itertools;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::rolesets::ROLESETS;
use crate::corpus::{CR_ALONE, Source, why_not_text};
use crate::support::budget::MIB;
use crate::support::error::{AtPath, Error, Result};
use crate::support::limits::MAX_FRAME_MAP_BYTES;
use crate::support::unit;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FrameMap {
    names: BTreeMap<String, String>,
    /// The names that could be taken for connectives.
    lower_case_names: BTreeSet<String>,
}

impl FrameMap {
    fn new(names: BTreeMap<String, String>) -> Self {
        Self { lower_case_names: names.values().filter(|name| !unit::is_frame(name)).cloned().collect(), names }
    }

    pub fn shipped() -> Self {
        let linked = ROLESETS.iter().filter(|roleset| !roleset.frame.is_empty());
        Self::new(linked.map(|roleset| (roleset.name.into(), roleset.frame.into())).collect())
    }

    /// Whether this or an earlier release has given it to models by default.
    pub fn was_shipped(&self) -> bool {
        /// The hashes of earlier releases' maps.
        const EARLIER: [u64; 1] = [0xf0c7_d95b_4053_8672];
        let lines: String = self.names.iter().flat_map(|(roleset, name)| [roleset, "\t", name, "\n"]).collect();
        EARLIER.contains(&xxh3_64(lines.as_bytes())) || *self == Self::shipped()
    }

    pub fn read(path: &Path) -> Result<Self> {
        let names = if path.is_dir() { read_semlink(path)? } else { read_table(path)? };
        if names.is_empty() {
            return Err(Error::input(
                path.display(),
                None,
                "this maps no roleset; write lines such as `rob.01 Robbery`",
            ));
        }
        Ok(Self::new(names))
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn get(&self, roleset: &str) -> Option<&str> {
        self.names.get(roleset).map(String::as_str)
    }

    pub fn rolesets_of<'a>(&'a self, frame: &'a str) -> impl Iterator<Item = &'a str> {
        self.names.iter().filter(move |&(_, name)| name == frame).map(|(roleset, _)| roleset.as_str())
    }

    /// Whether a unit that does not look like a frame is one of this map's names.
    pub fn gives(&self, unit: &str) -> bool {
        self.lower_case_names.contains(unit)
    }
}

fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    if Source::plain(path).open()?.take(MAX_FRAME_MAP_BYTES as u64 + 1).read_to_end(&mut bytes).at(path)?
        > MAX_FRAME_MAP_BYTES
    {
        let cause = format!("a frame map may have {} MiB at most; is this the right file?", MAX_FRAME_MAP_BYTES / MIB);
        return Err(Error::input(path.display(), None, cause));
    }
    let refusal = |(line, number): (&[u8], u64)| Some(Error::input(path.display(), number, why_not_text(line)?));
    match bytes.split(|&byte| byte == b'\n').zip(1..).find_map(refusal) {
        Some(error) => Err(error),
        None => Ok(String::from_utf8_lossy(&bytes).replace('\u{feff}', "")),
    }
}

/// A row's cells. Tabs separate them, or else whichever of a comma, a semicolon and spaces comes first.
fn cells(row: &str) -> Vec<&str> {
    let first = || row.trim_start().chars().find(|letter| matches!(letter, ',' | ';' | ' '));
    let separator = if row.contains('\t') { '\t' } else { first().unwrap_or(' ') };
    row.split(separator).map(str::trim).filter(|cell| separator != ' ' || !cell.is_empty()).collect()
}

/// R and spreadsheets put cells in quotes.
fn unquoted(cell: &str) -> &str {
    cell.trim_matches('"')
}

/// The columns of the roleset and of its name. They are the first two with a heading, unless `roleset` heads a later one.
fn columns(header: &[&str]) -> (usize, usize) {
    let headed = |wanted: &str| header.iter().position(|cell| unquoted(cell).eq_ignore_ascii_case(wanted));
    let roleset = headed("roleset").unwrap_or(0);
    let first_other = (0..header.len()).find(|&column| column != roleset && !unquoted(header[column]).is_empty());
    (roleset, headed("frame").filter(|_| roleset > 0).or(first_other).unwrap_or(1))
}

/// A roleset and its name on each line. Further columns and comments are passed over, and there may be a header.
fn read_table(path: &Path) -> Result<BTreeMap<String, String>> {
    let (mut names, (mut roleset_column, mut name_column)) = (BTreeMap::new(), (0, 1));
    let text = read_text(path)?;
    let rows = text.lines().zip(1..).filter(|(row, _)| !row.trim().is_empty() && !row.starts_with('#'));
    for (index, (row, line)) in rows.enumerate() {
        let refuse = |cause: String| Err(Error::input(path.display(), line, cause));
        if row.trim().contains('\r') {
            return refuse(CR_ALONE.into());
        }
        let cells = cells(row);
        let (roleset, name) = match (cells.get(roleset_column), cells.get(name_column)) {
            (Some(_), Some(name)) if name.matches('"').count() % 2 == 1 && name.starts_with('"') => {
                return refuse(format!("the frame {name} has a separator or line break inside its quotes; rename it"));
            }
            (Some(roleset), Some(name)) if roleset.contains('.') => {
                (unquoted(roleset), unquoted(name).replace(' ', "_"))
            }
            (Some(_), Some(_)) if index == 0 => {
                (roleset_column, name_column) = columns(&cells);
                continue;
            }
            _ => return refuse(format!("{row:?} is not a roleset, a tab and a frame; write `rob.01\tRobbery`")),
        };
        if name.contains(['#', '(', ')']) || name.contains(char::is_whitespace) {
            return refuse(format!("the frame {name:?} holds #, ( or ), which units keep for themselves; rename it"));
        }
        let (lemma, number) = roleset.rsplit_once('.').unwrap_or_default();
        if !name.is_empty()
            && let Some(other) = names.insert(format!("{}.{number}", lemma.to_lowercase()), name.clone())
            && other != name
        {
            return refuse(format!("{roleset} is mapped to both {other} and {name}; keep one"));
        }
    }
    Ok(names)
}

/// Goes from each roleset through its VerbNet classes to the frame that most members of those classes have.
fn read_semlink(folder: &Path) -> Result<BTreeMap<String, String>> {
    let classes: BTreeMap<String, BTreeMap<String, IgnoredAny>> = read_semlink_file(folder, "pb-vn2.json")?;
    // Keyed by class and verb: `9.1-2-place`.
    let frames: BTreeMap<String, Vec<String>> = read_semlink_file(folder, "vn-fn2.json")?;
    let mut by_verb: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (class, verb, frames) in
        frames.iter().filter_map(|(key, frames)| key.rsplit_once('-').map(|(c, v)| (c, v, frames)))
    {
        by_verb.entry(verb).or_default().extend(frames.iter().map(|frame| (top_class(class), frame)));
    }
    let votes = by_verb.values().flatten().counts();
    let choose = |(roleset, classes): (&String, &BTreeMap<String, IgnoredAny>)| {
        let links = by_verb.get(roleset.rsplit_once('.')?.0)?.iter();
        let links = links.filter(|(class, _)| classes.keys().any(|own| top_class(own) == *class));
        Some((roleset.clone(), links.min_by_key(|link| Reverse(votes[link]))?.1.clone()))
    };
    Ok(classes.iter().filter_map(choose).collect())
}

/// SemLink's two files often name different subclasses for one verb: `9.1` for `9.1-2`.
fn top_class(class: &str) -> &str {
    class.split('-').next().unwrap_or(class)
}

fn read_semlink_file<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    let Some(path) = [folder.join("instances").join(name), folder.join(name)].into_iter().find(|path| path.exists())
    else {
        let cause = format!("this folder has no {name}; give a copy of SemLink 2, or a TSV file");
        return Err(Error::input(folder.display(), None, cause));
    };
    serde_json::from_str(&read_text(&path)?)
        .map_err(|cause| Error::input(path.display(), cause.line() as u64, format!("this is not SemLink 2: {cause}")))
}
