//! The share of the corpus that is kept out of training, so that it can serve as a test set.

use itertools::{Either, Itertools};

use crate::storage::Block;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Holdout {
    pub share: f64,
    /// Whether the lines of `sequences` are chosen one by one. A model of format 1 chooses whole blocks of them.
    pub by_line: bool,
}

impl Holdout {
    /// The split that a new model gets.
    pub fn new(share: f64) -> Self {
        Self { share, by_line: true }
    }

    /// Whether the sequences with this [lot](Block::lot) are held out. A smaller share is a subset of a larger one.
    pub fn takes(self, lot: u32) -> bool {
        f64::from(lot) < self.share * 2f64.powi(32)
    }

    /// The lot of each of a block's sequences.
    pub fn lots(self, block: &Block) -> impl Iterator<Item = u32> {
        match self.by_line.then(|| block.line_lots()).flatten() {
            Some(lots) => Either::Left(lots),
            None => Either::Right(block.lines().map(|_| block.lot)),
        }
    }

    /// What is left of a block for training: a block for each run of sequences that are not held out.
    pub(super) fn remainder(self, block: Block) -> Vec<Block> {
        if self.share == 0.0 {
            return vec![block];
        }
        let lines = block.text.split_inclusive('\n').zip(block.first..).zip(self.lots(&block));
        let runs = lines.chunk_by(|&(_, lot)| self.takes(lot));
        let kept = runs.into_iter().filter(|(is_held_out, _)| !is_held_out).filter_map(|(_, run)| {
            let mut run = run.map(|(line, _)| line).peekable();
            let first = run.peek()?.1;
            let text = run.map(|(line, _)| line).collect();
            Some(Block { first, part: block.part, lot: block.lot, text, ..Block::default() })
        });
        kept.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_of_format_1_is_split_by_line_only_for_a_new_model() {
        let text = String::from_iter((0..1000).map(|line| format!("{line}\n")));
        let block = Block { lot: xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32, text, ..Block::default() };
        let kept = Holdout::new(0.3).remainder(block.clone());
        assert!((650..750).contains(&kept.iter().map(Block::sequences).sum::<u64>()));
        assert!(kept.iter().all(|run| run.lines().zip(run.first..).all(|(line, number)| line == number.to_string())));
        let draw = f64::from(block.lot) / 2f64.powi(32);
        let whole_blocks = |share| Holdout { share, by_line: false }.remainder(block.clone()).len();
        assert_eq!([draw - 1e-6, draw + 1e-6].map(whole_blocks), [1, 0]);
    }
}
