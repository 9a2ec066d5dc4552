//! Makes librocksdb-sys compile RocksDB through the script `compile`, in minutes instead of an hour.
//!
//! That crate takes its compiler from the environment, which no manifest can set, and `cargo install --git` reads no
//! `.cargo/config.toml`. But it does honour `[patch]`, and the build script calls `rustflags::from_env` just before it
//! compiles, to find `-C target-cpu`. So this crate is patched in as `rustflags`: it answers that question, and sets the
//! compiler. With a prebuilt RocksDB it is never called.

use std::env;
use std::process::Command;

const COMPILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/compile");

/// The one kind of flag that librocksdb-sys asks about.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum Flag {
    /// `-C opt=value`
    Codegen { opt: String, value: Option<String> },
}

/// The `-C` flags that Cargo gives to rustc. Call it only from a build script that has started no thread.
pub fn from_env() -> impl Iterator<Item = Flag> {
    choose_compiler();
    codegen_flags(&env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default()).into_iter()
}

fn choose_compiler() {
    let (Ok(host), Ok(target)) = (env::var("HOST"), env::var("TARGET")) else { return };
    println!("cargo::rerun-if-changed={COMPILE}");
    println!("cargo::rerun-if-env-changed=CXX");
    // The cc crate prefers each of these to CXX, which is the compiler that the script runs.
    let overrides = ["HOST_CXX".into(), format!("CXX_{target}"), format!("CXX_{}", target.replace(['-', '.'], "_"))];
    if host != target || overrides.iter().any(|name| env::var_os(name).is_some()) {
        return;
    }
    if Command::new(COMPILE).arg("--fits").status().is_ok_and(|status| status.success()) {
        // SAFETY: the build script has one thread at this point.
        unsafe {
            env::set_var("HOST_CXX", COMPILE);
            // The cc crate would put sccache in front, which would file a whole unit under one of its files.
            env::remove_var("RUSTC_WRAPPER");
        }
    }
}

fn codegen_flags(encoded: &str) -> Vec<Flag> {
    let (mut words, mut flags) = (encoded.split('\x1f'), Vec::new());
    while let Some(word) = words.next() {
        let setting = match word {
            "-C" | "--codegen" => words.next(),
            _ => word.strip_prefix("-C").or(word.strip_prefix("--codegen=")),
        };
        if let Some(setting) = setting {
            let (opt, value) = setting.split_once('=').map_or((setting, None), |(opt, value)| (opt, Some(value)));
            flags.push(Flag::Codegen { opt: opt.into(), value: value.map(Into::into) });
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_processor_is_found_however_it_is_spelled() {
        for flags in
            ["-Ctarget-cpu=x", "-C target-cpu=x", "--cfg a --codegen target-cpu=x", "--codegen=target-cpu=x -g"]
        {
            let wanted = Flag::Codegen { opt: "target-cpu".into(), value: Some("x".into()) };
            assert_eq!(codegen_flags(&flags.replace(' ', "\x1f")), [wanted], "{flags}");
        }
        assert_eq!(codegen_flags(""), []);
    }

    /// Otherwise an upgrade would silently bring back the slow build.
    #[test]
    #[cfg(target_os = "linux")]
    fn the_script_fits_the_locked_rocksdb_and_no_other() {
        let lock = include_str!("../../Cargo.lock");
        let (_, locked) = lock.split_once("name = \"librocksdb-sys\"\nversion = \"").unwrap();
        let fits = |version| {
            let variables = [("CXX", "g++"), ("CARGO_PKG_NAME", "librocksdb-sys"), ("CARGO_PKG_VERSION", version)];
            Command::new(COMPILE).arg("--fits").envs(variables).status().unwrap().success()
        };
        assert!(fits(locked.split('"').next().unwrap()));
        assert!(!fits("0.20.0+12.0.0"));
    }
}
