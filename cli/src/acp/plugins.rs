//! Turns the prompts of two Neovim plug-ins, which put everything into text, into the protocol's own blocks.

use agent_client_protocol::v1::schema::{
    ContentBlock, EmbeddedResource, EmbeddedResourceResource, ResourceLink, TextResourceContents,
};

/// avante wraps each of the last few prompts in this tag, and sends the newest first.
const AVANTE_PROMPT: &str = "previous_user_message";

/// avante gives no name when it connects, so it is known only by its prompts.
pub fn is_from_avante(blocks: &[ContentBlock]) -> bool {
    blocks.iter().any(|block| avante_prompt(block).is_some())
}

/// The newest prompt with its attachments. The blocks of any other editor stay as they are.
pub fn unwrap(blocks: Vec<ContentBlock>) -> Vec<ContentBlock> {
    let Some(newest) = blocks.iter().find_map(avante_prompt).map(ContentBlock::from) else {
        return with_shared_files_linked(blocks);
    };
    let attachment = |block| match block {
        ContentBlock::Text(content) => selected_code(&content.text),
        other => Some(other),
    };
    [newest].into_iter().chain(blocks.into_iter().filter_map(attachment)).collect()
}

fn avante_prompt(block: &ContentBlock) -> Option<&str> {
    let ContentBlock::Text(content) = block else { return None };
    inside(AVANTE_PROMPT, &content.text)
}

/// As an embedded file, the selection is masked or refused like any other.
fn selected_code(text: &str) -> Option<ContentBlock> {
    let (path, snippet) = inside("selected_code", text)?.trim().split_once('\n')?;
    let contents = TextResourceContents::new(inside("snippet", snippet)?, inside("path", path)?);
    Some(ContentBlock::Resource(EmbeddedResource::new(EmbeddedResourceResource::TextResourceContents(contents))))
}

/// CodeCompanion puts a block for each file before the prompt.
fn with_shared_files_linked(blocks: Vec<ContentBlock>) -> Vec<ContentBlock> {
    let link = |path: &str| ContentBlock::ResourceLink(ResourceLink::new(path, path));
    let links: Vec<_> = blocks.iter().filter_map(shared_file).map(link).collect();
    blocks.into_iter().filter(|block| shared_file(block).is_none()).chain(links).collect()
}

/// It sends the text of rules such as `CLAUDE.local.md` unasked. That text is left out, since the file may be hidden.
fn shared_file(block: &ContentBlock) -> Option<&str> {
    let ContentBlock::Text(content) = block else { return None };
    let rules = || Some(content.text.strip_prefix("Sharing `")?.split_once("`:\n\n---\n")?.0);
    content.text.strip_prefix("Sharing the following file as context: ").or_else(rules).filter(|it| !it.contains('\n'))
}

fn inside<'a>(tag: &str, text: &'a str) -> Option<&'a str> {
    text.strip_prefix(&format!("<{tag}>"))?.strip_suffix(&format!("</{tag}>"))
}
