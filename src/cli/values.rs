//! The values that flags take: sizes, dates, lengths of time and stored models.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, civil};

use crate::Budget;

/// The bytes of a size as `--memory` takes it, or what is wrong with it.
pub fn parse_memory(text: &str) -> Result<usize, String> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok().and_then(|bytes| bytes.try_into().ok());
    match bytes {
        Some(bytes) if bytes >= Budget::MIN_MEMORY => Ok(bytes),
        Some(_) => Err(format!("the least is {}M", Budget::MIN_MEMORY >> 20)),
        None => Err("write a size such as 64M or 2G".into()),
    }
}

pub(super) fn parse_date(text: &str) -> Result<SystemTime, &'static str> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    let time = text.parse::<Timestamp>().ok().or_else(in_utc);
    time.and_then(|time| SystemTime::try_from(time).ok())
        .ok_or("write a date such as 2025-03-01, or a time such as 2025-03-01T14:30:00+01:00")
}

pub(super) fn parse_age(text: &str) -> Result<Duration, &'static str> {
    if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
        return Err("M could mean months or minutes; write days, as in 90d, or minutes as m");
    }
    let span = text.to_ascii_lowercase().parse::<Span>().ok();
    let age = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok());
    age.filter(|age: &Duration| !age.is_zero()).ok_or("write a length of time such as 52w, 90d, 12h, 30m or 10s")
}

pub(super) fn parse_tag(text: &str) -> Result<(String, String), &'static str> {
    let (field, value) = text.split_once('=').ok_or("write a field, =, and its value, as in genre=news")?;
    Ok((field.trim().into(), value.into()))
}

/// `STORE:NAME`. A path may hold colons, and a model's name cannot.
#[derive(Clone)]
pub(super) struct ModelInStore {
    pub store: PathBuf,
    pub name: String,
}

impl FromStr for ModelInStore {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.rsplit_once(':').filter(|(store, name)| !store.is_empty() && !name.is_empty());
        let (store, name) = parts.ok_or("write the store's path, a colon and the model's name")?;
        Ok(Self { store: store.into(), name: name.into() })
    }
}
