//! A pretrained RoBERTa (Liu et al. 2019), read from a folder in Hugging Face's layout. It gives each word a vector
//! that reflects the text around it.

mod layer;
mod pieces;
mod tensors;

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ndarray::{Array2, ArrayView1, s};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::support::budget::{Budget, MIB, map_parts};
use crate::support::error::{AtPath, Error, Result};
use crate::support::learn::combine;
use crate::support::monitor::Monitor;
use crate::support::shares;
use layer::{Layer, Norm};
use pieces::Pieces;
use tensors::{Tensor, Tensors};

/// Text is read in *windows* of at most this many pieces, with the marks of a start and an end.
const WINDOW: usize = 256;
/// How many pieces of a window repeat the end of the one before, as context.
const OVERLAP: usize = 24;

/// What is needed of `config.json`.
#[derive(Deserialize)]
struct Config {
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    max_position_embeddings: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    pad_token_id: usize,
    layer_norm_eps: f32,
    hidden_act: String,
}

impl Config {
    fn read(path: &Path) -> Result<Self> {
        let invalid = |cause: String| Error::input(path.display(), None, cause);
        let json: serde_json::Value = read_json(path)?;
        if json["model_type"] != "roberta" {
            let kind = &json["model_type"];
            return Err(invalid(format!("model_type is {kind}; give a RoBERTa, such as FacebookAI/roberta-base")));
        }
        let config = Self::deserialize(json).map_err(|cause| invalid(cause.to_string()))?;
        let is_width = |width: usize| width.is_multiple_of(64) && (1..1 << 16).contains(&width);
        let cause = if !is_width(config.hidden_size) || !is_width(config.intermediate_size) {
            "hidden_size and intermediate_size must be multiples of 64, below 65,536".into()
        } else if !config.hidden_size.is_multiple_of(config.num_attention_heads) {
            "num_attention_heads must divide hidden_size".into()
        } else if !(1..=256).contains(&config.num_hidden_layers) || config.type_vocab_size == 0 {
            "num_hidden_layers must be from 1 to 256, and type_vocab_size at least 1".into()
        } else if config.max_position_embeddings.saturating_sub(config.pad_token_id) <= WINDOW {
            format!("the model must have positions for {WINDOW} pieces")
        } else if config.hidden_act != "gelu" {
            "hidden_act must be gelu".into()
        } else {
            return Ok(config);
        };
        Err(invalid(cause))
    }

    /// The two layers whose states make a piece's vector, counted from 1: the 8th and 10th of 12. Later layers
    /// specialise in guessing the word itself, and are not loaded.
    fn depths(&self) -> [usize; 2] {
        [4, 5].map(|sixths| (sixths * self.num_hidden_layers).div_ceil(6))
    }

    /// A byte for each weight of the layers, and room for the pieces' merges. Their vectors stay on disk.
    fn weight_bytes(&self) -> usize {
        self.depths()[1] * self.hidden_size * (4 * self.hidden_size + 2 * self.intermediate_size) + 4 * MIB
    }

    /// What a thread needs to read a window.
    fn window_bytes(&self) -> usize {
        WINDOW * size_of::<f32>() * (8 * self.hidden_size + 3 * self.intermediate_size)
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = std::fs::read_to_string(path).at(path)?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| Error::input(path.display(), cause.line() as u64, cause.to_string()))
}

/// A word for the transformer to read.
pub(crate) struct Word<'a> {
    /// `None` stands for a hidden word, whose vector then tells what would fit there.
    pub text: Option<Cow<'a, str>>,
    pub follows_space: bool,
    pub starts_sentence: bool,
}

/// Where a transformer was read from, and how to recognise it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Origin {
    folder: String,
    fingerprint: u64,
}

impl Origin {
    /// Fails unless the folder has the same weights.
    pub fn reopen(&self, moved_to: Option<&Path>, budget: Budget) -> Result<Transformer> {
        let folder = moved_to.map_or_else(|| PathBuf::from(&self.folder), Path::to_owned);
        if moved_to.is_none() && !folder.is_dir() {
            return Err(Error::NotFound(format!("the encoder is no longer in {}; give --encoder", self.folder)));
        }
        let transformer = Transformer::open(&folder, budget)?;
        if transformer.origin.fingerprint != self.fingerprint {
            return Err(Error::input(folder.display(), None, "this is not the encoder that was used in training"));
        }
        Ok(transformer)
    }
}

pub(crate) struct Transformer {
    pub origin: Origin,
    config: Config,
    pieces: Pieces,
    tensors: Tensors,
    piece_vectors: Tensor,
    /// What is added to the vector of the piece at each place of a window.
    places: Array2<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Transformer {
    pub fn open(folder: &Path, budget: Budget) -> Result<Self> {
        let absolute = folder.canonicalize().at(folder)?;
        let config = Config::read(&folder.join("config.json"))?;
        let least = shares::TRANSFORMER.whole_for(config.weight_bytes() + config.window_bytes());
        if budget.memory() < least {
            let (folder, least) = (folder.display(), least.div_ceil(MIB));
            return Err(Error::Unsupported(format!("the encoder in {folder} needs --memory {least}M or more")));
        }
        let (tensors, width) = (Tensors::open(&folder.join("model.safetensors"))?, config.hidden_size);
        let table = |kind: &str, rows| tensors.find(&format!("embeddings.{kind}_embeddings.weight"), &[rows, width]);
        // RoBERTa numbers the places from just after its padding's id.
        let first = config.pad_token_id + 1;
        let places = tensors.rows(table("position", config.max_position_embeddings)?, first..first + WINDOW)?;
        let kind = tensors.rows(table("token_type", config.type_vocab_size)?, 0..1)?;
        let layers = (0..config.depths()[1]).map(|index| Layer::read(&tensors, &config, index));
        let layers: Vec<_> = layers.collect::<Result<_>>()?;
        let fingerprint = layers.iter().map(Layer::fingerprint).fold(0, combine);
        Ok(Self {
            origin: Origin { folder: absolute.display().to_string(), fingerprint },
            pieces: Pieces::open(folder, config.vocab_size)?,
            piece_vectors: table("word", config.vocab_size)?,
            places: Array2::from_shape_fn((WINDOW, width), |(place, at)| places[place * width + at] + kind[at]),
            norm: Norm::read(&tensors, &config, "embeddings.LayerNorm")?,
            layers,
            tensors,
            config,
        })
    }

    pub fn width(&self) -> usize {
        self.config.hidden_size
    }

    /// The memory that it takes, with one thread reading.
    pub fn bytes(&self) -> usize {
        self.config.weight_bytes() + self.config.window_bytes()
    }

    /// A row for each group of words, which are given by their indices: the mean vector of their pieces.
    pub fn means(
        &self,
        words: &[Word],
        groups: &[Vec<usize>],
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Array2<f32>> {
        let mut groups_of = vec![Vec::new(); words.len()];
        for (group, members) in groups.iter().enumerate() {
            members.iter().for_each(|&word| groups_of[word].push(group));
        }
        let (ids, owners) = self.split(words);
        let starts_sentence = |piece: usize| words[owners[piece]].starts_sentence && owners[piece - 1] != owners[piece];
        let mut spans = spans(ids.len(), starts_sentence);
        spans.retain(|span| owners[span.clone()].iter().any(|&word| !groups_of[word].is_empty()));

        let spare = shares::TRANSFORMER.of(budget).saturating_sub(self.config.weight_bytes());
        let threads = (spare / self.config.window_bytes()).clamp(1, budget.threads());
        let pool = budget.with_threads(threads).thread_pool()?;
        let (mut means, mut counts) = (Array2::zeros((groups.len(), self.width())), vec![0.0f32; groups.len()]);
        for spans in spans.chunks(threads) {
            monitor.check()?;
            let read =
                |part: Range<usize>| part.map(|at| self.read(&ids, spans[at].clone())).collect::<Result<Vec<_>>>();
            let vectors = pool.install(|| map_parts(spans.len(), 1, read))?;
            for (span, vectors) in spans.iter().zip(vectors.iter().flatten()) {
                for (&word, vector) in owners[span.clone()].iter().zip(vectors.rows()) {
                    for &group in &groups_of[word] {
                        means.row_mut(group).scaled_add(1.0, &vector);
                        counts[group] += 1.0;
                    }
                }
            }
        }
        means.rows_mut().into_iter().zip(counts).for_each(|(mut sum, count)| sum /= count.max(1.0));
        Ok(means)
    }

    /// The ids of the pieces, and the word that each belongs to. A piece may span two words, as *don* does *do* and *n't*.
    fn split(&self, words: &[Word]) -> (Vec<u32>, Vec<usize>) {
        let (mut pieces, mut first) = (Vec::new(), 0);
        for joined in words.chunk_by(|a, b| !b.follows_space && a.text.is_some() && b.text.is_some()) {
            let (mut text, mut ends) = (String::from(if joined[0].follows_space { " " } else { "" }), Vec::new());
            for word in joined {
                text += word.text.as_deref().unwrap_or_default();
                ends.push(text.len());
            }
            if joined[0].text.is_none() {
                pieces.push((self.pieces.mask, first));
            } else {
                // *Don* says more of *do* than of *n't*, so the owner is the word in which the piece's middle lies.
                let mut start = 0;
                for (id, end) in self.pieces.split(&text) {
                    pieces.push((id, first + ends.partition_point(|&word_end| 2 * word_end <= start + end)));
                    start = end;
                }
            }
            first += joined.len();
        }
        pieces.into_iter().unzip()
    }

    /// The vectors of the pieces in `span`.
    fn read(&self, ids: &[u32], span: Range<usize>) -> Result<Array2<f32>> {
        let context = span.start.min(OVERLAP);
        let window = [&[self.pieces.start], &ids[span.start - context..span.end], &[self.pieces.end]].concat();
        let mut states = self.places.slice(s![..window.len(), ..]).to_owned();
        for (mut state, id) in states.rows_mut().into_iter().zip(window.iter().map(|&id| id as usize)) {
            state += &ArrayView1::from(&self.tensors.rows(self.piece_vectors, id..id + 1)?);
        }
        self.norm.apply(&mut states);
        let mut sums = Array2::<f32>::zeros((span.len(), self.width()));
        for (layer, depth) in self.layers.iter().zip(1..) {
            layer.apply(&mut states);
            if self.config.depths().contains(&depth) {
                sums.scaled_add(0.5, &states.slice(s![1 + context..window.len() - 1, ..]));
            }
        }
        Ok(sums)
    }
}

/// Cuts `0..pieces` into spans that fit a window, between sentences where it can.
fn spans(pieces: usize, starts_sentence: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let (mut spans, mut start) = (Vec::new(), 0);
    while start < pieces {
        let limit = start + WINDOW - OVERLAP - 2;
        let end = if limit >= pieces {
            pieces
        } else {
            (start + 1..=limit).rfind(|&at| starts_sentence(at)).unwrap_or(limit)
        };
        spans.push(start..end);
        start = end;
    }
    spans
}
