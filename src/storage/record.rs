//! Records as bytes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::support::error::{Error, Result};

/// A record larger than this is damage, not data.
const MAX_RECORD_BYTES: usize = 1 << 30;

/// A record's bytes.
pub(crate) fn encode(record: &impl Serialize) -> Result<Vec<u8>> {
    bincode::serde::encode_to_vec(record, bincode::config::standard())
        .map_err(|cause| Error::Storage(cause.to_string()))
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
    let unreadable = |cause: &str| Error::Damaged(format!("a {name} record {cause}"));
    match bincode::serde::decode_from_slice(bytes, bincode::config::standard().with_limit::<MAX_RECORD_BYTES>()) {
        Ok((record, length)) if length == bytes.len() => Ok(record),
        Ok(_) => Err(unreadable("is too long")),
        Err(cause) => Err(unreadable(&format!("cannot be read ({cause})"))),
    }
}
