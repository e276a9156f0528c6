//! What an editor can do, beyond what every one must.

use agent_client_protocol::v1::schema::InitializeRequest;

/// The editors that are known to draw all the content of a permission request. The protocol has no way to say so.
const DRAW_REQUESTS: [&str; 1] = ["zed"];

#[derive(Clone, Copy, Default)]
pub struct Features {
    pub forms: bool,
    pub terminals: bool,
    /// It gives the text of a file as its buffer has it.
    pub buffers: bool,
    /// Other editors may show only a request's title, or only its first diff.
    pub draws_requests: bool,
}

impl From<&InitializeRequest> for Features {
    fn from(request: &InitializeRequest) -> Self {
        let editor = &request.client_capabilities;
        Self {
            forms: editor.elicitation.as_ref().is_some_and(|elicitation| elicitation.form.is_some()),
            terminals: editor.meta.as_ref().and_then(|meta| meta.get("terminal_output")).is_some_and(|it| it == true),
            buffers: editor.fs.read_text_file,
            draws_requests: request.client_info.as_ref().is_some_and(|info| DRAW_REQUESTS.contains(&&*info.name)),
        }
    }
}
