//! Finding input files, and reading documents from them as a stream.

mod brackets;
mod columns;
mod compression;
mod conll2012;
mod conllu;
mod conllu_connectives;
mod conllu_layout;
mod conllu_roles;
mod conllu_writer;
mod constituents;
pub(crate) mod document;
mod json_object;
mod jsonl;
pub(crate) mod layout;
mod lines;
mod numbered;
mod options;
mod original;
mod prose;
pub(crate) mod relations;
mod sequence;
mod source;

use std::io::BufRead;
use std::iter;
use std::path::Path;

use crate::corpus::document::Document;
use crate::support::error::{Error, Result};
pub(crate) use brackets::distinct_chains;
pub(crate) use compression::{CompressedWriter, Compression};
pub(crate) use conllu_writer::{Conllu, RolePlacement};
pub(crate) use jsonl::JsonRecord;
pub(crate) use lines::{CR_ALONE, LineLimit, LinePosition, Lines, NOT_UTF8, is_text};
use numbered::NumberedLines;
pub(crate) use numbered::why_not_text;
pub(crate) use options::{Layer, LayerSet, ReadOptions};
pub(crate) use prose::prose_document;
pub(crate) use sequence::{LOOKS_LIKE_UTF16, looks_like_utf16, normalise};
pub use source::InputFormat;
pub(crate) use source::{Found, Source, discover, walk};

/// A stream of documents. After a malformed one it goes on with the next.
pub(crate) type Documents<'a> = Box<dyn Iterator<Item = Result<Document>> + Send + 'a>;

/// The documents in `reader`, which holds the content of `source`.
pub(crate) fn documents<'a>(reader: impl BufRead + Send + 'a, source: &Source, options: &ReadOptions) -> Documents<'a> {
    let lines = |reader| NumberedLines::new(Box::new(reader), source.label(), 0);
    let name = source.name.clone();
    match source.format {
        InputFormat::Conllu => Box::new(columns::documents::<conllu::Conllu>(lines(reader), name, options.clone())),
        InputFormat::Conll2012 => {
            Box::new(columns::documents::<conll2012::Conll2012>(lines(reader), name, options.clone()))
        }
        InputFormat::Text => Box::new(prose::documents(lines(reader), name, options.meta_fields.clone())),
        InputFormat::Jsonl => Box::new(jsonl::documents(Lines::new(reader, source.label()), name, options.clone())),
        InputFormat::Sequences => {
            let cause = "this holds sequences, but documents are needed here; give text, jsonl, conllu or conll2012";
            failed(Error::input(source.label(), None, cause))
        }
    }
}

/// Opens `source` and streams its documents.
pub(crate) fn open_documents(source: &Source, options: &ReadOptions) -> Documents<'static> {
    source.open().map_or_else(failed, |reader| documents(reader, source, options))
}

/// The documents of what [`discover`] found.
pub(crate) fn documents_of(source: Result<Source>, options: &ReadOptions) -> Documents<'static> {
    source.map_or_else(failed, |source| open_documents(&source, options))
}

fn failed(error: Error) -> Documents<'static> {
    Box::new(iter::once(Err(error)))
}

/// Streams the documents of a file, or of every file in a folder.
pub(crate) fn read_path(path: &Path, format: Option<InputFormat>, options: &ReadOptions) -> Documents<'static> {
    let options = options.clone();
    Box::new(discover(path, format).flat_map(move |source| documents_of(source, &options)))
}

/// The documents in a string.
#[cfg(test)]
pub(crate) fn read_str(content: impl AsRef<[u8]>, format: InputFormat) -> Vec<Result<Document>> {
    let source = Source { name: "test".into(), format, ..Source::plain(Path::new("test")) };
    documents(content.as_ref(), &source, &ReadOptions::default()).collect()
}

#[cfg(test)]
mod tests;
