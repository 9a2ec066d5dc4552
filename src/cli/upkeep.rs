//! The commands that look after a store: `snapshot`, `restore`, `salvage`, `compact` and `migrate`.

use std::path::PathBuf;

use clap::Args;
use indicatif::HumanBytes;

use super::Context;
use super::apply::contents;
use super::terminal::counted;
use crate::{Compacted, Migrated, RestoreOptions, Result, Salvaged, SnapshotOptions};

#[derive(Args)]
#[command(after_help = "--quantize also rounds the numbers of an imported ARPA model.\n\n\
    Examples:\n  semlm snapshot news.store backup.semlm\n  \
    semlm snapshot news.store trigram.semlm --model trigram\n  \
    semlm snapshot news.store tuesday.patch --model trigram --since monday.semlm")]
pub(super) struct Snapshot {
    /// The store, or a snapshot
    store: PathBuf,
    /// The file to write
    file: PathBuf,
    /// Only this model, without the corpus; may be repeated
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// Drop the n-grams that occurred at most so often, by order, as in 0,1,1
    #[arg(long, value_name = "COUNTS", value_delimiter = ',')]
    prune: Vec<u64>,
    /// Store vectors in 8 bits a number, a quarter of their size
    #[arg(long, value_name = "BITS")]
    quantize: Option<u8>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Write a patch: only what this earlier snapshot lacks
    #[arg(long, value_name = "OLD")]
    since: Option<PathBuf>,
    /// Compress the models too: a smaller file, and slower queries
    #[arg(long)]
    compress: bool,
}

impl Snapshot {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { store, file, models, prune, quantize, force, since, compress } = self;
        let info = context
            .store_to_read(&store)?
            .snapshot(&file, &SnapshotOptions { models, prune, quantize, force, since, compress })?;
        let what = if info.base.is_some() { "a patch for " } else { "" };
        let plain = || format!("wrote {what}{} to {}, {}", contents(&info), file.display(), HumanBytes(info.bytes));
        context.terminal.emit(&info, plain)
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  semlm restore backup.semlm news.store")]
pub(super) struct Restore {
    /// The snapshot
    file: PathBuf,
    /// The store to create
    store: PathBuf,
    /// Replace the store if it exists; readers see the old one or the new
    #[arg(long)]
    force: bool,
}

impl Restore {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let info = context.store_to_write(&self.store)?.restore(&self.file, &RestoreOptions { force: self.force })?;
        context.terminal.emit(&info, || format!("restored {} to {}", contents(&info), self.store.display()))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  semlm salvage news.store saved.store")]
pub(super) struct Salvage {
    /// The damaged store, which is only read
    old: PathBuf,
    /// The store to create
    new: PathBuf,
}

impl Salvage {
    pub fn run(self, context: &mut Context) -> Result<()> {
        // `store_to_read` would insist on a store that opens.
        let salvaged = context.store_to_write(&self.old)?.salvage(&self.new)?;
        context.terminal.emit(&salvaged, || self.describe(&salvaged))
    }

    fn describe(&self, salvaged: &Salvaged) -> String {
        let (documents, models) = (counted(salvaged.documents, "document"), salvaged.models.len() as u64);
        let mut lines = vec![format!("copied {documents} and {} to {}", counted(models, "model"), self.new.display())];
        if salvaged.lost_documents + salvaged.lost_sequences > 0 {
            let documents = counted(salvaged.lost_documents, "document");
            lines.push(format!("lost {documents} and {}", counted(salvaged.lost_sequences, "sequence")));
        }
        if salvaged.lost_texts > 0 {
            lines
                .push(format!("lost the text, but not the sequences, of {}", counted(salvaged.lost_texts, "document")));
        }
        lines.extend(salvaged.lost_names.iter().map(|name| format!("lost document: {name}")));
        lines.extend(salvaged.lost_models.iter().map(|name| format!("lost model: {name}")));
        lines.extend(
            salvaged.not_updatable.iter().map(|name| format!("takes no updates until `train --fresh`: {name}")),
        );
        if salvaged.uncertain {
            lines.push("uncertain: what was removed may be back, and more may be lost".into());
        } else if lines.len() == 1 {
            lines.push("nothing is lost".into());
        }
        lines.join("\n")
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  semlm compact news.store")]
pub(super) struct Compact {
    /// The store's folder
    store: PathBuf,
}

impl Compact {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let sizes @ Compacted { bytes_before, bytes } = context.store_to_write(&self.store)?.compact()?;
        context
            .terminal
            .emit(&sizes, || format!("compacted from {} to {}", HumanBytes(bytes_before), HumanBytes(bytes)))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  semlm migrate news.store")]
pub(super) struct Migrate {
    /// The store's folder
    store: PathBuf,
}

impl Migrate {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let versions @ Migrated { schema_before, schema } = context.store_to_write(&self.store)?.migrate()?;
        context.terminal.emit(&versions, || {
            if schema_before == schema {
                format!("the store has schema version {schema} already")
            } else {
                format!("upgraded from schema version {schema_before} to {schema}")
            }
        })
    }
}
