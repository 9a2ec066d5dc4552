//! `export` and `import`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::Context;
use super::info::describe;
use crate::{ExportOptions, ImportOptions, ModelFormat, Result, View};

#[derive(Args)]
#[command(after_help = "A name that ends in .bz2 or .xz is compressed too.

Examples:
  semlm export news.store trigram trigram.arpa --format arpa
  semlm export news.store trigram small.arpa.gz --format arpa --prune 0,1,1")]
pub(super) struct Export {
    /// The store, or a snapshot
    store: PathBuf,
    /// The model's name
    name: String,
    /// The file to write, compressed if it ends in .gz or .zst, or - for standard output
    file: PathBuf,
    /// arpa (for ngram), counts (for ngram and pmi), or for vectors word2vec, word2vec-binary, glove or npy
    #[arg(long)]
    format: ModelFormat,
    /// Drop the n-grams that occurred at most so often, by order, as in 0,1,1
    #[arg(long, value_name = "COUNTS", value_delimiter = ',')]
    prune: Vec<u64>,
    /// Round the numbers of an ARPA file to this many bits, which must be 8
    #[arg(long, value_name = "BITS")]
    quantize: Option<u8>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Export {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { store, name, file, format, prune, quantize, force } = self;
        let (model, options) = (context.store_to_read(&store)?.model(&name)?, ExportOptions { prune, quantize, force });
        if file == *"-" {
            return model.export_to(std::io::stdout(), "standard output", format, &options);
        }
        model.export(&file, format, &options)?;
        let file = file.display().to_string();
        let exported = json!({ "exported": name, "file": file, "format": format.name() });
        context.terminal.emit(&exported, || format!("wrote {name} to {file}"))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  semlm import news.store kenlm model.arpa.gz --format arpa")]
pub(super) struct Import {
    /// The store, which is created if there is none
    store: PathBuf,
    /// The name to give the model
    name: String,
    /// The file to read, or - for standard input
    file: PathBuf,
    /// arpa, word2vec, word2vec-binary, glove, or npy (with its tokens in NAME.vocab)
    #[arg(long)]
    format: ModelFormat,
    /// The view that its units belong to: fc, ec, events or tokens [default: tokens]
    #[arg(long)]
    view: Option<View>,
    /// Its units are FrameNet's frames: map the senses of queries to them
    #[arg(long)]
    framenet: bool,
    /// Its units are the names of this map, a TSV file or a SemLink folder: map the senses of queries to them
    #[arg(long, value_name = "FILE", conflicts_with = "framenet")]
    frame_map: Option<PathBuf>,
    /// It has no connectives: drop those of queries
    #[arg(long)]
    no_connectives: bool,
    /// Its units are in lower case: fold queries
    #[arg(long)]
    lowercase: bool,
    /// Replace a model of this name
    #[arg(long)]
    force: bool,
}

impl Import {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { store, name, file, format, view, framenet, frame_map, no_connectives, lowercase, force } = self;
        let options = ImportOptions { view, framenet, frame_map, no_connectives, lowercase, force };
        let info = context.store_to_write(&store)?.import(&name, &file, format, &options)?;
        context.terminal.emit(&info, || describe(&info))
    }
}
