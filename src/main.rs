//! The `semlm` command.

// Loading RocksDB as a shared library takes longer than all the rest of a small query.
#[cfg(conda_rocksdb)]
#[link(name = "rocksdb", kind = "static")]
#[link(name = "snappy")]
#[link(name = "libz.so.1", kind = "dylib", modifiers = "+verbatim")]
#[link(name = "stdc++")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    semlm::cli::run(std::env::args_os()).into()
}
