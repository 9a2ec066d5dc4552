//! A read-only HTTP API over a store's models and corpus, and a page for exploring them.
//!
//! One thread handles all connections, the budget's threads answer queries, and another watches the store for changes.

mod api;
mod connections;
mod guard;
mod live_store;
mod metrics;
mod page;
mod reply;
mod requests;
mod searches;
mod stories;
mod upload;
mod workers;

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode, Uri};
use axum::routing::{get, post};
use serde_json::json;
use tokio::sync::Semaphore;

use crate::support::budget::{MIB, locked};
use crate::support::error::AtPath;
use crate::support::shares;
use crate::{Budget, Error, Evidence, Monitor, Result, Store};
use live_store::{LiveStore, OpenState};
use reply::{Failure, Reply};
use workers::Workers;

const REFRESH_INTERVAL: Duration = Duration::from_millis(200);
/// About the most that a request and its answer take while they wait, for each slot that they hold.
const BYTES_PER_REQUEST: usize = MIB / 2;
const MIN_REQUESTS: usize = 32;
/// Each is a process of some hundred MiB.
const MAX_PARSERS: usize = 2;
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct ServerOptions {
    pub address: SocketAddr,
    /// Names that the Host header may have, beside those of loopback.
    pub allowed_hosts: Vec<String>,
    pub timeout: Duration,
    /// Whether clients may search and read the corpus.
    pub shows_corpus: bool,
    pub budget: Budget,
}

/// What all requests share.
struct App {
    options: ServerOptions,
    monitor: Monitor,
    store: LiveStore,
    /// Why the store's newest state could not be opened, for as long as that lasts.
    refresh_failure: Mutex<Option<String>>,
    /// The queries that are in progress or waiting hold these: one each, or several for a large batch.
    query_slots: Arc<Semaphore>,
    /// The large bodies that are arriving hold these, by their sizes.
    large_uploads: Semaphore,
    queries: Workers,
    /// English is slow, and must not hold up queries in units.
    english: Workers,
    /// Searches of the corpus take turns, since each may fill a query's share of the budget.
    searches: Workers,
    requests: metrics::Requests,
}

pub(crate) struct Server {
    listener: TcpListener,
    app: Arc<App>,
}

impl Server {
    /// Opens the store and listens.
    pub fn bind(store: &Store, options: ServerOptions, monitor: Monitor) -> Result<Self> {
        let ServerOptions { address, budget, .. } = options;
        let live = LiveStore::new(store, shares::SERVER_MODELS.budget_from(budget))?;
        let listener = TcpListener::bind(address).map_err(|cause| match cause.kind() {
            ErrorKind::AddrInUse => Error::Exists(format!("{address} is in use; choose another --port, or 0 for any")),
            _ => Error::Unsupported(format!("cannot listen on {address}: {cause}; choose another --host or --port")),
        })?;
        let address = listener.local_addr().at("the listening socket")?;
        if let Some(warning) = guard::exposure(address) {
            monitor.warn(warning);
        }
        let slots = (shares::SERVER_REQUESTS.of(budget) / BYTES_PER_REQUEST).max(MIN_REQUESTS);
        let app = App {
            options: ServerOptions { address, timeout: options.timeout.min(MAX_TIMEOUT), ..options },
            monitor,
            refresh_failure: Mutex::default(),
            query_slots: Semaphore::new(slots).into(),
            large_uploads: Semaphore::new(upload::LARGE_UPLOADS),
            queries: Workers::new(live.queries_at_once())?,
            english: Workers::new(live.queries_at_once().min(MAX_PARSERS))?,
            searches: Workers::new(1)?,
            requests: metrics::Requests::default(),
            store: live,
        };
        Ok(Self { listener, app: app.into() })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.app.options.address)
    }

    /// Serves until the monitor is stopped, and then finishes the requests at hand.
    pub fn run(self) -> Result<()> {
        let Self { listener, app } = self;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().at("the server")?;
        let served = std::thread::scope(|scope| {
            scope.spawn(|| app.follow_store());
            let served = runtime.block_on(connections::serve(listener, routes(&app), &app));
            app.monitor.stop();
            served
        });
        drop(runtime);
        // A query that outlived its request still holds the store, which must be closed before the process exits.
        while Arc::strong_count(&app) > 1 {
            std::thread::sleep(Duration::from_millis(10));
        }
        served.at("the listening socket")
    }
}

impl App {
    fn info(&self) -> Result<Reply, Failure> {
        let mut info = self.store.newest().info().clone();
        // Its values are part of the corpus.
        info.meta.retain(|_, _| self.options.shows_corpus);
        Reply::of(&info)
    }

    fn evidence(&self, state: &OpenState) -> Result<Evidence, Failure> {
        if !self.options.shows_corpus {
            return Err(Failure::new(StatusCode::FORBIDDEN, "this server keeps its corpus to itself (--no-corpus)"));
        }
        Ok(state.evidence()?)
    }

    fn follow_store(&self) {
        let mut pause = REFRESH_INTERVAL;
        while !self.monitor.is_stopped() {
            std::thread::sleep(REFRESH_INTERVAL);
            pause = pause.saturating_sub(REFRESH_INTERVAL);
            if !pause.is_zero() {
                continue;
            }
            let start = Instant::now();
            let failure = self.store.refresh().err().map(|error| error.to_string());
            // However busy the writer, reopening takes at most a fifth of one thread.
            pause = 4 * start.elapsed();
            let mut known = locked(&self.refresh_failure);
            if let (Some(cause), None) = (&failure, &*known) {
                self.monitor.warn(format!("answering from the store as it last was: {cause}"));
            }
            *known = failure;
        }
    }
}

fn routes(app: &Arc<App>) -> Router {
    page::routes()
        .route("/openapi.json", get(|| async { ([(CONTENT_TYPE, reply::JSON)], include_str!("openapi.json")) }))
        .route("/health", get(health))
        .route("/metrics", get(metrics::answer))
        .route("/api/info", get(|State(app): State<Arc<App>>| async move { app.info() }))
        .route("/api/score", post(api::answer::<requests::Score>))
        .route("/api/predict", post(api::answer::<requests::Predict>))
        .route("/api/similar", post(api::answer::<requests::Similar>))
        .route("/api/complete", post(api::answer::<requests::Complete>))
        .route("/api/units", post(api::answer::<requests::Units>))
        .route("/api/why", post(api::answer::<requests::Explain>))
        .route("/api/choose", post(api::answer::<stories::Choose>))
        .route("/api/order", post(api::answer::<stories::Order>))
        .route("/api/generate", post(api::answer::<stories::Generate>))
        .route("/api/script", post(api::answer::<stories::Script>))
        .route("/api/count", post(searches::answer::<searches::Count>))
        .route("/api/find", post(searches::answer::<searches::Find>))
        .route("/api/show", post(searches::answer::<searches::Show>))
        .route("/api/overlap", post(searches::answer::<searches::Overlap>))
        .route("/api/compare", post(searches::answer::<searches::Compare>))
        .method_not_allowed_fallback(|method: Method, uri: Uri| async move {
            let cause = format!("{} does not take {method}; see /openapi.json", uri.path());
            Failure::new(StatusCode::METHOD_NOT_ALLOWED, cause)
        })
        .fallback(|uri: Uri| async move {
            Failure::new(StatusCode::NOT_FOUND, format!("there is no route {}; see /openapi.json", uri.path()))
        })
        .layer(axum::middleware::from_fn_with_state(app.clone(), guard::check))
        .route_layer(axum::middleware::from_fn(metrics::mark_routed))
        .layer(axum::middleware::from_fn_with_state(app.clone(), metrics::count))
        .with_state(app.clone())
}

async fn health(State(app): State<Arc<App>>) -> Result<Reply, Failure> {
    Reply::of(&match &*locked(&app.refresh_failure) {
        None => json!({ "status": "ok" }),
        Some(cause) => json!({ "status": "behind", "cause": cause }),
    })
}
