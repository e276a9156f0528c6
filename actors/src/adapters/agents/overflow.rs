//! Tells that a conversation has outgrown its model's context.

use crate::ports::AgentError;

/// Anthropic, Google, vLLM and the ACP agents give this error no code of its own.
const PHRASES: [&str; 7] = [
    "prompt is too long",
    "context length",
    "context window",
    "context size",
    "context limit",
    "input is too long",
    "exceeds the maximum number of tokens",
];
/// Text takes about four bytes for a token, so more than this means that some of it was not counted.
const MOST_BYTES_A_TOKEN: u64 = 5;
const SMALLEST_CONTEXT: u64 = 2048;

pub(super) fn is_named_in(said: &str) -> bool {
    let said = said.to_lowercase();
    PHRASES.iter().any(|phrase| said.contains(phrase))
}

/// `sign` says how it showed.
pub(super) fn error(sign: &str) -> AgentError {
    AgentError::ContextOverflow(format!(
        "the conversation does not fit in the model's context: {sign}. Ask for less at a time, or choose a model with a \
         larger context. A local server has a setting for it, such as OLLAMA_CONTEXT_LENGTH"
    ))
}

/// Ollama answers whatever is too long without saying so: it drops the oldest messages, which hold the rules and the
/// task, and then cuts what is left to its context. Only its count of the tokens that it read shows that.
pub(super) fn require_all_read(name: &str, bytes: usize, tokens: u64, earlier_tokens: u64) -> Result<(), AgentError> {
    let fills_a_context = tokens >= SMALLEST_CONTEXT && tokens.is_power_of_two();
    if tokens < earlier_tokens {
        Err(error(&format!("{name} read {tokens} tokens after {earlier_tokens}, so it has dropped the start")))
    } else if fills_a_context && bytes as u64 / MOST_BYTES_A_TOKEN > tokens {
        Err(error(&format!("{name} read only {tokens} tokens of {bytes} bytes, so it has dropped a part")))
    } else {
        Ok(())
    }
}
