//! The steps of every query: receive the body, take a slot, turn any English into units, ask the model, and reply.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::StatusCode;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout_at};

use super::connections::{Client, QuerySlot, WIDEST_QUERY};
use super::reply::{Failure, Reply};
use super::requests::{English, Inputs, Query};
use super::workers::IsAbandoned;
use super::{App, upload};
use crate::support::budget::locked;
use crate::support::unit::split_units;
use crate::{Error, Monitor, MonitorEvent, Result};

pub(super) const MAX_ENGLISH_BYTES: usize = 16 << 10;
pub(super) const MAX_BATCH: usize = 1000;
/// The most units in an input and in a list of its answer. A request takes a slot for each so many that it may list.
pub(super) const MAX_UNITS: usize = 5000;
const MAX_WARNINGS: usize = 16;
/// A batch is answered this many inputs at a time, so that work stops soon after its request has timed out.
const INPUTS_AT_ONCE: usize = 32;

/// A request that has been admitted and read.
struct Job<Q> {
    app: Arc<App>,
    query: Q,
    inputs: Inputs,
    /// What English inputs were read as.
    units: Option<Vec<String>>,
    slot: QuerySlot,
    monitor: Monitor,
}

#[derive(Serialize)]
struct Answer<'a, T> {
    model: &'a str,
    generation: u64,
    #[serde(flatten)]
    only: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<Vec<T>>,
}

pub(super) async fn answer<Q: Query>(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    body: Body,
) -> Result<Reply, Failure> {
    let app = &app;
    admitted(app, client, body, |body, mut slot, monitor| async move {
        let (query, inputs) = parse::<Q>(&body, &mut slot)?;
        let mut job = Job { app: app.clone(), query, inputs, units: None, slot, monitor };
        if job.query.is_english() {
            job = app.english.run(|is_abandoned| job.read_english(is_abandoned)).await?;
        }
        app.queries.run(|is_abandoned| job.respond(is_abandoned)).await
    })
    .await
}

/// Stops the work for a request once nobody waits for it.
struct StopOnDrop(Monitor);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Receives a request's body and takes a slot for it, and then lets `work` answer it within the time limit. What
/// the monitor is warned of goes into the answer.
pub(super) async fn admitted<Answer: Future<Output = Result<Reply, Failure>>>(
    app: &App,
    client: Client,
    body: Body,
    work: impl Fn(Bytes, QuerySlot, Monitor) -> Answer,
) -> Result<Reply, Failure> {
    let limit = app.options.timeout;
    let deadline = Instant::now() + limit;
    let body = timeout_at(deadline, upload::receive(body, &app.large_uploads)).await.map_err(|_| {
        Failure::new(StatusCode::REQUEST_TIMEOUT, format!("the request's body did not arrive within {limit:?}"))
    })??;
    let warnings = Arc::new(Mutex::new(Vec::<String>::new()));
    let heard = warnings.clone();
    let monitor = StopOnDrop(Monitor::new(move |event| {
        if let MonitorEvent::Warning(text) = event {
            let mut heard = locked(&heard);
            if heard.len() < MAX_WARNINGS && !heard.iter().any(|earlier| earlier == text) {
                heard.push(text.into());
            }
        }
    }));
    let body = Bytes::from(body);
    let answered = timeout_at(deadline, async {
        loop {
            // The slot is taken only now, so that clients who stall in their uploads hold none.
            let (slot, stamp) = (client.admit(&app.query_slots, body.len())?, app.store.stamp());
            let answer = work(body.clone(), slot, monitor.0.clone()).await;
            let has_failed = answer.as_ref().is_err_and(|failure| failure.status == StatusCode::INTERNAL_SERVER_ERROR);
            if !has_failed || !app.store.is_replaced_snapshot(stamp) {
                return answer;
            }
            // The open file is being written over, as by `cp`. The new snapshot will answer once it is whole.
            while app.store.stamp() == stamp {
                sleep(Duration::from_millis(10)).await;
            }
        }
    });
    let late =
        || format!("there was no answer within {limit:?}; ask for less at once, or raise the server's --timeout");
    let answer = answered.await.unwrap_or_else(|_| Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, late())));
    client.start_waiting();
    answer.map(|reply| reply.with_warnings(&locked(&warnings))).inspect_err(|failure| {
        if failure.status == StatusCode::INTERNAL_SERVER_ERROR {
            app.monitor.warn(&failure.cause);
        }
    })
}

pub(super) fn read_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body))
        .map_err(|cause| Failure::bad(format!("the body is not the JSON that /openapi.json describes: {cause}")))
}

pub(super) fn at_most(found: usize, most: usize, what: &str) -> Result<(), Failure> {
    match found > most {
        true => Err(Failure::too_large(format!("the request has {found} {what}, but the limit is {most}; split it"))),
        false => Ok(()),
    }
}

fn parse<Q: Query>(body: &[u8], slot: &mut QuerySlot) -> Result<(Q, Inputs), Failure> {
    let mut query: Q = read_json(body)?;
    let inputs = query.take_inputs()?;
    let (lines, top) = (&inputs.lines, query.top());
    if top.is_some_and(|top| !(1..=MAX_UNITS).contains(&top)) {
        return Err(Failure::bad(format!("top must be from 1 to {MAX_UNITS}; the semlm command can list all")));
    }
    at_most(lines.len(), MAX_BATCH, "inputs")?;
    if query.is_english() {
        at_most(lines.iter().map(String::len).max().unwrap_or(0), MAX_ENGLISH_BYTES, "bytes of English in one input")?;
    }
    make_room(&query, lines, slot)?;
    Ok((query, inputs))
}

/// Widens the slot for the units that the answer to these lines will list, or refuses so many.
fn make_room(query: &impl Query, lines: &[String], slot: &mut QuerySlot) -> Result<(), Failure> {
    let units = lines.iter().filter(|_| query.lists_its_units()).map(|line| split_units(line).count());
    at_most(units.clone().max().unwrap_or(0), MAX_UNITS, "units in one input")?;
    let listed = (lines.len() * query.top().unwrap_or(0)).max(units.sum());
    at_most(listed, WIDEST_QUERY * MAX_UNITS, "units to list")?;
    slot.widen(listed.div_ceil(MAX_UNITS))
}

impl<Q: Query> Job<Q> {
    /// Turns the inputs into units. It does not hold the store open meanwhile, so a slow parser cannot delay a refresh.
    fn read_english(mut self, is_abandoned: IsAbandoned) -> Result<Self, Failure> {
        let view = self.app.store.newest().view(self.query.model())?;
        let english = English { annotator: self.app.store.annotator(), view };
        let units = in_parts(&self.inputs, 1, is_abandoned, |part| {
            Ok(vec![self.query.read_english(&english, &self.inputs.lines[part.start])?])
        })?;
        // English can have many more units than spaces.
        make_room(&self.query, &units, &mut self.slot)?;
        Ok(Self { units: Some(units), ..self })
    }

    fn respond(self, is_abandoned: IsAbandoned) -> Result<Reply, Failure> {
        let Self { app, mut query, inputs, units, slot, monitor } = self;
        let newest = app.store.newest();
        let mut model = newest.model(query.model())?;
        if let Some((other, weight)) = query.mix()? {
            model = model.mixed(&newest.model(other)?, weight)?;
        }
        let model = model.with_monitor(monitor.clone());
        query.open_corpus(&|| Ok(app.evidence(&newest)?.with_monitor(monitor.clone())))?;
        let units = units.as_ref().unwrap_or(&inputs.lines);
        let mut results = in_parts(&inputs, INPUTS_AT_ONCE, is_abandoned, |part| {
            query.answer(&model, &inputs.lines[part.clone()], &units[part])
        })?;
        query.warning(&model, &results).into_iter().for_each(|warning| monitor.warn(warning));
        let (only, results) = if inputs.is_batch { (None, Some(results)) } else { (results.pop(), None) };
        let answer = Answer { model: query.model(), generation: model.info().generation, only, results };
        Ok(Reply::of(&answer)?.holding(slot))
    }
}

/// The failure for an error. In a batch, a fault of an input says which input it is; `before` were answered earlier.
pub(super) fn in_batch(error: Error, is_batch: bool, before: usize) -> Failure {
    match error {
        Error::Input { place, cause } if is_batch => {
            Failure::bad(format!("input {}: {cause}", before as u64 + place.line.unwrap_or(1)))
        }
        other => other.into(),
    }
}

/// What `work` makes of the inputs, `size` at a time. A fault in a batch is given the place of its input.
fn in_parts<T>(
    inputs: &Inputs,
    size: usize,
    is_abandoned: IsAbandoned,
    mut work: impl FnMut(std::ops::Range<usize>) -> Result<Vec<T>>,
) -> Result<Vec<T>, Failure> {
    let (mut results, count) = (Vec::new(), inputs.lines.len());
    for start in (0..count).step_by(size) {
        let part = if is_abandoned() { Err(Error::Interrupted) } else { work(start..count.min(start + size)) };
        results.extend(part.map_err(|error| in_batch(error, inputs.is_batch, start))?);
    }
    Ok(results)
}
