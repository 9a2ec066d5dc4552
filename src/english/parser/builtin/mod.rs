//! The built-in parser. One small network finds sentences, tags, names and Universal Dependencies trees;
//! `docs/parser.md` describes it.

mod encoder;
mod features;
mod lemmas;
mod network;
mod passages;
mod tree;
mod weights;

use std::ops::Range;

use hashbrown::HashMap;

use super::{Parser, ParserKind};
use crate::corpus::document::{Document, Token};
use crate::corpus::layout::Offsets;
use crate::english::tokeniser::{self, Span};
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use features::Word;
use network::Analysis;
use weights::Weights;

/// About how many words are analysed at a time. It bounds the network's memory, and the wait after an interruption.
const GROUP: usize = 16_384;

pub(crate) struct Builtin {
    pub monitor: Monitor,
}

impl Parser for Builtin {
    fn kind(&self) -> ParserKind {
        ParserKind::Builtin
    }

    fn reads_sections(&self) -> bool {
        true
    }

    fn parse_prose(&self, document: &mut Document) -> Result<()> {
        let (mut spans, mut words, mut passages) = (Vec::new(), Vec::new(), Vec::new());
        // For each span, the word that it is. Markup is kept from the network, and goes with the word that it touches.
        let mut word_of = Vec::new();
        for paragraph in document.layout.paragraphs(&document.text) {
            let (first_span, first_word) = (spans.len(), words.len());
            tokeniser::tokenise(&document.text, paragraph, &mut spans);
            let last_word = spans.iter().rposition(|span| !span.is_markup);
            for (index, Span { bytes, is_markup }) in spans.iter().enumerate().skip(first_span) {
                let space_after = spans.get(index + 1).is_none_or(|next| next.bytes.start > bytes.end);
                if !is_markup {
                    words.push(Word { form: &document.text[bytes.clone()], space_after });
                }
                match words[first_word..].last_mut() {
                    Some(word) if !is_markup || !word.space_after => {
                        word.space_after = space_after;
                        word_of.push(words.len() - 1);
                    }
                    _ if Some(index) < last_word => word_of.push(words.len()),
                    _ => word_of.push(words.len() - 1),
                }
            }
            passages.extend(passages::cut(&words, first_word..words.len()));
        }
        let analyses = self.analyse(&words, &passages, true)?;
        let span_of = Vec::from_iter((0..spans.len()).filter(|&index| !spans[index].is_markup));

        let mut labeller = Labeller::new()?;
        let mut offsets = Offsets::default();
        document.tokens.reserve_exact(spans.len());
        for (index, (Span { bytes, is_markup }, &word)) in spans.iter().zip(&word_of).enumerate() {
            let (form, analysis) = (&document.text[bytes.clone()], analyses[word]);
            let mut token = if *is_markup { markup(form) } else { labeller.token(form, analysis) };
            token.head = Some(span_of[if *is_markup { word } else { analysis.head }]).filter(|&head| head != index);
            token.offsets = Some(offsets.of(&document.layout, &document.text, bytes.clone()));
            if spans.get(index + 1).is_some_and(|next| next.bytes.start == bytes.end) {
                token.misc = "SpaceAfter=No".into();
            }
            document.tokens.push(token);
            match document.sentences.last_mut() {
                Some(sentence) if !analysis.starts_sentence || word_of[index - 1] == word => sentence.end += 1,
                _ => document.sentences.push(index..index + 1),
            }
        }
        Ok(())
    }

    fn parse_tokens(&self, document: &Document) -> Result<Vec<Token>> {
        let forms = Vec::from_iter(document.tokens.iter().map(|token| tokeniser::unescape(&token.form)));
        let words = Vec::from_iter(forms.iter().enumerate().map(|(index, form)| {
            let is_joined = forms.get(index + 1).is_some_and(|next| tokeniser::is_written_joined(form, next));
            Word { form, space_after: !is_joined && !document.tokens[index].misc.contains("SpaceAfter=No") }
        }));
        let mut passages = Vec::new();
        for mut sentence in document.sentences.iter().cloned() {
            while !sentence.is_empty() {
                let start = sentence.start;
                sentence.start += passages::longest_piece(&words[sentence.clone()]);
                passages.push(start..sentence.start);
            }
        }
        let analyses = self.analyse(&words, &passages, false)?;

        let (mut labeller, mut tokens) = (Labeller::new()?, Vec::with_capacity(words.len()));
        for sentence in &document.sentences {
            let mut root = None;
            for index in sentence.clone() {
                let mut token = labeller.token(words[index].form, analyses[index]);
                token.head = Some(analyses[index].head).filter(|&head| head != index);
                // A very long sentence was parsed in pieces, and the later ones hang from the first.
                if token.head.is_none() && *root.get_or_insert(index) != index {
                    (token.head, token.deprel) = (root, "parataxis".into());
                }
                tokens.push(token);
            }
        }
        Ok(tokens)
    }
}

impl Builtin {
    fn analyse(&self, words: &[Word], passages: &[Range<usize>], finds_sentences: bool) -> Result<Vec<Analysis>> {
        let mut analyses = Vec::with_capacity(words.len());
        for group in passages.chunk_by(|one, next| one.start / GROUP == next.start / GROUP) {
            self.monitor.check()?;
            let start = analyses.len();
            let own = Vec::from_iter(group.iter().map(|passage| passage.start - start..passage.end - start));
            let words = &words[start..][..own.last().map_or(0, |last| last.end)];
            let found = network::analyse(Weights::shipped()?, words, &own, finds_sentences);
            analyses.extend(found.into_iter().map(|word| Analysis { head: start + word.head, ..word }));
        }
        Ok(analyses)
    }
}

/// Spells out an analysis as a token's columns.
struct Labeller<'a> {
    weights: &'static Weights,
    lemmas: HashMap<(&'a str, usize), String>,
}

impl<'a> Labeller<'a> {
    fn new() -> Result<Self> {
        Ok(Self { weights: Weights::shipped()?, lemmas: HashMap::new() })
    }

    fn token(&mut self, form: &'a str, Analysis { tag, name, relation, .. }: Analysis) -> Token {
        let labels = &self.weights.labels;
        let [upos, xpos, feats] = labels.tags[tag].clone();
        let lemma =
            self.lemmas.entry((form, tag)).or_insert_with(|| lemmas::lemma(&labels.lemmas, form, &xpos)).clone();
        let ner = if name == 0 { String::new() } else { labels.names[name].clone() };
        let deprel = labels.relations[relation].clone();
        Token { form: form.into(), lemma, upos, xpos, feats, deprel, ner, ..Token::default() }
    }
}

fn markup(form: &str) -> Token {
    let [form, lemma, upos, xpos, deprel] = [form, form, "PUNCT", "NFP", "punct"].map(String::from);
    Token { form, lemma, upos, xpos, deprel, ..Token::default() }
}
