//! Says that this build has a store, and how programs find a prebuilt RocksDB. The Python package builds with it too.

use std::env;
use std::path::Path;

fn main() {
    // The package `semlm-reader` compiles the same sources without `store`.
    println!("cargo::rustc-check-cfg=cfg(store, conda_rocksdb)");
    println!("cargo::rustc-cfg=store");
    println!("cargo::rerun-if-env-changed=ROCKSDB_LIB_DIR");
    println!("cargo::rerun-if-env-changed=ROCKSDB_STATIC");
    if let (Ok(folder), None) = (env::var("ROCKSDB_LIB_DIR"), env::var_os("ROCKSDB_STATIC")) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
        // Only of conda's archive do we know what else it needs; see `src/main.rs`.
        let files = ["../conda-meta", "librocksdb.a", "libsnappy.so", "libz.so.1", "libstdc++.so"];
        if files.iter().all(|file| Path::new(&folder).join(file).exists()) {
            println!("cargo::rustc-cfg=conda_rocksdb");
        }
    }
}
