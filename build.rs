//! Lets programs linked against a prebuilt RocksDB find it at run time. The Python package builds with it too.

fn main() {
    // The package `semlm-reader` compiles the same sources without this.
    println!("cargo::rustc-check-cfg=cfg(store)\ncargo::rustc-cfg=store");
    println!("cargo::rerun-if-env-changed=ROCKSDB_LIB_DIR");
    println!("cargo::rerun-if-env-changed=ROCKSDB_STATIC");
    if let (Ok(folder), None) = (std::env::var("ROCKSDB_LIB_DIR"), std::env::var_os("ROCKSDB_STATIC")) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
