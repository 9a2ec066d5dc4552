//! What the annotator's table says of each sense: how common it is, and what part each of its roles plays.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::support::assets::english_asset;
use crate::support::unit::Member;

/// A verb is taken to be used mostly without an agent if fewer percent of its past forms without an object are passive.
const MOSTLY_PASSIVE: u8 = 60;

/// `assets/rolesets.md` describes the columns.
pub(super) struct Verb {
    /// How often it occurs in the annotator's training data.
    pub count: u32,
    /// Each numbered role with its function tag: `0:PAG 1:PPT`.
    roles: &'static str,
    verbnet_class: &'static str,
    is_mostly_active: bool,
}

static VERBS: LazyLock<HashMap<&str, Verb>> = LazyLock::new(|| {
    let rows = english_asset!(text "rolesets.tsv").lines().filter_map(|row| row.split('\t').next_tuple());
    let verbs = rows.map(|(_, name, _, roles, verbnet_class, count, passive)| {
        let is_mostly_active = passive.parse().is_ok_and(|percent: u8| percent < MOSTLY_PASSIVE);
        (name, Verb { count: count.parse().unwrap_or(0), roles, verbnet_class, is_mostly_active })
    });
    verbs.into_grouping_map().reduce(|first, _, other| Verb {
        count: first.count + other.count,
        is_mostly_active: first.is_mostly_active || other.is_mostly_active,
        ..first
    })
});

impl Verb {
    pub fn named(sense: &str) -> Option<&'static Self> {
        VERBS.get(sense)
    }

    pub fn of(member: Member) -> Option<&'static Self> {
        member.rolesets().find_map(|name| Self::named(&name))
    }

    pub fn has_agent(&self) -> bool {
        !self.roles.starts_with('1')
    }

    /// Whether the role is that of a partner, as the one who is met or agreed with.
    pub fn is_partner(&self, role: &str) -> bool {
        role.strip_prefix("ARG").is_some_and(|number| self.roles.contains(&format!("{number}:COM")))
            || (role == "ARG2" && self.joins())
    }

    /// Whether `ARG1` does it, though the verb has a role for someone who makes that happen: to marry, or to merge.
    pub fn is_done_by_patient(&self) -> bool {
        self.joins() && self.is_mostly_active
    }

    /// Whether it is a change that needs nobody to cause it: to grow, or to end.
    pub fn happens_by_itself(&self) -> bool {
        self.is_mostly_active && ["45.", "55."].iter().any(|class| self.verbnet_class.starts_with(class))
    }

    /// Whether `ARG1` and `ARG2` are two equals that come together.
    fn joins(&self) -> bool {
        matches!(self.verbnet_class, "22.1" | "22.2") && self.roles.contains("1:PPT 2:PPT")
    }
}
