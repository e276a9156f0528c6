//! The APIs against a loopback server that gives prepared responses.

mod limits;
mod responses;

use std::sync::Mutex;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::time::Instant;

use super::*;
use crate::ports::{Pulse, Reply, Usage};

const KEY: &str = "made-up-key";
/// Ends a response after which the server says nothing and keeps the connection open.
const STALL: &str = "\n: stall\n";

struct Server {
    url: String,
    /// The head and the body of each request.
    requests: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Server {
    async fn giving(responses: Vec<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { url: format!("http://{}/base/", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        tokio::spawn(async move {
            for response in responses.iter().cycle() {
                let (mut stream, mut head) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
                while stream.read_line(&mut head).await.unwrap() > 2 {}
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
                let mut body = vec![0; length.parse().unwrap()];
                stream.read_exact(&mut body).await.unwrap();
                requests.lock().unwrap().push((head, serde_json::from_slice(&body).unwrap()));
                let _the_client_may_hang_up = stream.write_all(response.as_bytes()).await;
                if response.ends_with(STALL) {
                    std::future::pending::<()>().await;
                }
            }
        });
        server
    }

    fn converse(&self, vendor: &'static Vendor) -> Box<dyn Conversation> {
        self.converse_with(vendor, "m", None)
    }

    fn converse_with(
        &self,
        vendor: &'static Vendor,
        model: &str,
        max_reply_tokens: Option<u32>,
    ) -> Box<dyn Conversation> {
        let max_reply_tokens = max_reply_tokens.and_then(NonZeroU32::new);
        let options = Options { max_reply_tokens, model: Some(model.into()), base_url: Some(self.url.clone()) };
        ModelApi::new(vendor, &options, |name| name.ends_with("KEY").then(|| KEY.into()))
            .converse(Role::plan_writer("."))
    }

    /// One turn with no key, and with one variable set.
    async fn turn_with(&self, vendor: &'static Vendor, variable: &str, value: &str) -> Result<Reply, AgentError> {
        let options = Options { model: None, base_url: Some(self.url.clone()), ..Options::default() };
        let api = ModelApi::new(vendor, &options, |name| (name == variable).then(|| value.into()));
        api.converse(Role::plan_writer(".")).turn("hello".into(), &Pulse::default()).await
    }
}

/// The outcome of one turn, and the number of requests that it took.
async fn ask(vendor: &'static Vendor, responses: Vec<String>) -> (Result<Reply, AgentError>, usize) {
    let server = Server::giving(responses).await;
    let outcome = server.converse(vendor).turn("hello".into(), &Pulse::default()).await;
    assert!(!format!("{outcome:?}").contains(KEY));
    (outcome, server.requests.lock().unwrap().len())
}

fn refusal(status: u16, headers: &str) -> String {
    format!("HTTP/1.1 {status} No\r\n{headers}\r\n{}", json!({"error": {"message": format!("not with {KEY}")}}))
}

fn data(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\r\n\r\n")).collect()
}

/// A stream as far as its text, with some reasoning.
fn begun(vendor: &Vendor, text: &str) -> String {
    let events = match vendor.name {
        "anthropic" => vec![
            json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}),
            json!({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "hm"}}),
            json!({"type": "message_start", "message": {"usage": {"input_tokens": 2, "cache_read_input_tokens": 5}}}),
        ],
        _ => vec![json!({"choices": [{"delta": {"content": text, "reasoning_content": "hm"}}]})],
    };
    format!("HTTP/1.1 200 OK\r\n\r\n\u{feff}{}: a comment\n\n", data(&events))
}

fn ended(vendor: &Vendor, text: &str, [anthropic, openai]: [&str; 2]) -> String {
    let ending = match vendor.name {
        "anthropic" => data(&[
            json!({"type": "message_delta", "delta": {"stop_reason": anthropic}, "usage": {"output_tokens": 3}}),
            json!({"type": "message_stop"}),
        ]),
        _ => {
            let usage = json!({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}});
            data(&[json!({"choices": [{"finish_reason": openai}]}), usage]) + "data: [DONE]\n\n"
        }
    };
    begun(vendor, text) + &ending
}

fn complete(vendor: &Vendor, text: &str) -> String {
    ended(vendor, text, ["end_turn", "stop"])
}

#[tokio::test]
async fn each_request_holds_the_conversation_so_far() {
    for (vendor, path) in VENDORS.iter().zip(["/base/v1/messages", "/base/chat/completions"]) {
        let server = Server::giving(vec![complete(vendor, " é\n"), complete(vendor, "<think>hm</think>\nb")]).await;
        let (mut conversation, pulse) = (server.converse(vendor), Pulse::default());
        let first = conversation.turn("1".into(), &pulse).await.unwrap();
        assert_eq!((first.text.as_str(), first.usage), (" é\n", Some(Usage::new(7, 3))));
        assert_eq!(conversation.turn("2".into(), &pulse).await.unwrap().text, "b");
        let (head, body) = &server.requests.lock().unwrap()[1];
        assert!(head.starts_with(&format!("POST {path} ")) && head.contains(KEY), "{head}");
        let said: Vec<_> = body["messages"].as_array().unwrap().iter().map(|message| &message["content"]).collect();
        let [.., first, reply, last] = said[..] else { panic!("{body}") };
        assert_eq!([first, reply, last[0].get("text").unwrap_or(last)], ["1", " é\n", "2"]);
        assert_eq!((&body["model"], &body["tools"]), (&json!("m"), &Value::Null));
    }
}

#[tokio::test]
async fn only_claude_is_asked_to_cache_and_on_a_content_block() {
    let [anthropic, openai] = &VENDORS;
    let marked = json!([{"type": "text", "text": "hello", "cache_control": {"type": "ephemeral"}}]);
    for (vendor, model, content) in
        [(anthropic, "m", &marked), (openai, "anthropic/claude-opus", &marked), (openai, "m", &json!("hello"))]
    {
        let server = Server::giving(vec![complete(vendor, "a")]).await;
        server.turn_with(vendor, vendor.model_variable, model).await.unwrap();
        let (_, body) = &server.requests.lock().unwrap()[0];
        assert_eq!(&body["messages"].as_array().unwrap().last().unwrap()["content"], content);
        assert_eq!(body.get("cache_control"), None);
    }
}

#[tokio::test]
async fn extra_headers_are_sent_and_never_shown() {
    for vendor in &VENDORS {
        let server = Server::giving(vec![refusal(400, "")]).await;
        let lines = format!("X-Gateway: Bearer {KEY}\r\n\nanthropic-version : a:b");
        let error = server.turn_with(vendor, vendor.headers_variable, &lines).await.unwrap_err().to_string();
        assert!(error.contains("not with [key]"), "{error}");
        let head = server.requests.lock().unwrap()[0].0.clone();
        assert!(head.contains(&format!("x-gateway: Bearer {KEY}\r\n")) && head.contains("version: a:b\r\n"), "{head}");
        assert_eq!(head.matches("anthropic-version").count(), 1);

        let lines = format!("a: b\n{KEY}");
        let error = server.turn_with(vendor, vendor.headers_variable, &lines).await.unwrap_err().to_string();
        assert!(error.contains(&format!("line 2 of {}", vendor.headers_variable)) && !error.contains(KEY), "{error}");
    }
}

#[tokio::test]
async fn other_servers_words_for_an_ending_are_understood() {
    let openai = &VENDORS[1];
    let outcome = async |reason| ask(openai, vec![ended(openai, "a", ["", reason])]).await.0;
    for reason in ["eos", "eos_token", "stop_sequence", "STOP"] {
        assert_eq!(outcome(reason).await.unwrap().text, "a");
    }
    assert!(matches!(outcome("model_length").await, Err(AgentError::CutOff(_))));
}

#[tokio::test]
async fn googles_delay_is_read_from_the_body() {
    let error = json!({"error": {"message": "slow down", "details": [{"violations": []}, {"retryDelay": "90.5s"}]}});
    for body in [json!([error]), error] {
        let (outcome, requests) = ask(&VENDORS[1], vec![format!("HTTP/1.1 429 No\r\n\r\n{body}")]).await;
        let message = outcome.unwrap_err().to_string();
        assert!(message.ends_with("slow down. Try again in 90 seconds") && requests == 1, "{message}");
    }
}

#[tokio::test]
async fn a_401_names_the_variable_and_is_not_retried() {
    for vendor in &VENDORS {
        let outcome = ask(vendor, vec![refusal(401, "")]).await;
        assert!(matches!(outcome, (Err(AgentError::NotLoggedIn(message)), 1) if message.contains("_API_KEY")));
    }
}

#[tokio::test]
async fn a_429_is_retried_no_sooner_than_asked() {
    for vendor in &VENDORS {
        let began = Instant::now();
        let outcome = ask(vendor, vec![refusal(429, "retry-after: 1\r\n"), complete(vendor, "a")]).await;
        assert!(matches!(outcome, (Ok(_), 2)) && began.elapsed() >= Duration::from_secs(1));
    }
}

#[tokio::test]
async fn a_429_that_will_not_pass_soon_is_not_retried() {
    let no_quota = r#"{"error":{"type":"insufficient_quota"}}"#;
    for vendor in &VENDORS {
        for response in [
            refusal(429, "retry-after: 3600\r\n"),
            refusal(429, "retry-after: Fri, 31 Dec 9999 23:59:59 GMT\r\n"),
            refusal(429, "x-should-retry: false\r\n"),
            format!("HTTP/1.1 429 No\r\n\r\n{no_quota}"),
        ] {
            assert!(matches!(ask(vendor, vec![response]).await, (Err(AgentError::Failed(_)), 1)));
        }
    }
}

#[tokio::test]
async fn a_529_is_retried_a_bounded_number_of_times() {
    for vendor in &VENDORS {
        assert!(matches!(ask(vendor, vec![refusal(529, ""), complete(vendor, "a")]).await, (Ok(_), 2)));
        let (outcome, requests) = ask(vendor, vec![refusal(529, "retry-after-ms: 1\r\n")]).await;
        assert!(outcome.unwrap_err().to_string().contains("529: not with [key]"));
        assert_eq!(requests, request::ATTEMPTS as usize);
    }
}

#[tokio::test]
async fn waiting_for_a_place_is_not_silence() {
    let server = Server::giving(vec![complete(&VENDORS[0], "a")]).await;
    let options = Options { model: None, base_url: Some(server.url.clone()), ..Options::default() };
    let (api, pulse) = (ModelApi::new(&VENDORS[0], &options, |_| None), Pulse::default());
    let limiter = pulse.limiters.of(&api.0.provider().unwrap());
    let mut others: Vec<_> = (0..100).map(|_| limiter.ticket()).collect();
    others.retain_mut(|other| other.admission().now_or_never().is_some());
    crate::sys::http::client_for(&server.url.parse().unwrap()).await.unwrap();

    let mut conversation = api.converse(Role::plan_writer("."));
    let wait_for_hours = async {
        tokio::time::pause();
        for _ in 0..100 {
            tokio::time::timeout(Duration::from_secs(599), pulse.next_beat()).await.unwrap();
        }
        tokio::time::resume();
        assert!(server.requests.lock().unwrap().is_empty());
        others.clear();
    };
    let ((), reply) = tokio::join!(wait_for_hours, conversation.turn("hello".into(), &pulse));
    assert_eq!(reply.unwrap().text, "a");
}

#[tokio::test]
async fn a_key_follows_no_redirect() {
    for vendor in &VENDORS {
        let elsewhere = Server::giving(vec![complete(vendor, "a")]).await;
        let outcome = ask(vendor, vec![refusal(307, &format!("location: {}\r\n", elsewhere.url))]).await;
        assert!(matches!(outcome, (Err(_), 1)) && elsewhere.requests.lock().unwrap().is_empty());
    }
}

#[tokio::test]
async fn a_stream_that_errs_or_breaks_fails_the_turn() {
    let error = data(&[json!({"type": "error", "error": {"message": format!("overloaded {KEY}")}})]);
    for vendor in &VENDORS {
        for (rest, expected) in [(error.as_str(), "overloaded"), ("", "broke off"), ("data: {\n\n", "not JSON")] {
            let outcome = ask(vendor, vec![begun(vendor, "a") + rest]).await;
            assert!(matches!(outcome, (Err(AgentError::Failed(message)), 1) if message.contains(expected)), "{rest}");
        }
    }
}

#[tokio::test]
async fn a_reply_that_is_cut_off_or_refused_fails_the_turn() {
    for vendor in &VENDORS {
        let cut_off = ask(vendor, vec![ended(vendor, "a", ["max_tokens", "length"])]).await;
        assert!(matches!(cut_off, (Err(AgentError::CutOff(_)), 1)));
        for reasons in [["refusal", "content_filter"], ["tool_use", "tool_calls"]] {
            assert!(matches!(ask(vendor, vec![ended(vendor, "a", reasons)]).await, (Err(AgentError::Failed(_)), 1)));
        }
    }
}

#[tokio::test]
async fn a_stream_that_stalls_fails_the_turn() {
    for vendor in &VENDORS {
        let server = Server::giving(vec![begun(vendor, "a") + STALL]).await;
        let (mut conversation, pulse) = (server.converse(vendor), Pulse::default());
        let skip_ahead = async {
            pulse.next_beat().await;
            tokio::time::pause();
        };
        let (outcome, ()) = tokio::join!(conversation.turn("hello".into(), &pulse), skip_ahead);
        tokio::time::resume();
        assert!(outcome.unwrap_err().to_string().contains("stalled"));
    }
}

#[tokio::test]
async fn only_a_server_of_ones_own_goes_without_a_key() {
    for vendor in &VENDORS {
        let keyless = ModelApi::new(vendor, &Options::default(), |_| None);
        assert!(matches!(keyless.0.endpoint(&[]), Err(AgentError::NotLoggedIn(_))));
        let server = Server::giving(vec![complete(vendor, "a")]).await;
        let local =
            ModelApi::new(vendor, &Options::default(), |name| name.ends_with("URL").then(|| server.url.clone()));
        assert_eq!(
            local.converse(Role::plan_writer(".")).turn("hello".into(), &Pulse::default()).await.unwrap().text,
            "a"
        );
    }
}
