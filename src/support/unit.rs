//! Units, the items of a sequence: how each kind is written, and how it is taken apart.

pub use super::view::View;

pub(crate) const UNKNOWN: &str = "<unk>";
pub(crate) const START: &str = "<s>";
pub(crate) const END: &str = "</s>";
/// Ends each sentence of a frame chain.
pub(crate) const PERIOD: &str = ".";
/// Marks the gap of a query.
pub(crate) const GAP: &str = "_";
/// Begins the unit of an argument's head word, in the view `arguments`: `:coach`.
pub(crate) const ARGUMENT_MARK: char = ':';
/// The units for a sentence in which things go well and badly, in the view `arguments`.
pub(crate) const POSITIVE: &str = "+";
pub(crate) const NEGATIVE: &str = "-";

/// Whether a byte separates units: ASCII whitespace or NUL. KenLM's `query` splits at the first, and its `lmplz` at
/// NUL.
pub(crate) fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r' | 0)
}

/// The units of a line of input or of a query.
pub(crate) fn split_units(line: &str) -> impl Iterator<Item = &str> + Clone {
    line.split(|c: char| u8::try_from(c).is_ok_and(is_separator)).filter(|unit| !unit.is_empty())
}

/// The particles of PropBank's phrasal verbs.
const PARTICLES: [&str; 27] = [
    "about", "across", "after", "ahead", "along", "apart", "around", "aside", "away", "back", "behind", "by", "down",
    "forth", "forward", "in", "into", "off", "on", "out", "over", "round", "through", "to", "together", "up", "upon",
];

pub(crate) fn is_sentiment(unit: &str) -> bool {
    [POSITIVE, NEGATIVE].contains(&unit)
}

/// Whether a unit of `fc`, `ec` or `events` stands for an event: `rob.01`, `Robbery(not)#ARG1`, `rob#obj`.
pub(crate) fn is_frame(unit: &str) -> bool {
    let has_sense = || unit.split_once('.').is_some_and(|(lemma, sense)| !lemma.is_empty() && !sense.is_empty());
    unit.starts_with(char::is_uppercase)
        || (!unit.starts_with(ARGUMENT_MARK) && (unit.contains(['#', '(']) || has_sense()))
}

/// Whether a word can only be a unit, and not English: `rob.01(not)` or `rob#obj`, but not `3.14`, `No.10` or `Robbery`.
pub(crate) fn has_sense_or_role(word: &str) -> bool {
    let (event, role) = split_role(word);
    let has_sense = |member: Member| {
        member.sense.rsplit_once('.').is_some_and(|(verb, number)| {
            let is_number = number == "LV" || (number.len() == 2 && number.bytes().all(|byte| byte.is_ascii_digit()));
            is_number && verb.starts_with(char::is_lowercase)
        })
    };
    role.is_some_and(|role| role.starts_with("ARG") || matches!(role, "subj" | "obj")) || members(event).any(has_sense)
}

/// Whether a unit of `fc` or `ec` is a connective: `but`, `as_a_result`.
pub(crate) fn is_connective(unit: &str) -> bool {
    unit.starts_with(char::is_lowercase) && !is_frame(unit)
}

/// Splits a unit into its event and its role, if it has one: `rob.01#ARG1` gives `rob.01` and `ARG1`.
pub(crate) fn split_role(unit: &str) -> (&str, Option<&str>) {
    unit.rsplit_once('#').map_or((unit, None), |(frame, role)| (frame, Some(role)))
}

/// One verb of an event. A compound event such as `eat.01-drink.01` has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Member<'a> {
    /// Its sense, such as `give.08`, or the name that a frame map gave that sense.
    pub sense: &'a str,
    /// What follows the sense in brackets, such as `(not)(up)`. It may be empty.
    pub augmentations: &'a str,
}

impl Member<'_> {
    /// The PropBank rolesets that this may stand for, the likeliest first: `give_up.08`, `give.08`.
    pub fn rolesets(self) -> impl Iterator<Item = String> {
        let words = self.augmentations.split(['(', ')']).filter(|word| !word.is_empty());
        let phrasal = move |word| self.sense.rsplit_once('.').map(|(verb, number)| format!("{verb}_{word}.{number}"));
        words.filter_map(phrasal).chain([self.sense.to_owned()])
    }
}

/// The verbs of an event, which is given without its role. `want.01(not)-give.08(up)` has two, and `co-found.01` has
/// one.
pub(crate) fn members(frame: &str) -> impl Iterator<Item = Member<'_>> {
    let mut rest = Some(frame);
    std::iter::from_fn(move || {
        let text = rest?;
        let (mut is_whole, mut in_brackets) = (text.starts_with(char::is_uppercase), false);
        let end = text.bytes().position(|byte| {
            is_whole |= matches!(byte, b'.' | b'(');
            in_brackets = byte == b'(' || (in_brackets && byte != b')');
            byte == b'-' && is_whole && !in_brackets
        });
        rest = end.map(|end| &text[end + 1..]);
        let member = &text[..end.unwrap_or(text.len())];
        let (sense, augmentations) = member.split_at(member.find('(').unwrap_or(member.len()));
        Some(Member { sense, augmentations })
    })
}

/// The verb, particle and sense number of a roleset such as `give_up.08`. If the verb is known to be `lemma`, whatever
/// follows it counts as a particle: `take_place.03`.
pub(crate) fn split_phrasal<'a>(roleset: &'a str, lemma: Option<&str>) -> Option<(&'a str, &'a str, &'a str)> {
    let (name, number) = roleset.rsplit_once('.')?;
    let (verb, particle) = name.split_once('_')?;
    let is_phrasal = PARTICLES.contains(&particle) || lemma.is_some_and(|lemma| lemma.eq_ignore_ascii_case(verb));
    is_phrasal.then_some((verb, particle, number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_told_apart_by_their_shape() {
        for frame in ["rob.01", "have.LV", "Robbery", "Robbery(not)#ARG1", "eat.01-Ingestion", "rob#obj"] {
            assert!(is_frame(frame) && !is_connective(frame), "{frame}");
        }
        for connective in ["but", "as_a_result"] {
            assert!(is_connective(connective) && !is_frame(connective), "{connective}");
        }
        for other in [PERIOD, GAP, UNKNOWN, START, END, "", ":a.m.", POSITIVE, NEGATIVE] {
            assert!(!is_frame(other) && !is_connective(other), "{other}");
        }
    }

    #[test]
    fn compounds_split_only_between_verbs() {
        let parts: Vec<_> = members("co-found.01-be.01(not)(well-off)-Robbery-eat.01").collect();
        let parts: Vec<_> = parts.iter().map(|member| (member.sense, member.augmentations)).collect();
        assert_eq!(parts, [("co-found.01", ""), ("be.01", "(not)(well-off)"), ("Robbery", ""), ("eat.01", "")]);
    }
}
