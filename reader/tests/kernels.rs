//! The SIMD kernels' own tests, apart from RocksDB, so that they can run on a processor for which only the reader is built.

#![expect(dead_code, reason = "each file is here for its tests alone")]

#[path = "../../src/english/parser/builtin/kernel.rs"]
mod parser;
#[path = "../../src/models/embed/kernel.rs"]
mod vectors;

#[test]
#[cfg(target_arch = "aarch64")]
fn the_kernels_run_on_neon() {
    assert!(matches!(pulp::Arch::new(), pulp::Arch::Neon(_)));
}
