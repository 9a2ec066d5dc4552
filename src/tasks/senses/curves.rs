//! The learning curves of the implicit classifier, as a picture.

use super::{CurvePoint, SenseTraining};
use crate::support::error::Result;
use crate::tasks::plot::{Chart, Series};

impl SenseTraining {
    /// The learning curves as an SVG image.
    pub fn plot(&self) -> Result<String> {
        let curve = |name: &str, accuracy: fn(&CurvePoint) -> Option<f64>| {
            let points = self.curves.iter().filter_map(|point| Some((point.epoch as f64, 100.0 * accuracy(point)?)));
            Series { name: name.into(), values: points.collect() }
        };
        let mut curves = vec![curve("train", |point| Some(point.train)), curve("dev", |point| point.dev)];
        curves.retain(|curve| !curve.values.is_empty());
        Chart { title: "Learning implicit senses", x_label: "epoch", y_label: "accuracy at level 2 (%)" }.lines(&curves)
    }
}
