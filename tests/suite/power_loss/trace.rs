//! Running the command under `strace`, and reading what it did to files.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::BINARY;

/// A call that is missing here makes the simulated disk differ from the real one, which fails the test. A name after
/// `?` does not exist on every processor.
const CALLS: &str = "trace=?open,openat,write,pwrite64,lseek,ftruncate,fsync,fdatasync,?mkdir,mkdirat,?rmdir,?unlink,\
    unlinkat,?rename,?renameat,renameat2,?link,linkat,?symlink,symlinkat";

/// One successful system call. Paths are absolute.
#[derive(Clone, Debug)]
pub enum Event {
    Open {
        path: PathBuf,
        descriptor: u64,
        creates: bool,
        truncates: bool,
    },
    Seek {
        descriptor: u64,
        offset: usize,
    },
    /// Without an offset, it is at the descriptor's position.
    Write {
        path: PathBuf,
        descriptor: u64,
        offset: Option<usize>,
        bytes: Vec<u8>,
    },
    Truncate {
        path: PathBuf,
        length: usize,
    },
    /// A sync covers what was done before it began, and holds once it has ended. Other threads go on meanwhile.
    SyncBegin {
        thread: u64,
        path: PathBuf,
    },
    SyncEnd {
        thread: u64,
    },
    MakeFolder(PathBuf),
    Remove(PathBuf),
    Rename {
        from: PathBuf,
        to: PathBuf,
        exchanges: bool,
    },
    Link {
        from: PathBuf,
        to: PathBuf,
    },
    /// Lines on standard output, which is how a command acknowledges its work.
    Print {
        lines: usize,
    },
}

/// The command `semlm LINE` in `folder`, with its calls written to `log`.
pub fn traced(line: &str, folder: &Path, log: &Path) -> Command {
    let mut strace = Command::new("strace");
    // Every string is given whole and in hexadecimal, and every descriptor with its path.
    strace.args(["-f", "--seccomp-bpf", "-qq", "-xx", "-y", "-s", "16777216", "-e", "signal=none", "-e", CALLS, "-o"]);
    strace.arg(log).arg(BINARY).args(line.split(' ')).current_dir(folder);
    strace
}

/// The bytes of an argument such as `"\x61\x62"` or `3<\x2f\x61>`.
fn bytes(argument: &str) -> Vec<u8> {
    argument.split("\\x").skip(1).map(|digits| u8::from_str_radix(&digits[..2], 16).unwrap()).collect()
}

fn path(argument: &str) -> PathBuf {
    Path::new(OsStr::from_bytes(&bytes(argument))).into()
}

fn number(argument: &str) -> Option<u64> {
    argument.split(['<', ' ']).next()?.parse().ok()
}

/// The events in the log of a command that ran in `folder`, in the order in which they ended.
pub fn events(log: &str, folder: &Path) -> Vec<Event> {
    let (mut events, mut unfinished) = (Vec::new(), HashMap::new());
    for line in log.lines() {
        let (thread, text) = line.split_once(' ').unwrap();
        let (thread, text) = (thread.parse().unwrap(), text.trim_start());
        if text.starts_with("fsync(") || text.starts_with("fdatasync(") {
            events.push(Event::SyncBegin { thread, path: path(text) });
        }
        if let Some(start) = text.strip_suffix(" <unfinished ...>") {
            unfinished.insert(thread, start);
        } else if let Some((_, end)) = text.split_once(" resumed>") {
            events.extend(event(thread, &[unfinished[&thread], end].concat(), folder));
        } else {
            events.extend(event(thread, text, folder));
        }
    }
    events
}

/// `None` for a call that failed, or that is about a file without a name.
fn event(thread: u64, call: &str, folder: &Path) -> Option<Event> {
    let (call, returned) = call.rsplit_once(" = ").filter(|(call, _)| !call.contains("(deleted)"))?;
    let (name, arguments) = call.trim_end().strip_suffix(')')?.split_once('(')?;
    let (arguments, result) = (Vec::from_iter(arguments.split(", ")), number(returned)?);
    let here = |index: usize| folder.join(path(arguments[index]));
    let at = |index: usize| path(arguments[index]).join(path(arguments[index + 1]));
    let descriptor = number(arguments[0]).unwrap_or_default();
    Some(match name {
        "open" | "openat" => Event::Open {
            path: path(returned),
            descriptor: result,
            creates: call.contains("O_CREAT"),
            truncates: call.contains("O_TRUNC"),
        },
        "lseek" => Event::Seek { descriptor, offset: result as usize },
        "write" if descriptor == 1 => Event::Print { lines: arguments[1].matches("\\x0a").count() },
        "write" | "pwrite64" => Event::Write {
            path: path(arguments[0]),
            descriptor,
            offset: arguments.get(3).map(|offset| offset.parse().unwrap()),
            bytes: bytes(arguments[1])[..result as usize].to_vec(),
        },
        "ftruncate" => Event::Truncate { path: path(arguments[0]), length: arguments[1].parse().unwrap() },
        "fsync" | "fdatasync" => Event::SyncEnd { thread },
        "mkdir" => Event::MakeFolder(here(0)),
        "mkdirat" => Event::MakeFolder(at(0)),
        "rmdir" | "unlink" => Event::Remove(here(0)),
        "unlinkat" => Event::Remove(at(0)),
        "rename" => Event::Rename { from: here(0), to: here(1), exchanges: false },
        "renameat" | "renameat2" => Event::Rename { from: at(0), to: at(2), exchanges: call.contains("EXCHANGE") },
        "link" => Event::Link { from: here(0), to: here(1) },
        "linkat" => Event::Link { from: at(0), to: at(2) },
        // Only scratch folders have symbolic links, so an empty file can stand for one.
        "symlink" => Event::Open { path: here(1), descriptor: u64::MAX, creates: true, truncates: false },
        "symlinkat" => Event::Open { path: at(1), descriptor: u64::MAX, creates: true, truncates: false },
        _ => panic!("{name} is traced but not understood"),
    })
}
