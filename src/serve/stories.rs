//! The bodies of the questions about stories. Each text is English or units, as for [`Model::choose`], unless
//! `text` says that all are English.

use serde::{Deserialize, Serialize};

use super::reply::Failure;
use super::requests::{English, Inputs, Query, mix};
use crate::{AsksFor, Choice, GenerateOptions, Generated, Model, Question, Rank, Result, ScriptOptions};

/// One input of all the request's texts, so that the limits on a request's size cover them.
fn as_one<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<Inputs, Failure> {
    Inputs::one(&mut itertools::join(texts, " "))
}

/// Replaces each text by its units. The request's one input, which only measured them, is left empty.
fn read_each<'a>(english: &English, texts: impl IntoIterator<Item = &'a mut String>) -> Result<String> {
    for text in texts {
        *text = english.units(text)?;
    }
    Ok(String::new())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Choose {
    model: String,
    context: String,
    options: Vec<String>,
    #[serde(default)]
    asks_for: AsksFor,
    mix: Option<String>,
    weight: Option<f64>,
    #[serde(default)]
    text: bool,
}

impl Query for Choose {
    type Result = Choice;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        as_one(self.options.iter().chain([&self.context]))
    }

    fn answer(&self, model: &Model, _: &[String], _: &[String]) -> Result<Vec<Choice>> {
        Ok(vec![model.choose(&Question { asks_for: self.asks_for, ..Question::new(&self.context, &self.options) })?])
    }

    fn is_english(&self) -> bool {
        self.text
    }

    fn read_english(&mut self, english: &English, _: &str) -> Result<String> {
        read_each(english, self.options.iter_mut().chain([&mut self.context]))
    }

    fn mix(&self) -> Result<Option<(&str, f64)>, Failure> {
        mix(self.mix.as_deref(), self.weight)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    model: String,
    events: Vec<String>,
    mix: Option<String>,
    weight: Option<f64>,
    #[serde(default)]
    text: bool,
}

impl Query for Order {
    type Result = crate::Order;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        as_one(&self.events)
    }

    fn answer(&self, model: &Model, _: &[String], _: &[String]) -> Result<Vec<crate::Order>> {
        Ok(vec![model.order(&self.events)?])
    }

    fn is_english(&self) -> bool {
        self.text
    }

    fn read_english(&mut self, english: &English, _: &str) -> Result<String> {
        read_each(english, &mut self.events)
    }

    fn mix(&self) -> Result<Option<(&str, f64)>, Failure> {
        mix(self.mix.as_deref(), self.weight)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Generate {
    model: String,
    start: String,
    length: Option<usize>,
    count: Option<usize>,
    beam: Option<usize>,
    seed: Option<u64>,
    #[serde(default)]
    rank: Rank,
    mix: Option<String>,
    weight: Option<f64>,
    #[serde(default)]
    text: bool,
}

#[derive(Serialize)]
pub(super) struct Continuations {
    continuations: Vec<Generated>,
}

impl Query for Generate {
    type Result = Continuations;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        as_one([&self.start])
    }

    fn answer(&self, model: &Model, _: &[String], _: &[String]) -> Result<Vec<Continuations>> {
        let GenerateOptions { length, count, seed, .. } = GenerateOptions::default();
        let (length, count, seed) =
            (self.length.unwrap_or(length), self.count.unwrap_or(count), self.seed.unwrap_or(seed));
        let options = GenerateOptions { length, count, beam: self.beam, seed, rank: self.rank };
        Ok(vec![Continuations { continuations: model.generate(&self.start, &options)? }])
    }

    fn is_english(&self) -> bool {
        self.text
    }

    fn read_english(&mut self, english: &English, _: &str) -> Result<String> {
        read_each(english, [&mut self.start])
    }

    fn mix(&self) -> Result<Option<(&str, f64)>, Failure> {
        mix(self.mix.as_deref(), self.weight)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Script {
    model: String,
    event: String,
    top: Option<usize>,
    #[serde(default)]
    pictures: bool,
    mix: Option<String>,
    weight: Option<f64>,
    #[serde(default)]
    text: bool,
}

#[derive(Serialize)]
pub(super) struct Pictured {
    #[serde(flatten)]
    script: crate::Script,
    #[serde(skip_serializing_if = "Option::is_none")]
    svg: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dot: Option<String>,
}

impl Query for Script {
    type Result = Pictured;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        as_one([&self.event])
    }

    fn answer(&self, model: &Model, _: &[String], _: &[String]) -> Result<Vec<Pictured>> {
        let script = model.script(&self.event, &self.top.map_or_else(Default::default, |top| ScriptOptions { top }))?;
        let (svg, dot) = self.pictures.then(|| (script.to_svg(), script.to_dot())).unzip();
        Ok(vec![Pictured { script, svg, dot }])
    }

    fn is_english(&self) -> bool {
        self.text
    }

    fn read_english(&mut self, english: &English, _: &str) -> Result<String> {
        read_each(english, [&mut self.event])
    }

    fn mix(&self) -> Result<Option<(&str, f64)>, Failure> {
        mix(self.mix.as_deref(), self.weight)
    }
}
