//! Finds whom a clause is about, also where it has no subject of its own.

use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::learn::hash;

/// How many words above a phrase are looked at, so that deep nesting takes no more than linear time.
const REACH: usize = 8;

/// The heads of the nearest two subjects above a word. The first is missing if the word is itself that subject.
pub(super) fn subjects_above(syntax: &Syntax, word: usize) -> [Option<usize>; 2] {
    let ancestors = std::iter::successors(Some(word), |&word| syntax[word].head).take(REACH);
    let mut subjects = ancestors.filter_map(|ancestor| subject(syntax, ancestor));
    let own = subjects.next();
    [own.filter(|&own| own != word), subjects.find(|&outer| Some(outer) != own && outer != word)]
}

/// `None` for a word that heads no clause, and for a clause that shares the subject of the one above it.
fn subject(syntax: &Syntax, clause: usize) -> Option<usize> {
    let stated = syntax.children(clause).iter().copied().take(16).find(|&child| syntax[child].relation.is_subject());
    let is_relative = |word: usize| const { [hash("WP"), hash("WDT")] }.contains(&syntax[word].tag);
    let above = syntax[clause].head;
    match syntax[clause].relation {
        // In *Ann was a girl who sang*, it is Ann who sings.
        Relation::Relcl | Relation::Acl if stated.is_none_or(is_relative) => {
            let noun = above.filter(|&noun| syntax[noun].pos.is_nominal())?;
            syntax.child(noun, Relation::Cop).and_then(|_| syntax.subject(noun)).or(Some(noun))
        }
        // In *Tom told Ann to sing*, too.
        Relation::Xcomp if stated.is_none() && syntax[clause].pos == Pos::Verb => {
            above.and_then(|verb| syntax.child(verb, Relation::Obj).or_else(|| syntax.child(verb, Relation::Iobj)))
        }
        _ => stated,
    }
}
