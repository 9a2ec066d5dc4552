//! Every `--help`, and its examples.

use itertools::Itertools;

use super::assert_recorded;
use crate::support::Sandbox;

/// Each command that is not hidden, such as `coref train`, and whether it has no subcommands. The first is empty.
pub fn commands() -> Vec<(String, bool)> {
    fn walk(command: &clap::Command, words: &str) -> Vec<(String, bool)> {
        let shown = command.get_subcommands().filter(|sub| !sub.is_hide_set());
        let below = shown.flat_map(|sub| walk(sub, format!("{words} {}", sub.get_name()).trim_start()));
        [(words.into(), !command.has_subcommands())].into_iter().chain(below).collect()
    }
    walk(&semlm::cli::command(), "")
}

fn help(command: &str) -> String {
    let output = Sandbox::new().command(&format!("{command} --help")).env("COLUMNS", "110").output().unwrap();
    assert!(output.status.success(), "{command}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn help_is_as_recorded() {
    let mut pages = commands().into_iter().map(|(command, _)| format!("==== {command} --help\n{}", help(&command)));
    assert_recorded("help.txt", &pages.join("\n"));
}

/// The calls of `semlm` in a line of shell, without their pipes and redirections.
fn calls(line: &str) -> Vec<Vec<String>> {
    let words = shell_words::split(line).unwrap();
    let pieces = words.split(|word| ["|", ">", "<", "&"].contains(&word.as_str()));
    pieces.filter(|piece| piece.first().is_some_and(|program| program == "semlm")).map(<[_]>::to_vec).collect()
}

#[test]
fn each_command_has_an_example_that_parses() {
    for (command, _) in commands() {
        let help = help(&command);
        let examples = help.lines().skip_while(|line| !line.starts_with("Example")).flat_map(calls).collect_vec();
        let is_own = |call: &Vec<String>| call[1..].join(" ").starts_with(&command);
        assert!(examples.iter().any(is_own), "`semlm {command} --help` has no example");
        for call in examples {
            if let Err(error) = semlm::cli::command().try_get_matches_from(&call) {
                panic!("{}\n{error}", call.join(" "));
            }
        }
    }
}
