//! The results as one page that needs no other file and runs no script.

use itertools::Itertools;

use super::grid::{Method, Variant};
use super::html::{Html, element, table};
use super::paper;
use super::results::{Estimate, Finding, Results, Row, TestResults, ViewResults, Vocabulary};
use super::shortage::{Shortage, grouped};
use super::terms::{chains_of, glossary};
use crate::support::error::Result;
use crate::support::unit::View;
use crate::tasks::plot::{Chart, Series};

const HEAD: &str = concat!(
    r#"<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">"#,
    r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#,
    "<title>Language models of events</title><style>",
    include_str!("page.css"),
    "</style>",
);
const FINDINGS: &str = "Each row says by how much a system's figure differs from another's, here and in the paper. \
    The small figures are its 95% interval: if that includes zero, the difference may be chance. A system is a model, \
    alone or mixed with the trigram.";
const READING: &str = "The best of a column is bold, and the small figures are 95% intervals.";
const WARNING: &str = r#"p class="warning""#;
const DEPARTURES: &str = "departures";
const COMMON_DEPARTURES: &str = "The column of departures marks where a system is not built as the paper's is. Some \
    choices are semlm's own in every row: the annotator and the map from senses to frames, leaving out auxiliaries and \
    predicates that are not verbs, the way in which the mixtures' weights are chosen, giving ties their mean rank, \
    and counting a true unit outside the vocabulary as a miss.";
const ABLATIONS: &str = "These models are trained on simpler chains, to show what each ingredient adds. -FM keeps \
    PropBank's senses in place of FrameNet's frames, and w/o DIS drops the connectives. Each has its own vocabulary, so their perplexities cannot be compared with each other's or with those above. The gaps \
    are the same, and w/o DIS can fill only those of frames. There it gains from having no connectives to rank above the \
    true frame, so its lead on frames does not show that connectives are useless.";

/// How a column writes its numbers.
type Style = fn(f64) -> String;
const TENTHS: Style = |value| format!("{value:.1}");
const THOUSANDTHS: Style = |value| format!("{value:.3}");
const PERCENT: Style = |share| format!("{:.1}", 100.0 * share);
const CHANGE: Style = |share| format!("{:+.1}%", 100.0 * share).replace('-', "−");

/// A figure of each row, and the paper's beside it.
struct Column {
    heading: &'static str,
    style: Style,
    figure: fn(&Row) -> Option<Estimate>,
    paper: Option<fn(&Row) -> Option<f64>>,
    lower_is_better: bool,
}

fn sees_connectives(row: &Row) -> bool {
    row.variant != Variant::NoConnectives
}

const PERPLEXITY: Column = Column {
    heading: "perplexity",
    style: TENTHS,
    figure: |row| row.perplexity,
    paper: Some(|row| row.paper.perplexity),
    lower_is_better: true,
};
const MRR: Column = Column {
    heading: "MRR",
    style: THOUSANDTHS,
    figure: |row| row.all.mrr.filter(|_| sees_connectives(row)),
    paper: Some(|row| row.paper.mrr.filter(|_| sees_connectives(row))),
    lower_is_better: false,
};
const RECALL: Column = Column {
    heading: "R@30, %",
    style: PERCENT,
    figure: |row| row.all.recall_at_30.filter(|_| sees_connectives(row)),
    paper: Some(|row| row.paper.recall_at_30),
    ..MRR
};
const FRAME_MRR: Column = Column {
    heading: "MRR, frames",
    figure: |row| row.frames.mrr,
    paper: Some(|row| row.paper.mrr.filter(|_| !sees_connectives(row))),
    ..MRR
};
const FRAME_RECALL: Column =
    Column { heading: "R@30, frames, %", figure: |row| row.frames.recall_at_30, paper: None, ..RECALL };

pub(crate) fn page(results: &Results) -> Result<String> {
    let summary = Html::from_iter(results.summary.iter().map(|sentence| element("p", sentence)));
    let mut body = vec![element("h1", "Language models of events"), summary.within(r#"div class="summary""#)];
    let found = results.views.values().filter_map(|view| view.tests.iter().find(|test| test.shortages.is_empty()));
    let found = found.map(|test| findings(test, true)).collect_vec();
    for (view, of_view) in &results.views {
        if !found.is_empty() && of_view.tests.iter().all(|test| !test.shortages.is_empty()) {
            body.push(element(
                WARNING,
                format_args!("There is too little data for any finding on {}.", chains_of(*view)),
            ));
        }
    }
    body.extend([glossary(), element("h2", "Method"), method(results)]);
    if !found.is_empty() {
        body.extend([element("h2", "Findings"), element("p", FINDINGS), Html::from_iter(found)]);
    }
    for (&view, results) in &results.views {
        body.push(view_section(view, results)?);
    }
    body.push(departures(results));
    let page = Html::from_iter([Html::trusted(HEAD).within("head"), Html::from_iter(body).within("body")]);
    Ok(format!("<!DOCTYPE html>\n{}\n", page.within(r#"html lang="en""#).into_string()))
}

fn method(Results { semlm, settings, views, .. }: &Results) -> Html {
    let training = format!(
        "semlm {semlm} trained each model without {}% of the documents. A test set gives up to {} gaps, drawn with seed \
         {}. For the intervals it is resampled {} times, and every system is measured on the same resamples.",
        PERCENT(settings.holdout),
        grouped(settings.max_gaps),
        settings.seed,
        grouped(settings.resamples as u64)
    );
    let source = if settings.development == 0.0 { "given apart" } else { "held out, and in no test set" };
    let mixing = |(&view, results): (&View, &ViewResults)| {
        let (chains, sequences) = (chains_of(view), grouped(results.development_sequences));
        match results.weights_fitted {
            true => format!(
                "For {chains}, the mixtures' weights were fitted on development sequences ({sequences}, {source})."
            ),
            false => format!(
                "For {chains} there were no development documents, so each mixture was left even, at a weight of 0.5; \
                 give --dev, or raise --holdout."
            ),
        }
    };
    Html::from_iter([element("p", training), element("p", views.iter().map(mixing).join(" "))])
}

/// Explains each mark that the tables use.
fn departures(results: &Results) -> Html {
    let rows = results.views.values().flat_map(|view| &view.tests).flat_map(|test| &test.rows);
    let used = rows.flat_map(|row| &row.departures).sorted().dedup();
    let items = used.map(|it| Html::from_iter([element("b", format_args!("{it}: ")), Html::text(it.explanation())]));
    let list = Html::from_iter(items.map(|item| item.within("li"))).within("ul");
    Html::from_iter([element("h2", "Departures from the paper"), element("p", COMMON_DEPARTURES), list])
}

fn marks(departures: &[impl std::fmt::Display]) -> Html {
    element("small", departures.iter().join(", "))
}

fn title(view: View) -> &'static str {
    if view == View::Ec { "Entity-centred chains (ec)" } else { "Frame chains (fc)" }
}

fn figure(estimate: Option<Estimate>, style: Style, is_best: bool) -> Html {
    let Some(Estimate { value, low, high }) = estimate else { return Html::default() };
    let between = |low: f64| if style(low).ends_with('%') { " to " } else { "–" };
    let interval = low.zip(high).map(|(low, high)| element("small", style(low) + between(low) + &style(high)));
    Html::from_iter([element(if is_best { "b" } else { "span" }, style(value)), interval.unwrap_or_default()])
}

fn published(value: Option<f64>, style: Style) -> Html {
    value.map(|value| element("i", style(value))).unwrap_or_default()
}

fn findings(test: &TestResults, has_heading: bool) -> Html {
    let row = |Finding { measure, system, baseline, change, paper, departures, .. }: &Finding| {
        let (measure, targets) =
            measure.strip_prefix("frames.").map_or((measure.as_str(), ""), |name| (name, " on frames"));
        let measure = measure.replace("mrr", "MRR").replace("recall_at_30", "R@30") + targets;
        let change = figure(Some(*change), CHANGE, false);
        (measure, vec![Html::text(system), Html::text(baseline), change, published(*paper, CHANGE), marks(departures)])
    };
    let heading = test.findings.first().filter(|_| has_heading);
    let heading = heading.map(|finding| element("h3", format_args!("{}, {}", title(finding.view), test.label)));
    let table = table(&["measure", "system", "against", "change", "paper", DEPARTURES], test.findings.iter().map(row));
    Html::from_iter([heading.unwrap_or_default(), table])
}

fn view_section(view: View, results: &ViewResults) -> Result<Html> {
    let mut parts = vec![element("h2", title(view)), element("h3", "Vocabulary"), vocabularies(&results.vocabularies)];
    parts.push(element("p", paper::remarks(view)));
    // Its findings open the page.
    let main = results.tests.iter().position(|test| test.shortages.is_empty());
    for (index, test) in results.tests.iter().enumerate() {
        let (full, ablated): (Vec<&Row>, _) = test.rows.iter().partition(|row| row.variant == Variant::Full);
        let is_enough = test.shortages.is_empty();
        let mut figures = vec![grid(&full, is_enough)];
        figures.extend((index == main.unwrap_or(0)).then(|| charts(test, results)).transpose()?);
        figures.extend((Some(index) != main).then(|| findings(test, false)));
        figures.extend([element("h4", "Ablations"), element("p", ABLATIONS), grid(&ablated, false)]);
        parts.extend([element("h3", format_args!("Test set: {}", test.label)), size(test)]);
        parts.push(if is_enough {
            [element("p", READING)].into_iter().chain(figures).collect()
        } else {
            set_aside(test, figures)
        });
    }
    Ok(Html::from_iter(parts))
}

/// Says what is lacking, and folds the figures away.
fn set_aside(TestResults { shortages, .. }: &TestResults, figures: Vec<Html>) -> Html {
    let warning = format!(
        "There is too little data here for the figures to mean anything: {}. {}",
        shortages.iter().join("; "),
        Shortage::advice(shortages)
    );
    let folded = Html::from_iter([element("summary", "Show the figures anyway")].into_iter().chain(figures));
    Html::from_iter([element(WARNING, warning), folded.within("details")])
}

fn vocabularies(vocabularies: &[Vocabulary]) -> Html {
    let row = |it: &Vocabulary| {
        let counts = [it.types, it.single_frames, it.compounds, it.connectives, it.sequences, it.units, it.min_count];
        let unknown = PERCENT(it.unknown as f64 / it.units.max(1) as f64);
        let label = if it.variant == Variant::Full { "full" } else { it.variant.suffix().trim() };
        (label.into(), counts.iter().map(Html::text).chain([Html::text(unknown)]).collect())
    };
    let headings =
        ["", "types", "single frames", "compounds", "connectives", "sequences", "units", "minimum count", "<unk>, %"];
    let frames = vocabularies.iter().take(1).flat_map(|it| &it.commonest_frames).map(|frame| element("code", frame));
    let commonest = Html::from_iter([Html::text("The commonest frames: ")].into_iter().chain(frames));
    Html::from_iter([table(&headings, vocabularies.iter().map(row)), commonest.within("p")])
}

fn size(test: &TestResults) -> Html {
    let TestResults { documents, sequences, resampled, .. } = test;
    let describe = |Row { tokens, unknown, all, frames, .. }: &Row| {
        format!(
            "Documents: {documents}. Sequences: {sequences}. Units: {tokens}, {unknown} of them <unk>. Gaps: {}, {} of \
             them frames. The intervals resample {resampled}.",
            all.cloze_items, frames.cloze_items
        )
    };
    element("p", test.rows.first().map(describe).unwrap_or_default())
}

fn grid(rows: &[&Row], marks_best: bool) -> Html {
    let mut headings = vec!["system"];
    let mut cells = vec![Vec::new(); rows.len()];
    for column in [PERPLEXITY, MRR, RECALL, FRAME_MRR, FRAME_RECALL] {
        let values = rows.iter().filter_map(|row| (column.figure)(row)).map(|estimate| estimate.value);
        let best = values.reduce(if column.lower_is_better { f64::min } else { f64::max }).filter(|_| marks_best);
        let paper = column.paper.filter(|paper| rows.iter().any(|row| paper(row).is_some()));
        headings.extend([Some(column.heading), paper.and(Some("paper"))].into_iter().flatten());
        for (row, cells) in rows.iter().zip(&mut cells) {
            let estimate = (column.figure)(row);
            cells.push(figure(estimate, column.style, estimate.map(|estimate| estimate.value) == best));
            cells.extend(paper.map(|paper| published(paper(row), column.style)));
        }
    }
    headings.push(DEPARTURES);
    rows.iter().zip(&mut cells).for_each(|(row, cells)| cells.push(marks(&row.departures)));
    let label = |row: &&Row| match row.weight {
        Some(weight) => format!("{} ({weight:.2})", row.system),
        None => row.system.to_string(),
    };
    table(&headings, rows.iter().map(label).zip(cells))
}

/// The methods side by side: alone, mixed, and in the paper.
fn comparison(test: &TestResults, column: &Column, title: &str) -> Result<String> {
    let row = |method, is_mixed| test.row(method, Variant::Full, is_mixed);
    let ours = |method, is_mixed| Some((column.figure)(row(method, is_mixed)?)?.value);
    // A bar cannot be marked, so the paper's LBL stands only beside the one with its window.
    let theirs = |method| {
        let figure = [false, true].into_iter().find_map(|is_mixed| column.paper?(row(method, is_mixed)?));
        figure.filter(|_| method != Method::Lbl)
    };
    let methods = Vec::from_iter(Method::ALL.into_iter().filter(|&method| ours(method, false).is_some()));
    let series = |name: &str, value: &dyn Fn(Method) -> Option<f64>| Series {
        name: name.into(),
        values: methods.iter().map(|&method| value(method).unwrap_or(f64::NAN)).collect(),
    };
    let mut bars = vec![series("alone", &|method| ours(method, false)), series("+TRI", &|method| ours(method, true))];
    bars.push(series("paper", &theirs));
    bars.retain(|series| series.values.iter().any(|value| value.is_finite()));
    let labels = Vec::from_iter(methods.iter().map(|method| method.label()));
    Chart { title, x_label: "", y_label: "" }.bars(&labels, &bars)
}

fn charts(test: &TestResults, results: &ViewResults) -> Result<Html> {
    let curves = Vec::from_iter(results.losses.iter().map(|loss| Series {
        name: loss.system.to_string(),
        values: (1..).map(f64::from).zip(loss.epochs.iter().map(|epoch| epoch / loss.epochs[0])).collect(),
    }));
    let charts = [
        (
            // The paper's unigram would dwarf every other bar.
            comparison(test, &Column { paper: None, ..PERPLEXITY }, "Perplexity")?,
            "How surprised each model is by the next unit of unseen text, alone and mixed with the trigram. Shorter bars \
             are better.",
        ),
        (
            comparison(test, &MRR, "MRR")?,
            "How near the top each model ranks a hidden unit of any kind, beside the paper's figure on its own corpus. \
             Taller bars are better.",
        ),
        (
            comparison(test, &FRAME_MRR, "MRR on frames")?,
            "The same for hidden events alone, which are harder to guess than periods and connectives. Taller bars are \
             better.",
        ),
        (
            Chart { title: "Training loss", x_label: "epoch", y_label: "share of the first epoch's" }.lines(&curves)?,
            "Each vector model's error after every pass (epoch) over the training data. A line that still falls steeply \
             would gain from more --epochs. The models' errors are of different kinds, so compare only the shapes.",
        ),
    ];
    let captioned =
        |(chart, caption)| Html::from_iter([Html::trusted(chart), element("figcaption", caption)]).within("figure");
    Ok(Html::from_iter(charts.map(captioned)).within(r#"div class="charts""#))
}
