//! The Responses API, and the choice between it and chat completions.

use super::*;

static OPENAI: &Vendor = &VENDORS[1];

fn stream(events: &[Value]) -> String {
    format!("HTTP/1.1 200 OK\r\n\r\n{}{}", data(&[json!({"type": "response.created", "response": {}})]), data(events))
}

fn answered(text: &str) -> String {
    let message = |phase| json!({"type": "response.output_item.added", "item": {"type": "message", "phase": phase}});
    let delta = |text| json!({"type": "response.output_text.delta", "delta": text});
    let response = json!({"status": "completed", "error": null, "usage": {"input_tokens": 7, "output_tokens": 3}});
    stream(&[
        json!({"type": "response.reasoning_summary_text.delta", "delta": "hm"}),
        message("commentary"),
        delta("I will write it."),
        message("final_answer"),
        delta(text),
        json!({"type": "response.completed", "response": response}),
    ])
}

fn paths(server: &Server) -> Vec<String> {
    let path = |(head, _): &(String, Value)| head.split(' ').nth(1).unwrap().replace("/base/", "");
    server.requests.lock().unwrap().iter().map(path).collect()
}

async fn outcome(responses: Vec<String>) -> Result<Reply, AgentError> {
    let server = Server::giving(responses).await;
    server.converse_with(OPENAI, "gpt-5-codex", None).turn("hello".into(), &Pulse::default()).await
}

#[tokio::test]
async fn a_codex_or_pro_model_needs_no_option_and_nothing_is_stored() {
    for model in ["gpt-5.3-codex", "codex-mini-latest", "o3-pro", "openai/GPT-5-pro-2025-10-06"] {
        let server = Server::giving(vec![answered("a")]).await;
        let (mut conversation, pulse) = (server.converse_with(OPENAI, model, Some(9)), Pulse::default());
        let first = conversation.turn("1".into(), &pulse).await.unwrap();
        assert_eq!((first.text.as_str(), first.usage), ("a", Some(Usage::new(7, 3))));
        conversation.turn("2".into(), &pulse).await.unwrap();
        assert_eq!(paths(&server), ["responses", "responses"]);
        let input = json!([
            {"type": "message", "role": "user", "content": "1"},
            {"type": "message", "role": "assistant", "content": "a", "phase": "final_answer"},
            {"type": "message", "role": "user", "content": "2"},
        ]);
        let instructions = crate::adapters::agents::WRITER_SYSTEM_PROMPT;
        let expected = json!({
            "model": model, "stream": true, "store": false, "max_output_tokens": 9,
            "instructions": instructions, "input": input,
        });
        assert_eq!(server.requests.lock().unwrap()[1].1, expected);
    }
}

#[tokio::test]
async fn a_404_leads_to_the_other_api_once_and_the_conversation_stays_there() {
    let cases = [
        ("gemini-2.5-pro", answered("a"), ["chat/completions", "responses", "responses"]),
        ("gpt-5-codex", complete(OPENAI, "a"), ["responses", "chat/completions", "chat/completions"]),
    ];
    for (model, reply, expected) in cases {
        let server = Server::giving(vec![refusal(404, ""), reply.clone(), reply]).await;
        let mut conversation = server.converse_with(OPENAI, model, None);
        for prompt in ["1", "2"] {
            assert_eq!(conversation.turn(prompt.into(), &Pulse::default()).await.unwrap().text, "a");
        }
        assert_eq!(paths(&server), expected);
    }
    let (neither, requests) = ask(OPENAI, vec![refusal(404, ""), "HTTP/1.1 404 No\r\n\r\nno route".into()]).await;
    assert!(neither.unwrap_err().to_string().contains("not with [key]") && requests == 2);
}

#[tokio::test]
async fn a_model_that_does_not_stream_is_asked_for_its_whole_reply() {
    let refused = format!("HTTP/1.1 400 No\r\n\r\n{}", json!({"error": {"param": "stream", "message": "no"}}));
    let message = json!({"type": "message", "content": [{"type": "output_text", "text": "a"}]});
    let whole = json!({"status": "completed", "error": null, "output": [{"type": "reasoning"}, message]});
    let server = Server::giving(vec![refused.clone(), format!("HTTP/1.1 200 OK\r\n\r\n{whole:#}")]).await;
    let reply = server.converse_with(OPENAI, "o1-pro", None).turn("hello".into(), &Pulse::default()).await;
    assert_eq!(reply.unwrap().text, "a");
    assert_eq!(server.requests.lock().unwrap()[1].1["stream"], false);
    assert!(outcome(vec![refused]).await.is_err());
}

#[tokio::test]
async fn only_a_completed_response_is_a_reply() {
    let delta = json!({"type": "response.output_text.delta", "delta": "a"});
    let after_text = async |event: Value| outcome(vec![stream(&[delta.clone(), event]), answered("again")]).await;
    let incomplete =
        |reason| json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}});
    let failed = |code| json!({"type": "response.failed", "response": {"error": {"code": code, "message": "no"}}});
    assert!(matches!(after_text(incomplete("max_output_tokens")).await, Err(AgentError::CutOff(_))));
    assert!(matches!(after_text(failed("context_length_exceeded")).await, Err(AgentError::ContextOverflow(_))));
    for event in [
        incomplete("content_filter"),
        failed("invalid_prompt"),
        json!({"type": "response.refusal.delta", "delta": "No."}),
        json!({"type": "error", "code": null, "message": "no"}),
        json!({"type": "response.output_text.done"}),
    ] {
        assert!(matches!(after_text(event.clone()).await, Err(AgentError::Failed(_))), "{event}");
    }
    assert_eq!(after_text(failed("server_error")).await.unwrap().text, "again");
    let server = Server::giving(vec![answered("a")]).await;
    let at_its_limit = server.converse_with(OPENAI, "codex", Some(3)).turn("hello".into(), &Pulse::default()).await;
    assert!(matches!(at_its_limit, Err(AgentError::CutOff(_))));
}
