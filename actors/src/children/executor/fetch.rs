//! One HTTP GET or HEAD for `<Fetch>`.

use std::collections::BTreeMap;
use std::fmt::Display;

use mime::Mime;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, Url};
use xmd_runtime::base::{Refusal, RefusalKind};
use xmd_runtime::protocol::{Fetch, Response};

use crate::sys::http;

const MAX_REDIRECTS: usize = 20;
const MAX_BODY_BYTES: usize = 64 << 20;

pub(super) async fn fetch(request: Fetch) -> Result<Response, Refusal> {
    let exchange = async {
        match follow(&request).await? {
            response if response.status().is_success() || !request.must_succeed => read(response).await,
            response => {
                let status = response.status().as_u16();
                Err(Refusal::failed(format!("the server answered with status {status}; add `as` to handle any status")))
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
    let client = http::client().await.map_err(failed)?;
    for _ in 0..=MAX_REDIRECTS {
        let response = client.request(method.clone(), url.clone()).headers(headers.clone()).send().await;
        let response = response.map_err(http::root_cause).map_err(failed)?;
        let location =
            response.headers().get(LOCATION).filter(|_| matches!(response.status().as_u16(), 301..=303 | 307 | 308));
        let Some(next) = location.and_then(|location| url.join(location.to_str().ok()?).ok()) else {
            return Ok(response);
        };
        // Any header may hold a credential, and was meant for the server that the document names.
        if next.origin() != url.origin() {
            headers.clear();
        }
        url = next;
    }
    Err(Refusal::failed(format!("the server redirected more than {MAX_REDIRECTS} times. Check the URL")))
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
            return Err(Refusal::failed("the response is larger than 64 MiB. Download it with a command instead"));
        }
    }
    let content_type = headers.get("content-type").and_then(|kind| kind.parse::<Mime>().ok());
    let charset = content_type.as_ref().and_then(|kind| kind.get_param(mime::CHARSET));
    let encoding = charset.and_then(|label| encoding_rs::Encoding::for_label(label.as_str().as_bytes()));
    let decode = move || encoding.unwrap_or(encoding_rs::UTF_8).decode(&body).0.into_owned();
    let body = tokio::task::spawn_blocking(decode).await.map_err(failed)?;
    Ok(Response { status: response.status().as_u16(), headers, body })
}

fn failed(cause: impl Display) -> Refusal {
    Refusal::failed(format!("the request failed: {cause}. Check the URL and the network"))
}
