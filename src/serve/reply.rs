//! Answers and failures as JSON.

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

use super::connections::QuerySlot;
use crate::Error;

pub(super) const JSON: &str = "application/json";

pub(super) struct Reply {
    json: Vec<u8>,
    _slot: Option<QuerySlot>,
}

impl Reply {
    pub fn of(value: &impl Serialize) -> Result<Self, Failure> {
        let json = serde_json::to_vec(value);
        let mut json = json.map_err(|cause| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()))?;
        json.push(b'\n');
        json.shrink_to_fit();
        Ok(Self { json, _slot: None })
    }

    /// Adds the key `warnings`, if there are any. Every answer is an object that has other keys.
    pub fn with_warnings(mut self, warnings: &[String]) -> Self {
        const END: &[u8] = b"}\n";
        if !warnings.is_empty() && self.json.ends_with(END) {
            self.json.truncate(self.json.len() - END.len());
            self.json.extend(format!(",\"warnings\":{}}}\n", json!(warnings)).bytes());
        }
        self
    }

    /// Keeps the request's slot taken until the client has the bytes.
    pub fn holding(self, slot: QuerySlot) -> Self {
        Self { _slot: Some(slot), ..self }
    }
}

impl AsRef<[u8]> for Reply {
    fn as_ref(&self) -> &[u8] {
        &self.json
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, JSON)], Bytes::from_owner(self)).into_response()
    }
}

pub(super) struct Failure {
    pub status: StatusCode,
    pub cause: String,
}

impl Failure {
    pub fn new(status: StatusCode, cause: impl Into<String>) -> Self {
        Self { status, cause: cause.into() }
    }

    pub fn bad(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, cause)
    }

    pub fn too_large(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, cause)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Input { cause, .. } => return Self::bad(cause),
            Error::Usage(_) => StatusCode::BAD_REQUEST,
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Unsupported(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Error::Parser(_) => StatusCode::NOT_IMPLEMENTED,
            Error::Interrupted => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let retry = (self.status == StatusCode::TOO_MANY_REQUESTS).then_some([(RETRY_AFTER, "1")]);
        (self.status, retry, Reply::of(&json!({ "error": self.cause }))).into_response()
    }
}
