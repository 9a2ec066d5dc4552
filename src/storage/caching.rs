//! Which reads go through the cache.

/// Whether what is read should stay in the cache. A long pass would only push out what others need again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caching {
    Keep,
    Skip,
}

impl Caching {
    /// For a sorted batch of so many keys. A large one reads most pages, each once, and would only flush the cache.
    pub fn for_batch(keys: usize) -> Self {
        if keys <= 4096 { Self::Keep } else { Self::Skip }
    }
}
