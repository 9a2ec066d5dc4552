//! What a caller asks of the readers of documents.

use super::numbered::Fault;

/// How to read documents.
#[derive(Clone, Debug)]
pub(crate) struct ReadOptions {
    /// The field of a JSONL record that names it.
    pub id_field: String,
    /// The field of a JSONL record that holds its prose.
    pub text_field: String,
    /// The fields to keep as metadata.
    pub meta_fields: Vec<String>,
    /// The layers that the caller will use. A fault in any other layer drops that layer, and is no error.
    pub used: LayerSet,
    /// Keeps the mentions that lie wholly on CoNLL-U's empty nodes, such as dropped pronouns. Their spans are empty and
    /// are no positions in the document, so they serve only for comparing chains.
    pub keeps_zero_mentions: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            id_field: "id".into(),
            text_field: "text".into(),
            meta_fields: Vec::new(),
            used: LayerSet::ALL,
            keeps_zero_mentions: false,
        }
    }
}

/// A layer of annotation that a column format may hold beside its words.
#[derive(Clone, Copy)]
pub(crate) enum Layer {
    Trees,
    Roles,
    Connectives,
    Entities,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LayerSet([bool; 4]);

impl LayerSet {
    pub const ALL: Self = Self([true; 4]);

    pub fn with(mut self, layer: Layer, is_in: bool) -> Self {
        self.0[layer as usize] = is_in;
        self
    }

    pub fn contains(self, layer: Layer) -> bool {
        self.0[layer as usize]
    }
}

/// Decides, for one document, which faults are errors and which only drop their layer.
#[derive(Default)]
pub(super) struct LayerFaults {
    unused: LayerSet,
    dropped: LayerSet,
}

impl LayerFaults {
    pub fn new(used: LayerSet) -> Self {
        Self { unused: LayerSet(used.0.map(|is_used| !is_used)), dropped: LayerSet::default() }
    }

    /// Runs a step of reading `layer`. Gives `None` if the layer is dropped, by this step or an earlier one.
    pub fn attempt<T>(&mut self, layer: Layer, step: impl FnOnce() -> Result<T, Fault>) -> Result<Option<T>, Fault> {
        if self.is_dropped(layer) {
            return Ok(None);
        }
        match step() {
            Err(_) if self.unused.contains(layer) => {
                self.dropped = self.dropped.with(layer, true);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub fn is_dropped(&self, layer: Layer) -> bool {
        self.dropped.contains(layer)
    }
}
