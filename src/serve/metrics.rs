//! `/metrics`: what the server has answered and how current its models are, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use itertools::Itertools;

use super::App;
use super::live_store::OpenState;
use super::reply::Failure;
use crate::Result;
use crate::support::budget::locked;

const TEXT_FORMAT: &str = "text/plain; version=0.0.4; charset=utf-8";
/// The upper bounds of the histogram of latencies, in seconds.
const BUCKETS: [f64; 14] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];
/// The label of all paths that are no route, so that no client can add to the series.
const NO_ROUTE: &str = "other";

/// The requests that have been answered, by route.
#[derive(Default)]
pub(super) struct Requests(Mutex<BTreeMap<String, Answered>>);

#[derive(Default)]
struct Answered {
    by_status: BTreeMap<u16, u64>,
    /// How many took no longer than each of [`BUCKETS`].
    within: [u64; BUCKETS.len()],
    seconds: f64,
}

/// Marks a response whose request had the path of a route. No route has a variable part.
#[derive(Clone)]
struct Routed;

/// Goes around each route.
pub(super) async fn mark_routed(request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    response.extensions_mut().insert(Routed);
    response
}

/// Goes around everything, so that refusals are counted too.
pub(super) async fn count(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (start, uri) = (Instant::now(), request.uri().clone());
    let response = next.run(request).await;
    let route = if response.extensions().get::<Routed>().is_some() { uri.path() } else { NO_ROUTE };
    let (seconds, mut routes) = (start.elapsed().as_secs_f64(), locked(&app.requests.0));
    let answered = routes.entry(route.into()).or_default();
    *answered.by_status.entry(response.status().as_u16()).or_default() += 1;
    answered.within.iter_mut().zip(BUCKETS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
    answered.seconds += seconds;
    response
}

pub(super) async fn answer(State(app): State<Arc<App>>) -> Result<impl IntoResponse, Failure> {
    let mut page = Page::default();
    page.add_requests(&locked(&app.requests.0));
    page.start("semlm_query_slots_free", "gauge", "Places left for queries in progress; at 0, more get status 429.");
    page.sample("", &[], app.query_slots.available_permits());
    page.start("semlm_store_behind", "gauge", "1 while the store's newest state cannot be opened.");
    page.sample("", &[], u8::from(locked(&app.refresh_failure).is_some()));
    page.add_store(&app.store.newest())?;
    Ok(([(CONTENT_TYPE, TEXT_FORMAT)], page.text))
}

#[derive(Default)]
struct Page {
    text: String,
    /// The metric that samples are being added to.
    metric: &'static str,
}

impl Page {
    fn start(&mut self, metric: &'static str, kind: &str, help: &str) {
        self.metric = metric;
        self.text += &format!("# HELP {metric} {help}\n# TYPE {metric} {kind}\n");
    }

    fn sample(&mut self, suffix: &str, labels: &[(&str, &str)], value: impl Display) {
        let escaped = |value: &str| value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        let pairs = labels.iter().map(|(label, value)| format!("{label}=\"{}\"", escaped(value))).join(",");
        let labels = if labels.is_empty() { pairs } else { format!("{{{pairs}}}") };
        self.text += &format!("{}{suffix}{labels} {value}\n", self.metric);
    }

    fn add_requests(&mut self, routes: &BTreeMap<String, Answered>) {
        self.start("semlm_requests_total", "counter", "Requests that were answered.");
        for (route, answered) in routes {
            for (status, count) in &answered.by_status {
                self.sample("", &[("route", route), ("status", &status.to_string())], count);
            }
        }
        self.start("semlm_request_duration_seconds", "histogram", "The time from a request's headers to its answer.");
        for (route, Answered { by_status, within, seconds }) in routes {
            let all = by_status.values().sum();
            let bounded = BUCKETS.iter().map(f64::to_string).zip(*within);
            for (bound, count) in bounded.chain([("+Inf".into(), all)]) {
                self.sample("_bucket", &[("route", route), ("le", &bound)], count);
            }
            self.sample("_sum", &[("route", route)], seconds);
            self.sample("_count", &[("route", route)], all);
        }
    }

    fn add_store(&mut self, state: &OpenState) -> Result<()> {
        let (info, corpus) = (state.info(), state.db().corpus()?);
        self.start("semlm_store_documents", "gauge", "Documents in the store.");
        self.sample("", &[], info.documents);
        self.start("semlm_model_generation", "gauge", "The version of the model that answers.");
        info.models.iter().for_each(|(name, model)| self.sample("", &[("model", name)], model.generation));
        self.start("semlm_model_stale", "gauge", "1 if the corpus has changed since the model was trained.");
        info.models.iter().for_each(|(name, model)| self.sample("", &[("model", name)], u8::from(model.stale)));
        self.start("semlm_model_needs_fresh", "gauge", "1 if the model cannot unlearn documents that were removed.");
        info.models.iter().for_each(|(name, model)| self.sample("", &[("model", name)], u8::from(model.needs_fresh)));
        self.start("semlm_model_sequences_behind", "gauge", "Sequences added to its view that the model has not read.");
        for (name, generation) in state.db().generations()? {
            let behind = generation.training.map(|it| corpus.view(it.view).head.added.saturating_sub(it.cursor.added));
            self.sample("", &[("model", &name)], behind.unwrap_or(0));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_stays_one_value_whatever_it_holds() {
        let mut page = Page { metric: "m", ..Page::default() };
        page.sample("", &[("model", "a\\\"} 1\nb")], 2);
        assert_eq!(page.text, concat!(r#"m{model="a\\\"} 1\nb"} 2"#, "\n"));
    }
}
