//! The `semlm-reader` command.

fn main() -> std::process::ExitCode {
    semlm_reader::cli::run(std::env::args_os()).into()
}
