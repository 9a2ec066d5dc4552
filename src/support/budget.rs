//! How much memory and how many threads an operation may use.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::support::error::{Error, Result};

pub(crate) const MIB: usize = 1 << 20;

/// The memory and threads that an operation may use.
///
/// Peak resident memory stays within the budget plus 32 MiB for the program itself.
///
/// ```
/// let budget = semlm::Budget::for_queries().with_memory(32 << 20).with_threads(1);
/// assert_eq!(budget.memory(), 32 << 20);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    memory: usize,
    threads: usize,
}

impl Budget {
    /// The smallest budget, in bytes. A smaller amount is raised to this.
    pub const MIN_MEMORY: usize = 4 * MIB;

    /// The default for queries: all cores, and 256 MiB or half of what the machine or cgroup allows, whichever is less.
    pub fn for_queries() -> Self {
        Self::within_machine(256 * MIB)
    }

    /// The default for writing: all cores, and 1 GiB or half of what the machine or cgroup allows, whichever is less.
    pub fn for_writing() -> Self {
        Self::within_machine(1024 * MIB)
    }

    fn within_machine(wanted: usize) -> Self {
        let mut system = sysinfo::System::new();
        system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
        let allowed = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Self { memory: wanted, threads }.with_memory((wanted as u64).min(allowed / 2) as usize)
    }

    /// This budget with another amount of memory, in bytes.
    #[must_use]
    pub fn with_memory(self, bytes: usize) -> Self {
        Self { memory: bytes.max(Self::MIN_MEMORY), ..self }
    }

    /// This budget with another number of threads, at least one.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// The memory, in bytes.
    pub fn memory(self) -> usize {
        self.memory
    }

    /// The number of threads.
    pub fn threads(self) -> usize {
        self.threads
    }

    /// Runs `work` with rayon held to this budget's threads. The pool lasts for the call alone, so a process that
    /// forks between calls inherits no dead workers.
    pub(crate) fn parallel<T: Send>(self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.thread_pool()?.install(work)
    }

    pub(crate) fn thread_pool(self) -> Result<rayon::ThreadPool> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        pool.map_err(|cause| Error::Usage(format!("cannot start {} threads: {cause}", self.threads)))
    }
}

/// The threads of the pool that this runs in, or 1 outside [`Budget::parallel`], where rayon would start its global
/// pool.
pub(crate) fn threads_here() -> usize {
    if rayon::current_thread_index().is_some() { rayon::current_num_threads() } else { 1 }
}

/// Runs two closures, at once if there are threads for it.
pub(crate) fn both<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    if threads_here() > 1 { rayon::join(a, b) } else { (a(), b()) }
}

/// Splits `0..items` into one range for each thread, runs `work` on each, and returns the results in order. No range is
/// shorter than `least`, unless it is the only one.
pub(crate) fn map_parts<T: Send>(
    items: usize,
    least: usize,
    work: impl Fn(Range<usize>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let parts = (items / least).clamp(1, threads_here());
    let part = |part| work(items * part / parts..items * (part + 1) / parts);
    if parts == 1 { Ok(vec![part(0)?]) } else { (0..parts).into_par_iter().with_max_len(1).map(part).collect() }
}

/// Runs `work` on each item, as threads come free.
pub(crate) fn for_each_item<T: Send>(items: Vec<T>, work: impl Fn(T) -> Result<()> + Sync) -> Result<()> {
    if items.len().min(threads_here()) < 2 {
        return items.into_iter().try_for_each(work);
    }
    items.into_par_iter().with_max_len(1).try_for_each(&work)
}

/// Asks for huge pages behind a large buffer that is yet to be filled. Scattered access to it then misses the TLB far
/// less, and filling it takes fewer faults.
#[cfg(target_os = "linux")]
pub(crate) fn prefer_huge_pages<T>(buffer: &mut Vec<T>) {
    const PAGE_BYTES: usize = 4096;
    let (bytes, start) = (buffer.capacity() * size_of::<T>(), buffer.as_mut_ptr().cast::<libc::c_void>());
    if bytes >= 4 * MIB {
        let before = start.addr() % PAGE_BYTES;
        // SAFETY: the advice changes how these mapped pages are backed, never what they hold.
        unsafe { libc::madvise(start.wrapping_byte_sub(before), before + bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn prefer_huge_pages<T>(_: &mut Vec<T>) {}

/// Frees a large buffer, and hands its memory back to the system. The allocator would keep it for the thread that made it,
/// while the next batch may fall to another. A pool's only thread does use it again.
#[cfg(target_os = "linux")]
pub(crate) fn discard<T>(mut buffer: Vec<T>) {
    /// A multiple of any page size.
    const STEP: usize = 64 << 10;
    buffer.clear();
    let start = buffer.as_mut_ptr().cast::<libc::c_void>();
    let before = start.addr().wrapping_neg() % STEP;
    let bytes = (buffer.capacity() * size_of::<T>()).saturating_sub(before) / STEP * STEP;
    if bytes > 2 * STEP && (rayon::current_thread_index().is_none() || threads_here() > 1) {
        // SAFETY: these whole pages lie within the buffer, which holds no items and is not read again.
        unsafe { libc::madvise(start.wrapping_byte_add(before), bytes, libc::MADV_DONTNEED) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn discard<T>(_: Vec<T>) {}

/// A vector of `length` items that will be accessed at random, and so is backed by huge pages.
pub(crate) fn scattered<T>(length: usize, item: impl FnMut() -> T) -> Vec<T> {
    let mut buffer = Vec::with_capacity(length);
    prefer_huge_pages(&mut buffer);
    buffer.resize_with(length, item);
    buffer
}

/// Locks a mutex, even a poisoned one: the thread that panicked reports that itself, so the others carry on.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
