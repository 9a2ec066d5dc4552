//! Accepts connections, bounds their number and their silences, and ends them cleanly.

use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use super::App;

/// Further clients wait in the system's queue.
const MAX_CONNECTIONS: usize = 256;
/// Of each connection's buffers, and so of a request's headers.
const MAX_BUFFER_BYTES: usize = 32 << 10;
/// How long a client may take to send its next request's headers.
const IDLE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(50);

pub(super) async fn serve(listener: std::net::TcpListener, routes: Router, app: &App) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, connections) = (TcpListener::from_std(listener)?, GracefulShutdown::new());
    while !app.monitor.is_stopped() {
        if connections.count() >= MAX_CONNECTIONS {
            sleep(POLL).await;
            continue;
        }
        match timeout(POLL, listener.accept()).await {
            Ok(Ok((stream, _))) => {
                tokio::spawn(converse(stream, routes.clone(), connections.watcher(), app.settings.timeout + IDLE));
            }
            // The client has left, or files have run out. Both pass.
            Ok(Err(_)) => sleep(POLL).await,
            Err(_) => {}
        }
    }
    drop(listener);
    let _ = timeout(app.settings.timeout, connections.shutdown()).await;
    Ok(())
}

/// Serves one client until it leaves, or lets `patience` pass without a request, as one does that stops reading.
async fn converse(stream: TcpStream, routes: Router, shutdown: Watcher, patience: Duration) {
    let _ = stream.set_nodelay(true);
    let (routes, has_asked) = (TowerToHyperService::new(routes), AtomicBool::new(false));
    let service = service_fn(|request| {
        has_asked.store(true, Ordering::Relaxed);
        routes.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(MAX_BUFFER_BYTES);
    let mut connection = pin!(shutdown.watch(http.serve_connection(TokioIo::new(stream), service)));
    while timeout(patience, &mut connection).await.is_err() && has_asked.swap(false, Ordering::Relaxed) {}
}
