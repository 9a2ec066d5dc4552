//! Records that threads read and write at once, without locks (Hogwild; Niu et al. 2011).
//!
//! Every number is a relaxed atomic. So a thread may see part of another's step, or undo it, which gradient descent
//! forgives, but there is no data race. Rust moves atomics one by one, so whole registers go through one instruction
//! of assembly. That does nothing that a relaxed load or store of each number could not: it splits no aligned number.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use std::any::TypeId;
use std::slice::{from_mut, from_ref};
use std::sync::atomic::{AtomicU32, Ordering};

use bytemuck::{cast, cast_slice, cast_slice_mut};
use pulp::Simd;

use super::kernel::{LANES, Line, registers, registers_mut};
use super::parameters::Sharing;

/// A [`Line`] that other threads may be changing.
#[repr(C, align(64))]
pub(super) struct SharedLine([AtomicU32; LANES]);

pub(super) type Vector<'a> = &'a [SharedLine];

pub(super) struct Shared<'a> {
    records: &'a [SharedLine],
    /// The lines in a vector.
    lines: usize,
}

impl<'a> Sharing<'a> for Shared<'a> {
    fn new(records: &'a mut [Line], lines: usize) -> Self {
        // SAFETY: both kinds of line have one size and alignment, and any bits are valid in either. The exclusive
        // borrow keeps out every access that is not atomic.
        let records = unsafe { std::slice::from_raw_parts(records.as_mut_ptr().cast::<SharedLine>(), records.len()) };
        Self { records, lines }
    }
}

impl<'a> Shared<'a> {
    #[inline(always)]
    pub fn input(&self, slot: u32) -> Vector<'a> {
        &self.records[slot as usize * (2 * self.lines + 1)..][..self.lines]
    }

    #[inline(always)]
    pub fn output(&self, slot: u32) -> Vector<'a> {
        &self.records[slot as usize * (2 * self.lines + 1) + self.lines..][..self.lines]
    }
}

/// How many registers a line fills.
#[inline(always)]
pub(super) const fn parts<S: Simd>() -> usize {
    LANES / S::F32_LANES
}

/// Reads a register's worth of a line.
///
/// # Safety
/// The vector has that line, and `part` is less than [`parts`].
#[inline(always)]
pub(super) unsafe fn load_part<S: Simd>(simd: S, vector: Vector, line: usize, part: usize) -> S::f32s {
    debug_assert!(line < vector.len() && part < parts::<S>());
    let (start, bytes) = (vector.as_ptr(), line * size_of::<Line>() + part * size_of::<S::f32s>());
    // SAFETY: a value of `S` exists only if the processor has its instructions. The caller vouches for the place.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if is::<S, pulp::x86::V3>() {
            return cast(avx::load(start, bytes));
        } else if is::<S, pulp::x86::V4>() {
            return cast(avx512::load(start, bytes));
        }
        #[cfg(target_arch = "aarch64")]
        if is::<S, pulp::aarch64::Neon>() {
            return cast(neon::load(start, bytes));
        }
    }
    let mut value = simd.splat_f32s(0.0);
    for (bits, number) in cast_slice_mut(from_mut(&mut value)).iter_mut().zip(&vector[line].0[part * S::F32_LANES..]) {
        *bits = number.load(Ordering::Relaxed);
    }
    value
}

/// Writes a register's worth of a line.
///
/// # Safety
/// The vector has that line, and `part` is less than [`parts`].
#[inline(always)]
pub(super) unsafe fn store_part<S: Simd>(_: S, vector: Vector, line: usize, part: usize, value: S::f32s) {
    debug_assert!(line < vector.len() && part < parts::<S>());
    let (start, bytes) = (vector.as_ptr(), line * size_of::<Line>() + part * size_of::<S::f32s>());
    // SAFETY: a value of `S` exists only if the processor has its instructions. The caller vouches for the place.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if is::<S, pulp::x86::V3>() {
            return avx::store(start, bytes, cast(value));
        } else if is::<S, pulp::x86::V4>() {
            return avx512::store(start, bytes, cast(value));
        }
        #[cfg(target_arch = "aarch64")]
        if is::<S, pulp::aarch64::Neon>() {
            return neon::store(start, bytes, cast(value));
        }
    }
    for (&bits, number) in cast_slice(from_ref(&value)).iter().zip(&vector[line].0[part * S::F32_LANES..]) {
        number.store(bits, Ordering::Relaxed);
    }
}

/// # Safety
/// The vector has that line.
#[inline(always)]
pub(super) unsafe fn load<S: Simd>(simd: S, vector: Vector, line: usize) -> Line {
    let mut value = Line::default();
    for (part, register) in registers_mut::<S>(from_mut(&mut value)).iter_mut().enumerate() {
        // SAFETY: the caller vouches for the line, and this is one of its parts.
        *register = unsafe { load_part(simd, vector, line, part) };
    }
    value
}

/// # Safety
/// The vector has that line.
#[inline(always)]
pub(super) unsafe fn store<S: Simd>(simd: S, vector: Vector, line: usize, value: Line) {
    for (part, &register) in registers::<S>(from_ref(&value)).iter().enumerate() {
        // SAFETY: the caller vouches for the line, and this is one of its parts.
        unsafe { store_part(simd, vector, line, part, register) };
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn is<S: Simd, Other: Simd>() -> bool {
    TypeId::of::<S>() == TypeId::of::<Other>()
}

/// An instruction set's `load` and `store`, whose callers vouch that the register's place lies in a [`Vector`] and is
/// aligned. The place is a start plus some bytes, so that one counter steps through all the vectors of a loop.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! moves {
    ($module:ident, $feature:literal, $register:ty, $class:ident, $load:literal, $store:literal) => {
        mod $module {
            use std::arch::asm;

            #[inline]
            #[target_feature(enable = $feature)]
            pub unsafe fn load(start: *const super::SharedLine, bytes: usize) -> $register {
                let value;
                // SAFETY: this reads only the caller's place.
                unsafe {
                    asm!($load, out($class) value, in(reg) start, in(reg) bytes, options(readonly, nostack, preserves_flags));
                }
                value
            }

            #[inline]
            #[target_feature(enable = $feature)]
            pub unsafe fn store(start: *const super::SharedLine, bytes: usize, value: $register) {
                // SAFETY: this writes only the caller's place, whose numbers are atomics.
                unsafe {
                    asm!($store, in($class) value, in(reg) start, in(reg) bytes, options(nostack, preserves_flags));
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
moves!(avx, "avx", std::arch::x86_64::__m256, ymm_reg, "vmovaps {0}, [{1} + {2}]", "vmovaps [{1} + {2}], {0}");
#[cfg(target_arch = "x86_64")]
moves!(avx512, "avx512f", std::arch::x86_64::__m512, zmm_reg, "vmovaps {0}, [{1} + {2}]", "vmovaps [{1} + {2}], {0}");
#[cfg(target_arch = "aarch64")]
moves!(neon, "neon", std::arch::aarch64::float32x4_t, vreg, "ldr {0:q}, [{1}, {2}]", "str {0:q}, [{1}, {2}]");
