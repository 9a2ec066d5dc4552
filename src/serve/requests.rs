//! The body of each kind of query, and what it asks of a model. `openapi.json` describes the same.

use std::borrow::Cow;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::reply::Failure;
use crate::english::Annotator;
use crate::models::query::{Completion, Reading};
use crate::support::batch::read_each;
use crate::support::unit::{GAP, split_units};
use crate::support::view::StyledView;
use crate::{Evidence, Model, Neighbour, PredictOptions, Prediction, Rank, Result, ScoreOptions, View, Why};

/// What a request asks about: one line, or a batch of any length.
pub(super) struct Inputs {
    pub lines: Vec<String>,
    pub is_batch: bool,
}

impl Inputs {
    pub fn one(line: &mut String) -> Result<Self, Failure> {
        Ok(Self { lines: vec![std::mem::take(line)], is_batch: false })
    }

    pub fn either(
        one: Option<String>,
        batch: Option<Vec<String>>,
        [single, plural]: [&str; 2],
    ) -> Result<Self, Failure> {
        match (one, batch) {
            (Some(mut line), None) => Self::one(&mut line),
            (None, Some(lines)) => Ok(Self { lines, is_batch: true }),
            _ => Err(Failure::bad(format!("give either `{single}`, a string, or `{plural}`, a list of them"))),
        }
    }
}

/// Reads English in the view of a query's model.
pub(super) struct English<'a> {
    pub annotator: &'a Annotator,
    pub view: StyledView,
}

impl English<'_> {
    pub fn units(&self, text: &str) -> Result<String> {
        Ok(self.annotator.query_units(text, self.view)?.join(" "))
    }
}

pub(super) trait Query: DeserializeOwned + Send + 'static {
    /// The answer to one input.
    type Result: Serialize;

    fn model(&self) -> &str;

    fn take_inputs(&mut self) -> Result<Inputs, Failure>;

    /// `units` are the inputs themselves, unless those are English.
    fn answer(&self, model: &Model, inputs: &[String], units: &[String]) -> Result<Vec<Self::Result>>;

    /// How many units each result may list.
    fn top(&self) -> Option<usize> {
        None
    }

    fn is_english(&self) -> bool {
        false
    }

    /// Whether the answer may take room for each unit of an input.
    fn lists_its_units(&self) -> bool {
        true
    }

    /// What the client should know about these results.
    fn warning(&self, _model: &Model, _results: &[Self::Result]) -> Option<String> {
        None
    }

    /// The units of an input that is English. It is called before the model is opened, in the queue for English.
    fn read_english(&mut self, english: &English, input: &str) -> Result<String> {
        english.units(input)
    }

    /// Lets a query that needs the corpus open it.
    fn open_corpus(&mut self, _open: &dyn Fn() -> Result<Evidence, Failure>) -> Result<(), Failure> {
        Ok(())
    }

    /// The model to interpolate in, and its weight.
    fn mix(&self) -> Result<Option<(&str, f64)>, Failure> {
        Ok(None)
    }
}

/// Whether the inputs are read a sentence at a time, which needs no parser.
fn has_sentences(model: &Model, is_english: bool) -> bool {
    is_english && model.view() == View::Tokens
}

fn default_top() -> usize {
    PredictOptions::default().top
}

pub(super) fn mix(other: Option<&str>, weight: Option<f64>) -> Result<Option<(&str, f64)>, Failure> {
    match (other, weight) {
        (None, Some(_)) => Err(Failure::bad("`weight` is that of the model in `mix`; name one, or leave it out")),
        _ => Ok(other.map(|other| (other, weight.unwrap_or(0.5)))),
    }
}

/// A filler or neighbour, with what it means.
#[derive(Serialize)]
pub(super) struct Glossed<T> {
    #[serde(flatten)]
    unit: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    gloss: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<Why>,
}

fn glossed<T>(units: Vec<T>, model: Option<&Model>, token: impl Fn(&T) -> &str) -> Vec<Glossed<T>> {
    units
        .into_iter()
        .map(|unit| Glossed { gloss: model.and_then(|model| model.gloss(token(&unit))), unit, why: None })
        .collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Score {
    model: String,
    sequence: Option<String>,
    sequences: Option<Vec<String>>,
    #[serde(default)]
    text: bool,
    #[serde(default)]
    no_start: bool,
    #[serde(default)]
    no_end: bool,
    #[serde(default)]
    per_token: bool,
    mix: Option<String>,
    weight: Option<f64>,
}

impl Query for Score {
    type Result = crate::Score;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        Inputs::either(self.sequence.take(), self.sequences.take(), ["sequence", "sequences"])
    }

    fn answer(&self, model: &Model, inputs: &[String], units: &[String]) -> Result<Vec<crate::Score>> {
        let Self { no_start, no_end, per_token, .. } = *self;
        let options = ScoreOptions { no_start, no_end, per_token };
        if has_sentences(model, self.text) {
            model.score_texts(inputs, &options)
        } else {
            model.score_batch(units, &options)
        }
    }

    fn lists_its_units(&self) -> bool {
        self.per_token
    }

    fn warning(&self, model: &Model, scores: &[crate::Score]) -> Option<String> {
        let (unknown, length) = (scores.iter().map(|it| it.unknown).sum(), scores.iter().map(|it| it.length).sum());
        let warning = model.unknown_warning(unknown, length).filter(|_| !self.text)?;
        Some(format!("{warning}; if the input is prose, set `text`"))
    }

    fn is_english(&self) -> bool {
        self.text
    }

    fn read_english(&mut self, english: &English, input: &str) -> Result<String> {
        Ok(split_units(&english.units(input)?).filter(|&unit| unit != GAP).join(" "))
    }

    fn mix(&self) -> Result<Option<(&str, f64)>, Failure> {
        mix(self.mix.as_deref(), self.weight)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Predict {
    model: String,
    query: Option<String>,
    queries: Option<Vec<String>>,
    #[serde(default)]
    text: bool,
    #[serde(default = "default_top")]
    top: usize,
    #[serde(default)]
    frames: bool,
    #[serde(default)]
    glosses: bool,
    mix: Option<String>,
    weight: Option<f64>,
    #[serde(default)]
    rank: Rank,
    #[serde(default)]
    why: bool,
    #[serde(default)]
    prefix: String,
    #[serde(skip)]
    evidence: Option<Evidence>,
}

#[derive(Serialize)]
pub(super) struct Fillers {
    query: String,
    /// What an English query was read as.
    #[serde(skip_serializing_if = "Option::is_none")]
    units: Option<Vec<String>>,
    predictions: Vec<Glossed<Prediction>>,
}

impl Query for Predict {
    type Result = Fillers;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        Inputs::either(self.query.take(), self.queries.take(), ["query", "queries"])
    }

    fn answer(&self, model: &Model, inputs: &[String], units: &[String]) -> Result<Vec<Fillers>> {
        let (units, Self { top, frames, rank, .. }) = (&*asked(model, self.text, inputs, units)?, self);
        let options = PredictOptions { top: *top, frames: *frames, rank: *rank, prefix: self.prefix.clone() };
        let lists = model.predict_batch(units, &options)?;
        let describe = |(fillers, query, units): (Vec<Prediction>, &String, &String)| {
            let tokens = Vec::from_iter(fillers.iter().map(|filler| &filler.token));
            let reasons =
                self.evidence.as_ref().map_or(Ok(Vec::new()), |evidence| evidence.why(model, units, &tokens))?;
            let mut predictions = glossed(fillers, self.glosses.then_some(model), |filler| &filler.token);
            predictions.iter_mut().zip(reasons).for_each(|(filler, why)| filler.why = Some(why));
            let units = self.text.then(|| units.split_ascii_whitespace().map(String::from).collect());
            Ok(Fillers { query: query.clone(), units, predictions })
        };
        itertools::izip!(lists, inputs, units).map(describe).collect()
    }

    fn open_corpus(&mut self, open: &dyn Fn() -> Result<Evidence, Failure>) -> Result<(), Failure> {
        self.evidence = self.why.then(open).transpose()?;
        Ok(())
    }

    fn top(&self) -> Option<usize> {
        Some(self.top)
    }

    fn is_english(&self) -> bool {
        self.text
    }

    fn mix(&self) -> Result<Option<(&str, f64)>, Failure> {
        mix(self.mix.as_deref(), self.weight)
    }
}

/// The units of each query with a gap. Of English in sentences, they are those of the gap's sentence alone.
fn asked<'a>(model: &Model, is_english: bool, inputs: &[String], units: &'a [String]) -> Result<Cow<'a, [String]>> {
    if !has_sentences(model, is_english) {
        return Ok(units.into());
    }
    read_each(inputs, |input| Ok(model.query_of_text(input)?.join(" "))).map(Cow::from)
}

/// The evidence for one answer. `why` in a prediction searches the corpus once for every answer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Explain {
    model: String,
    query: String,
    answer: String,
    #[serde(default)]
    text: bool,
    #[serde(skip)]
    evidence: Option<Evidence>,
}

impl Query for Explain {
    type Result = Why;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        if split_units(&self.answer).count() != 1 || split_units(&self.query).filter(|&unit| unit == GAP).count() > 1 {
            return Err(Failure::bad(
                "give a `query` with at most one gap, and as its `answer` one token of the model",
            ));
        }
        Inputs::one(&mut self.query)
    }

    fn answer(&self, model: &Model, inputs: &[String], units: &[String]) -> Result<Vec<Why>> {
        let units = asked(model, self.text, inputs, units)?;
        let answer = self.answer.trim_ascii();
        let answer = model.open.vocabulary().projection().apply(answer).unwrap_or(answer.into());
        let reasons = self.evidence.iter().zip(&*units).map(|(evidence, units)| evidence.why(model, units, &[&answer]));
        reasons.flatten_ok().collect()
    }

    fn open_corpus(&mut self, open: &dyn Fn() -> Result<Evidence, Failure>) -> Result<(), Failure> {
        self.evidence = Some(open()?);
        Ok(())
    }

    fn is_english(&self) -> bool {
        self.text
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Similar {
    model: String,
    token: Option<String>,
    tokens: Option<Vec<String>>,
    #[serde(default = "default_top")]
    top: usize,
    #[serde(default)]
    glosses: bool,
}

#[derive(Serialize)]
pub(super) struct Neighbours {
    token: String,
    neighbours: Vec<Glossed<Neighbour>>,
}

impl Query for Similar {
    type Result = Neighbours;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        Inputs::either(self.token.take(), self.tokens.take(), ["token", "tokens"])
    }

    fn answer(&self, model: &Model, tokens: &[String], _: &[String]) -> Result<Vec<Neighbours>> {
        let find = |token: &String| {
            let nearest = model.similar(token.trim_ascii(), self.top)?;
            let neighbours = glossed(nearest, self.glosses.then_some(model), |neighbour| &neighbour.token);
            Ok(Neighbours { token: token.clone(), neighbours })
        };
        tokens.iter().map(find).collect()
    }

    fn top(&self) -> Option<usize> {
        Some(self.top)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Complete {
    model: String,
    prefix: String,
    #[serde(default = "default_top")]
    top: usize,
}

#[derive(Serialize)]
pub(super) struct Completions {
    completions: Vec<Completion>,
}

impl Query for Complete {
    type Result = Completions;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        Inputs::one(&mut self.prefix)
    }

    fn answer(&self, model: &Model, prefixes: &[String], _: &[String]) -> Result<Vec<Completions>> {
        prefixes.iter().map(|prefix| Ok(Completions { completions: model.completions(prefix, self.top)? })).collect()
    }

    fn top(&self) -> Option<usize> {
        Some(self.top)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Units {
    model: String,
    query: String,
    #[serde(default)]
    text: bool,
    #[serde(default)]
    labels: bool,
    #[serde(skip)]
    protagonist: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Readings {
    units: Vec<Labelled>,
    /// Whose chain English was read as, in the text's own words.
    #[serde(skip_serializing_if = "Option::is_none")]
    protagonist: Option<String>,
}

#[derive(Serialize)]
struct Labelled {
    #[serde(flatten)]
    reading: Reading,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<bool>,
}

impl Query for Units {
    type Result = Readings;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        Inputs::one(&mut self.query)
    }

    fn answer(&self, model: &Model, _: &[String], units: &[String]) -> Result<Vec<Readings>> {
        let projection = model.open.vocabulary().projection();
        let labelled = |(unit, reading): (&str, Reading)| {
            // A sense is called by its own verb, which the user wrote, and not by the commonest verb of its frame.
            let label = || {
                if projection.apply(unit).as_deref() == Some(unit) {
                    model.label(unit)
                } else {
                    Ok(projection.label(unit, &[]))
                }
            };
            let event = self.labels.then(|| projection.is_event(unit));
            Ok(Labelled { reading, label: self.labels.then(label).transpose()?, event })
        };
        let read = |units: &String| {
            let units = split_units(units).zip(model.read(units)?).map(labelled).collect::<Result<_>>()?;
            Ok(Readings { units, protagonist: self.protagonist.clone() })
        };
        units.iter().map(read).collect()
    }

    fn read_english(&mut self, english: &English, input: &str) -> Result<String> {
        if self.labels {
            self.protagonist = english.annotator.query_protagonist(input, english.view)?;
        }
        english.units(input)
    }

    fn is_english(&self) -> bool {
        self.text
    }
}
