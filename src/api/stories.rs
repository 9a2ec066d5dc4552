//! Questions about stories, in English or in units.

use itertools::Itertools;

use super::Model;
use crate::english::views;
use crate::models::query::{GenerateOptions, Generated};
use crate::support::error::Result;
use crate::support::unit::{self, GAP, View, split_units};
use crate::tasks::stories::{self, Choice, Order, Question, Script, ScriptOptions};

/// Each text that these take may be English or units. It is read as units if it has a sense such as `rob.01` or a role,
/// or if the model knows every word of it. A verb alone stands for its commonest unit.
/// [`units_of_text`](Self::units_of_text) reads any text as English.
impl Model {
    /// Picks the option that is the likeliest continuation of the context, or its likeliest cause.
    ///
    /// ```
    /// let model = semlm::Store::open("assets/starter.semlm")?.model("stories")?;
    /// let question = semlm::Question::new("The police arrested him.", ["He baked a cake.", "He went to prison."]);
    /// assert_eq!(model.choose(&question)?.choice, 1);
    /// # Ok::<(), semlm::Error>(())
    /// ```
    pub fn choose(&self, question: &Question) -> Result<Choice> {
        question.check()?;
        let (context, options) = (self.units_of(&question.context)?, self.units_of_each(&question.options)?);
        stories::choose(&self.open, &Question { context, options, asks_for: question.asks_for })
    }

    /// Puts from 2 to 16 events or sentences in their likeliest order.
    pub fn order(&self, parts: &[impl AsRef<str>]) -> Result<Order> {
        Order::check(parts.len())?;
        stories::order(&self.open, &self.units_of_each(parts)?)
    }

    /// Continues a sequence. `start` is a fragment, as a query of [`predict`](Self::predict) is: write `<s>` to begin a
    /// new sequence.
    pub fn generate(&self, start: &str, options: &GenerateOptions) -> Result<Vec<Generated>> {
        let units = self.units_of(start)?;
        if split_units(start).any(|word| word != unit::START && word != GAP) && self.open.event_ids(&units)?.is_empty()
        {
            self.open
                .monitor()
                .warn(format!("the model knows no event in {start:?}, so that does not guide what follows"));
        }
        self.open.generate(&units, options)
    }

    /// What usually comes before and after an event. That may be a verb (`arrest`), a sense, a unit or a sentence. Where
    /// it stands for several units, the commonest is taken.
    pub fn script(&self, event: &str, options: &ScriptOptions) -> Result<Script> {
        let units = if split_units(event).count() == 1 { event.into() } else { self.units_of(event)? };
        stories::script(&self.open, &units, options)
    }

    fn units_of_each(&self, texts: &[impl AsRef<str>]) -> Result<Vec<String>> {
        texts.iter().map(|text| self.units_of(text.as_ref())).collect()
    }

    fn units_of(&self, text: &str) -> Result<String> {
        self.open.check_english_fits(text)?;
        let words = split_units(text).collect_vec();
        let ids = self.open.vocabulary().ids(&words)?;
        let is_known = |(&word, id): (&&str, &Option<u32>)| id.is_some() || word == GAP;
        if self.view() == View::Tokens {
            let split = |pair: (&&str, _)| if is_known(pair) { vec![pair.0.to_string()] } else { views::words(pair.0) };
            return Ok(words.iter().zip(&ids).flat_map(split).join(" "));
        }
        if let ([verb], [None]) = (&words[..], &ids[..])
            && verb.chars().all(char::is_alphabetic)
            && let Some(token) = stories::token_of_verb(&self.open, verb)?
        {
            return Ok(token);
        }
        let is_units = words.iter().any(|word| unit::has_sense_or_role(word)) || words.iter().zip(&ids).all(is_known);
        Ok(if is_units { text.into() } else { self.units_of_text(text)?.join(" ") })
    }
}
