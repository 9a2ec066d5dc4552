//! Receives a request's body. A client that stalls in its upload holds nothing that a small request needs.

use std::future::poll_fn;
use std::pin::Pin;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::connections::STALL;
use super::reply::Failure;

const MAX_BODY_BYTES: usize = 128 << 10;
/// Every connection may hold a body of this size. A larger one needs a permit, so that all of them fit in memory.
const SMALL_BODY_BYTES: usize = 16 << 10;
/// How many larger bodies are received at once.
pub(super) const LARGE_UPLOADS: usize = 32;

/// The whole body. `large_uploads` has [`LARGE_UPLOADS`] permits.
pub(super) async fn receive(mut body: Body, large_uploads: &Semaphore) -> Result<Vec<u8>, Failure> {
    let too_large = || Failure::too_large(format!("the body is too large; the limit is {} KiB", MAX_BODY_BYTES >> 10));
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let (mut bytes, mut permit, mut next_check) = (Vec::new(), None, Instant::now() + STALL);
    loop {
        let frame = match timeout_at(next_check, poll_fn(|context| Pin::new(&mut body).poll_frame(context))).await {
            Ok(Some(frame)) => frame.map_err(|cause| Failure::bad(format!("the body could not be read: {cause}")))?,
            Ok(None) => return Ok(bytes),
            Err(_) if permit.is_some() && large_uploads.available_permits() == 0 => {
                let cause = "the request's body did not arrive, and other large requests are waiting; send it again";
                return Err(Failure::new(StatusCode::REQUEST_TIMEOUT, cause));
            }
            Err(_) => {
                next_check = Instant::now() + STALL;
                continue;
            }
        };
        let Some(data) = frame.data_ref() else { continue };
        if bytes.len() + data.len() > MAX_BODY_BYTES {
            return Err(too_large());
        }
        if permit.is_none() && bytes.len() + data.len() > SMALL_BODY_BYTES {
            permit = large_uploads.acquire().await.ok();
            next_check = Instant::now() + STALL;
        }
        bytes.extend_from_slice(data);
    }
}
