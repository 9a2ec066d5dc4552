//! Writes seeded synthetic text, a sentence a line, for benchmarks that are larger than any corpus at hand.
//!
//! Usage: `synthetic-text WORDS SEED`. Texts of different seeds are in the same language, so one can test a model of
//! another.
//!
//! Every context of up to four words has its own endless list of successors, which a hash of the context fixes. A word
//! is drawn by choosing a length of context, and then a place in that context's list by a power law. So common phrases
//! recur, and new words and n-grams never stop coming, as in real text.

use std::io::{BufWriter, Write, stdout};
use std::process::ExitCode;

const MEAN_SENTENCE: f64 = 23.0;
/// For contexts of 0 to 4 words: the share of draws, and how fast the chance of a place in the list falls.
const CONTEXTS: [(f64, f64); 5] = [(0.20, 0.0), (0.42, 0.42), (0.22, 1.0), (0.10, 2.0), (0.06, 4.0)];
/// Ranks up to this one follow Zipf's law. Rarer words thin out faster, which gives Heaps's law.
const COMMON_WORDS: f64 = 12_000.0;
const COMMON_SHARE: f64 = 0.86;
const RARE_SLOPE: f64 = 0.62;

/// The output function of SplitMix64.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A number above 0, and at most 1.
fn fraction(bits: u64) -> f64 {
    ((bits >> 11) + 1) as f64 / (1u64 << 53) as f64
}

fn word_rank(chance: f64) -> u64 {
    if chance < COMMON_SHARE {
        return COMMON_WORDS.powf(chance / COMMON_SHARE) as u64;
    }
    (COMMON_WORDS * ((1.0 - chance) / (1.0 - COMMON_SHARE)).powf(-1.0 / RARE_SLOPE)) as u64
}

struct Language {
    state: u64,
}

impl Language {
    fn draw(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        fraction(mix(self.state))
    }

    /// `history` starts with the latest word.
    fn next_word(&mut self, history: &[u64; 4]) -> u64 {
        let mut left = self.draw();
        let length = CONTEXTS.iter().take(4).take_while(|(share, _)| {
            left -= share;
            left > 0.0
        });
        let length = length.count();
        if length == 0 {
            return word_rank(self.draw());
        }
        let place = self.draw().powf(-1.0 / CONTEXTS[length].1) as u64;
        word_rank(fraction(history[..length].iter().fold(mix(place), |hash, word| mix(hash ^ word).wrapping_add(1))))
    }
}

/// Commoner words are shorter.
fn spell(mut rank: u64, line: &mut Vec<u8>) {
    while rank > 0 {
        line.extend([b"bcdfghklmnprstvz"[(rank % 16) as usize], b"aeio"[(rank / 16 % 4) as usize]]);
        rank /= 64;
    }
}

fn write_text(words: u64, seed: u64) -> std::io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 20, stdout().lock());
    let (mut language, mut line, mut written) = (Language { state: mix(seed) }, Vec::new(), 0);
    while written < words {
        let length = 1 + (-(language.draw() * language.draw()).ln() * MEAN_SENTENCE / 2.0) as u64;
        let mut history = [0; 4];
        line.clear();
        for place in 1..=length {
            history = [language.next_word(&history), history[0], history[1], history[2]];
            spell(history[0], &mut line);
            line.push(if place == length { b'\n' } else { b' ' });
        }
        out.write_all(&line)?;
        written += length;
    }
    out.flush()
}

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|word| word.parse()).collect();
    let outcome = match numbers.as_deref() {
        Ok(&[words, seed]) => write_text(words, seed).map_err(|error| error.to_string()),
        _ => Err("usage: synthetic-text WORDS SEED".to_owned()),
    };
    outcome.map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
