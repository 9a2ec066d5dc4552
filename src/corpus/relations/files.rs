//! Which files hold relations, and which hold the trees that go with them.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::corpus::numbered::NumberedLines;
use crate::corpus::{Compression, InputFormat, Source, discover};
use crate::support::error::{Error, Result};
use crate::support::named::{alternatives, by_name};

/// How discourse relations are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RelationFormat {
    /// CoNLL-U with GUM's `PDTB=` in MISC (`.conllu`).
    Conllu,
    /// A DISRPT table (`.rels`).
    Rels,
    /// CoNLL-2016's `relations.json`, with `parses.json` beside it.
    Conll2016,
}

impl RelationFormat {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Conllu, Self::Rels, Self::Conll2016];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Conllu => "conllu",
            Self::Rels => "rels",
            Self::Conll2016 => "conll2016",
        }
    }
}

by_name!(RelationFormat, "format of relations");

/// The files below the paths that were given.
pub(super) struct Files {
    pub relations: Vec<(RelationFormat, Source)>,
    /// Every file, by its [`plain_name`] in lower case.
    by_name: HashMap<String, Vec<Source>>,
}

impl Files {
    pub fn find(paths: &[PathBuf], format: Option<RelationFormat>, window_bytes: usize) -> Result<Self> {
        let mut files = Self { relations: Vec::new(), by_name: HashMap::default() };
        for path in paths {
            let is_folder = path.is_dir();
            for source in discover(path, Some(InputFormat::Conllu)) {
                let source = source?.within(window_bytes);
                let name = plain_name(&source).to_ascii_lowercase();
                let implied = match name.as_str() {
                    "relations.json" => Some(RelationFormat::Conll2016),
                    "relations-no-senses.json" if !is_folder || beside(&source, "relations.json").is_none() => {
                        Some(RelationFormat::Conll2016)
                    }
                    name if name.ends_with(".conllu") => Some(RelationFormat::Conllu),
                    name if name.ends_with(".rels") => Some(RelationFormat::Rels),
                    _ => None,
                };
                let is_companion = name.ends_with(".ptb") || name == "parses.json";
                let format = match format {
                    _ if is_companion => None,
                    Some(_) if is_folder && (implied.is_some() || format == Some(RelationFormat::Conll2016)) => {
                        implied.filter(|_| implied == format)
                    }
                    _ => format.or(implied),
                };
                if format.is_none() && !is_folder && !is_companion {
                    let names = alternatives(RelationFormat::ALL);
                    let cause = format!("its name implies no format of relations; give --format: {names}");
                    return Err(Error::input(source.label(), None, cause));
                }
                files.relations.extend(format.map(|format| (format, source.clone())));
                files.by_name.entry(name).or_default().push(source);
            }
        }
        Ok(files)
    }

    /// Finds the file called `name` that belongs to `source`. It looks in the folder of `source`, then in `folder` relative
    /// to that, and last among all the paths given, if exactly one file there has the name.
    pub fn companion(&self, source: &Source, name: &str, folder: &str) -> Option<Source> {
        let given =
            || self.by_name.get(&name.to_ascii_lowercase()).filter(|all| all.len() == 1).map(|all| all[0].clone());
        let is_plain = Path::new(name).file_name().is_some_and(|file| file == name);
        is_plain.then(|| beside(source, name).or_else(|| beside(source, &format!("{folder}/{name}"))).or_else(given))?
    }
}

/// A file's name, without the ending of a compressed one.
pub(super) fn plain_name(source: &Source) -> String {
    let path = Path::new(&source.name);
    if source.is_packed() { path.file_stem() } else { path.file_name() }.unwrap_or_default().to_string_lossy().into()
}

/// The file at `relative` from the folder of `source`, compressed or not, with its extensions in either case.
pub(super) fn beside(source: &Source, relative: &str) -> Option<Source> {
    let (folder, (stem, extension)) = (source.path.as_ref()?.parent()?, relative.rsplit_once('.')?);
    let endings = [""].into_iter().chain(Compression::EXTENSIONS.map(|(ending, _)| ending));
    let endings =
        endings.map(|ending| format!("{extension}{ending}")).flat_map(|ending| [ending.to_ascii_uppercase(), ending]);
    let path = endings.map(|ending| folder.join(format!("{stem}.{ending}"))).find(|path| path.is_file())?;
    Some(Source { path: Some(path), ..source.clone() })
}

/// Hands each line that is not blank to `read`, which may say what is wrong with it.
pub(super) fn each_line(source: &Source, mut read: impl FnMut(&str, u64) -> Result<(), String>) -> Result<()> {
    let mut lines = NumberedLines::new(source.open()?, source.label(), 0);
    while let Some(line) = lines.next_line()? {
        let outcome = line.text().map_err(|fault| fault.cause).and_then(|text| match text {
            "" => Ok(()),
            text => read(text, line.number),
        });
        outcome.map_err(|cause| Error::input(source.label(), line.number, cause))?;
    }
    Ok(())
}
