//! The loss of negative sampling and its slope, for all of a hidden vector's output vectors at once.

use std::f32::consts::{LN_2, LOG2_E};
use std::slice::{from_mut, from_ref};

use bytemuck::cast;
use pulp::Simd;

use super::kernel::{LANES, Line, ROUNDER, registers, registers_mut};

/// The lanes of a line that are in use: the true unit's, and then the noise's.
pub(super) const OUTPUTS: usize = 6;

/// A sum of losses −ln σ(x), kept as products of 1 + e⁻ˣ so that nearly all logarithms are saved.
pub(super) struct Logistic {
    /// Each product is a mantissa, from 1 to 2, times two to an exponent.
    mantissas: Line,
    exponents: Line,
}

impl Logistic {
    pub fn new() -> Self {
        Self { mantissas: Line([1.0; LANES]), exponents: Line::default() }
    }

    /// In nats. It is NaN once a product was not finite.
    pub fn loss(&self) -> f64 {
        let ln =
            |i: usize| f64::from(self.mantissas.0[i]).ln() + f64::from(self.exponents.0[i]) * std::f64::consts::LN_2;
        (0..OUTPUTS).map(ln).sum()
    }

    /// Adds the loss −ln σ(sign · product) of each lane, and replaces the product by −rate times that loss's slope.
    /// A sign is 1 or −1, or else 0 to leave its lane out.
    #[inline(always)]
    pub fn descend<S: Simd>(&mut self, simd: S, products: &mut Line, signs: &Line, rate: f32) {
        let (one, zero) = (simd.splat_f32s(1.0), simd.splat_f32s(0.0));
        let products = registers_mut::<S>(from_mut(products));
        let mantissas = registers_mut::<S>(from_mut(&mut self.mantissas));
        let exponents = registers_mut::<S>(from_mut(&mut self.exponents));
        for i in 0..OUTPUTS.div_ceil(S::F32_LANES) {
            let (product, sign) = (products[i], registers::<S>(from_ref(signs))[i]);
            let twos = simd.mul_f32s(product, simd.mul_f32s(sign, simd.splat_f32s(-LOG2_E)));
            // The floor keeps subnormal numbers, slow on many processors, out of the steps.
            let twos = simd.min_f32s(simd.max_f32s(twos, simd.splat_f32s(-30.0)), simd.splat_f32s(15.0));
            let signed_odds = simd.mul_f32s(exp2(simd, twos), sign);
            let inverse_chance = simd.mul_add_e_f32s(signed_odds, sign, one);
            products[i] = simd.div_f32s(simd.mul_f32s(signed_odds, simd.splat_f32s(rate)), inverse_chance);

            let bits: S::u32s = cast(simd.mul_f32s(mantissas[i], inverse_chance));
            mantissas[i] = cast(simd.or_u32s(simd.and_u32s(bits, simd.splat_u32s((1 << 23) - 1)), cast(one)));
            // The exponent's bits become a float by way of the rounder's mantissa.
            let exponent = simd.wrapping_dyn_shr_u32s(bits, simd.splat_u32s(23));
            let exponent = cast(simd.add_u32s(exponent, simd.splat_u32s(ROUNDER.to_bits() - 127)));
            let exponent = simd.sub_f32s(exponent, simd.splat_f32s(ROUNDER));
            // Zero times the product carries on a NaN that the clamp hid.
            exponents[i] = simd.add_f32s(exponents[i], simd.mul_add_e_f32s(zero, product, exponent));
        }
    }
}

/// 2ˣ for x within ±126, to about four digits.
#[inline(always)]
fn exp2<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let rounded = simd.add_f32s(x, simd.splat_f32s(ROUNDER));
    let rest = simd.sub_f32s(x, simd.sub_f32s(rounded, simd.splat_f32s(ROUNDER)));
    let mut series = simd.splat_f32s(LN_2 * LN_2 * LN_2 * LN_2 / 24.0);
    for factor in [LN_2 * LN_2 * LN_2 / 6.0, LN_2 * LN_2 / 2.0, LN_2, 1.0] {
        series = simd.mul_add_e_f32s(series, rest, simd.splat_f32s(factor));
    }
    cast(simd.add_u32s(cast(series), simd.wrapping_dyn_shl_u32s(cast(rounded), simd.splat_u32s(23))))
}

#[cfg(test)]
mod tests {
    use pulp::WithSimd;

    use super::super::kernel::on_each_instruction_set;
    use super::*;

    #[derive(Clone, Copy)]
    struct AgainstFormulas;

    impl WithSimd for AgainstFormulas {
        type Output = ();

        fn with_simd<S: Simd>(self, simd: S) {
            let (mut logistic, mut loss) = (Logistic::new(), 0.0);
            let signs = Line(std::array::from_fn(|i| [1.0, -1.0, 0.0][i % 3]));
            for product in (-1000..1000).map(|step| step as f32 / 100.0) {
                let mut steps = Line([product; LANES]);
                logistic.descend(simd, &mut steps, &signs, 0.5);
                for (step, sign) in steps.0.into_iter().zip(signs.0).take(OUTPUTS) {
                    let wanted = 0.5 * sign / (1.0 + (sign * product).exp());
                    assert!((step - wanted).abs() <= 1e-4 * wanted.abs(), "{simd:?}: {step} is not {wanted}");
                    loss += f64::from(sign.abs() * (-sign * product).exp().ln_1p());
                }
            }
            assert!((logistic.loss() / loss - 1.0).abs() < 1e-5);
            for (product, is_finite) in [(1e30, true), (-1e30, true), (f32::INFINITY, false), (f32::NAN, false)] {
                let mut logistic = Logistic::new();
                logistic.descend(simd, &mut Line([product; LANES]), &signs, 0.5);
                assert_eq!(logistic.loss().is_finite(), is_finite, "{simd:?}: {product}");
            }
        }
    }

    #[test]
    fn slopes_and_losses_agree_with_their_formulas() {
        on_each_instruction_set(AgainstFormulas);
    }
}
