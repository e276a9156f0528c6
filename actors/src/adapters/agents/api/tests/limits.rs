//! The limits of a provider and of a model: rates, the context, and the length of a reply.

use super::*;

fn error_event(kind: &str) -> String {
    data(&[json!({"type": "error", "error": {"type": kind, "message": "not now"}})])
}

#[tokio::test]
async fn a_passing_error_inside_a_stream_is_retried_and_its_text_is_dropped() {
    let anthropic = &VENDORS[0];
    for kind in ["overloaded_error", "rate_limit_error", "api_error"] {
        let responses = vec![begun(anthropic, "lost") + &error_event(kind), complete(anthropic, "a")];
        let (outcome, requests) = ask(anthropic, responses).await;
        assert_eq!((outcome.unwrap().text.as_str(), requests), ("a", 2));
    }
    let lasting = begun(anthropic, "a") + &error_event("invalid_request_error");
    assert!(matches!(ask(anthropic, vec![lasting]).await, (Err(AgentError::Failed(_)), 1)));
}

#[tokio::test]
async fn an_overload_inside_a_stream_narrows_the_limiter() {
    let anthropic = &VENDORS[0];
    let opening = data(&[json!({"type": "message_start", "message": {}})]);
    let overloaded = format!("HTTP/1.1 200 OK\r\n\r\n{opening}{}", error_event("overloaded_error"));
    let server = Server::giving(vec![overloaded, complete(anthropic, "a")]).await;
    let options = Options { base_url: Some(server.url.clone()), ..Options::default() };
    let (api, pulse) = (ModelApi::new(anthropic, &options, |_| None), Pulse::default());
    let limiter = pulse.limiters.of(&api.0.provider().unwrap());
    api.converse(Role::plan_writer(".")).turn("hello".into(), &pulse).await.unwrap();
    let mut tickets: Vec<_> = (0..10).map(|_| limiter.ticket()).collect();
    tickets.retain_mut(|ticket| ticket.admission().now_or_never().is_some());
    assert_eq!(tickets.len(), 1);
}

#[tokio::test]
async fn a_429_waits_for_the_reset_of_the_limit_that_was_reached() {
    let resets = "x-ratelimit-reset-requests: 2m0s\r\nx-ratelimit-reset-tokens: 1m30.5s\r\n";
    for (remaining, seconds) in [
        ("", 120),
        ("x-ratelimit-remaining-requests: 0\r\nx-ratelimit-remaining-tokens: 9\r\n", 120),
        ("x-ratelimit-remaining-requests: 9\r\nx-ratelimit-remaining-tokens: 9\r\n", 90),
        ("retry-after: 70\r\n", 70),
    ] {
        let (outcome, _) = ask(&VENDORS[1], vec![refusal(429, &format!("{resets}{remaining}"))]).await;
        let message = outcome.unwrap_err().to_string();
        assert!(message.ends_with(&format!("Try again in {seconds} seconds")), "{remaining}: {message}");
    }
    let responses = vec![refusal(429, "x-ratelimit-reset-tokens: 20ms\r\n"), complete(&VENDORS[1], "a")];
    assert!(matches!(ask(&VENDORS[1], responses).await, (Ok(_), 2)));
}

#[tokio::test]
async fn an_overflow_of_the_context_has_its_own_error_and_is_not_retried() {
    for (status, error) in [
        (400, json!({"code": "context_length_exceeded", "message": "no"})),
        (400, json!({"type": "invalid_request_error", "message": "prompt is too long: 9 tokens > 8 maximum"})),
        (500, json!({"type": "exceed_context_size_error", "message": "no"})),
    ] {
        let (outcome, requests) =
            ask(&VENDORS[0], vec![format!("HTTP/1.1 {status} No\r\n\r\n{}", json!({"error": error}))]).await;
        let Err(AgentError::ContextOverflow(message)) = outcome else { panic!("{outcome:?}") };
        assert!(requests == 1 && message.contains("larger context") && !message.contains("account"), "{message}");
    }
    let full = ended(&VENDORS[0], "a", ["model_context_window_exceeded", ""]);
    assert!(matches!(ask(&VENDORS[0], vec![full]).await.0, Err(AgentError::ContextOverflow(_))));
}

#[tokio::test]
async fn a_server_that_drops_a_part_of_the_conversation_stops_it() {
    let second_turn = async |prompt: &str, first: u64, second: Value| {
        let reply =
            |usage| begun(&VENDORS[1], "a") + &data(&[json!({"choices": [{"finish_reason": "stop"}], "usage": usage})]);
        let server = Server::giving(vec![reply(json!({"prompt_tokens": first})), reply(second)]).await;
        let mut conversation = server.converse(&VENDORS[1]);
        conversation.turn("1".into(), &Pulse::default()).await.unwrap();
        conversation.turn(prompt.into(), &Pulse::default()).await
    };
    let dropped = second_turn("2", 3000, json!({"prompt_tokens": 900})).await;
    assert!(matches!(dropped, Err(AgentError::ContextOverflow(message)) if message.contains("OLLAMA_CONTEXT_LENGTH")));
    let cut = second_turn(&"word ".repeat(6000), 3000, json!({"prompt_tokens": 4096})).await;
    assert!(matches!(cut, Err(AgentError::ContextOverflow(_))));
    for usage in [
        json!({"prompt_tokens": 4096}),
        json!({"prompt_tokens": 0}),
        json!({"prompt_tokens": 900, "prompt_tokens_details": {"cached_tokens": 3000}}),
    ] {
        assert!(second_turn("2", 3000, usage).await.is_ok());
    }
}

#[tokio::test]
async fn the_limit_of_a_reply_fits_the_model_unless_it_is_set() {
    let [anthropic, openai] = &VENDORS;
    for (vendor, model, set, name, expected) in [
        (anthropic, "claude-3-5-haiku-20241022", None, "max_tokens", Some(8192)),
        (anthropic, "anthropic.claude-opus-4-20250514-v1:0", None, "max_tokens", Some(32_000)),
        (anthropic, "claude-opus-4-1", None, "max_tokens", Some(32_000)),
        (anthropic, "claude-haiku-4-5-20251001", None, "max_tokens", Some(64_000)),
        (anthropic, "claude-opus-4-6", None, "max_tokens", Some(128_000)),
        (anthropic, "claude-sonnet-5", None, "max_tokens", Some(128_000)),
        (anthropic, "qwen3", None, "max_tokens", Some(32_000)),
        (anthropic, "claude-opus-4-6", Some(9), "max_tokens", Some(9)),
        (openai, "gpt-5", Some(9), "max_completion_tokens", Some(9)),
        (openai, "gpt-oss:20b", Some(9), "max_tokens", Some(9)),
        (openai, "gpt-oss:20b", None, "max_tokens", None),
    ] {
        let server = Server::giving(vec![complete(vendor, "a")]).await;
        server.converse_with(vendor, model, set).turn("hello".into(), &Pulse::default()).await.unwrap();
        assert_eq!(server.requests.lock().unwrap()[0].1[name], json!(expected), "{model}");
    }
}
