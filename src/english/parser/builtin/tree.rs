//! Chooses a head for each word of a sentence so that the arcs form one tree.

use std::ops::Range;

/// The first index with the highest score.
#[inline(always)]
pub(super) fn best(indices: impl Iterator<Item = usize>, score: impl Fn(usize) -> f32) -> usize {
    let keep = |best: (usize, f32), index| if score(index) > best.1 { (index, score(index)) } else { best };
    indices.fold((0, f32::NEG_INFINITY), keep).0
}

/// Each word's head, where a root is its own. `scores[dependent * length + head]` scores an arc, and arcs may cross.
///
/// Every word takes its best head, which in most sentences is a tree already. Otherwise the word that gains most by it
/// is the one root, and each circle is broken at the word that loses least by hanging from the tree instead.
pub(super) fn heads(scores: &[f32], length: usize) -> Vec<usize> {
    let score = |dependent: usize, head: usize| scores[dependent * length + head];
    let words: Range<usize> = 0..length;
    let best_other = |word| best(words.clone().filter(|&head| head != word), |head| score(word, head));
    let mut heads: Vec<usize> = words.clone().map(best_other).collect();
    let root = best(words.clone(), |word| score(word, word) - score(word, heads[word]));
    heads[root] = root;

    let mut is_in_tree = vec![false; length];
    is_in_tree[root] = true;
    let mut path = Vec::new();
    for start in words.clone() {
        while !is_in_tree[start] {
            path.clear();
            let mut word = start;
            while !is_in_tree[word] && !path.contains(&word) {
                path.push(word);
                word = heads[word];
            }
            let Some(entry) = path.iter().position(|&seen| seen == word) else {
                path.iter().for_each(|&word| is_in_tree[word] = true);
                break;
            };
            // Any word will do as the new head that does not itself lead into this circle.
            let circle = &path[entry..];
            let leads_in = |head| std::iter::successors(Some(head), |&at| Some(heads[at])).take(length).last();
            let outside =
                Vec::from_iter(words.clone().filter(|&head| leads_in(head).is_some_and(|end| !circle.contains(&end))));
            let way_out = |word| best(outside.iter().copied(), |head| score(word, head));
            let broken = best(circle.iter().copied(), |word| score(word, way_out(word)) - score(word, heads[word]));
            heads[broken] = way_out(broken);
        }
    }
    heads
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_scores_give_one_tree() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (1..40).cycle().take(400) {
            let scores = Vec::from_iter((0..length * length).map(|_| f32::from(random.u8(..20))));
            let heads = heads(&scores, length);
            let top = |word| (0..length).fold(word, |word, _| heads[word]);
            assert!(heads[top(0)] == top(0) && (0..length).all(|word| top(word) == top(0)), "{heads:?}");
        }
    }

    #[test]
    fn a_circle_is_broken_where_that_costs_least() {
        // Words 1 and 2 prefer each other, and word 2 minds the root less.
        assert_eq!(heads(&[9.0, 0.0, 0.0, 1.0, 0.0, 5.0, 4.0, 5.0, 0.0], 3), [0, 2, 0]);
    }
}
