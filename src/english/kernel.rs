//! Multiplies 8-bit inputs by 7-bit weights, which is most of the work of the parser and the transformer. The sums are
//! whole numbers, so every instruction set gives the same.

/// How many inputs are multiplied at once, so that each weight that is loaded serves several.
pub(super) const ROWS: usize = 4;
/// Outputs in a panel.
pub(super) const PANEL: usize = 16;

/// Four consecutive inputs' weights for each output of a panel: what one instruction multiplies.
pub(super) type Step = [i8; 4 * PANEL];

/// A linear layer. Output `j` is `sum · scales[j] + bias[j]`, and the outputs are a multiple of 64.
pub(super) struct Matrix<'a> {
    /// The steps of the first panel, then those of the second, and so on.
    pub panels: &'a [Step],
    pub scales: &'a [f32],
    pub bias: &'a [f32],
}

/// A number from -1 to 1 as an input. The layer's bias makes up for 128 standing for zero.
#[inline(always)]
pub(super) fn quantise(value: f32) -> u8 {
    // Adding 2²³ rounds to a whole number in the low bits. Unlike a cast, the compiler vectorises this.
    (value * 127.0 + (128.0 + 8_388_608.0)).to_bits() as u8
}

/// The scalar product, added up in the same order on every instruction set. The length is a multiple of 8.
#[inline(always)]
pub(super) fn dot<const LENGTH: usize>(a: &[f32; LENGTH], b: &[f32; LENGTH]) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum()
}

impl Matrix<'_> {
    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    pub fn inputs(&self) -> usize {
        4 * self.panels.len() / (self.outputs() / PANEL)
    }

    /// Writes a row of sums for each row of inputs. The number of rows is a multiple of [`ROWS`].
    pub fn multiply(&self, inputs: &[u8], sums: &mut [i32]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512vnni") {
            // SAFETY: the processor has the instructions that the function is compiled with.
            return unsafe { x86::avx512(self, inputs, sums) };
        } else if is_x86_feature_detected!("avx2") {
            // SAFETY: as above.
            return unsafe { x86::avx2(self, inputs, sums) };
        }
        self.portable(inputs, sums);
    }

    fn portable(&self, inputs: &[u8], sums: &mut [i32]) {
        self.each_tile(inputs, sums, |[panel], rows| {
            rows.map(|row| {
                let mut pairs = [0; 2 * PANEL];
                for (step, input) in panel.iter().zip(row) {
                    for (index, (sum, weights)) in pairs.iter_mut().zip(step.as_chunks::<2>().0).enumerate() {
                        let product = |at: usize| i16::from(weights[at]) * i16::from(input[index % 2 * 2 + at]);
                        *sum += i32::from(product(0) + product(1));
                    }
                }
                [std::array::from_fn(|output| pairs[2 * output] + pairs[2 * output + 1])]
            })
        });
    }

    /// Has `tile` multiply each few panels by each [`ROWS`] rows. The panels stay in the fastest cache meanwhile.
    #[inline(always)]
    fn each_tile<const PANELS: usize>(
        &self,
        inputs: &[u8],
        sums: &mut [i32],
        tile: impl Fn([&[Step]; PANELS], [&[[u8; 4]]; ROWS]) -> [[[i32; PANEL]; PANELS]; ROWS],
    ) {
        let (steps, outputs) = (self.inputs() / 4, self.outputs());
        for (group, panels) in self.panels.chunks_exact(PANELS * steps).enumerate() {
            let panels = std::array::from_fn(|panel| &panels[panel * steps..][..steps]);
            for (rows, sums) in inputs.as_chunks().0.chunks_exact(ROWS * steps).zip(sums.chunks_mut(ROWS * outputs)) {
                let tile = tile(panels, std::array::from_fn(|row| &rows[row * steps..][..steps]));
                for (row, sums) in tile.iter().zip(sums.chunks_exact_mut(outputs)) {
                    sums[group * PANELS * PANEL..][..PANELS * PANEL].copy_from_slice(row.as_flattened());
                }
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use itertools::izip;

    use super::{Matrix, ROWS};

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn avx512(matrix: &Matrix, inputs: &[u8], sums: &mut [i32]) {
        matrix.each_tile::<4>(inputs, sums, |panels, rows| {
            let mut sums = [[_mm512_setzero_si512(); 4]; ROWS];
            for (&a, &b, &c, &d, &e, &f, &g, &h) in
                izip!(panels[0], panels[1], panels[2], panels[3], rows[0], rows[1], rows[2], rows[3])
            {
                let weights: [__m512i; 4] = cast([a, b, c, d]);
                for (sums, input) in sums.iter_mut().zip(&[e, f, g, h]) {
                    let input = _mm512_set1_epi32(i32::from_le_bytes(*input));
                    for (sum, weights) in sums.iter_mut().zip(&weights) {
                        *sum = _mm512_dpbusd_epi32(*sum, input, *weights);
                    }
                }
            }
            cast(sums)
        });
    }

    #[target_feature(enable = "avx2")]
    pub fn avx2(matrix: &Matrix, inputs: &[u8], sums: &mut [i32]) {
        matrix.each_tile::<1>(inputs, sums, |[panel], rows| {
            let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
            for (&weights, &a, &b, &c, &d) in izip!(panel, rows[0], rows[1], rows[2], rows[3]) {
                let weights: [__m256i; 2] = cast(weights);
                for (sums, input) in sums.iter_mut().zip(&[a, b, c, d]) {
                    let input = _mm256_set1_epi32(i32::from_le_bytes(*input));
                    for (sum, weights) in sums.iter_mut().zip(&weights) {
                        let pairs = _mm256_maddubs_epi16(input, *weights);
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
                    }
                }
            }
            cast(sums)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_plain_sums() {
        let (rows, width, outputs) = (2 * ROWS, 12, 128);
        let mut random = fastrand::Rng::with_seed(1);
        // The extremes would overflow a pair of products if the weights had eight bits.
        let mut step = || std::array::from_fn(|_| [-63, 63, random.i8(-63..=63)][random.usize(..3)]);
        let panels = Vec::from_iter((0..outputs / PANEL * width / 4).map(|_| step())).leak();
        let matrix = Matrix { panels, scales: &[0.0; 128], bias: &[0.0; 128] };
        let inputs = Vec::from_iter((0..rows * width).map(|_| random.u8(..).max(255 * random.u8(..2))));
        let weight =
            |output: usize, at: usize| matrix.panels[(output / PANEL * width + at) / 4][output % PANEL * 4 + at % 4];
        let sum = |row: &[u8], output| (0..width).map(|at| i32::from(row[at]) * i32::from(weight(output, at))).sum();
        let expected: Vec<i32> = inputs.chunks(width).flat_map(|row| (0..outputs).map(move |j| sum(row, j))).collect();
        let check = |multiply: &dyn Fn(&mut [i32])| {
            let mut sums = vec![0; rows * outputs];
            multiply(&mut sums);
            assert_eq!(sums, expected);
        };
        check(&|sums| matrix.portable(&inputs, sums));
        check(&|sums| matrix.multiply(&inputs, sums));
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            check(&|sums| unsafe { x86::avx2(&matrix, &inputs, sums) });
        }
        assert_eq!([-1.0, 0.0, 0.499, 1.0].map(quantise), [1, 128, 191, 255]);
    }
}
