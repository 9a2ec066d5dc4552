//! The features that tell whether a candidate such as *and* links two clauses or has some other use.

use super::attachment::{Attachment, Clause, children};
use super::lexicon::{Candidate, Class};
use crate::corpus::document::Document;
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::learn::{Features, combine, hash};

/// A length on a logarithmic scale.
fn size(length: usize) -> u64 {
    u64::from((length * length).max(1).ilog2().min(9))
}

pub(super) fn describe(document: &Document, syntax: &Syntax, candidate: &Candidate, features: &mut Features) {
    let span = &candidate.span;
    let sentence = &document.sentences[syntax[span.start].sentence];
    let Attachment { anchor, host, relation, governor } = Attachment::of(syntax, span.clone());
    let near = |at: Option<usize>| at.filter(|at| sentence.contains(at)).map(|at| &syntax[at]);
    let (before, after) = (near(span.start.checked_sub(1)), near(Some(span.end)));
    let [form_before, form_after] = [before, after].map(|word| word.map_or(0, |word| word.form));
    let [tag_before, tag_after] = [before, after].map(|word| word.map_or(0, |word| word.tag));
    let boundary_before = before.map_or(0, |word| match word.pos {
        Pos::Punct => 1,
        Pos::Cconj => 2,
        Pos::Intj => 3,
        _ => 4,
    });
    let function = syntax[anchor].relation as u64;
    let relation = relation as u64;
    let clause = Clause::of(syntax, host) as u64;
    let is_clause = u64::from(clause != Clause::None as u64);
    let outer_clause = governor.map_or(u64::MAX, |governor| Clause::of(syntax, governor) as u64);
    let outer = governor.map(|governor| &syntax[governor]);
    let outer_relation = outer.map_or(u64::MAX, |word| word.relation as u64);
    let outer_pos = outer.map_or(u64::MAX, |word| word.pos as u64);
    let host_span = syntax.span(host);
    let opens_host = u64::from(
        syntax.words()[host_span.start..]
            .iter()
            .take(3)
            .position(|word| word.pos != Pos::Punct)
            .is_some_and(|skipped| host_span.start + skipped == span.start),
    );
    let distance =
        governor.map_or(u64::MAX, |governor| combine(u64::from(governor < host), size(governor.abs_diff(span.start))));
    // Verbs that share their object, as in *bought and sold it*, make one clause.
    let is_complement =
        |child: usize| !matches!(syntax[child].relation, Relation::Punct | Relation::Conj | Relation::Cc);
    let has_complement = |word: usize, until: usize| {
        u64::from(children(syntax, word).any(|child| word < child && child < until && is_complement(child)))
    };
    let complements =
        governor.map_or(0, |governor| 2 * has_complement(governor, span.start)) + has_complement(host, usize::MAX);
    let is_question = u64::from(syntax[sentence.end - 1].form == const { hash("?") });
    let has_dependents =
        u64::from(children(syntax, anchor).any(|child| !span.contains(&child) && syntax[child].pos != Pos::Punct));

    let (phrase, class) = match candidate.phrase.name {
        "for" if function == Relation::Mark as u64 && clause == Clause::Full as u64 => {
            (hash("because"), Class::Subordinator as u64)
        }
        name => (hash(name), candidate.phrase.class as u64),
    };
    let shape = combine(combine(function, relation), clause);
    let shared = [
        0,
        function,
        clause,
        is_clause,
        combine(function, relation),
        combine(function, is_clause),
        combine(combine(function, relation), is_clause),
        shape,
        combine(shape, outer_clause),
        combine(combine(relation, is_clause), outer_pos),
        combine(combine(relation, clause), outer_relation),
        combine(combine(relation, is_clause), distance),
        combine(combine(relation, is_clause), complements),
        combine(is_clause, size(host_span.len())),
        combine(combine(boundary_before, opens_host), is_clause),
        combine(combine(boundary_before, relation), function),
        combine(boundary_before, u64::from(after.is_none_or(|word| word.pos == Pos::Punct))),
        combine(combine(u64::from(host > anchor), has_dependents), function),
        combine(syntax[host].pos as u64, outer_pos),
        combine(is_question, relation),
        syntax[anchor].tag,
        tag_before,
        tag_after,
    ];
    features.clear();
    for (template, value) in (0..).zip(shared) {
        features.add(template, [phrase, value]);
        features.add(template, [class, value]);
    }
    let own = [
        form_before,
        form_after,
        syntax[host].lemma,
        outer.map_or(0, |word| word.lemma),
        combine(tag_before, tag_after),
    ];
    for (template, value) in (100..).zip(own) {
        features.add(template, [phrase, value]);
    }
    features.add(200, [shape]);
    features.add(201, [function, is_clause]);
}
