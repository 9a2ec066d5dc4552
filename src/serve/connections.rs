//! Accepts connections, bounds their number, and closes those whose clients stall.

use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::http::StatusCode;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use super::App;
use super::reply::Failure;
use super::upload::BYTES_PER_PERMIT;
use crate::support::budget::locked;

/// Further clients wait in the system's queue.
const MAX_CONNECTIONS: usize = 256;
/// The size of each connection's buffers, which also limits a request's headers.
const MAX_BUFFER_BYTES: usize = 32 << 10;
/// How long a client may take to send its next request's headers.
const IDLE: Duration = Duration::from_secs(15);
/// How long a client may keep the server waiting while it holds something that others need.
pub(super) const STALL: Duration = Duration::from_secs(1);
/// The most places that one query takes.
pub(super) const WIDEST_QUERY: usize = 8;
const POLL: Duration = Duration::from_millis(50);

/// What one connection is doing. Each request carries this as an extension.
#[derive(Clone)]
pub(super) struct Client {
    /// Since when the server has waited for the client to send or to read. `None` while a query is being answered.
    awaited_since: Arc<Mutex<Option<Instant>>>,
    /// Has one more owner for each [`QuerySlot`] that the client holds.
    slots: Arc<()>,
}

/// A query's share of the limited places for those in progress. It is held until the client has read the answer.
pub(super) struct QuerySlot {
    permits: OwnedSemaphorePermit,
    _holder: Arc<()>,
}

impl QuerySlot {
    /// Takes more places, until it has as many as are `needed`.
    pub fn widen(&mut self, needed: usize) -> Result<(), Failure> {
        let more = take_places(self.permits.semaphore(), needed.saturating_sub(self.permits.num_permits()))?;
        self.permits.merge(more);
        Ok(())
    }
}

fn take_places(slots: &Arc<Semaphore>, count: usize) -> Result<OwnedSemaphorePermit, Failure> {
    Arc::clone(slots).try_acquire_many_owned(count as u32).map_err(|_| {
        Failure::new(StatusCode::TOO_MANY_REQUESTS, "too many requests are waiting; try again, or send fewer at once")
    })
}

impl Client {
    /// Takes the places for a body of so many bytes. The client is then waiting for the server, until
    /// [`start_waiting`](Self::start_waiting).
    pub fn admit(&self, slots: &Arc<Semaphore>, body_bytes: usize) -> Result<QuerySlot, Failure> {
        let permits = take_places(slots, body_bytes.div_ceil(BYTES_PER_PERMIT).max(1))?;
        *locked(&self.awaited_since) = None;
        Ok(QuerySlot { permits, _holder: Arc::clone(&self.slots) })
    }

    /// Notes that the server waits for the client from now on.
    pub fn start_waiting(&self) {
        *locked(&self.awaited_since) = Some(Instant::now());
    }

    fn awaited_for(&self) -> Duration {
        locked(&self.awaited_since).map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn holds_a_slot(&self) -> bool {
        Arc::strong_count(&self.slots) > 1
    }
}

pub(super) async fn serve(listener: std::net::TcpListener, routes: Router, app: &Arc<App>) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, connections) = (TcpListener::from_std(listener)?, GracefulShutdown::new());
    let is_full = Arc::new(AtomicBool::new(false));
    while !app.monitor.is_stopped() {
        is_full.store(connections.count() >= MAX_CONNECTIONS, Ordering::Relaxed);
        if is_full.load(Ordering::Relaxed) {
            sleep(POLL).await;
            continue;
        }
        match timeout(POLL, listener.accept()).await {
            Ok(Ok((stream, _))) => {
                tokio::spawn(serve_client(stream, routes.clone(), connections.watcher(), app.clone(), is_full.clone()));
            }
            // The client has left, or the process has run out of files for the moment.
            Ok(Err(_)) => sleep(POLL).await,
            Err(_) => {}
        }
    }
    drop(listener);
    is_full.store(false, Ordering::Relaxed);
    let _ = timeout(app.options.timeout, connections.shutdown()).await;
    Ok(())
}

/// Serves one connection. A client that neither sends nor reads is given up after the timeout, or after [`STALL`] if
/// the server has run out of connections (`is_full`), or of the query slots of which this client holds one.
async fn serve_client(stream: TcpStream, routes: Router, shutdown: Watcher, app: Arc<App>, is_full: Arc<AtomicBool>) {
    let _ = stream.set_nodelay(true);
    let client = Client { awaited_since: Mutex::new(Some(Instant::now())).into(), slots: Arc::default() };
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(|mut request: Request<Incoming>| {
        client.start_waiting();
        request.extensions_mut().insert(client.clone());
        routes.call(request)
    });
    let mut http = http1::Builder::new();
    // A client may shut down its sending side after its request, as `nc -N` does, and still read the answer.
    http.half_close(true).timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(MAX_BUFFER_BYTES);
    let mut connection = pin!(shutdown.watch(http.serve_connection(TokioIo::new(stream), service)));
    while timeout(STALL / 2, &mut connection).await.is_err() {
        let is_short_of_slots = app.query_slots.available_permits() < WIDEST_QUERY;
        let is_in_the_way = is_full.load(Ordering::Relaxed) || (client.holds_a_slot() && is_short_of_slots);
        if client.awaited_for() > if is_in_the_way { STALL } else { app.options.timeout + IDLE } {
            break;
        }
    }
}
