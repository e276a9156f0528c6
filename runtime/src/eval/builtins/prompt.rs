//! `<Prompt>`.

use super::Ran;
use crate::base::EffectError;
use crate::catalog::PropValues;
use crate::eval::{Call, RenderContext, Stop};
use crate::protocol::{Speaker, Turn};

pub async fn run(call: &Call<'_>) -> Ran {
    let prompt = call.text_or_content("text").await?;
    if prompt.trim().is_empty() {
        return Err(Stop::raise("invalid-prop", "the prompt is blank: say what the agent should do"));
    }
    let RenderContext { run, directory, .. } = call.context;
    let agent = call.props.text("agent").or(call.context.agent).map(str::to_owned);
    let session = call.props.text("session").or(call.context.session).map(str::to_owned);
    let conversation = run.conversation((agent.clone(), session, directory.clone()));
    let speaker = Speaker::Worker { agent, directory: directory.clone(), timeout: call.props.duration("timeout") };
    let reply = call
        .context
        .world_at(call.element.span)
        .await
        .turn(Turn { conversation, speaker, prompt, follow_up: None })
        .await;
    if let Err(EffectError::Refused(_)) = reply {
        // A turn that was cut short leaves its conversation in no known state.
        run.end_conversations(|id| id == conversation).await?;
    }
    Ok(Some((*reply?).into()))
}
