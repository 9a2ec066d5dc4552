//! The results as one page that needs no other file and runs no script.

use itertools::Itertools;

use super::grid::{Method, Variant};
use super::html::{Html, element, table};
use super::paper;
use super::results::{Estimate, Finding, Results, Row, TestResults, ViewResults, Vocabulary};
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
const READING: &str = "Lower perplexity is better, and higher MRR and recall at 30 (R@30). The best of a column is bold. \
    Small figures are 95% intervals. Figures in italics are those of Peng and Roth 2016 on held-out New York Times \
    articles: the corpora differ, so compare ratios and orderings. Frequent units, such as the period, make the cloze easy; \
    the columns for frames leave out gaps that hold anything else. +TRI is a mixture with the trigram, at the weight shown. \
    LBL5 has the paper's window of 5, so it is the one to compare with the paper.";
const DEPARTURES: &str = "departures";
const COMMON_DEPARTURES: &str = "The column of departures marks where a system is not built as the paper's is. Some \
    choices are semlm's own in every row: the annotator and the map from senses to frames, leaving out auxiliaries and \
    predicates that are not verbs, fitting the mixtures' weights on development documents, giving ties their mean rank, \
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
    let mut body = vec![element("h1", "Language models of events"), introduction(results), element("h2", "Findings")];
    body.push(element("p", "Each change is paired: both systems are measured on the same resamples."));
    for view in results.views.values() {
        body.extend(view.tests.first().map(|test| findings(test, true)));
    }
    body.push(departures(results));
    for (&view, results) in &results.views {
        body.push(view_section(view, results)?);
    }
    let page = Html::from_iter([Html::trusted(HEAD).within("head"), Html::from_iter(body).within("body")]);
    Ok(format!("<!DOCTYPE html>\n{}\n", page.within(r#"html lang="en""#).into_string()))
}

fn introduction(Results { semlm, settings, .. }: &Results) -> Html {
    let fitting = match settings.development {
        0.0 => "development documents given apart".into(),
        share => format!("{}% of the documents, which are among those held out and in no test set", PERCENT(share)),
    };
    let text = format!(
        "semlm {semlm} trained each model without {}% of the documents. Mixing weights were fitted on {fitting}. A test \
         set gives up to {} gaps, drawn with seed {}, and is resampled {} times.",
        PERCENT(settings.holdout),
        settings.max_gaps,
        settings.seed,
        settings.resamples
    );
    Html::from_iter([element("p", text), element("p", READING)])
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
    for (index, test) in results.tests.iter().enumerate() {
        let (full, ablated): (Vec<&Row>, _) = test.rows.iter().partition(|row| row.variant == Variant::Full);
        parts.extend([element("h3", format_args!("Test set: {}", test.label)), size(test), grid(&full, true)]);
        parts.push(if index == 0 { charts(test, results)? } else { findings(test, false) });
        parts.extend([element("h4", "Ablations"), element("p", ABLATIONS), grid(&ablated, false)]);
    }
    Ok(Html::from_iter(parts))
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
            "{documents} documents, {sequences} sequences and {tokens} units, {unknown} of them <unk>. {} gaps, {} of \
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
        // The paper's unigram would dwarf every other bar.
        comparison(test, &Column { paper: None, ..PERPLEXITY }, "Perplexity")?,
        comparison(test, &MRR, "MRR")?,
        comparison(test, &FRAME_MRR, "MRR on frames")?,
        Chart { title: "Training loss", x_label: "epoch", y_label: "share of the first epoch's" }.lines(&curves)?,
    ];
    Ok(Html::from_iter(charts.map(Html::trusted)).within(r#"div class="charts""#))
}
