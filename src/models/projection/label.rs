//! A token in a few plain words: `sentence (done to them)` for `Sentencing#ARG1`.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Projection;
use super::verbs::Verb;
use crate::support::unit::{self, ARGUMENT_MARK, END, GAP, Member, NEGATIVE, PERIOD, POSITIVE, UNKNOWN, View};

/// The dictionary form of a sense's verb: `give up` for `give_up.08`.
fn verb(sense: &str) -> String {
    sense.rsplit_once('.').map_or(sense, |(verb, _)| verb).replace('_', " ").to_lowercase()
}

/// Of the lists of senses that gave a token, with their counts: the commonest among those with the commonest verbs.
fn commonest(sources: &[(String, u64)]) -> Option<&str> {
    let verbs = |senses: &str| senses.split(' ').map(verb).collect_vec();
    let totals = sources.iter().map(|(senses, count)| (verbs(senses), *count)).into_grouping_map().sum();
    let best = sources.iter().min_by_key(|(senses, count)| (Reverse((totals[&verbs(senses)], *count)), senses));
    best.map(|(senses, _)| senses.as_str())
}

/// The protagonist's part in an event. `ARG1` is not always acted on: one who dies, marries or grows has that role too.
fn part(role: &str, member: Member) -> &'static str {
    let verb = Verb::of(member);
    let is = |test: fn(&Verb) -> bool| verb.is_some_and(test);
    let lacks_agent = is(|verb| !verb.has_agent());
    match role {
        "ARG1" | "subj" if member.sense.split('.').next() == Some("be") => "they are",
        "ARG0" | "subj" => "done by them",
        _ if verb.is_some_and(|verb| verb.is_partner(role)) => "with them",
        "ARG1" if lacks_agent || is(Verb::is_done_by_patient) => "they do",
        "ARG1" if is(Verb::happens_by_itself) => "happens to them",
        "ARG1" | "obj" => "done to them",
        "ARG2" if !lacks_agent => "to or for them",
        "ARGM-COM" => "with them",
        "ARGM-LOC" => "at that place",
        "ARGM-TMP" => "at that time",
        _ => "involving them",
    }
}

impl Projection {
    /// `sources` has the senses that gave the token, as the model counted them. Without any, a frame is called by the
    /// commonest sense that is mapped to it.
    pub fn label(&self, token: &str, sources: &[(String, u64)]) -> String {
        match token {
            GAP => token.into(),
            END => "(the end)".into(),
            UNKNOWN => "(something rare)".into(),
            _ if self.view == View::Tokens => token.into(),
            PERIOD => "(end of sentence)".into(),
            POSITIVE if self.view == View::Arguments => "(things go well)".into(),
            NEGATIVE if self.view == View::Arguments => "(things go badly)".into(),
            _ if unit::is_frame(token) || self.frames.gives(token) => self.event_label(token, commonest(sources)),
            _ => token.strip_prefix(ARGUMENT_MARK).filter(|word| !word.is_empty()).unwrap_or(token).replace('_', " "),
        }
    }

    fn event_label(&self, token: &str, source: Option<&str>) -> String {
        let (event, mut role) = unit::split_role(token);
        match role.filter(|_| self.view == View::Participants) {
            Some("poss") => return format!("their {event}"),
            Some("mod") => return format!("{event} (named after them)"),
            Some(preposition) if !matches!(preposition, "subj" | "obj") => {
                return format!("{event} {preposition} them");
            }
            _ => {}
        }
        let (mut counted, mut labels) = (source.into_iter().flat_map(|senses| senses.split(' ')), Vec::new());
        for Member { sense, augmentations } in unit::members(event) {
            let sense =
                counted.next().or_else(|| self.senses_of(sense).next().map(|sense| sense.name)).unwrap_or(sense);
            let added = augmentations.split(['(', ')']).filter(|word| !word.is_empty()).collect_vec();
            // This sense is nearly always passive, and nobody knows it by its dictionary form.
            let (verb, sense) = match (sense, role) {
                ("bear.02", None | Some("ARG1")) => ("be born".into(), "be.01"),
                _ => (verb(sense), sense),
            };
            let words = verb.split(' ').chain(added.iter().copied().filter(|&word| word != "not")).dedup().join(" ");
            // In a compound, the role is usually the first verb's.
            let part = role.take().map(|role| part(role, Member { sense, augmentations }));
            let notes = added.contains(&"not").then_some("not").into_iter().chain(part).join("; ");
            labels.push(if notes.is_empty() { words } else { format!("{words} ({notes})") });
        }
        labels.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use crate::models::projection::{FrameNames, Projection};
    use crate::support::unit::View;

    #[test]
    fn a_label_has_the_verb_negation_particle_and_part() {
        let projection = Projection::new(View::Ec, FrameNames::FrameNet, true, false).unwrap();
        for (token, label) in [
            ("sentence.01#ARG1", "sentence (done to them)"),
            ("give.07(not)(up)#ARG0", "give up (not; done by them)"),
            ("die.01#ARG1", "die (they do)"),
            ("marry.01#ARG1", "marry (they do)"),
            ("marry.01#ARG2", "marry (with them)"),
            ("meet.03#ARG1", "meet (with them)"),
            ("compare.01#ARG1", "compare (done to them)"),
            ("grow.01#ARG1", "grow (happens to them)"),
            ("bear.02(in)#ARG1", "be born in (they are)"),
            ("be.01(happy)#ARG1", "be happy (they are)"),
            ("want.01(not)-eat.01", "want (not), eat"),
            ("be.01(happy)", "be happy"),
            ("Commerce_buy", "buy"),
            ("as_a_result", "as a result"),
        ] {
            assert_eq!(projection.label(token, &[]), label);
        }
        let sources = [("buy.01", 4), ("purchase.01", 3), ("purchase.02", 2)].map(|(sense, n)| (sense.into(), n));
        assert_eq!(projection.label("Commerce_buy(not)", &sources), "purchase (not)");
    }
}
