//! Living with `fork`.
//!
//! RocksDB starts its background threads once for the whole process, when it first opens anything. A forked child
//! inherits the list of those threads but not the threads. It can read, which needs none of them, but a flush would wait
//! for ever, and RocksDB's attempt to join them at exit can crash.

use std::process;
use std::sync::OnceLock;

use crate::support::error::{Error, Result};

/// The id of the process that has the threads.
static OWNER: OnceLock<u32> = OnceLock::new();

/// Notes that RocksDB is about to be used, and returns the process that has its threads.
pub(super) fn claim_threads() -> u32 {
    *OWNER.get_or_init(|| {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        skip_joining_in_forks();
        process::id()
    })
}

pub(super) fn require_threads() -> Result<()> {
    if claim_threads() == process::id() {
        return Ok(());
    }
    Err(Error::Unsupported(
        "this process is a fork of one that had opened a store, so it cannot write one; do that in \
         the parent, or start workers with spawn or forkserver"
            .into(),
    ))
}

/// Makes a forked child's `exit` end, with the same status, just before RocksDB would join its threads. glibc hands the
/// parent's thread handles to the child's own new threads, and joining one of those aborts the process.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn skip_joining_in_forks() {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }

    extern "C" fn end_fork(status: c_int, _: *mut c_void) {
        if OWNER.get().is_some_and(|&owner| owner != process::id()) {
            // SAFETY: a null stream means all of C's streams, which `exit` would have flushed too. `_exit` has no
            // preconditions.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status);
            }
        }
    }

    // This makes RocksDB register its exit handler. Handlers run in reverse order, so ours then runs first.
    drop(rocksdb::Options::default());
    // SAFETY: the handler lives as long as the program, and ignores its argument.
    unsafe { on_exit(end_fork, std::ptr::null_mut()) };
}
