//! The HTTP clients, built on first use, and the choice of a proxy.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;
use std::{io, iter};

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Client, ClientBuilder, StatusCode, Url, redirect};
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

/// A client that follows no redirect, so that a header goes only where its sender meant it to.
pub(crate) async fn client_for(url: &Url) -> io::Result<&'static Client> {
    static DIRECT: OnceCell<Client> = OnceCell::const_new();
    static PROXIED: OnceCell<Client> = OnceCell::const_new();
    let (client, builder): (_, fn() -> ClientBuilder) = match proxy_for(url) {
        Some(_) => (&PROXIED, builder),
        None => (&DIRECT, || builder().no_proxy()),
    };
    // Building reads the system's certificates from disk.
    client.get_or_try_init(|| async { spawn_blocking(move || build(builder)).await?.map_err(io::Error::other) }).await
}

/// Whether the URL names this machine, which a proxy would take to mean its own.
pub(crate) fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']', '.']);
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host.rsplit('.').next() == Some("localhost"),
    }
}

/// A sentence to add to an error, if the request went by a proxy.
pub(crate) fn proxy_advice(url: &Url) -> Option<String> {
    let proxy = proxy_for(url)?;
    let variable = if url.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    Some(format!("Check the proxy {proxy}, which {variable} or ALL_PROXY names, or add the host to NO_PROXY"))
}

/// Whether a proxy may have answered so in the server's place.
pub(crate) fn may_be_from_proxy(status: StatusCode) -> bool {
    matches!(status.as_u16(), 403 | 407 | 502..=504)
}

/// The proxy's address, without its login. The matcher is the one that reqwest goes by.
fn proxy_for(url: &Url) -> Option<String> {
    if is_local(url) {
        return None;
    }
    let proxy = Matcher::from_system().intercept(&url.origin().ascii_serialization().parse().ok()?)?;
    let address = proxy.uri().authority()?.as_str().rsplit('@').next()?;
    Some(format!("{}://{address}", proxy.uri().scheme_str()?))
}

/// The innermost cause, which says the most and holds no URL.
pub(crate) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    iter::successors(Some(&error as &dyn Error), |&error| error.source()).last().unwrap_or(&error).to_string()
}

fn build(builder: fn() -> ClientBuilder) -> reqwest::Result<Client> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but the alternative is a far larger C build")]
    let _the_host_chose_one = rustls::crypto::ring::default_provider().install_default();
    // A machine without certificates can trust no server, but can still speak plain HTTP.
    builder().build().or_else(|_| builder().tls_certs_only([]).build())
}

fn builder() -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("xmd/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(30))
        // A kept connection would outlive its invocation, and depend on the runtime that opened it.
        .pool_max_idle_per_host(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_of_this_machine_is_local() {
        let is_local = |host: &&str| is_local(&format!("http://{host}:1/").parse().unwrap());
        let local = ["LOCALHOST", "localhost.", "a.localhost", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"];
        assert!(local.iter().all(is_local));
        assert!(!["localhost.test", "notlocalhost", "127.0.0.1.test", "192.0.2.1"].iter().any(is_local));
    }
}
