//! A word's lemma, from its Penn tag and its longest known ending. `tools/parser_training/lemmas.py` learns the rules.

use std::collections::HashMap;

use serde::Deserialize;

/// A list in the weights' file, in this order.
#[derive(Deserialize)]
pub(super) struct Rule {
    keeps_case: bool,
    /// How many letters go from the end, before `ending` is added.
    cut: usize,
    ending: String,
}

/// No rule names a longer word.
const LONGEST_KEY: usize = 32;

/// A rule's key is a tag, a space and an ending in lower case. `^` marks a word's start, so `VBD ^went` is one word.
pub(super) fn lemma(rules: &HashMap<String, Rule>, form: &str, tag: &str) -> String {
    // An address or an acronym is its own lemma.
    if tag == "ADD" || (tag == "NN" && form.len() <= 4 && form.chars().skip(1).any(char::is_uppercase)) {
        return form.into();
    }
    let lower = form.to_lowercase().replace('’', "'");
    let marked = ["^", &lower].concat();
    let starts = marked.char_indices().map(|(start, _)| start).chain([marked.len()]);
    let mut key = String::new();
    let rule = starts.filter(|start| marked.len() - start <= LONGEST_KEY).find_map(|start| {
        key.clear();
        key.extend([tag, " ", &marked[start..]]);
        rules.get(&key)
    });
    let Some(rule) = rule else { return lower };
    let mut lemma = if rule.keeps_case { form.into() } else { lower };
    for _ in 0..rule.cut {
        lemma.pop();
    }
    lemma.push_str(&rule.ending);
    if lemma.is_empty() { form.into() } else { lemma }
}
