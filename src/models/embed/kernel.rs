//! Vector arithmetic, generic over the instruction set that `pulp` picks at run time.
//!
//! Everything here must be inlined into a function that `pulp::Arch::dispatch` compiles with that instruction set.
//! Vectors are whole cache lines, padded with zeros, so no loop has a remainder.

use std::slice::{from_mut, from_ref};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use pulp::Simd;

/// Numbers in a [`Line`].
pub(super) const LANES: usize = 16;

/// One cache line of a vector: a whole number of registers on every instruction set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Line(pub [f32; LANES]);

pub(super) fn floats(lines: &[Line]) -> &[f32] {
    cast_slice(lines)
}

pub(super) fn floats_mut(lines: &mut [Line]) -> &mut [f32] {
    cast_slice_mut(lines)
}

#[inline(always)]
pub(super) fn registers<S: Simd>(lines: &[Line]) -> &[S::f32s] {
    cast_slice(lines)
}

#[inline(always)]
pub(super) fn registers_mut<S: Simd>(lines: &mut [Line]) -> &mut [S::f32s] {
    cast_slice_mut(lines)
}

/// The scalar product of two slices of any one length.
#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (S::as_simd_f32s(a), S::as_simd_f32s(b));
    let ((a_fours, a), (b_fours, b)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    // Four sums hide the latency of a multiply-add.
    let mut sums = [simd.splat_f32s(0.0); 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for i in 0..4 {
            sums[i] = simd.mul_add_e_f32s(a[i], b[i], sums[i]);
        }
    }
    for (&a, &b) in a.iter().zip(b) {
        sums[0] = simd.mul_add_e_f32s(a, b, sums[0]);
    }
    let mut sum = simd.reduce_sum_f32s(simd.add_f32s(simd.add_f32s(sums[0], sums[1]), simd.add_f32s(sums[2], sums[3])));
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum += a * b;
    }
    sum
}

/// `sum += scale · x`
#[inline(always)]
pub(super) fn add_scaled<S: Simd>(simd: S, sum: &mut [Line], scale: f32, x: &[Line]) {
    let scale = simd.splat_f32s(scale);
    for (sum, &x) in registers_mut::<S>(sum).iter_mut().zip(registers::<S>(x)) {
        *sum = simd.mul_add_e_f32s(scale, x, *sum);
    }
}

/// `sum += a ⊙ b`
#[inline(always)]
pub(super) fn add_product<S: Simd>(simd: S, sum: &mut [Line], a: &[Line], b: &[Line]) {
    for ((sum, &a), &b) in registers_mut::<S>(sum).iter_mut().zip(registers::<S>(a)).zip(registers::<S>(b)) {
        *sum = simd.mul_add_e_f32s(a, b, *sum);
    }
}

/// `x ⊙= factors`
#[inline(always)]
pub(super) fn multiply<S: Simd>(simd: S, x: &mut [Line], factors: &[Line]) {
    for (x, &factor) in registers_mut::<S>(x).iter_mut().zip(registers::<S>(factors)) {
        *x = simd.mul_f32s(*x, factor);
    }
}

/// `a + b`
#[inline(always)]
pub(super) fn sum<S: Simd>(simd: S, mut a: Line, b: Line) -> Line {
    for (a, &b) in registers_mut::<S>(from_mut(&mut a)).iter_mut().zip(registers::<S>(from_ref(&b))) {
        *a = simd.add_f32s(*a, b);
    }
    a
}

/// The sum of a line's numbers.
#[inline(always)]
pub(super) fn total<S: Simd>(simd: S, line: Line) -> f32 {
    let registers = registers::<S>(from_ref(&line));
    let mut sum = registers[0];
    for &register in &registers[1..] {
        sum = simd.add_f32s(sum, register);
    }
    simd.reduce_sum_f32s(sum)
}

/// The left factor of a matrix product: numbers in rows of some length, taken as they are or transposed.
#[derive(Clone, Copy)]
pub(super) enum Factor<'a> {
    Rows(&'a [f32], usize),
    Columns(&'a [f32], usize),
}

/// `sum += left × right`, where the rows of `sum` and `right` are `lines` long.
///
/// These matrices stay in cache, where a general routine spends as long repacking them as multiplying.
#[inline(always)]
pub(super) fn add_matrix_product<S: Simd>(simd: S, sum: &mut [Line], left: Factor, right: &[Line], lines: usize) {
    /// Six lines of sums, a line of `right` and one number of `left` fill AVX2's sixteen registers.
    const TILE: usize = 6;
    let tiled = sum.len() / lines / TILE * TILE;
    for first in (0..tiled).step_by(TILE) {
        add_product_rows::<S, TILE>(simd, sum, first, left, right, lines);
    }
    for row in tiled..sum.len() / lines {
        add_product_rows::<S, 1>(simd, sum, row, left, right, lines);
    }
}

#[inline(always)]
fn add_product_rows<S: Simd, const N: usize>(
    simd: S,
    sum: &mut [Line],
    first: usize,
    left: Factor,
    right: &[Line],
    lines: usize,
) {
    let depth = right.len() / lines;
    for column in 0..lines {
        let mut tile = [Line::default(); N];
        match left {
            Factor::Rows(left, length) => {
                let rows: [_; N] = std::array::from_fn(|i| &left[(first + i) * length..][..depth]);
                for (k, right) in (0..depth).zip(right.chunks_exact(lines)) {
                    for i in 0..N {
                        add_scaled(simd, from_mut(&mut tile[i]), rows[i][k], from_ref(&right[column]));
                    }
                }
            }
            Factor::Columns(left, length) => {
                for (left, right) in left.chunks_exact(length).zip(right.chunks_exact(lines)) {
                    let left = &left[first..first + N];
                    for i in 0..N {
                        add_scaled(simd, from_mut(&mut tile[i]), left[i], from_ref(&right[column]));
                    }
                }
            }
        }
        for i in 0..N {
            add_scaled(simd, from_mut(&mut sum[(first + i) * lines + column]), 1.0, from_ref(&tile[i]));
        }
    }
}

/// Writes `vector` down one column of a matrix whose rows are `lines` long.
#[inline(always)]
pub(super) fn set_column(matrix: &mut [Line], lines: usize, column: usize, vector: &[f32]) {
    for (row, &value) in floats_mut(matrix).chunks_exact_mut(lines * LANES).zip(vector) {
        row[column] = value;
    }
}

/// Adding it to a small number leaves the nearest integer in the low bits of the mantissa.
pub(super) const ROUNDER: f32 = 12_582_912.0;

/// eˣ for x up to 87, to about seven digits, in a form that the compiler vectorises. It is zero below −60, which keeps
/// subnormal numbers, slow on many processors, out of the products that follow.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    /// ln 2, split so that its first part times a small integer is exact.
    const LN_2: (f32, f32) = (355.0 / 512.0, -2.121_944_4e-4);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let r = x - twos * LN_2.0 - twos * LN_2.1;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    let power = f32::from_bits((rounded.to_bits() << 23).wrapping_add(1f32.to_bits()));
    if x < -60.0 { 0.0 } else { series * power }
}

/// The greatest of `floor` and `values`.
#[inline(always)]
pub(super) fn max<S: Simd>(simd: S, floor: f32, values: &[f32]) -> f32 {
    let (whole, rest) = S::as_simd_f32s(values);
    let mut greatest = simd.splat_f32s(floor);
    for &value in whole {
        greatest = simd.max_f32s(greatest, value);
    }
    rest.iter().copied().fold(simd.reduce_max_f32s(greatest), f32::max)
}

/// Replaces each value by e^(value − shift), and returns their sum.
#[inline(always)]
pub(super) fn exponentiate<S: Simd>(simd: S, values: &mut [f32], shift: f32) -> f32 {
    for value in values.iter_mut() {
        *value = exp(*value - shift);
    }
    let (whole, rest) = S::as_simd_f32s(values);
    let mut sum = simd.splat_f32s(0.0);
    for &value in whole {
        sum = simd.add_f32s(sum, value);
    }
    simd.reduce_sum_f32s(sum) + rest.iter().sum::<f32>()
}

/// Asks the processor to fetch the cache line at `address`.
#[inline(always)]
pub(super) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch is a hint that neither reads nor faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::without_provenance(address));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that neither reads nor faults, whatever the address.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nomem, nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// Runs a test without SIMD, and with each instruction set that this processor has.
#[cfg(test)]
pub(super) fn on_each_instruction_set(test: impl pulp::WithSimd<Output = ()> + Copy) {
    pulp::Arch::Scalar.dispatch(test);
    pulp::Arch::new().dispatch(test);
    #[cfg(target_arch = "x86_64")]
    if let (pulp::Arch::V4(_), Some(avx2)) = (pulp::Arch::new(), pulp::x86::V3::try_new()) {
        pulp::Arch::V3(avx2).dispatch(test);
    }
}

#[cfg(test)]
mod tests {
    use pulp::WithSimd;

    use super::*;

    fn random(rng: &mut fastrand::Rng, lines: usize) -> Vec<Line> {
        (0..lines).map(|_| Line(std::array::from_fn(|_| rng.f32() - 0.5))).collect()
    }

    #[track_caller]
    fn assert_close(found: &[f32], wanted: impl IntoIterator<Item = f32>) {
        for (found, wanted) in itertools::zip_eq(found, wanted) {
            assert!((found - wanted).abs() <= 1e-5 * (1.0 + wanted.abs()), "{found} is not {wanted}");
        }
    }

    fn plain_dot(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    #[derive(Clone, Copy)]
    struct AgainstPlainLoops;

    impl WithSimd for AgainstPlainLoops {
        type Output = ();

        fn with_simd<S: Simd>(self, simd: S) {
            let rng = &mut fastrand::Rng::with_seed(1);
            for length in [1, 7, 8, 9, 31, 33, 65, 150] {
                let (a, b) = (random(rng, 10), random(rng, 10));
                let (a, b) = (&floats(&a)[1..=length], &floats(&b)[..length]);
                assert_close(&[dot(simd, a, b)], [plain_dot(a, b)]);
                assert_eq!(max(simd, -9.0, a), a.iter().copied().fold(-9.0, f32::max));
                let mut powers = a.to_vec();
                let sum = exponentiate(simd, &mut powers, 0.5);
                assert_close(&powers, a.iter().map(|x| (x - 0.5).exp()));
                assert_close(&[sum], [powers.iter().sum()]);
            }
            for lines in [1, 3, 19] {
                let (a, b, mut sum) = (random(rng, lines), random(rng, lines), random(rng, lines));
                let wanted: Vec<f32> = itertools::izip!(floats(&sum), floats(&a), floats(&b))
                    .map(|(s, a, b)| (s + 0.3 * a + a * b) * b)
                    .collect();
                add_scaled(simd, &mut sum, 0.3, &a);
                add_product(simd, &mut sum, &a, &b);
                multiply(simd, &mut sum, &b);
                assert_close(floats(&sum), wanted);

                assert_close(floats(&[super::sum(simd, a[0], b[0])]), a[0].0.iter().zip(b[0].0).map(|(a, b)| a + b));
                assert_close(&[total(simd, a[0])], [a[0].0.iter().sum()]);

                let (width, rows, depth) = (lines * LANES, 13, 7);
                let (left, right) = (random(rng, rows), random(rng, depth * lines));
                let left = floats(&left);
                for (factor, strides) in [(Factor::Rows(left, 9), (9, 1)), (Factor::Columns(left, 15), (1, 15))] {
                    let mut sum = random(rng, rows * lines);
                    let term = |i, j, k| left[i * strides.0 + k * strides.1] * floats(&right)[k * width + j];
                    let entry = |(at, old): (usize, &f32)| {
                        old + (0..depth).map(|k| term(at / width, at % width, k)).sum::<f32>()
                    };
                    let wanted: Vec<f32> = floats(&sum).iter().enumerate().map(entry).collect();
                    add_matrix_product(simd, &mut sum, factor, &right, lines);
                    assert_close(floats(&sum), wanted);
                }
            }
        }
    }

    #[test]
    fn kernels_agree_with_plain_loops_at_awkward_lengths() {
        on_each_instruction_set(AgainstPlainLoops);
    }

    #[test]
    fn exp_is_accurate_over_its_range() {
        for x in (-6000..8700).map(|step| step as f32 / 100.0) {
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 5e-7, "{x}");
        }
        assert_eq!((exp(-61.0), exp(f32::NEG_INFINITY)), (0.0, 0.0));
    }
}
