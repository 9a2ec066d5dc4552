//! Keeps other sites' pages away from a server on the user's own machine.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, X_CONTENT_TYPE_OPTIONS};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::IntoResponse;

use super::reply::Failure;
use super::{App, ServerOptions};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

/// What to warn of, if other machines may reach this address.
pub(super) fn exposure(address: SocketAddr) -> Option<String> {
    (!is_loopback(address.ip())).then(|| {
        format!(
            "whoever can reach {address} can query every model, with no password or encryption; leave out --host to \
             serve this machine alone"
        )
    })
}

pub(super) async fn check(State(app): State<Arc<App>>, request: Request, next: Next) -> impl IntoResponse {
    let (method, headers) = (request.method(), request.headers());
    let response = match check_host(&app.options, headers).and_then(|()| check_site(method, headers)) {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    ([(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")], response)
}

/// Stops DNS rebinding: a site can point its own name at 127.0.0.1 to read answers, but its requests still carry that
/// name. The port is not checked, because a tunnel may change it.
fn check_host(options: &ServerOptions, headers: &HeaderMap) -> Result<(), Failure> {
    if !is_loopback(options.address.ip()) && options.allowed_hosts.is_empty() {
        return Ok(());
    }
    let authority = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let authority = authority.ok_or_else(|| Failure::bad("the request needs a Host header, such as localhost"))?;
    let host = authority.host();
    let mut names = options.allowed_hosts.iter().map(String::as_str).chain(["localhost"]);
    let is_own = |address| is_loopback(address) || address == options.address.ip();
    if names.any(|name| name.eq_ignore_ascii_case(host)) || host.trim_matches(['[', ']']).parse().is_ok_and(is_own) {
        return Ok(());
    }
    let cause = format!("this server does not answer as {host}; use localhost, or start it with --allow-host");
    Err(Failure::new(StatusCode::FORBIDDEN, cause))
}

/// Another site's page could not read an answer, but could keep the server busy.
fn check_site(method: &Method, headers: &HeaderMap) -> Result<(), Failure> {
    if method == Method::POST && headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin") {
        return Err(Failure::new(StatusCode::FORBIDDEN, "pages of other sites may not query this server"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Budget;

    fn accepts(address: &str, allowed: &[&str], host: &str) -> bool {
        let (address, allowed_hosts) = (address.parse().unwrap(), allowed.iter().map(|&name| name.into()).collect());
        let options = ServerOptions {
            address,
            allowed_hosts,
            timeout: Duration::ZERO,
            shows_corpus: true,
            budget: Budget::for_queries(),
        };
        check_host(&options, &HeaderMap::from_iter([(HOST, host.parse().unwrap())])).is_ok()
    }

    #[test]
    fn an_exposed_server_is_warned_of_and_checks_names_only_if_given_some() {
        assert!(exposure("0.0.0.0:80".parse().unwrap()).unwrap().contains("no password"));
        assert_eq!(exposure("[::1]:80".parse().unwrap()), None);
        assert!(accepts("0.0.0.0:80", &[], "other.example"));
        assert!(!accepts("0.0.0.0:80", &["models.example"], "other.example"));
        assert!(accepts("0.0.0.0:80", &["models.example"], "Models.example:80"));
        assert!(!accepts("[::1]:80", &[], "other.example"));
    }
}
