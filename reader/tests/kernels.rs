//! The SIMD kernels with their own tests and nothing that needs RocksDB, so that they can run wherever the reader builds.

#![expect(dead_code, reason = "each file is here for its tests alone")]

#[path = "../../src/models/embed"]
mod embed {
    mod contrast;
    mod kernel;
    mod logistic;
    mod noise;
    mod parameters;
    mod shared;
}

#[path = "../../src/english/kernel.rs"]
mod english;

#[path = "../../src/support"]
mod support {
    pub mod budget;
    pub mod error;
}

#[test]
#[cfg(target_arch = "aarch64")]
fn the_kernels_run_on_neon() {
    assert!(matches!(pulp::Arch::new(), pulp::Arch::Neon(_)));
}
