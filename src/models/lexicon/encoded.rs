//! Stored sequences as ids in a scratch file, for a model that reads them many times and in any order.

use super::tokenised::Tokenised;
use super::update::changed_blocks;
use super::{Job, Lexicon};
use crate::support::error::Result;
use crate::support::spool::Spool;

/// The most ids in a block.
const BLOCK_IDS: usize = 1 << 16;

/// Numbered blocks of sequences, each from `<s>` to `</s>`. A block is about 128 KiB of text; only a long sequence, or
/// one that would take it past [`BLOCK_IDS`], goes on in the next. The same stretch of the same corpus always gives the
/// same blocks.
pub(crate) struct Encoded {
    spool: Spool,
    /// Each block's first byte, and its number of ids.
    blocks: Vec<(u64, usize)>,
}

impl Encoded {
    /// The sequences that the job adds. Takes the job's space while it reads, and keeps none.
    pub fn read(job: &Job, lexicon: &Lexicon) -> Result<Self> {
        let text = Tokenised::read(job, &lexicon.state.projection, changed_blocks(job, false)?)?;
        let (mut spool, mut blocks, mut ids) = (Spool::new(&job.space.folder), Vec::new(), Vec::new());
        lexicon.resolve(text, lexicon)?.replay(job, |piece, meanings| {
            ids.clear();
            piece.iter().for_each(|line| line.push_ids(meanings, |meaning| meaning.new_id, &mut ids));
            ids.chunks(BLOCK_IDS).try_for_each(|block| {
                blocks.push((piece.number, (spool.end(), block.len())));
                spool.write(block)
            })
        })?;
        blocks.sort_unstable();
        Ok(Self { spool, blocks: blocks.into_iter().map(|(_, block)| block).collect() })
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// Appends a block to `ids`.
    pub fn read_block(&self, block: usize, ids: &mut Vec<u32>) -> Result<()> {
        let ((mut at, length), start) = (self.blocks[block], ids.len());
        ids.resize(start + length, 0);
        self.spool.read(&mut at, &mut ids[start..])
    }
}
