//! Which of the log-bilinear model's position vectors weighs a unit of the context.
//!
//! Near units have a vector each. Further off, order matters little, so units share one in bands that double in width.
//! A window of a whole document then costs little more than one of a sentence.

use std::ops::Range;

use super::Hyperparameters;
use super::kernel::{LANES, Line, floats_mut};

/// The nearest so many units on a side have a position vector each.
const NEAR: usize = 8;

/// One set of position vectors serves the left context alone; two more serve the left and the right of a gap.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Past,
    Left,
    Right,
}

/// Units at some distances on one side, which are summed and share a position vector.
pub(super) struct Band {
    pub position: usize,
    /// Where they are, counting from 0 at the nearest.
    pub offsets: Range<usize>,
    /// What the sum of their vectors is multiplied by. It is 2 ÷ width for a wide band, which then weighs as much as two
    /// near units however many it holds.
    pub scale: f32,
}

fn offsets(window: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = std::iter::successors(Some(0), |&start| Some(after(start)));
    starts.take_while(move |&start| start < window).map(move |start| start..after(start).min(window))
}

fn after(start: usize) -> usize {
    if start < NEAR { start + 1 } else { 2 * start }
}

/// How many position vectors a model with this window has.
pub(super) fn count(window: usize) -> usize {
    3 * offsets(window).count()
}

/// How many bands on one side share a position vector among their units.
pub(super) fn shared(window: usize) -> usize {
    offsets(window).skip(NEAR).count()
}

impl Side {
    /// The bands of a context that has `length` units on this side, nearest first.
    pub fn bands(self, length: usize, window: usize) -> impl Iterator<Item = Band> {
        let numbered = (self as usize * offsets(window).count()..).zip(offsets(window));
        numbered.take_while(move |(_, full)| full.start < length).map(move |(position, full)| Band {
            position,
            offsets: full.start..full.end.min(length),
            scale: (2.0 / full.len() as f32).min(1.0),
        })
    }
}

/// The position vectors qᵢ, and AdaGrad's sum for each.
#[derive(Default)]
pub(super) struct Positions {
    pub vectors: Vec<Line>,
    pub energies: Vec<f32>,
}

impl Positions {
    /// The vectors start larger for near positions than for far ones.
    pub fn new(settings: &Hyperparameters) -> Self {
        let (count, lines) = (count(settings.window), settings.dim.div_ceil(LANES));
        let mut vectors = vec![Line::default(); count * lines];
        for (position, vector) in vectors.chunks_exact_mut(lines).enumerate() {
            floats_mut(vector)[..settings.dim].fill(((position % (count / 3) + 1) as f32).sqrt().recip());
        }
        Self { vectors, energies: vec![0.0; count] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_double_and_stop_at_the_window_or_the_sequence() {
        let far = |length, window| {
            Vec::from_iter(Side::Left.bands(length, window).skip(NEAR).map(|band| (band.position, band.offsets)))
        };
        assert_eq!((count(5), count(40)), (15, 33));
        assert_eq!(far(99, 8), []);
        assert_eq!(far(99, 40), [(19, 8..16), (20, 16..32), (21, 32..40)]);
        assert_eq!(far(20, 40), [(19, 8..16), (20, 16..20)]);
    }
}
