//! One HTTP GET or HEAD for `<Fetch>`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Read;

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use mime::Mime;
use percent_encoding::{CONTROLS, percent_encode};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, Url};
use xmd_runtime::base::{Decoder, Refusal, RefusalKind};
use xmd_runtime::protocol::{Fetch, Response};

use crate::sys::http;

const MAX_REDIRECTS: usize = 20;
const MAX_BODY_BYTES: usize = 64 << 20;
/// Any other header may hold a credential, and was meant for the server that the document names.
const HARMLESS_HEADERS: [&str; 8] = [
    "accept",
    "accept-charset",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "pragma",
    "range",
    "user-agent",
];

pub(super) async fn fetch(request: Fetch) -> Result<Response, Refusal> {
    let exchange = async {
        match follow(&request).await? {
            response if response.status().is_success() || !request.must_succeed => read(response).await,
            response => {
                let status = response.status();
                let answered = format!("the server answered with status {}", status.as_u16());
                Err(Refusal::failed(match http::proxy_advice(response.url()) {
                    Some(advice) if http::may_be_from_proxy(status) => format!("{answered}. {advice}"),
                    _ => format!("{answered}; add `as` to handle any status"),
                }))
            }
        }
    };
    let Some(limit) = request.timeout else { return exchange.await };
    let late =
        |_| Err(Refusal::new(RefusalKind::Timeout, format!("the server did not answer in full within {limit:?}")));
    tokio::time::timeout(limit, exchange).await.unwrap_or_else(late)
}

async fn follow(request: &Fetch) -> Result<reqwest::Response, Refusal> {
    let mut url = Url::parse(&request.url).map_err(|error| Refusal::failed(format!("`url` is not a URL: {error}")))?;
    let mut headers = headers(&request.headers)?;
    let method = if request.head_only { Method::HEAD } else { Method::GET };
    for _ in 0..=MAX_REDIRECTS {
        let client = http::client_for(&url).await.map_err(failed)?;
        let response = client.request(method.clone(), url.clone()).headers(headers.clone()).send().await;
        let response = response.map_err(|error| unreachable(&url, error))?;
        let location =
            response.headers().get(LOCATION).filter(|_| matches!(response.status().as_u16(), 301..=303 | 307 | 308));
        // Servers send bytes beyond ASCII as they are, in whatever encoding they expect back.
        let location = location.map(|location| percent_encode(location.as_bytes(), CONTROLS).to_string());
        let Some(next) = location.and_then(|location| url.join(&location).ok()) else { return Ok(response) };
        if !is_same_server(&url, &next) {
            let harmless = headers.iter().filter(|(name, _)| HARMLESS_HEADERS.contains(&name.as_str()));
            headers = harmless.map(|(name, value)| (name.clone(), value.clone())).collect();
        }
        url = next;
    }
    Err(Refusal::failed(format!("the server redirected more than {MAX_REDIRECTS} times. Check the URL")))
}

/// The same origin, or a move from http to https that changes nothing else.
fn is_same_server(from: &Url, to: &Url) -> bool {
    let is_upgrade = (from.scheme(), to.scheme()) == ("http", "https");
    from.origin() == to.origin() || is_upgrade && (from.host(), from.port()) == (to.host(), to.port())
}

fn headers(given: &[(String, String)]) -> Result<HeaderMap, Refusal> {
    let mut headers = HeaderMap::new();
    for (name, value) in given {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        header.and_then(|(name, value)| headers.try_append(name, value).ok()).ok_or_else(|| {
            Refusal::failed(format!("the header `{name}` cannot be sent: remove line breaks and control characters"))
        })?;
    }
    Ok(headers)
}

async fn read(mut response: reqwest::Response) -> Result<Response, Refusal> {
    let mut headers = BTreeMap::<String, String>::new();
    for (name, value) in response.headers() {
        let joined = headers.entry(name.to_string()).and_modify(|earlier| earlier.push_str(", ")).or_default();
        joined.push_str(&String::from_utf8_lossy(value.as_bytes()));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(http::root_cause).map_err(failed)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BODY_BYTES {
            return Err(too_large());
        }
    }
    let content_type = headers.get("content-type").and_then(|kind| kind.parse::<Mime>().ok());
    let charset = content_type.as_ref().and_then(|kind| kind.get_param(mime::CHARSET));
    let decoder = charset.map_or_else(Decoder::new, |name| Decoder::for_charset(name.as_str()));
    let codings = headers.get("content-encoding").map(|codings| codings.to_ascii_lowercase()).unwrap_or_default();
    let decode = move || {
        let body = codings.rsplit(',').map(str::trim).try_fold(body, decompress)?;
        Ok::<_, Refusal>(decoder.lossy(&body))
    };
    let body = tokio::task::spawn_blocking(decode).await.map_err(failed)??;
    Ok(Response { status: response.status().as_u16(), headers, body })
}

/// Some servers compress a body unasked.
fn decompress(body: Vec<u8>, coding: &str) -> Result<Vec<u8>, Refusal> {
    let decoder: Box<dyn Read> = match (coding, &body[..]) {
        (_, []) => return Ok(body),
        ("gzip" | "x-gzip", bytes) => Box::new(MultiGzDecoder::new(bytes)),
        // The name means zlib, whose first byte says so, but some servers leave the wrapping out.
        ("deflate", bytes @ [first, ..]) if first & 0x0f == 8 => Box::new(ZlibDecoder::new(bytes)),
        ("deflate", bytes) => Box::new(DeflateDecoder::new(bytes)),
        ("br" | "zstd" | "compress", _) => {
            return Err(Refusal::failed(format!(
                "the response is compressed with {coding}, which cannot be read. Send `accept-encoding: gzip`"
            )));
        }
        // `identity`, or a server's mistake such as `utf-8`.
        _ => return Ok(body),
    };
    let mut plain = Vec::new();
    let read = decoder.take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut plain);
    read.map_err(|error| failed(format!("its {coding} body is damaged ({error})")))?;
    if plain.len() > MAX_BODY_BYTES { Err(too_large()) } else { Ok(plain) }
}

fn too_large() -> Refusal {
    Refusal::failed("the response is larger than 64 MiB. Download it with a command instead")
}

fn unreachable(url: &Url, error: reqwest::Error) -> Refusal {
    let cause = http::root_cause(error);
    match http::proxy_advice(url) {
        Some(advice) => Refusal::failed(format!("the request failed: {cause}. {advice}")),
        None => failed(cause),
    }
}

fn failed(cause: impl Display) -> Refusal {
    Refusal::failed(format!("the request failed: {cause}. Check the URL and the network"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_move_to_https_is_still_the_same_server() {
        let is_same = |from: &str, to: &str| is_same_server(&from.parse().unwrap(), &to.parse().unwrap());
        assert!(is_same("http://a.test/x", "https://a.test/y") && is_same("http://a.test:80", "https://a.test:443"));
        assert!(!is_same("https://a.test", "http://a.test"));
        assert!(!is_same("http://a.test", "https://b.a.test") && !is_same("http://a.test", "https://a.test:8443"));
    }
}
