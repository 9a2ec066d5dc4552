//! Questions about stories: which option fits, in what order things happened, and what usually surrounds an event.
//! All of them rest on a model's [lifts](crate::models::query::OpenModel::lifts).

mod choice;
mod graph;
mod order;
mod script;

pub(crate) use choice::choose;
pub use choice::{Accuracy, AsksFor, Choice, Question};
pub use order::Order;
pub(crate) use order::order;
pub use script::{Script, ScriptEvent, ScriptLink, ScriptOptions};
pub(crate) use script::{script, token_of_verb};

use itertools::Itertools;

use crate::models::query::{OpenModel, Side};
use crate::support::error::Result;
use crate::support::unit::{NEGATIVE, POSITIVE, is_sentiment, split_units};
use crate::support::view::View;

/// What a sentiment's lift weighs beside that of the words. It was chosen on the dev halves of COPA and Story Cloze.
const SENTIMENT_WEIGHT: f64 = 4.0;

/// For each context, the mean lift of the events of each of `parts`, which are written in units. A mean gives neither a
/// short nor a long part a head start. A part without a known event has 0, as has any part after such a context.
fn mean_lifts(model: &OpenModel, contexts: &[&str], side: Side, parts: &[&str]) -> Result<Vec<Vec<f64>>> {
    if model.info().view != Some(View::Arguments) {
        return means(model, contexts, side, parts);
    }
    // Among the many words, the one sentiment of a sentence would be lost, so it is weighed apart.
    let words = |units: &&str| split_units(units).filter(|unit| !is_sentiment(unit)).join(" ");
    let [own, theirs] = [contexts, parts].map(|texts| texts.iter().map(words).collect_vec());
    let [own, theirs] = [&own, &theirs].map(|texts| texts.iter().map(String::as_str).collect_vec());
    let mut lifts = means(model, &own, side, &theirs)?;

    let nearest = contexts.iter().map(|units| {
        let mut sentiments = split_units(units).filter(|unit| is_sentiment(unit));
        if side == Side::After { sentiments.last() } else { sentiments.next() }.unwrap_or_default()
    });
    let moods = means(model, &nearest.collect_vec(), side, &[POSITIVE, NEGATIVE])?;
    for (lifts, mood) in lifts.iter_mut().zip(moods) {
        // Only the difference between the two counts, so that a part gains nothing by having a sentiment or none.
        let leaning = SENTIMENT_WEIGHT * (mood[0] - mood[1]) / 2.0;
        for (lift, part) in lifts.iter_mut().zip(parts) {
            let signs = split_units(part)
                .filter(|unit| is_sentiment(unit))
                .map(|unit| if unit == POSITIVE { 1.0 } else { -1.0 });
            let signs = signs.collect_vec();
            *lift += leaning * signs.iter().sum::<f64>() / signs.len().max(1) as f64;
        }
    }
    Ok(lifts)
}

fn means(model: &OpenModel, contexts: &[&str], side: Side, parts: &[&str]) -> Result<Vec<Vec<f64>>> {
    model.run(true, || {
        let contexts = contexts.iter().map(|units| model.context_ids(units)).collect::<Result<Vec<_>>>()?;
        let parts = parts.iter().map(|units| model.event_ids(units)).collect::<Result<Vec<_>>>()?;
        let means = |lifts: Vec<f64>| {
            let mut lifts = lifts.into_iter();
            parts
                .iter()
                .map(|ids| lifts.by_ref().take(ids.len()).sum::<f64>() / ids.len().max(1) as f64 + 0.0)
                .collect()
        };
        let lifts = model.lifts(&Vec::from_iter(contexts.iter().map(Vec::as_slice)), side, &parts.concat())?;
        Ok(lifts.into_iter().map(means).collect())
    })
}
