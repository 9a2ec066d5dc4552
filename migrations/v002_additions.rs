//! Version 2 only adds to version 1, whose records stay valid as they are. The version is raised so that a release
//! that knows only version 1 refuses the store, and does not misread the new records or write without updating them.

use crate::storage::Writer;
use crate::support::error::Result;

pub(super) fn run(_: &Writer) -> Result<()> {
    Ok(())
}
