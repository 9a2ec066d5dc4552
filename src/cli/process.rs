//! Settings of the whole process, which only the command may change.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
#[cfg(store)]
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::support::error::AtPath;
use crate::{Monitor, Result};

/// The first signal asks for a clean stop. A second ends the process at once, which loses only the batch at hand.
#[cfg(store)]
pub(super) fn stop_on_signals(monitor: &Monitor) -> Result<()> {
    [SIGINT, SIGTERM].into_iter().try_for_each(|signal| {
        signal_hook::flag::register_conditional_default(signal, monitor.stop_flag())
            .and_then(|_| signal_hook::flag::register(signal, monitor.stop_flag()))
            .map(drop)
            .at("the signal handler")
    })
}

/// By default glibc keeps freed blocks of up to 32 MiB, so that one stage's buffers would count against the next.
pub(super) fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this only sets a threshold of the allocator, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// glibc reserves 64 MiB of address space for each thread's allocations, which `ulimit -v` counts although it is not used.
pub(super) fn fit_address_space_limit() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if getrlimit(Resource::As).current.is_some() {
        // SAFETY: this only sets a limit of the allocator, under the allocator's own lock.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

/// Past a file-size limit, a write then fails as on a full disk.
pub(super) fn survive_file_size_limit() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// A reader holds every model's tables open, and a store of many models has more than the usual soft limit of 1,024.
pub(super) fn allow_many_open_files() {
    const WANTED: u64 = 1 << 16;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.map(|current| current.max(maximum.unwrap_or(WANTED).min(WANTED)));
    // If this is refused, opening says so when it matters.
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}
