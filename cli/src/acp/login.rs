//! The protocol's way to log in. xmd has no account: the agent that writes its Plans has the login or the key.

use agent_client_protocol::v1::schema::{AuthMethod, AuthMethodAgent, AuthenticateRequest, AuthenticateResponse};
use agent_client_protocol::{Error, ErrorCode, Result};

const METHOD: &str = "agent-login";

pub fn method() -> AuthMethod {
    let how = "Log in to your coding agent at a terminal, or set a model API's key. `xmd doctor` says how";
    AuthMethod::Agent(AuthMethodAgent::new(METHOD, "Use my coding agent's login").description(how))
}

/// It checks nothing: some editors call it at every start, and only a turn shows whether an agent is logged in.
pub fn accept(request: &AuthenticateRequest) -> Result<AuthenticateResponse> {
    if *request.method_id.0 != *METHOD {
        return Err(Error::new(ErrorCode::INVALID_PARAMS, format!("the only way to log in is `{METHOD}`")));
    }
    Ok(AuthenticateResponse::new())
}
