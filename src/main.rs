//! The `semlm` command.

fn main() -> std::process::ExitCode {
    semlm::cli::run(std::env::args_os()).into()
}
