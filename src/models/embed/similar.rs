//! Nearest vectors by cosine: one exact pass, shared between threads.

use std::ops::Range;

use itertools::Itertools;
use pulp::{Arch, Simd, WithSimd};

use super::kernel::dot;
use super::stored::{VectorModel, length};
use crate::models::lexicon::Lexicon;
use crate::support::budget::map_parts;
use crate::support::error::Result;

/// An id and its cosine.
type Neighbour = (u32, f32);

impl VectorModel {
    /// See [`Embeddings::nearest`](crate::models::scoring::Embeddings::nearest). The cosine with a vector of zeros counts
    /// as zero.
    pub(super) fn search(
        &self,
        vector: &[f32],
        except: &[u32],
        top: usize,
        lexicon: &Lexicon,
    ) -> Result<Vec<Neighbour>> {
        let length = length(vector).max(f32::MIN_POSITIVE);
        let direction: Vec<f32> = vector.iter().map(|value| value / length).collect();
        let search =
            |blocks| Arch::new().dispatch(Search { model: self, lexicon, direction: &direction, blocks, except, top });
        let mut found = map_parts(self.input.blocks().end, 8, search)?.concat();
        keep_nearest(&mut found, top, lexicon)?;
        Ok(found)
    }
}

/// Keeps the `top` nearest, nearest first. Tokens are looked up only if a tie decides which those are.
fn keep_nearest(found: &mut Vec<Neighbour>, top: usize, lexicon: &Lexicon) -> Result<()> {
    found.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
    if let Some(&(_, cosine)) = found.get(top) {
        let tied = found.partition_point(|other| other.1 > cosine)..found.partition_point(|other| other.1 >= cosine);
        if tied.start < top {
            let ids = Vec::from_iter(found[tied.clone()].iter().map(|&(id, _)| id));
            let by_token = lexicon.names(&ids)?.into_iter().zip(ids).sorted_unstable();
            found[tied].iter_mut().zip(by_token).for_each(|(neighbour, (_, id))| neighbour.0 = id);
        }
    }
    found.truncate(top);
    Ok(())
}

struct Search<'a> {
    model: &'a VectorModel,
    lexicon: &'a Lexicon,
    direction: &'a [f32],
    blocks: Range<usize>,
    except: &'a [u32],
    top: usize,
}

impl WithSimd for Search<'_> {
    type Output = Result<Vec<Neighbour>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { model, direction, top, .. } = self;
        let (mut input, mut scalars) = (model.input.reader(), model.scalars.reader());
        let (mut found, mut floor) = (Vec::new(), f32::NEG_INFINITY);
        for block in self.blocks {
            let (vectors, first) = (input.block(block)?, block * model.input.layout.block_rows);
            for id in model.shown(block, scalars.block(block)?) {
                let vector = &vectors[(id as usize - first) * direction.len()..][..direction.len()];
                let length = dot(simd, vector, vector).sqrt().max(f32::MIN_POSITIVE);
                // Adding zero turns −0 into 0, so that the two tie.
                let cosine = (dot(simd, vector, direction) / length).clamp(-1.0, 1.0) + 0.0;
                if cosine >= floor && !self.except.contains(&id) {
                    found.push((id, cosine));
                }
            }
            if found.len() / 2 > top {
                keep_nearest(&mut found, top, self.lexicon)?;
                floor = found.last().map_or(floor, |last| last.1);
            }
        }
        Ok(found)
    }
}
