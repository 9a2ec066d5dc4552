//! `serve`.

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::Context;
use super::process::stop_on_signals;
use super::values::parse_age;
use crate::Result;
use crate::serve::{Server, ServerOptions};

#[derive(Args)]
#[command(after_help = "It only reads, follows the store as it is written, and runs until SIGINT or SIGTERM.

Example:
  semlm serve news.store --port 8080 &
  curl localhost:8080/api/predict -d '{\"model\": \"trigram\", \"query\": \"rob.01 but _\"}'")]
pub(super) struct Arguments {
    /// The store, or a snapshot
    store: PathBuf,
    /// The port; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 8642)]
    port: u16,
    /// The IP address to listen on. Whoever can reach it can query every model
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into(), value_parser = parse_address)]
    host: IpAddr,
    /// Accept this name in the Host header too, as a proxy needs; may be repeated
    #[arg(long, value_name = "NAME", value_parser = parse_host_name)]
    allow_host: Vec<String>,
    /// How long a request may take
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_age)]
    timeout: Duration,
    /// Refuse the requests that search or show the corpus, which clients can otherwise read
    #[arg(long)]
    no_corpus: bool,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let address = (self.host, self.port).into();
        let options = ServerOptions {
            address,
            allowed_hosts: self.allow_host,
            timeout: self.timeout,
            shows_corpus: !self.no_corpus,
            budget: context.query_budget(),
        };
        let server = Server::bind(&context.store_to_read(&self.store)?, options, context.terminal.monitor.clone())?;
        stop_on_signals(&context.terminal.monitor)?;
        let url = server.url();
        context.terminal.emit(&json!({ "url": url }), || format!("serving {} at {url}", self.store.display()))?;
        context.terminal.flush()?;
        server.run()
    }
}

fn parse_address(text: &str) -> Result<IpAddr, &'static str> {
    let text = if text.eq_ignore_ascii_case("localhost") { "127.0.0.1" } else { text.trim_matches(['[', ']']) };
    text.parse().map_err(|_| "write an IP address, such as 127.0.0.1, ::1, or 0.0.0.0 for all")
}

fn parse_host_name(text: &str) -> Result<String, &'static str> {
    let authority = text.parse::<axum::http::uri::Authority>();
    authority.map(|authority| authority.host().into()).map_err(|_| "write a name alone, such as models.example.org")
}
