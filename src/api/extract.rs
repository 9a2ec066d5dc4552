//! Documents as a model sees them.

use std::path::Path;

use super::Model;
use crate::api::language::{ExtractedSequence, InputOptions, extract_through};
use crate::support::error::Result;
use crate::support::unit::UNKNOWN;

impl Model {
    /// As [`extract`](crate::extract()), in this model's view and tokens: mapped as it maps them, and `<unk>` where it
    /// does not know them.
    pub fn extract(
        &self,
        paths: &[impl AsRef<Path>],
        input: &InputOptions,
        mut each: impl FnMut(ExtractedSequence) -> Result<()>,
    ) -> Result<()> {
        let lexicon = &self.0.lexicon;
        extract_through(&lexicon.state.projection, paths, input, |mut sequence| {
            let ids = lexicon.ids(&sequence.units.iter().map(String::as_str).collect::<Vec<_>>())?;
            for (unit, _) in sequence.units.iter_mut().zip(ids).filter(|(_, id)| id.is_none()) {
                *unit = UNKNOWN.into();
            }
            each(sequence)
        })
    }
}
