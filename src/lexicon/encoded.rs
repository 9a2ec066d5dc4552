//! Stored sequences as ids in a scratch file, for a model that reads them many times and in any order.

use super::tokenised::{Tokenised, push_ids};
use super::update::changed_blocks;
use super::{Job, Lexicon, Sequences};
use crate::error::Result;
use crate::spool::Spool;

/// Numbered blocks of whole sequences, each from `<s>` to `</s>`. A block is about 128 KiB of text, or one longer
/// sequence. The same stretch of the same corpus always gives the same blocks.
pub(crate) struct Encoded {
    spool: Spool,
    starts: Vec<u64>,
}

impl Encoded {
    /// The sequences that the job adds. Takes the job's room while it reads, and keeps none.
    pub fn read(job: &Job, lexicon: &Lexicon) -> Result<Self> {
        let text = Tokenised::read(job, &lexicon.state.projection, changed_blocks(job, false)?)?;
        let (mut spool, mut starts) = (Spool::new(&job.room.folder), Vec::new());
        lexicon.resolve(text, lexicon)?.replay(job, |piece, meanings| {
            let mut block = Sequences::default();
            for units in piece.sequences.iter() {
                push_ids(units, meanings, |meaning| meaning.new_id, &mut block.ids);
                block.ends.push(block.ids.len());
            }
            starts.resize(starts.len().max(piece.number + 1), 0);
            starts[piece.number] = spool.end();
            spool.write_frame(&block.ends)?;
            spool.write_frame(&block.ids)
        })?;
        Ok(Self { spool, starts })
    }

    pub fn blocks(&self) -> usize {
        self.starts.len()
    }

    /// Replaces `sequences` with a block's.
    pub fn read_block(&self, block: usize, sequences: &mut Sequences) -> Result<()> {
        let mut at = self.starts[block];
        self.spool.read_frame(&mut at, &mut sequences.ends)?;
        self.spool.read_frame(&mut at, &mut sequences.ids)
    }
}
