//! Reading a page whose keys are lists of ids, in either coding: [by bytes](super::gram_page) or
//! [packed](super::packed_page). Both walk the trie of their keys, from restarts that are coded alike.

use std::hint::select_unpredictable;

use super::gram_page::{MAX_GRAM, WIDE_STEP, class};
use super::packed_page::{PACKED, Packing, bits_at};
use super::restarts::{self, Heads};
use super::varint::{self, word};
use super::{Numbers, Page, malformed_page};
use crate::support::error::Result;

#[derive(Default)]
pub(crate) struct GramPage {
    /// The page and eight zeros, so that a word can be read anywhere in it.
    bytes: Vec<u8>,
    shortest: usize,
    is_packed: bool,
    packing: Packing,
    /// Where the entries end and the restart list begins.
    end: usize,
    restarts: usize,
    heads: Heads,
    next_restart: usize,
    /// Where the next node starts, the current value, and the next restart. In a packed page these count bits.
    at: usize,
    value_at: usize,
    block_end: usize,
    key: [u32; MAX_GRAM],
    length: usize,
    /// How the value is coded: a class, or in a packed page the widths of its numbers.
    class: u8,
    widths: [u8; 2],
}

#[inline(always)]
fn head_of(first: u32, second: u32) -> u64 {
    u64::from(first) << 32 | u64::from(second)
}

#[inline(always)]
fn restart_at(bytes: &[u8], end: usize, restart: usize) -> usize {
    (word(bytes, end + 2 * restart) as usize & 0xffff).min(end)
}

impl GramPage {
    fn is_reached(&self, restart: usize, target: &[u32]) -> bool {
        let mut at = restart_at(&self.bytes, self.end, restart);
        let length = usize::from(self.bytes[at] & 7) + 1;
        at += 1;
        for &wanted in &target[..length.min(target.len())] {
            let id = varint::read_id(&self.bytes, &mut at);
            if id != wanted {
                return id < wanted;
            }
        }
        length <= target.len()
    }

    /// Moves to the last restart that is not beyond `target`, if that is ahead.
    #[inline(always)]
    fn pass_restarts(&mut self, target: &[u32]) {
        let (bytes, end) = (&self.bytes[..], self.end);
        self.heads.fill(|| {
            (0..self.restarts).map(|restart| {
                let start = restart_at(bytes, end, restart);
                let mut at = start + 1;
                let [first, second] = [(); 2].map(|()| varint::read_id(bytes, &mut at));
                head_of(first, if bytes[start] & 7 == 0 { 0 } else { second })
            })
        });
        let [first, second] = [0, 1].map(|depth| target.get(depth).copied().unwrap_or(0));
        let is_reached = |restart| self.is_reached(restart, target);
        let beyond = self.heads.first_beyond(self.next_restart, head_of(first, second), is_reached);
        if beyond > self.next_restart {
            self.next_restart = beyond - 1;
            self.enter_restart();
        }
    }

    /// Moves to the next restart, if there is one.
    #[inline]
    fn enter_restart(&mut self) -> bool {
        if self.next_restart >= self.restarts {
            return false;
        }
        let bytes = &self.bytes[..];
        let mut at = restart_at(bytes, self.end, self.next_restart);
        self.next_restart += 1;
        let is_last = self.next_restart == self.restarts;
        self.block_end = if is_last { self.end } else { restart_at(bytes, self.end, self.next_restart) };
        let header = bytes[at];
        at += 1;
        self.length = usize::from(header & 7) + 1;
        for id in &mut self.key[..self.length] {
            *id = varint::read_id(bytes, &mut at);
        }
        if self.is_packed {
            self.block_end *= 8;
            self.read_packed(self.length - 1, 8 * at);
        } else {
            self.pass_value(header >> 5, at);
        }
        true
    }

    #[inline(always)]
    fn pass_value(&mut self, class: u8, at: usize) {
        (self.class, self.value_at) = (class, at);
        self.at = at + class::bytes(class, word(&self.bytes, at) as u8);
    }

    /// Passes what follows the depth of a packed node, and returns its step.
    #[inline(always)]
    fn read_packed(&mut self, depth: usize, at: usize) -> u32 {
        let node = self.packing.node(depth, bits_at(&self.bytes, at));
        (self.value_at, self.widths) = (at + node.key_bits, node.widths);
        self.at = at + node.bits();
        let is_entry = bits_at(&self.bytes, self.value_at) & !(u64::MAX << node.widths[0]) != 0;
        self.class = if is_entry { class::LIST } else { class::PASSAGE };
        node.step
    }

    #[inline(always)]
    fn take_step(&mut self, depth: usize, step: u32) {
        let base = select_unpredictable(depth < self.length, self.key[depth].wrapping_add(1), 0);
        self.key[depth] = base.wrapping_add(step);
        self.length = depth + 1;
    }

    /// Moves to the next node, and returns how many ids it is known to share with the one before.
    #[inline(always)]
    fn step(&mut self) -> Option<usize> {
        if self.is_packed {
            let rise = bits_at(&self.bytes, self.at).trailing_zeros() as usize;
            if self.at + rise >= self.block_end {
                return self.enter_restart().then_some(0);
            }
            let depth = self.packing.depth(self.length, rise);
            let step = self.read_packed(depth, self.at + rise + 1);
            self.take_step(depth, step);
            return Some(depth);
        }
        if self.at >= self.block_end {
            return self.enter_restart().then_some(0);
        }
        let coded = word(&self.bytes, self.at);
        let (depth, step_bits) = (coded as usize & 7, coded as usize & 0x18);
        let mut step = (coded >> 8 & !(u64::MAX << step_bits)) as u32;
        let mut at = self.at + 1 + step_bits / 8;
        if step == WIDE_STEP {
            step = (coded >> 32) as u32;
            at += 4;
        }
        self.take_step(depth, step);
        while self.length < self.shortest {
            self.key[self.length] = varint::read_id(&self.bytes, &mut at);
            self.length += 1;
        }
        self.pass_value(coded as u8 >> 5, at);
        Some(depth)
    }

    /// The least id that the next node at this depth can have.
    #[inline(always)]
    fn next_id(&self, depth: usize) -> u64 {
        select_unpredictable(depth < self.length, u64::from(self.key[depth]) + 1, 0)
    }

    /// Passes nodes that are deeper than `depth`, or at that depth with an id below `wanted`, and leaves the key right
    /// only down to there. Searches spend most of their time here, so the one branch is the loop's own.
    ///
    /// With `FILLS`, a node of depth 0 is followed by one more id.
    #[inline(always)]
    fn pass_less<const FILLS: bool>(&mut self, depth: usize, wanted: u32) {
        let (bytes, mut at, mut next) = (&self.bytes[..], self.at, self.next_id(depth));
        while at < self.block_end {
            let coded = word(bytes, at);
            let (own_depth, step_bits) = (coded as usize & 7, coded as usize & 0x18);
            let step = coded >> 8 & !(u64::MAX << step_bits);
            let after = select_unpredictable(own_depth == depth, next + step + 1, next);
            if (own_depth < depth) | (after > wanted.into()) | (step as u32 == WIDE_STEP) {
                break;
            }
            (next, at) = (after, at + 1 + step_bits / 8);
            let mut rest = coded >> 8 >> step_bits;
            if FILLS {
                rest = word(bytes, at);
                let fill = select_unpredictable(own_depth == 0, varint::id_bytes(rest), 0);
                (rest, at) = (rest >> (8 * fill), at + fill);
            }
            at += class::bytes(coded as u8 >> 5, rest as u8);
        }
        self.at = at;
        self.key[depth] = (next as u32).wrapping_sub(1);
        self.length = depth + usize::from(next > 0);
    }

    /// [`pass_less`](Self::pass_less) in a packed page.
    #[inline(always)]
    fn pass_less_packed(&mut self, depth: usize, wanted: u32) {
        let (mut at, mut length, mut next) = (self.at, self.length, self.next_id(depth));
        loop {
            let coded = bits_at(&self.bytes, at);
            let rise = coded.trailing_zeros();
            let own_depth = self.packing.depth(length, rise as usize);
            let node = self.packing.node(own_depth, coded.wrapping_shr(rise + 1));
            let after = select_unpredictable(own_depth == depth, next + u64::from(node.step) + 1, next);
            if (at + rise as usize >= self.block_end) | (own_depth < depth) | (after > wanted.into()) {
                break;
            }
            (next, length, at) = (after, own_depth + 1, at + rise as usize + 1 + node.bits());
        }
        (self.at, self.length) = (at, length);
        self.key[depth] = (next as u32).wrapping_sub(1);
    }
}

impl Page<u32> for GramPage {
    fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let (shape, entries, restarts) = restarts::split(bytes)?;
        (self.is_packed, self.end, self.restarts) = (shape >= PACKED.into(), entries.len(), restarts.len());
        self.shortest = if self.is_packed { 1 } else { shape };
        if self.is_packed {
            self.packing = Packing::read(entries).ok_or_else(malformed_page)?;
        }
        self.bytes.clear();
        self.bytes.reserve_exact(bytes.len() + 8);
        self.bytes.extend_from_slice(bytes);
        self.bytes.extend([0; 8]);
        self.heads.clear();
        self.next_restart = 0;
        if self.shortest <= MAX_GRAM && self.enter_restart() { Ok(()) } else { Err(malformed_page()) }
    }

    #[inline]
    fn advance(&mut self) -> bool {
        while self.step().is_some() {
            if self.class != class::PASSAGE {
                return true;
            }
        }
        false
    }

    fn seek(&mut self, target: &[u32]) -> Option<bool> {
        self.pass_restarts(target);
        let mut matched = 0;
        loop {
            let (key, both) = (&self.key, self.length.min(target.len()));
            while matched < both && key[matched] == target[matched] {
                matched += 1;
            }
            if matched == target.len() || (matched < self.length && key[matched] > target[matched]) {
                if self.class == class::PASSAGE {
                    return self.advance().then_some(false);
                }
                return Some(matched == self.length);
            }
            // Nodes below the point where the key falls short of the target, and smaller siblings, are all less.
            if self.is_packed {
                self.pass_less_packed(matched, target[matched]);
            } else if matched + 1 >= self.shortest {
                self.pass_less::<false>(matched, target[matched]);
            } else if self.shortest == 2 {
                self.pass_less::<true>(0, target[0]);
            }
            matched = matched.min(self.step()?);
        }
    }

    fn rewind(&mut self) {
        self.next_restart = 0;
        self.enter_restart();
    }

    #[inline]
    fn key(&self) -> &[u32] {
        &self.key[..self.length]
    }

    #[inline(always)]
    fn value(&self) -> Numbers {
        if self.is_packed {
            return self.packing.value(&self.bytes, self.value_at, self.widths);
        }
        if self.class == class::LIST {
            let mut at = self.value_at + 1;
            return std::array::from_fn(|_| if at < self.at { varint::read(&self.bytes, &mut at) } else { 0 });
        }
        // Through a table, since no processor predicts a branch on the class.
        let (fixed, widths) = &class::PACKING[usize::from(self.class & 7)];
        let mut bits = word(&self.bytes, self.value_at);
        std::array::from_fn(|index| {
            let number = bits & !(u64::MAX << widths[index]);
            bits >>= widths[index];
            number | u64::from(fixed[index])
        })
    }
}
