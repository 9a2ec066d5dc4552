//! The keys that each command prints under `--json`, with the types of their values.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use super::{assert_recorded, help};
use crate::eval::chains;
use crate::support::Sandbox;

/// Objects whose keys are data, such as the names of models.
const MAPS: [&str; 10] = [
    "annotators",
    "meta",
    "values",
    "views",
    "models",
    "sequences",
    "by_sense",
    "confusion",
    "confusion.*",
    "connectives",
];

/// A line for each path of keys in any of the values. `*` is any key, and `[]` any item.
pub fn shape(values: &[Value]) -> String {
    fn walk(value: &Value, path: String, types: &mut BTreeMap<String, BTreeSet<&str>>) {
        let name = match value {
            Value::Object(fields) => {
                let is_map = MAPS.iter().any(|map| path.ends_with(&format!(".{map}")));
                let key = |key| if is_map { format!("{path}.*") } else { format!("{path}.{key}") };
                return fields.iter().for_each(|(name, value)| walk(value, key(name), types));
            }
            Value::Array(items) => return items.iter().for_each(|item| walk(item, format!("{path}[]"), types)),
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "number",
            Value::Number(_) => "integer",
            Value::String(_) => "string",
        };
        types.entry(path).or_default().insert(name);
    }
    let mut types = BTreeMap::new();
    values.iter().for_each(|value| walk(value, String::new(), &mut types));
    assert!(!types.is_empty(), "there are no keys to record");
    types.iter().map(|(path, types)| format!("  {path}: {}\n", types.iter().join(" or "))).collect()
}

/// Two relations between three clauses, with every layer, so that nothing needs spaCy.
const STORY: &str = "\
# newdoc id = story
1\tAnn\tAnn\tPROPN\tNNP\t_\t2\tnsubj\t_\tEntity=(1)\t_\tARG0\t_
2\twon\twin\tVERB\tVBD\t_\t0\troot\t_\t_\twin.01\tV\t_
3\tso\tso\tADV\tRB\t_\t5\tadvmod\t_\tPDTB=Explicit:Contingency.Cause.Result:so:3:1-2:4-5\t_\t_\t_
4\tshe\tshe\tPRON\tPRP\t_\t5\tnsubj\t_\tEntity=(1)\t_\t_\tARG0
5\tsmiled\tsmile\tVERB\tVBD\t_\t2\tconj\t_\t_\tsmile.01\t_\tV

1\tShe\tshe\tPRON\tPRP\t_\t2\tnsubj\t_\tEntity=(1)|PDTB=Implicit:Temporal.Asynchronous.Precedence:then:_:4-5:6-7\t_\tARG0
2\tleft\tleave\tVERB\tVBD\t_\t0\troot\t_\t_\tleave.11\tV
";

/// In order, with the flags that bring out every key. A line that starts with `<` names a file that one wrote.
const SESSION: &str = "\
ingest store story.conllu
annotate story.conllu
extract story.conllu --view fc
train store fc --view fc --min-count 1
train store words --view tokens
train store pairs --view fc --min-count 1 --model pmi
train store fc-vectors --view fc --min-count 1 --model cbow --dim 4 --epochs 1
train store ec-vectors --view ec --min-count 1 --model cbow --dim 4 --epochs 1
score store fc test.seq --per-token
score store fc story.conllu --documents --against fc-vectors
predict store fc win.01
predict store pairs win.01
predict store words --text 'Ann _ so'
similar store fc-vectors win.01
vocab store fc
export store fc fc.arpa --format arpa
import store imported fc.arpa --format arpa
drop store imported
features store ec-vectors story.conllu --for coref
features store fc-vectors story.conllu --for discourse
coref train store resolver story.conllu --entities ec-vectors
coref eval store resolver story.conllu
coref score story.conllu story.conllu
senses train store senses story.conllu --dev story.conllu --frames fc --implicit linear --curves curves.svg
senses predict store senses story.conllu
senses eval store senses story.conllu
info store
info store --documents
snapshot store all.semlm
restore all.semlm copy
merge merged copy
verify copy
salvage copy salvaged
compact copy
migrate copy
remove copy story
ingest copy - --format sequences --follow --batches
ingest chains corpus --view fc
report chains out --holdout 0 --dev test.seq --test new=test.seq --min-count 1 --dim 4 --epochs 1 --max-gaps 40
< out/results.json
eval chains report-fc-trigram test.seq --per-item gaps.jsonl
< gaps.jsonl
eval chains report-fc-trigram test.seq --task choice --per-item choices.jsonl
< choices.jsonl
ingest evidence story.conllu --units plain --tag year=1900
ingest evidence test.seq --view fc --tag year=1950
train evidence fc --view fc --min-count 1 --no-periods --where year>0
train evidence index --view fc --model index
predict evidence fc win.01 --rank association --why --top 100
choose evidence fc --items items.jsonl
order evidence fc smile.01 sneeze.01
generate evidence fc win.01 --beam 2
script evidence fc smile.01
count evidence win.01 --view fc --next --by year
find evidence smile --view fc
show evidence story
overlap evidence story.conllu --view fc --ngram 2
compare evidence --view fc --where year=1900
info evidence
info evidence --documents
train store words --fresh --keep-generations 1
rollback store words
snapshot store next.patch --since all.semlm
apply all.semlm next.patch next.semlm
";

#[test]
fn json_keys_are_as_recorded() {
    let sandbox = Sandbox::new();
    sandbox.write("story.conllu", STORY);
    sandbox.write("corpus/train.seq", chains(1, 100).join("\n"));
    sandbox.write("test.seq", chains(2, 40).join("\n"));
    sandbox
        .write("items.jsonl", r#"{"id": "a", "context": "win.01", "options": ["smile.01", "leave.11"], "answer": 0}"#);
    let record = |line: &str| {
        let values = match line.strip_prefix("< ") {
            Some(file) => serde_json::Deserializer::from_str(&sandbox.read(file)).into_iter().try_collect().unwrap(),
            None => sandbox.json_lines(&format!("{line} --threads 1"), "a b\n"),
        };
        format!("{line}\n{}", shape(&values))
    };
    assert_recorded("json.txt", &SESSION.lines().map(record).join("\n"));
}

#[test]
fn no_command_is_left_out() {
    // `serve` is recorded with its routes, and `completions` prints a script.
    let is_run = |command: &str| SESSION.lines().any(|line| line.starts_with(&format!("{command} ")));
    let left_out = help::commands().into_iter().filter(|(command, is_leaf)| *is_leaf && !is_run(command));
    assert_eq!(left_out.map(|(command, _)| command).collect_vec(), ["serve", "completions"]);
}
