//! Pages of ids that are coded by the bit, for tables that are written once and hold two large numbers for each key.
//! Each page chooses the widths that suit it, and lists the numbers that it repeats. `schema/README.md` gives the bits.

use itertools::Itertools;

use super::gram_page::RESTART_INTERVAL;
use super::restarts::OpenPage;
use super::{Format, GramPage, Grams, MAX_GRAM, Numbers, Page, PageBuilder, numbers, varint};
use crate::support::error::Result;

/// Marks a packed page's first byte, whose other bits are its greatest depth.
pub(super) const PACKED: u8 = 0x80;
/// About 5 KiB of an n-gram model.
const PAGE_ENTRIES: usize = 1024;
/// A node has three fields: its step and its two numbers. For each, the bits that choose its width, and where its widths
/// start among those of a depth.
const CHOICES: [(usize, usize); 3] = [(3, 0), (2, 8), (2, 12)];
const WIDTHS: usize = 16;
const MAX_WIDTH: usize = 32;
/// About what it takes to refer to a listed number.
const REFERENCE_BITS: usize = 8;

/// Keys of ids, with two numbers below 2³¹ of which the first is not zero.
pub(crate) struct PackedGrams;

impl Format for PackedGrams {
    type Item = u32;
    type Page = GramPage;
    type Builder = PackedPageBuilder;

    fn write_key(key: &[u32], bytes: &mut Vec<u8>) {
        Grams::write_key(key, bytes);
    }

    fn read_key(bytes: &[u8], key: &mut Vec<u32>) {
        Grams::read_key(bytes, key);
    }
}

/// A page of either coding as a packed page, with the same keys and the numbers that `change` gives them.
pub(crate) fn repack(bytes: &[u8], change: impl Fn(&[u32], [u64; 2]) -> [u64; 2]) -> Result<Vec<u8>> {
    let (mut page, mut builder) = (GramPage::default(), PackedPageBuilder::default());
    page.load(bytes)?;
    loop {
        let [first, second, ..] = page.value();
        builder.push(page.key(), &numbers(change(page.key(), [first, second])));
        if !page.advance() {
            break;
        }
    }
    let mut packed = Vec::new();
    builder.flush(|_, bytes| {
        packed.extend_from_slice(bytes);
        Ok(())
    })?;
    Ok(packed)
}

/// At least 57 bits from this one on.
#[inline(always)]
pub(super) fn bits_at(bytes: &[u8], at: usize) -> u64 {
    varint::word(bytes, at / 8) >> (at % 8)
}

fn width_of(number: u32) -> usize {
    (u32::BITS - number.leading_zeros()) as usize
}

/// The bits in which a node with these widths to choose from says which it has. Last fields that are always zero take none.
fn choice_bits(widths: &[u8; WIDTHS]) -> u8 {
    let used = widths.iter().rposition(|&width| width > 0).unwrap_or(0);
    CHOICES.iter().filter(|&&(_, start)| start <= used).map(|&(bits, _)| bits as u8).sum()
}

/// The numbers that a page repeats.
#[derive(Clone, Copy, Default)]
struct List {
    length: u64,
    width: usize,
    /// In bits.
    at: usize,
}

/// What a packed page says before its nodes.
#[derive(Default)]
pub(super) struct Packing {
    deepest: usize,
    /// By depth.
    widths: [[u8; WIDTHS]; MAX_GRAM],
    choice_bits: [u8; MAX_GRAM],
    lists: [List; 2],
}

/// A node after its depth.
pub(super) struct PackedNode {
    pub step: u32,
    /// The bits before its numbers.
    pub key_bits: usize,
    pub widths: [u8; 2],
}

impl PackedNode {
    #[inline(always)]
    pub fn bits(&self) -> usize {
        self.key_bits + usize::from(self.widths[0]) + usize::from(self.widths[1])
    }
}

impl Packing {
    pub fn read(page: &[u8]) -> Option<Self> {
        let mut packing = Self { deepest: usize::from(page.first()? & 7), ..Self::default() };
        let mut at = 1;
        for depth in 0..=packing.deepest {
            packing.widths[depth] = page.get(at..)?.first_chunk()?.map(|width| width.min(MAX_WIDTH as u8));
            packing.choice_bits[depth] = choice_bits(&packing.widths[depth]);
            at += WIDTHS;
        }
        for list in &mut packing.lists {
            let length = varint::read(page, &mut at) as u16;
            *list = List { length: length.into(), width: MAX_WIDTH.min((*page.get(at)?).into()), at: 8 * (at + 1) };
            at = (list.at + usize::from(length) * list.width).div_ceil(8);
        }
        Some(packing)
    }

    /// The depth of a node that rises so far above the deepest place after a key of this length.
    #[inline(always)]
    pub fn depth(&self, length: usize, rise: usize) -> usize {
        length.min(self.deepest).saturating_sub(rise) % MAX_GRAM
    }

    /// The node that these bits start with.
    #[inline(always)]
    pub fn node(&self, depth: usize, bits: u64) -> PackedNode {
        let (widths, choice_bits) = (&self.widths[depth], self.choice_bits[depth]);
        let mut choices = bits as usize;
        let [step, first, second] = CHOICES.map(|(bits, start)| {
            let choice = choices & !(usize::MAX << bits);
            choices >>= bits;
            widths[start + choice]
        });
        PackedNode {
            step: (bits >> choice_bits & !(u64::MAX << step)) as u32,
            key_bits: usize::from(choice_bits) + usize::from(step),
            widths: [first, second],
        }
    }

    #[inline]
    pub fn value(&self, page: &[u8], at: usize, widths: [u8; 2]) -> Numbers {
        let read = |at, width: usize| bits_at(page, at) & !(u64::MAX << width);
        let codes = [read(at, widths[0].into()), read(at + usize::from(widths[0]), widths[1].into())];
        numbers([0, 1].map(|field| match (codes[field], self.lists[field]) {
            (0, _) => 0,
            (code, list) if code > list.length => code - list.length,
            (code, list) => read(list.at + (code as usize - 1) * list.width, list.width),
        }))
    }
}

/// Appends bits to bytes, the lowest first.
struct BitWriter<'a> {
    bytes: &'a mut Vec<u8>,
    /// How many bits of the last byte are taken, or 0 if all are.
    taken: usize,
}

impl<'a> BitWriter<'a> {
    fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, taken: 0 }
    }

    /// Writes up to 56 bits.
    fn write(&mut self, number: u64, width: usize) {
        let open = if self.taken > 0 { self.bytes.pop().unwrap_or(0) } else { 0 };
        let end = self.bytes.len() + (self.taken + width).div_ceil(8);
        self.bytes.extend_from_slice(&(u64::from(open) | number << self.taken).to_le_bytes());
        self.bytes.truncate(end);
        self.taken = (self.taken + width) % 8;
    }
}

/// Fills `widths`, in ascending order, so that numbers take the fewest bits. `needs` says how many need each width.
fn choose_widths(needs: &[usize; MAX_WIDTH + 1], widths: &mut [u8]) {
    let needed = Vec::from_iter((0..=MAX_WIDTH).filter(|&width| needs[width] > 0));
    // For each count of widths, and each count of the narrowest needs that they cover: the fewest bits, and the first
    // need that the widest covers.
    let mut best = [[(0, 0); MAX_WIDTH + 2]; 8];
    for count in 0..widths.len() {
        for end in 1..=needed.len() {
            let mut covered = 0;
            let starts = (0..end).rev().filter_map(|start| {
                covered += needs[needed[start]];
                let before = if count > 0 { Some(best[count - 1][start].0) } else { (start == 0).then_some(0) };
                Some((before? + covered * needed[end - 1], start))
            });
            best[count][end] = starts.min().unwrap_or_default();
        }
    }
    let mut end = needed.len();
    for (count, width) in widths.iter_mut().enumerate().rev() {
        *width = needed[..end].last().map_or(0, |&width| width as u8);
        end = best[count][end].1;
    }
}

#[derive(Clone, Copy)]
struct Node {
    depth: usize,
    /// Its step and its numbers, which are zero if it is only on the way to an entry.
    fields: [u32; 3],
}

/// Gathers a page's nodes, since their coding depends on them all.
#[derive(Default)]
pub(crate) struct PackedPageBuilder {
    nodes: Vec<Node>,
    /// Each restart's place among the nodes, and its key.
    restarts: Vec<(usize, Vec<u32>)>,
    entries: usize,
    last: Vec<u32>,
}

impl PackedPageBuilder {
    /// Writes the list of a field's repeated numbers, the most frequent first, and replaces each number by its code.
    fn list_repeated(&mut self, field: usize, bytes: &mut Vec<u8>) {
        let places = (0..).zip(&self.nodes).map(|(place, node): (u32, _)| (node.fields[field], place));
        let sorted = Vec::from_iter(places.filter(|&(number, _)| number > 0).sorted_unstable());
        let (mut listed, others): (Vec<_>, Vec<_>) = sorted
            .chunk_by(|a, b| a.0 == b.0)
            .partition(|same| (same.len() - 1) * width_of(same[0].0) > same.len() * REFERENCE_BITS);
        listed.sort_by_key(|same| std::cmp::Reverse(same.len()));
        let width = listed.iter().map(|same| width_of(same[0].0)).max().unwrap_or(0);
        varint::write(bytes, listed.len() as u64);
        bytes.push(width as u8);
        let mut writer = BitWriter::new(bytes);
        for (code, same) in (1..).zip(&listed) {
            writer.write(same[0].0.into(), width);
            same.iter().for_each(|&(_, place)| self.nodes[place as usize].fields[field] = code);
        }
        for &(number, place) in others.into_iter().flatten() {
            self.nodes[place as usize].fields[field] = number + listed.len() as u32;
        }
    }

    /// The widths that each depth has to choose from.
    fn widths(&self) -> Vec<[u8; WIDTHS]> {
        let depths = self.nodes.iter().map(|node| node.depth + 1).max().unwrap_or(0);
        let mut needs = vec![[[0; MAX_WIDTH + 1]; 3]; depths];
        for Node { depth, fields } in &self.nodes {
            needs[*depth].iter_mut().zip(fields).for_each(|(needs, &number)| needs[width_of(number)] += 1);
        }
        let of_depth = |needs: &[_; 3]| {
            let mut widths = [0; WIDTHS];
            for (needs, (bits, start)) in needs.iter().zip(CHOICES) {
                choose_widths(needs, &mut widths[start..][..1 << bits]);
            }
            widths
        };
        needs.iter().map(of_depth).collect()
    }
}

/// Writes what follows a node's depth.
fn write_node(node: &Node, widths: &[u8; WIDTHS], choice_bits: u8, writer: &mut BitWriter) {
    let (mut choices, mut chosen, mut shift) = (0, [0; 3], 0);
    for (field, (bits, start)) in CHOICES.into_iter().enumerate() {
        let needed = width_of(node.fields[field]);
        let choice = widths[start..][..1 << bits].iter().filter(|&&width| usize::from(width) < needed).count();
        (choices, chosen[field], shift) = (choices | choice << shift, widths[start + choice], shift + bits);
    }
    writer.write(choices as u64, choice_bits.into());
    node.fields.iter().zip(chosen).for_each(|(&number, width)| writer.write(number.into(), width.into()));
}

impl PageBuilder<u32> for PackedPageBuilder {
    fn new(_: u8) -> Self {
        Self::default()
    }

    fn push(&mut self, key: &[u32], value: &Numbers) {
        let is_restart = self.entries.is_multiple_of(RESTART_INTERVAL);
        let mut shared = key.iter().zip(&self.last).take_while(|(a, b)| a == b).count();
        if is_restart {
            self.restarts.push((self.nodes.len(), key.to_vec()));
            shared = key.len() - 1;
        }
        for depth in shared..key.len() {
            let step = match self.last.get(depth) {
                _ if is_restart => 0,
                Some(before) if depth == shared => key[depth] - before - 1,
                _ => key[depth],
            };
            let [first, second] = if depth + 1 == key.len() { [value[0], value[1]] } else { [0; 2] };
            self.nodes.push(Node { depth, fields: [step, first as u32, second as u32] });
        }
        key.clone_into(&mut self.last);
        self.entries += 1;
    }

    fn is_full(&self) -> bool {
        self.entries >= PAGE_ENTRIES
    }

    fn flush(&mut self, sink: impl FnOnce(&[u32], &[u8]) -> Result<()>) -> Result<()> {
        if self.nodes.is_empty() {
            return Ok(());
        }
        let mut lists = Vec::new();
        (1..3).for_each(|field| self.list_repeated(field, &mut lists));
        let widths = self.widths();
        let (deepest, choice_bits) = (widths.len() - 1, Vec::from_iter(widths.iter().map(choice_bits)));
        let mut page = OpenPage::new(PACKED | deepest as u8);
        page.bytes.extend(widths.iter().flatten().chain(&lists));
        let ends = self.restarts.iter().skip(1).map(|&(start, _)| start).chain([self.nodes.len()]);
        for ((start, key), end) in self.restarts.iter().zip(ends) {
            page.restart();
            page.bytes.push(key.len() as u8 - 1);
            key.iter().for_each(|&id| varint::write(&mut page.bytes, id.into()));
            let (mut writer, mut length) = (BitWriter::new(&mut page.bytes), None);
            for node in &self.nodes[*start..end] {
                if let Some(length) = length.replace(node.depth + 1) {
                    let rise = deepest.min(length) - node.depth;
                    writer.write(1 << rise, rise + 1);
                }
                write_node(node, &widths[node.depth], choice_bits[node.depth], &mut writer);
            }
        }
        let last = std::mem::take(self).last;
        page.flush(|bytes| sink(&last, bytes))
    }
}
