//! Cuts text into a transformer's *pieces* by byte-pair encoding, as GPT-2 and RoBERTa do.

use std::path::Path;

use foldhash::HashMap;
use itertools::Itertools;

use crate::support::error::{AtPath, Error, Result};

/// Merging takes quadratic time, so a longer run of like characters is cut after this many.
const LONGEST_RUN: usize = 64;

pub(super) struct Pieces {
    /// The id of each byte.
    bytes: Vec<u32>,
    /// For two pieces that merge: the merge's rank, and the id of the result.
    merges: HashMap<[u32; 2], (usize, u32)>,
    pub start: u32,
    pub end: u32,
    pub mask: u32,
}

impl Pieces {
    /// Every id must be below `count`.
    pub fn open(folder: &Path, count: usize) -> Result<Self> {
        let (vocabulary, merges) = (folder.join("vocab.json"), folder.join("merges.txt"));
        let ids: HashMap<String, u32> = super::read_json(&vocabulary)?;
        let id = |piece: &str| {
            let id = ids.get(piece).copied().filter(|&id| (id as usize) < count);
            id.ok_or_else(|| Error::input(vocabulary.display(), None, format!("the model has no piece {piece:?}")))
        };
        let text = std::fs::read_to_string(&merges).at(&merges)?;
        let lines = text.trim_start_matches('\u{feff}').lines().enumerate();
        let merge = |(rank, line): (usize, &str)| {
            let invalid = || Error::input(merges.display(), rank as u64 + 1, "a merge is two pieces and a space");
            let (left, right) = line.split_once(' ').ok_or_else(invalid)?;
            Ok(([id(left)?, id(right)?], (rank, id(&format!("{left}{right}"))?)))
        };
        let is_merge = |(_, line): &(usize, &str)| !line.is_empty() && !line.starts_with("#version");
        Ok(Self {
            bytes: byte_names().map(|name| id(&name.to_string())).collect::<Result<_>>()?,
            merges: lines.filter(is_merge).map(merge).collect::<Result<_>>()?,
            start: id("<s>")?,
            end: id("</s>")?,
            mask: id("<mask>")?,
        })
    }

    /// Each piece's id, and where it ends in `text`. Only the first character may be a space.
    pub fn split(&self, text: &str) -> Vec<(u32, usize)> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < text.len() {
            let end = start + run_length(&text[start..]);
            let mut run = (start..end).map(|at| (self.bytes[usize::from(text.as_bytes()[at])], at + 1)).collect_vec();
            while let Some((_, at, id)) = self.first_merge(&run) {
                run.remove(at);
                run[at].0 = id;
            }
            pieces.append(&mut run);
            start = end;
        }
        pieces
    }

    /// The rank, place and result of the merge that comes first.
    fn first_merge(&self, run: &[(u32, usize)]) -> Option<(usize, usize, u32)> {
        let merge = |at: usize| self.merges.get(&[run[at].0, run[at + 1].0]).map(|&(rank, id)| (rank, at, id));
        (0..run.len() - 1).filter_map(merge).min()
    }
}

/// No piece crosses from one *run* to the next. A run is a contraction's ending, or else letters, digits or other
/// characters with any space before them.
fn run_length(text: &str) -> usize {
    if let Some(ending) = ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d"].iter().find(|&&ending| text.starts_with(ending))
    {
        return ending.len();
    }
    let space = usize::from(text.starts_with(' '));
    let class = |character: char| (character.is_alphabetic(), character.is_numeric());
    let first = text[space..].chars().next().map(class);
    let run = text[space..].chars().take(LONGEST_RUN).take_while(|&character| Some(class(character)) == first);
    space + run.map(char::len_utf8).sum::<usize>()
}

/// How the vocabulary writes each byte: a visible one as itself, and the others as the characters from U+0100 on.
fn byte_names() -> impl Iterator<Item = char> {
    let mut others = '\u{100}'..;
    (0..=u8::MAX).filter_map(move |byte| match byte {
        b'!'..=b'~' | 0xa1..=0xac | 0xae.. => Some(char::from(byte)),
        _ => others.next(),
    })
}
