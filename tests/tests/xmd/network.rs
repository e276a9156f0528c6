//! `<Fetch>`, proxies and model APIs, against loopback servers.
