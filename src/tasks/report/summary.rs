//! What was found, in three plain sentences.

use itertools::Itertools;

use super::grid::{Method, Variant};
use super::results::{Results, Row, TestResults};
use super::shortage::Shortage;
use super::terms::{chains_of, in_words};
use crate::support::unit::View;

/// The best system of one view at guessing events, on its first test set that is large enough.
struct Winner<'a> {
    view: View,
    test: &'a TestResults,
    row: &'a Row,
}

fn recall(row: &Row) -> f64 {
    row.frames.recall_at_30.map_or(0.0, |estimate| estimate.value)
}

/// Of equals it takes the first, which is the simpler.
fn best(test: &TestResults, admits: impl Fn(Method) -> bool) -> Option<&Row> {
    let rows = test.rows.iter().filter(|row| row.variant == Variant::Full && admits(row.system.member.method));
    rows.min_by(|a, b| recall(b).total_cmp(&recall(a)))
}

pub(super) fn summary(results: &Results) -> Vec<String> {
    let winners = results.views.iter().filter_map(|(&view, results)| {
        let test = results.tests.iter().find(|test| test.shortages.is_empty())?;
        Some(Winner { view, test, row: best(test, |_| true)? })
    });
    let winners = winners.collect_vec();
    if winners.is_empty() {
        return too_little(results);
    }
    let each = |say: fn(&Winner) -> String| {
        winners.iter().map(|winner| format!("on {} {}", chains_of(winner.view), say(winner))).join("; ")
    };
    vec![
        format!("At guessing an event that was hidden from unseen text, {}.", each(name)),
        format!("Given 30 guesses, {}.", each(success)),
        format!("Against the next best kind of model, {}.", each(lead)),
    ]
}

fn name(Winner { row, .. }: &Winner) -> String {
    format!("the best model is {} ({})", row.system, in_words(row.system))
}

fn success(Winner { test, row, .. }: &Winner) -> String {
    let own = format!("it finds {:.0}% of the events", 100.0 * recall(row));
    match best(test, |method| method == Method::Unigram).filter(|unigram| unigram.system != row.system) {
        Some(unigram) => format!("{own}, where guessing by frequency finds {:.0}%", 100.0 * recall(unigram)),
        None => format!("{own}, so no model gains from the context"),
    }
}

fn lead(Winner { test, row, .. }: &Winner) -> String {
    // The two LBLs differ only in their window.
    let kind = |method: Method| method.min(Method::Lbl);
    let Some(next) = best(test, |method| kind(method) != kind(row.system.member.method)) else {
        return "it has no rival".into();
    };
    let verdict = if row.surely_recalls_more_than(next) { "is too large to be chance" } else { "may be chance" };
    format!("its lead of {:.1} points over {} {verdict}", 100.0 * (recall(row) - recall(next)), next.system)
}

fn too_little(results: &Results) -> Vec<String> {
    let tests = || results.views.iter().filter_map(|(&view, results)| Some((view, results.tests.first()?)));
    let lacks =
        tests().map(|(view, test)| format!("the {} have {}", chains_of(view), test.shortages[0])).join(", and ");
    vec![
        "There is too little data to say which model is best.".into(),
        format!("So far {lacks}."),
        Shortage::advice(&tests().flat_map(|(_, test)| test.shortages.clone()).collect_vec()),
    ]
}
