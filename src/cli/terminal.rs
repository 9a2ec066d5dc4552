//! Results on stdout; progress, warnings and errors on stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;

use crate::support::error::AtPath;
use crate::support::partial::Partial;
use crate::{Error, Monitor, MonitorEvent, Result};

const STDOUT: &str = "standard output";

pub(super) struct Terminal {
    pub json: bool,
    pub monitor: Monitor,
    stdout: BufWriter<Stdout>,
    bar: ProgressBar,
}

impl Terminal {
    pub fn new(json: bool, quiet: bool) -> Self {
        // indicatif draws nothing when stderr is not a terminal.
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(5));
        let shown = bar.clone();
        let monitor = if quiet { Monitor::default() } else { Monitor::new(move |event| show(&shown, event)) };
        Self { json, monitor, stdout: BufWriter::with_capacity(64 << 10, io::stdout()), bar }
    }

    /// Prints `value` as a line of JSON under `--json`, and otherwise what `plain` gives.
    pub fn emit<T: Serialize, D: Display>(&mut self, value: &T, plain: impl FnOnce() -> D) -> Result<()> {
        if !self.json {
            return self.line(plain());
        }
        self.write_json(value)?;
        self.write(b"\n")
    }

    pub fn write_json(&mut self, value: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.stdout, value).map_err(io::Error::from).at(STDOUT)
    }

    pub fn line(&mut self, text: impl Display) -> Result<()> {
        writeln!(self.stdout, "{text}").at(STDOUT)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.stdout.write_all(bytes).at(STDOUT)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.bar.finish_and_clear();
        self.stdout.flush().at(STDOUT)
    }

    pub fn fail(&self, error: &Error) {
        let _ = writeln!(io::stderr(), "error: {error}");
    }
}

fn show(bar: &ProgressBar, event: MonitorEvent<'_>) {
    match event {
        MonitorEvent::Warning(text) => bar.suspend(|| {
            let _ = writeln!(io::stderr(), "warning: {text}");
        }),
        MonitorEvent::Progress { .. } if bar.is_hidden() => {}
        MonitorEvent::Progress { stage, done, total, note } => {
            if bar.is_finished() || bar.prefix() != stage {
                let template = match total {
                    Some(_) => "{prefix} {bar:30} {percent}% {eta} left {msg}",
                    None => "{prefix} {human_pos} {elapsed} {msg}",
                };
                bar.reset();
                bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
                bar.set_prefix(stage.to_owned());
            }
            if let Some(total) = total {
                bar.set_length(total);
            }
            bar.set_message(note.to_owned());
            bar.set_position(done);
        }
    }
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes a file, which appears only when it is whole. With `force` it may replace one.
pub(super) fn write_file(path: &Path, content: &str, force: bool) -> Result<()> {
    let file = Partial::new_file(path, force)?;
    file.handle().write_all(content.as_bytes()).at(path)?;
    file.finish()
}
