//! The one HTTP client, built on first use.

use std::error::Error;
use std::time::Duration;
use std::{io, iter};

use reqwest::{Client, ClientBuilder, redirect};
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

/// A client that follows no redirect, so that a header goes only where its sender meant it to.
pub(crate) async fn client() -> io::Result<&'static Client> {
    static CLIENT: OnceCell<Client> = OnceCell::const_new();
    // Building reads the system's certificates from disk.
    CLIENT.get_or_try_init(|| async { spawn_blocking(build).await?.map_err(io::Error::other) }).await
}

/// The innermost cause, which says the most and holds no URL.
pub(crate) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    iter::successors(Some(&error as &dyn Error), |&error| error.source()).last().unwrap_or(&error).to_string()
}

fn build() -> reqwest::Result<Client> {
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
