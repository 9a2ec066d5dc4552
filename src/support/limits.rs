//! The stated limits on input. Whatever is past one is refused before it can fill memory.

use crate::support::budget::MIB;

/// The longest token or unit, in bytes.
pub(crate) const MAX_TOKEN_BYTES: usize = 4096;
/// The most prose in one document, in bytes.
pub(crate) const MAX_DOCUMENT_BYTES: usize = 32 * MIB;
/// The most tokens in one document of a column format.
pub(crate) const MAX_DOCUMENT_TOKENS: usize = 4_000_000;
/// The most tokens in one sentence of a column format. Finding roles takes time quadratic in this.
pub(crate) const MAX_SENTENCE_TOKENS: usize = 5000;
/// The largest file of a user's frame map, in bytes.
pub(crate) const MAX_FRAME_MAP_BYTES: usize = 8 * MIB;
/// The longest line of `sequences`, in bytes. It also bounds the units of a sequence.
pub(crate) const MAX_LINE_BYTES: usize = 64 * MIB;
/// The widest vector.
pub(crate) const MAX_DIMENSIONS: usize = 16_384;
/// The most vectors in an imported file.
pub(crate) const MAX_VECTORS: u64 = 1_000_000_000;
/// The most units of context on each side.
pub(crate) const MAX_WINDOW: usize = 1000;
pub(crate) const MAX_EPOCHS: usize = 100_000;

/// The most earlier generations that a model keeps.
pub(crate) const MAX_KEPT_GENERATIONS: usize = 1000;
