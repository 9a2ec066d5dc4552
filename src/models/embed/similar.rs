//! Nearest vectors by cosine: one exact pass, shared between threads.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::kernel::dot;
use super::stored::{VectorModel, length};
use crate::support::budget::map_parts;
use crate::support::error::Result;

/// An id and its cosine.
type Neighbour = (u32, f32);

impl VectorModel {
    /// The `top` units nearest to `vector` other than `except`, nearest first, on the current rayon pool. The cosine
    /// with a vector of zeros counts as zero.
    pub fn nearest(&self, vector: &[f32], except: &[u32], top: usize) -> Result<Vec<Neighbour>> {
        let length = length(vector).max(f32::MIN_POSITIVE);
        let direction: Vec<f32> = vector.iter().map(|value| value / length).collect();
        let search = |blocks| Arch::new().dispatch(Search { model: self, direction: &direction, blocks, except, top });
        let mut found = map_parts(self.input.blocks().end, 8, search)?.concat();
        keep_nearest(&mut found, top);
        Ok(found)
    }
}

/// Ties go to the lower id, so that the answer does not depend on the threads.
fn keep_nearest(found: &mut Vec<Neighbour>, top: usize) {
    found.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    found.truncate(top);
}

struct Search<'a> {
    model: &'a VectorModel,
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
                let cosine = (dot(simd, vector, direction) / length).clamp(-1.0, 1.0);
                if cosine > floor && !self.except.contains(&id) {
                    found.push((id, cosine));
                }
            }
            if found.len() / 2 > top {
                keep_nearest(&mut found, top);
                floor = found.last().map_or(floor, |last| last.1);
            }
        }
        Ok(found)
    }
}
