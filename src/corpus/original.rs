//! A document's text as its user gave it, which the offsets of its tokens refer to.

use super::document::Document;
use crate::support::error::Result;
use crate::support::limits::MAX_DOCUMENT_BYTES;

/// The whitespace of the original, wherever it is not a single space. With the document's regular text it gives the
/// original back, without a second copy of the words.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Spacing {
    /// For each such gap: the byte of the regular text at which the next word starts, and the gap's end in `characters`.
    gaps: Vec<(u32, u32)>,
    /// All the gaps, and then what has come since the last word.
    characters: String,
    /// Whether there was so much whitespace that it was not kept.
    has_overflowed: bool,
}

impl Spacing {
    pub fn push(&mut self, whitespace: &str) {
        self.has_overflowed |= self.characters.len() + whitespace.len() > MAX_DOCUMENT_BYTES;
        if !self.has_overflowed {
            self.characters.push_str(whitespace);
        }
    }

    /// Notes that after `whitespace` a word starts, at this byte of the regular text.
    pub fn start_word(&mut self, whitespace: &str, byte: usize) {
        let is_pending = self.characters.len() > self.gaps.last().map_or(0, |&(_, end)| end as usize);
        if is_pending || whitespace != if byte == 0 { "" } else { " " } {
            self.push(whitespace);
            self.gaps.push((byte as u32, self.characters.len() as u32));
        }
    }
}

impl Document {
    /// Hands `write` the original text in pieces, or nothing if it is not known.
    ///
    /// A document of supplied tokens has none, so it is written out with a sentence on each line, and its tokens are
    /// given their offsets in that.
    pub fn write_original(&mut self, mut write: impl FnMut(&str) -> Result<()>) -> Result<()> {
        if self.text.is_empty() {
            return self.write_tokens(write);
        }
        let (Spacing { gaps, characters, has_overflowed: false }, text) = (&self.layout.spacing, &self.text) else {
            return Ok(());
        };
        let (mut word, mut gap) = (0, 0);
        for (next_word, next_gap) in gaps.iter().copied().chain([(text.len() as u32, characters.len() as u32)]) {
            write(text[word..next_word as usize].trim_ascii_end())?;
            write(&characters[gap..next_gap as usize])?;
            (word, gap) = (next_word as usize, next_gap as usize);
        }
        Ok(())
    }

    fn write_tokens(&mut self, mut write: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let mut at = 0;
        for sentence in &self.sentences {
            for position in sentence.clone() {
                let next = self.tokens[position + 1..sentence.end].first().map(|next| next.form.as_str());
                let token = &self.tokens[position];
                let space = match next {
                    None => "\n",
                    // The parts of *don't* have no mark of their own.
                    Some("n't" | "n’t" | "'s" | "’s" | "'m" | "'re" | "'ve" | "'ll" | "'d") => "",
                    Some(_) if token.misc.split('|').any(|field| field == "SpaceAfter=No") => "",
                    Some(_) => " ",
                };
                write(&token.form).and_then(|()| write(space))?;
                let end = at + token.form.chars().count();
                self.tokens[position].offsets = Some(at..end);
                at = end + space.len();
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::corpus::document::Document;
    use crate::corpus::{InputFormat, prose_document, read_str};

    fn original(mut document: Document) -> String {
        let mut text = String::new();
        let write = |piece: &str| {
            text.push_str(piece);
            Ok(())
        };
        document.write_original(write).unwrap();
        text
    }

    #[test]
    fn prose_comes_back_as_it_was_given() {
        let pieces = ["word", "é", ".", " ", " ", "  ", "\n", "\n\n", "\r\n", "\t", "\u{a0}", "\u{200b}"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let middle: String = (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let text = format!("{middle}x{middle}\n");
            assert_eq!(original(prose_document("", &text).unwrap()), text);
            assert_eq!(original(read_str(&text, InputFormat::Text).remove(0).unwrap()), text);
        }
    }
}
