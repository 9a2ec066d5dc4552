//! Enums that are written by name, in flags and in messages.

use std::fmt::Display;

use itertools::Itertools;

/// Lists the items for a message, as `a, b or c`.
pub(crate) fn alternatives(all: &[impl Display]) -> String {
    match all {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.iter().join(", ")),
        _ => all.iter().join(""),
    }
}

/// Gives `Display` and `FromStr` to an enum that has `name()`, and a list of its variants: `ALL`, unless another is
/// named. Errors call it `$noun`.
macro_rules! by_name {
    ($type:ty, $noun:literal) => {
        $crate::support::named::by_name!($type, $noun, ALL);
    };
    ($type:ty, $noun:literal, $all:ident) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                Self::$all.iter().copied().find(|known| known.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
                    let names = $crate::support::named::alternatives(Self::$all);
                    $crate::Error::Usage(format!("no {} is called {name:?}; use {names}", $noun))
                })
            }
        }
    };
}
pub(crate) use by_name;
