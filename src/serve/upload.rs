//! Receives a request's body. A client that stalls in its upload holds nothing that a small request needs.

use std::future::poll_fn;
use std::pin::Pin;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::connections::STALL;
use super::reply::Failure;
use crate::support::budget::MIB;

const MAX_BODY_BYTES: usize = MIB;
/// A body needs a permit for each so many bytes while it arrives, and then as many query slots.
pub(super) const BYTES_PER_PERMIT: usize = 128 << 10;
/// Every connection may hold a body of this size. A larger one needs permits, so that all of them fit in memory.
const SMALL_BODY_BYTES: usize = 16 << 10;
/// How many permits there are.
pub(super) const LARGE_UPLOADS: usize = 32;

/// The whole body. `large_uploads` has [`LARGE_UPLOADS`] permits.
pub(super) async fn receive(mut body: Body, large_uploads: &Semaphore) -> Result<Vec<u8>, Failure> {
    let too_large = || Failure::too_large(format!("the body is too large; the limit is {} MiB", MAX_BODY_BYTES / MIB));
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    // All permits are taken at once, since uploads that each held some could wait for each other for ever.
    let most = body.size_hint().upper().map_or(MAX_BODY_BYTES, |declared| declared as usize);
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
            permit = large_uploads.acquire_many(most.div_ceil(BYTES_PER_PERMIT) as u32).await.ok();
            bytes.reserve_exact(most - bytes.len());
            next_check = Instant::now() + STALL;
        }
        bytes.extend_from_slice(data);
    }
}
