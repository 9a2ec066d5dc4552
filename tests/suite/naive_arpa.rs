//! An ARPA file in memory, answering by the backoff rule, to check exports and imports against.

use std::collections::HashMap;

use itertools::Itertools;

use crate::support::Sandbox;

/// Each n-gram's log10 probability and backoff.
pub struct NaiveArpa(pub HashMap<Vec<String>, (f64, f64)>);

impl NaiveArpa {
    /// Reads a file whose fields are split by tabs, and checks its header.
    pub fn new(text: &str) -> Self {
        let row = |line: &str| {
            let fields: Vec<&str> = line.split('\t').collect();
            let backoff = fields.get(2).map_or(0.0, |backoff| backoff.parse().unwrap());
            (fields[1].split(' ').map(String::from).collect(), (fields[0].parse().unwrap(), backoff))
        };
        let arpa = Self(text.lines().filter(|line| line.contains('\t')).map(row).collect());
        for (order, size) in text.lines().filter_map(|line| line.strip_prefix("ngram ")?.split_once('=')) {
            let order: usize = order.parse().unwrap();
            assert_eq!(arpa.0.keys().filter(|gram| gram.len() == order).count().to_string(), size, "order {order}");
        }
        arpa
    }

    pub fn text(&self, highest: usize) -> String {
        let (mut header, mut body) = (String::from("\\data\\\n"), String::new());
        for order in 1..=highest {
            let rows = self.0.iter().filter(|(gram, _)| gram.len() == order).sorted_by_key(|(gram, _)| *gram);
            header += &format!("ngram {order}={}\n", rows.len());
            body += &format!("\n\\{order}-grams:\n");
            body.extend(rows.map(|(gram, (log10, backoff))| format!("{log10}\t{}\t{backoff}\n", gram.join(" "))));
        }
        header + &body + "\n\\end\\\n"
    }

    pub fn units(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter(|gram| gram.len() == 1 && gram[0] != "<s>").map(|gram| gram[0].as_str())
    }

    fn last_log10(&self, gram: &[String]) -> f64 {
        let backoff = || self.0.get(&gram[..gram.len() - 1]).map_or(0.0, |context| context.1);
        self.0.get(gram).map_or_else(|| backoff() + self.last_log10(&gram[1..]), |own| own.0)
    }

    /// The log10 probability of the units as they are written, but for a leading `<s>`.
    pub fn log10(&self, line: &str) -> f64 {
        let known = |unit: &str| if self.0.contains_key(&vec![unit.to_owned()]) { unit.into() } else { "<unk>".into() };
        let units: Vec<String> = line.split_whitespace().map(known).collect();
        (0..units.len()).filter(|&at| units[at] != "<s>").map(|at| self.last_log10(&units[..=at])).sum()
    }

    /// Checks a stored model's score of each line, and its fillers of a gap in the first few. `model` is `STORE NAME`.
    pub fn assert_agrees(&self, sandbox: &Sandbox, model: &str, lines: &str) {
        for (line, score) in lines.lines().zip_eq(sandbox.json_lines(&format!("score {model}"), lines)) {
            let (found, wanted) = (score["log10"].as_f64().unwrap(), self.log10(&format!("<s> {line} </s>")));
            assert!((found - wanted).abs() < 1e-4, "{model}: {line}: {found} against {wanted}");
        }
        let cut = |(index, line): (usize, &str)| {
            let mut units: Vec<&str> = line.split(' ').collect();
            let gap = index % units.len();
            units[gap] = "_";
            format!("<s> {} </s>\n", units.join(" "))
        };
        let queries: String = lines.lines().take(8).enumerate().map(cut).collect();
        for (query, answer) in queries.lines().zip_eq(sandbox.json_lines(&format!("predict {model} --top 0"), &queries))
        {
            let weight = |unit: &str| 10f64.powf(self.log10(&query.replace('_', unit)));
            let sum: f64 = self.units().filter(|&unit| unit != "</s>").map(weight).sum();
            let fillers = answer["predictions"].as_array().unwrap();
            assert_eq!(fillers.len() + 2, self.units().count(), "{model}: {query}");
            for filler in fillers {
                let ratio = filler["probability"].as_f64().unwrap() * sum / weight(filler["token"].as_str().unwrap());
                assert!((ratio - 1.0).abs() < 1e-4, "{model}: {query}: {filler}");
            }
        }
    }
}
