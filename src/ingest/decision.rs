//! What to do with a file or a document, given the facts about it. Nothing here reads or writes anything.

/// The options that bear on a decision.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rules {
    pub replaces: bool,
    pub is_following: bool,
    /// Whether there is a rolling window.
    pub has_window: bool,
}

/// What is known about a file of lines that is about to be read.
#[derive(Debug, Default)]
pub(super) struct FileFacts {
    /// The feeds whose lines the file starts with.
    pub matches: Vec<Match>,
    /// The feed that was last read at the file's path, if any.
    pub previous: Option<Previous>,
    /// Whether the file was just created and opens like a log beside it, so that a rotation may still be copying it.
    pub may_be_half_copied: bool,
}

/// A feed whose lines the file starts with.
#[derive(Clone, Copy, Debug)]
pub(super) struct Match {
    pub link: Link,
    /// How many lines the feed has.
    pub lines: u64,
    /// Whether the feed was last read at another path.
    pub was_elsewhere: bool,
    /// Whether the feed is [`FileFacts::previous`].
    pub is_previous: bool,
    /// False if all of the feed was skipped for its age.
    pub was_stored: bool,
}

/// What ties a file to a feed besides their lines, from the weakest tie to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Link {
    /// The feed's own file, in the same folder, still holds those lines. So this file is a copy of it.
    Copy,
    /// The feed was last read under a rotated form of this file's name, such as `app.seq.1` for `app.seq`.
    RotatedOut,
    /// The feed's own file was in the same folder, and no longer holds those lines.
    SameFolder,
    SameName,
    SameInode,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Previous {
    /// The file had no lines then.
    pub was_empty: bool,
    pub has_same_inode: bool,
    /// The file starts with the feed's lines, and has more.
    pub has_grown: bool,
    /// A file beside this one that was written since, and starts with the feed's lines.
    pub successor: Option<Successor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Successor {
    /// The feed's own file, renamed and perhaps compressed.
    Moved,
    /// A copy with lines that this file lacks, so this file was emptied after it was copied.
    CopyOfOtherLines,
    /// A copy of this file's start. It may be a backup, or this file may have been emptied and written alike again.
    CopyOfStart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileDecision {
    /// Take all its lines.
    New,
    /// Take the lines after those of this match. There may be none.
    Grown(usize),
    /// Take all its lines into the feed of this match, which was skipped for its age under a window that is gone.
    Retaken(usize),
    /// Take the rest of the previous log from its rotated copies, then all the lines of this file.
    Rotated,
    /// Take all its lines, in place of what is stored under its name.
    Replaced,
    /// Look at it again later.
    Undecided,
}

/// Why lines may be missing from the store, which the user must be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Doubt {
    /// The previous log is gone, with whatever was written to it after it was last read.
    PreviousIsGone,
    /// See [`Successor::CopyOfStart`].
    WasCopied,
    /// A new file starts with all the lines of the previous one. It may be a longer version, or a new log.
    WasRecreated,
}

pub(super) fn decide_file(facts: &FileFacts, rules: Rules) -> (FileDecision, Option<Doubt>) {
    use FileDecision::{Grown, New, Replaced, Retaken, Rotated, Undecided};
    // A log that is still being written never turns back into one of its own earlier logs.
    let is_earlier_log = |found: &Match| {
        let was_here_before = !found.is_previous && !found.was_elsewhere;
        facts.previous.is_some() && (found.link == Link::RotatedOut || (rules.is_following && was_here_before))
    };
    let eligible =
        facts.matches.iter().enumerate().filter(|(_, found)| found.link != Link::Copy && !is_earlier_log(found));
    let best = eligible.max_by_key(|(_, found)| (found.link, found.lines));
    let resumed =
        best.map(|(index, found)| if found.was_stored || rules.has_window { Grown(index) } else { Retaken(index) });

    let Some(previous) = facts.previous else {
        return (resumed.unwrap_or(if rules.is_following && facts.may_be_half_copied { Undecided } else { New }), None);
    };
    let continues_previous = facts.matches.iter().any(|found| found.is_previous);
    let was_moved_here = best.is_some_and(|(_, found)| {
        found.was_elsewhere
            && (found.link == Link::SameInode || (found.link == Link::SameFolder && !continues_previous))
    });
    if rules.replaces || was_moved_here {
        return (resumed.unwrap_or(Replaced), None);
    }
    let doubt = match (continues_previous, previous.successor) {
        _ if previous.was_empty => return (Rotated, None),
        (true, Some(Successor::CopyOfStart)) => Some(Doubt::WasCopied),
        (_, Some(_)) => return (Rotated, None),
        (true, None) => (previous.has_grown && !previous.has_same_inode).then_some(Doubt::WasRecreated),
        (false, None) => Some(Doubt::PreviousIsGone),
    };
    (resumed.unwrap_or(New), doubt)
}

/// What is known about a document that has been read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DocumentFacts {
    /// Its date is before the rolling window.
    pub is_too_old: bool,
    /// It was in its file before the rolling window began, although the file has a later date now.
    pub was_read_before_window: bool,
    /// A stored document has its name and content.
    pub is_stored: bool,
    /// That document lacks one of the views that are asked for.
    pub lacks_a_view: bool,
    /// That document lacks some of the metadata that this one has.
    pub lacks_metadata: bool,
    /// It has a name of its own, which a stored document has too.
    pub is_name_taken: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DocumentDecision {
    Expired,
    Stored,
    /// It may gain metadata too.
    GainsViews,
    GainsMetadata,
    New,
    /// Add it, and remove the other content under its name.
    Replaces,
    /// Add it, and warn that its name now stands for several documents.
    KeptBeside,
}

pub(super) fn decide_document(facts: DocumentFacts, rules: Rules) -> DocumentDecision {
    match facts {
        DocumentFacts { is_too_old: true, .. } => DocumentDecision::Expired,
        DocumentFacts { is_stored: true, lacks_a_view: true, .. } => DocumentDecision::GainsViews,
        DocumentFacts { is_stored: true, lacks_metadata: true, .. } => DocumentDecision::GainsMetadata,
        DocumentFacts { is_stored: true, .. } => DocumentDecision::Stored,
        DocumentFacts { was_read_before_window: true, .. } => DocumentDecision::Expired,
        DocumentFacts { is_name_taken: false, .. } => DocumentDecision::New,
        _ if rules.replaces => DocumentDecision::Replaces,
        _ => DocumentDecision::KeptBeside,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONCE: Rules = Rules { replaces: false, is_following: false, has_window: false };
    const FOLLOW: Rules = Rules { is_following: true, ..ONCE };
    const REPLACE: Rules = Rules { replaces: true, ..ONCE };
    const WINDOW: Rules = Rules { has_window: true, ..ONCE };

    #[test]
    #[rustfmt::skip]
    fn each_history_of_a_file_has_its_decision() {
        use Doubt::*;
        use FileDecision::*;
        use Link::{RotatedOut, SameFolder, SameInode, SameName};
        use Successor::*;
        let here = |link| Match { link, lines: 3, was_elsewhere: false, is_previous: true, was_stored: true };
        let older = |link| Match { is_previous: false, ..here(link) };
        let away = |link| Match { was_elsewhere: true, ..older(link) };
        let skipped = Match { was_stored: false, ..here(SameInode) };
        let same = |successor| Some(Previous { has_same_inode: true, has_grown: true, successor, was_empty: false });
        let other = |successor| Some(Previous { has_grown: true, successor, ..Previous::default() });
        let empty = Some(Previous { was_empty: true, ..Previous::default() });
        type Row<'a> = (&'a str, &'a [Match], Option<Previous>, Rules, FileDecision, Option<Doubt>);
        let table: &[Row] = &[
            ("never seen", &[], None, ONCE, New, None),
            ("appended to", &[here(SameInode)], same(None), ONCE, Grown(0), None),
            ("renamed", &[away(SameInode)], None, ONCE, Grown(0), None),
            ("compressed", &[away(SameFolder)], None, ONCE, Grown(0), None),
            ("copied beside itself", &[away(Link::Copy)], None, ONCE, New, None),
            ("copied to another folder", &[away(SameName)], None, ONCE, Grown(0), None),
            ("the strongest link wins", &[away(SameInode), Match { lines: 9, ..away(SameName) }], None, ONCE, Grown(0), None),
            ("then the longest feed", &[Match { lines: 9, ..away(SameName) }, away(SameName)], None, ONCE, Grown(0), None),
            ("rotated by renaming", &[], other(Some(Moved)), ONCE, Rotated, None),
            ("and it opens alike", &[here(SameName)], other(Some(Moved)), ONCE, Rotated, None),
            ("rotated by copytruncate", &[], same(Some(CopyOfOtherLines)), FOLLOW, Rotated, None),
            ("and it opens alike", &[here(SameInode)], same(Some(CopyOfOtherLines)), FOLLOW, Rotated, None),
            ("backed up, or all alike", &[here(SameInode)], same(Some(CopyOfStart)), ONCE, Grown(0), Some(WasCopied)),
            ("empty when last read", &[away(RotatedOut)], empty, FOLLOW, Rotated, None),
            ("truncated", &[], same(None), FOLLOW, New, Some(PreviousIsGone)),
            ("set back to a stored version", &[older(SameInode)], same(None), ONCE, Grown(0), Some(PreviousIsGone)),
            ("the same while followed", &[older(SameInode)], same(None), FOLLOW, New, Some(PreviousIsGone)),
            ("like a log rotated long ago", &[away(RotatedOut)], same(None), ONCE, New, Some(PreviousIsGone)),
            ("decompressed", &[away(RotatedOut)], None, ONCE, Grown(0), None),
            ("saved anew with more lines", &[here(SameName)], other(None), ONCE, Grown(0), Some(WasRecreated)),
            ("saved anew as it was", &[here(SameName)], Some(Previous::default()), ONCE, Grown(0), None),
            ("another log renamed onto it", &[away(SameInode)], other(Some(Moved)), ONCE, Grown(0), None),
            ("another log copied onto it", &[away(SameFolder)], other(Some(Moved)), ONCE, Grown(0), None),
            ("rewritten, under --replace", &[], same(None), REPLACE, Replaced, None),
            ("grown, under --replace", &[here(SameName)], other(None), REPLACE, Grown(0), None),
            ("too old, and still a window", &[skipped], same(None), WINDOW, Grown(0), None),
            ("too old, and no window now", &[skipped], same(None), ONCE, Retaken(0), None),
        ];
        for &(history, matches, previous, rules, decision, doubt) in table {
            let facts = FileFacts { matches: matches.into(), previous, may_be_half_copied: false };
            assert_eq!(decide_file(&facts, rules), (decision, doubt), "{history}");
        }
        let half_copied = FileFacts { may_be_half_copied: true, ..FileFacts::default() };
        assert_eq!([FOLLOW, ONCE].map(|rules| decide_file(&half_copied, rules).0), [Undecided, New]);
    }

    #[test]
    fn each_state_of_a_document_has_its_decision() {
        use DocumentDecision::*;
        let new = DocumentFacts::default();
        let namesake = DocumentFacts { is_name_taken: true, ..new };
        let stored = DocumentFacts { is_stored: true, ..namesake };
        for (facts, rules, decision) in [
            (new, ONCE, New),
            (new, REPLACE, New),
            (namesake, ONCE, KeptBeside),
            (namesake, REPLACE, Replaces),
            (stored, REPLACE, Stored),
            (DocumentFacts { lacks_a_view: true, ..stored }, ONCE, GainsViews),
            (DocumentFacts { lacks_metadata: true, ..stored }, ONCE, GainsMetadata),
            (DocumentFacts { lacks_a_view: true, lacks_metadata: true, ..stored }, ONCE, GainsViews),
            (DocumentFacts { is_too_old: true, ..namesake }, REPLACE, Expired),
            (DocumentFacts { is_too_old: true, lacks_a_view: true, ..stored }, WINDOW, Expired),
            (DocumentFacts { was_read_before_window: true, ..new }, WINDOW, Expired),
            (DocumentFacts { was_read_before_window: true, ..stored }, WINDOW, Stored),
        ] {
            assert_eq!(decide_document(facts, rules), decision, "{facts:?}");
        }
    }
}
