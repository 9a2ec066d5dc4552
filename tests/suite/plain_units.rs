//! `--units plain`, and where a connective stands in `ec`.

use serde_json::json;

use crate::support::{Sandbox, assert_contains};

fn extract(text: &str, flags: &str) -> String {
    Sandbox::new().pipe(&format!("extract - --format text {flags}"), text).trim_end().into()
}

#[test]
fn each_verb_is_a_unit_and_one_mention_can_make_a_chain() {
    let text = "Tom was arrested and convicted of fraud.";
    assert_eq!(extract(text, "--view fc"), "arrest.01-convict.01(of) .");
    assert_eq!(extract(text, "--view ec"), "");
    assert_eq!(extract(text, "--view fc --units plain"), "arrest.01 convict.01 .");
    assert_eq!(extract(text, "--view ec --units plain"), "arrest.01#ARG1 convict.01#ARG1");
    assert_eq!(extract(text, "--view events --units plain"), "arrest#obj convict#obj");
    assert_contains(&extract("She did not give up the trip.", "--view fc --units plain"), "(not)(up) .");
}

#[test]
fn only_a_head_or_a_conjunct_takes_a_role() {
    let text = "Tom slept. His dog barked. He smiled.";
    assert_contains(&extract(text, "--view ec"), "bark.01");
    assert_eq!(extract(text, "--view ec --units plain"), "sleep.01#ARG0 smile.01#ARG0");
    let conjoined = extract("The police arrested Mary and Tom. Tom smiled.", "--view ec --units plain");
    assert_eq!(conjoined, "arrest.01#ARG1 smile.01#ARG0");
}

#[test]
fn one_connective_stands_between_the_events_that_it_joins() {
    for flags in ["--view ec", "--view ec --units plain"] {
        assert_eq!(
            extract("Because Tom robbed a bank, the police arrested him.", flags),
            "rob.01#ARG0 because arrest.01#ARG1"
        );
        let chain = extract("Tom robbed a bank, but the alarm rang and the police arrested him.", flags);
        assert!(
            ["rob.01#ARG0 but arrest.01#ARG1", "rob.01#ARG0 and arrest.01#ARG1"].contains(&chain.as_str()),
            "{chain}"
        );
    }
}

#[test]
fn a_store_keeps_to_its_units_and_its_models_read_queries_alike() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "Tom was arrested and convicted.");
    sandbox.write("b.txt", "Ann ate and drank.");
    for line in
        ["ingest s a.txt --units plain", "ingest s b.txt", "ingest paper b.txt", "train s m --view fc --min-count 1"]
    {
        sandbox.run(line);
    }
    assert_eq!(sandbox.json("show s b.txt")["sequences"]["fc"], json!(["eat.01 and drink.01 ."]));
    assert_contains(&sandbox.error("ingest s a.txt --units paper"), "holds --units plain");
    assert_contains(&sandbox.error("merge paper s"), "holds --units paper");
    sandbox.run("merge merged s");
    assert_eq!(sandbox.json("info merged")["views"]["ec"]["units"], "plain");
    sandbox.run("snapshot s m.semlm --model m");
    assert_eq!(
        sandbox.json("predict m.semlm m --text 'He ate and drank'")["units"],
        json!(["eat.01", "and", "drink.01"])
    );
    assert_eq!(sandbox.json("eval m.semlm m a.txt")["unknown"], 0);
}

#[test]
fn unknown_units_of_english_are_named_and_a_sense_finds_its_frame() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ingest s - --format sequences --view fc", "buy.01 purchase.01(not) sell.01 Commerce_buyout\n");
    sandbox.run("train s m --min-count 1");
    assert_contains(&sandbox.warnings("predict s m --text 'He sneezed.'"), "m reads as <unk>: sneeze.01 .");
    assert_contains(&String::from_utf8_lossy(&sandbox.output("score s m --text", b"He sneezed").stderr), "sneeze.01");
    assert_eq!(sandbox.run("vocab s m purchase.01"), "Commerce_buy\t1\nCommerce_buy(not)\t1\n");
}
