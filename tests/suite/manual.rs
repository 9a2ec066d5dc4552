//! The manual's examples. A page's `console` blocks run in order, in a scratch folder that has `samples` and `assets`.
//! Each command must succeed, and print the lines shown under it; `...` stands for any lines, or the rest of one.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{BINARY, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each command, with the lines shown under it.
fn examples(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut examples: Vec<(String, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|&line| line != "```") {
            match (line.strip_prefix("$ "), examples.last_mut()) {
                (Some(command), _) => examples.push((command.into(), Vec::new())),
                (None, Some((command, _))) if command.ends_with('\\') => *command += &format!("\n{line}"),
                (None, last) => last.expect("a block starts with a command").1.push(line),
            }
        }
    }
    examples
}

/// Compares word by word, since a page shows tabs as spaces.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_same = |shown: &str, printed| match shown.strip_suffix("...") {
        Some(start) => words(printed).starts_with(&words(start)),
        None => words(printed) == words(shown),
    };
    match (shown, printed) {
        (["...", rest @ ..], _) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        ([first, shown @ ..], [line, printed @ ..]) => is_same(first, line) && matches(shown, printed),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.chain([Path::new(ROOT).join("README.md")]).filter(|path| path.extension().unwrap() == "md").collect()
}

/// What went wrong in a page's examples, if anything.
fn failure(page: &Path) -> Option<String> {
    let sandbox = Sandbox::new();
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(Path::new(ROOT).join("samples"))
            .arg(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    std::os::unix::fs::symlink(Path::new(ROOT).join("assets"), sandbox.path("assets")).unwrap();
    let search_path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    examples(&std::fs::read_to_string(page).unwrap()).into_iter().find_map(|(command, shown)| {
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &command]).current_dir(sandbox.path("")).env("PATH", &search_path);
        let output = shell.env_remove("SEMLM_PYTHON").env("SEMLM_CACHE", sandbox.path("cache")).output().unwrap();
        let [printed, warned] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let is_right =
            output.status.success() && (shown.is_empty() || matches(&shown, &Vec::from_iter(printed.lines())));
        (!is_right).then(|| format!("{}: $ {command}\n{printed}{warned}", page.display()))
    })
}

#[test]
fn examples_run_and_print_what_is_shown() {
    let failures: Vec<String> = pages().iter().filter_map(|page| failure(page)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn links_lead_somewhere() {
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.starts_with("http")) {
            assert!(page.parent().unwrap().join(target).exists(), "{}: {target}", page.display());
        }
    }
}
