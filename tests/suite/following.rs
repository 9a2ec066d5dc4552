//! `ingest --follow`, as a process of its own.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use crate::rotating::Rotation;
use crate::stores::{listing, text};
use crate::support::{Sandbox, assert_contains};

/// Killed when dropped, so that a failed test leaves nothing running.
struct Follower(Child);

impl Follower {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(&format!("ingest s {arguments} --follow --interval 30ms --json --quiet"));
        Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn signal(&self, signal: i32) {
        // SAFETY: the process is our child, and has not been waited for.
        unsafe { libc::kill(self.0.id() as i32, signal) };
    }

    /// Returns its totals.
    fn stop(mut self, signal: i32) -> Value {
        self.signal(signal);
        let totals = serde_json::from_reader(self.0.stdout.take().unwrap());
        assert!(self.0.wait().unwrap().success());
        totals.unwrap()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
fn wait_for(sandbox: &Sandbox, size: (u64, u64)) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while sandbox.size("s") != size {
        assert!(Instant::now() < deadline, "the store has {:?}, not {size:?}", sandbox.size("s"));
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn only_whole_lines_are_taken_and_each_once() {
    for (path, signal) in [("logs", libc::SIGINT), ("logs/app.seq", libc::SIGTERM)] {
        let sandbox = Sandbox::new();
        sandbox.write("logs/app.seq", "w1 w2\n");
        sandbox.run("ingest s logs");
        sandbox.run("train s m");
        let follower = Follower::start(&sandbox, &format!("{path} --train m"));
        sandbox.append("logs/app.seq", "w3\nw4 w");
        wait_for(&sandbox, (2, 3));
        sandbox.rename("logs/app.seq", "logs/app.seq.1");
        sandbox.append("logs/app.seq.1", "5\n");
        sandbox.write("logs/app.seq", "w6\n");
        wait_for(&sandbox, (4, 6));
        sandbox.write("logs/app.seq", "w7 w8\nw9 w");
        wait_for(&sandbox, (5, 8));
        assert_eq!(follower.stop(signal)["added"], 4);
        assert!(!sandbox.store("s").info().unwrap().models["m"].stale);

        sandbox.append("logs/app.seq", "10\n");
        let follower = Follower::start(&sandbox, "logs");
        wait_for(&sandbox, (6, 10));
        follower.stop(signal);
        sandbox.assert_holds("s", "w1 w2\nw3\nw4 w5\nw6\nw7 w8\nw9 w10");
    }
}

#[test]
fn a_document_that_was_half_written_ends_up_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.txt", "w1 w");
    sandbox.write("in/b.txt", "<doc id=\"x\">\nw3\n</doc>\n<doc id=\"y\">\nw4");
    sandbox.write("in/c.jsonl", "{\"text\": \"w6\"}\n{\"text\": \"w");
    let follower = Follower::start(&sandbox, "in --view tokens");
    wait_for(&sandbox, (3, 4));
    sandbox.append("in/a.txt", "2\n");
    sandbox.append("in/b.txt", " w5\n</doc>\n");
    sandbox.append("in/c.jsonl", "7\"}\n");
    wait_for(&sandbox, (5, 7));
    follower.stop(libc::SIGTERM);
    sandbox.assert_holds("s", "w1 w2\nw3\nw4 w5\nw6\nw7");
}

#[test]
fn a_pipe_is_committed_as_it_flows() {
    let sandbox = Sandbox::new();
    let mut follower = Follower::start(&sandbox, "- --format sequences");
    let mut pipe = follower.0.stdin.take().unwrap();
    pipe.write_all(b"w1 w2\nw3 w").unwrap();
    wait_for(&sandbox, (1, 2));
    pipe.write_all(b"4").unwrap();
    drop(pipe);
    assert!(follower.0.wait().unwrap().success());
    sandbox.assert_holds("s", "w1 w2\nw3 w4");
}

/// The short twin of `tools/soak`.
#[test]
fn a_rolling_window_leaves_nothing_behind() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    sandbox.write("logs/app.seq", text(&mut rng, 50));
    sandbox.run("ingest s logs");
    sandbox.run("train s m");
    let follower = Follower::start(&sandbox, "logs --train m --keep 1s");
    for _ in 0..40 {
        sandbox.append("logs/app.seq", text(&mut rng, 50));
        std::thread::sleep(Duration::from_millis(60));
    }
    wait_for(&sandbox, (0, 0));
    follower.stop(libc::SIGTERM);
    sandbox.append("logs/app.seq", "w1 w2\n");
    sandbox.run("ingest s logs --train m --keep 1h");
    sandbox.assert_holds("s", "w1 w2");
    let bytes: u64 = listing(&sandbox.path("s")).values().map(|&(bytes, _)| bytes).sum();
    assert!(bytes < 2 * sandbox.store("s").compact().unwrap().bytes);
}

#[test]
fn a_followed_log_loses_no_line_to_rotation() {
    let sandbox = Sandbox::new();
    sandbox.write("app.seq", "w1\n");
    let follower = Follower::start(&sandbox, "app.seq");
    for (round, rotation) in (1..).zip(Rotation::ALL) {
        wait_for(&sandbox, (2 * round - 1, 2 * round - 1));
        follower.signal(libc::SIGSTOP);
        sandbox.append("app.seq", format!("w{}\n", 2 * round));
        rotation.apply(&sandbox, "app.seq", round as usize, &format!("w{}\n", 2 * round + 1));
        follower.signal(libc::SIGCONT);
    }
    wait_for(&sandbox, (7, 7));
    follower.stop(libc::SIGTERM);
    sandbox.assert_holds("s", "w1\nw2\nw3\nw4\nw5\nw6\nw7");
}

/// A line of each format that a pipe can hold, with one unit.
const PIPED: [(&str, &str); 2] = [("sequences", "w1\n"), ("jsonl --view tokens", "{\"text\": \"w1\"}\n")];

#[test]
fn a_stop_loses_nothing_that_a_pipe_has_delivered() {
    for (format, line) in PIPED {
        let sandbox = Sandbox::new();
        let mut follower = Follower::start(&sandbox, &format!("- --format {format}"));
        let mut pipe = follower.0.stdin.take().unwrap();
        pipe.write_all(line.as_bytes()).unwrap();
        wait_for(&sandbox, (1, 1));
        follower.signal(libc::SIGSTOP);
        pipe.write_all((line.repeat(200) + &line[..2]).as_bytes()).unwrap();
        follower.signal(libc::SIGTERM);
        follower.stop(libc::SIGCONT);
        assert_eq!(sandbox.size("s"), (201, 201), "{format}");
    }
}

#[test]
fn a_bad_line_on_a_pipe_costs_only_itself() {
    for (format, line) in PIPED {
        let overlong = "w2 ".repeat(800_000) + line;
        for (bad, flags, status) in [("w2 <s> w2\n", "", 1), (&overlong[..], "--skip-bad", 0)] {
            let (sandbox, input) = (Sandbox::new(), [&line.repeat(3), bad, line].concat());
            let command = format!("ingest s - --format {format} --follow --memory 4M {flags}");
            let output = sandbox.output(&command, input.as_bytes());
            assert_contains(&String::from_utf8_lossy(&output.stderr), "standard input:4: ");
            assert_eq!((output.status.code(), sandbox.size("s")), (Some(status), (4, 4)), "{command}");
        }
    }
}
