//! Interpolated modified Kneser-Ney straight from its definition, in memory, to check the stored models against.

use std::collections::{BTreeSet, HashMap};

type Gram = Vec<String>;

pub struct NaiveKneserNey {
    order: usize,
    /// Every unit that can be predicted.
    pub vocabulary: BTreeSet<String>,
    adjusted: HashMap<Gram, u64>,
    /// Each context's successors' adjusted counts.
    successors: HashMap<Gram, Vec<u64>>,
    discounts: Vec<[f64; 4]>,
}

impl NaiveKneserNey {
    pub fn new<'a>(lines: impl Iterator<Item = &'a str> + Clone, order: usize, min_count: u64) -> Self {
        let mut counts = HashMap::<&str, u64>::new();
        lines.clone().flat_map(str::split_ascii_whitespace).for_each(|unit| *counts.entry(unit).or_default() += 1);
        let frequent = counts.into_iter().filter(|&(_, count)| count >= min_count).map(|(unit, _)| unit);
        let vocabulary = frequent.chain(["<unk>", "</s>"]).map(String::from).collect();
        let mut model =
            Self { order, vocabulary, adjusted: HashMap::new(), successors: HashMap::new(), discounts: vec![] };

        let mut raw = HashMap::<Gram, u64>::new();
        for line in lines {
            let units = model.known(&format!("<s> {line} </s>"));
            for gram in (1..=order).flat_map(|length| units.windows(length)).filter(|&gram| gram != ["<s>"]) {
                *raw.entry(gram.to_vec()).or_default() += 1;
            }
        }
        for (gram, &count) in &raw {
            if gram.len() == order || gram[0] == "<s>" {
                model.adjusted.insert(gram.clone(), count);
            }
            if gram.len() > 1 {
                *model.adjusted.entry(gram[1..].to_vec()).or_default() += 1;
            }
        }
        for (gram, &count) in &model.adjusted {
            model.successors.entry(gram[..gram.len() - 1].to_vec()).or_default().push(count);
        }
        model.discounts = (1..=order).map(|length| model.estimate_discounts(length)).collect();
        model
    }

    fn estimate_discounts(&self, length: usize) -> [f64; 4] {
        let t = |k| self.adjusted.iter().filter(|&(gram, &count)| gram.len() == length && count == k).count() as f64;
        let (t1, t2, t3, t4) = (t(1), t(2), t(3), t(4));
        let y = t1 / (t1 + 2.0 * t2);
        let discounts = [0.0, 1.0 - 2.0 * y * t2 / t1, 2.0 - 3.0 * y * t3 / t2, 3.0 - 4.0 * y * t4 / t3];
        if t1 * t2 * t3 > 0.0 && discounts[1..].iter().all(|&d| d > 0.0) { discounts } else { [0.0, 0.5, 1.0, 1.5] }
    }

    /// How many n-grams of each order an ARPA file would list.
    pub fn ngrams(&self) -> Vec<u64> {
        let higher = (2..=self.order).map(|length| self.adjusted.keys().filter(|gram| gram.len() == length).count());
        [self.vocabulary.len() + 1].into_iter().chain(higher).map(|count| count as u64).collect()
    }

    fn known(&self, line: &str) -> Gram {
        let known = |unit| if unit == "<s>" || self.vocabulary.contains(unit) { unit } else { "<unk>" };
        line.split_ascii_whitespace().map(|unit| known(unit).into()).collect()
    }

    /// The probability of the last unit, given the others.
    fn probability(&self, gram: &[String]) -> f64 {
        let Some((_, context)) = gram.split_last() else { return 1.0 / self.vocabulary.len() as f64 };
        let shorter = self.probability(&gram[1..]);
        let Some(successors) = self.successors.get(context) else { return shorter };
        let discount = |count: u64| self.discounts[context.len()][count.min(3) as usize];
        let count = self.adjusted.get(gram).copied().unwrap_or(0);
        let freed: f64 = successors.iter().map(|&count| discount(count)).sum();
        (count as f64 - discount(count) + freed * shorter) / successors.iter().sum::<u64>() as f64
    }

    /// log10 of each unit's probability, but for a leading `<s>`. The line is taken as it is, with no anchors added.
    pub fn log10s(&self, line: &str) -> Vec<f64> {
        let units = self.known(line);
        let scored = (0..units.len()).filter(|&at| units[at] != "<s>");
        scored.map(|at| self.probability(&units[(at + 1).saturating_sub(self.order)..=at]).log10()).collect()
    }

    /// Each filler's probability, by scoring the whole text with it in the gap.
    pub fn fillers(&self, left: &str, right: &str) -> HashMap<&str, f64> {
        let candidates = self.vocabulary.iter().filter(|&unit| right.is_empty() || unit != "</s>");
        let weight = |unit| 10f64.powf(self.log10s(&format!("{left} {unit} {right}")).iter().sum());
        let weights: Vec<_> = candidates.map(|unit| (unit.as_str(), weight(unit))).collect();
        let sum: f64 = weights.iter().map(|(_, weight)| weight).sum();
        weights.into_iter().map(|(unit, weight)| (unit, weight / sum)).collect()
    }
}
