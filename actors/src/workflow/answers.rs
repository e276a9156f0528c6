//! Holds the answers that were given by name to the questions of a document.

use super::document::Document;
use super::error::{OptionError, TaskError, blocking};
use super::policy::Policy;

/// A misspelt name would be passed over, and its question would get an answer that was not meant for it.
pub(super) async fn require_questions(policy: &Policy, document: &Document) -> Result<(), TaskError> {
    // Tests share their answers, each document taking those that it asks for.
    let Some(answers) = policy.options.answer.clone().filter(|_| document.tests_in.is_none()) else { return Ok(()) };
    let project = policy.project();
    let Document { name, text, .. } = document.clone();
    let report = blocking(move || Ok(project.check(&name, &text))).await?;
    match answers.keys().find(|name| !report.questions.contains(name)) {
        // The run will stop at the document's own problems, which may have hidden the question.
        Some(name) if report.passed() => {
            Err(OptionError::UnknownAnswer { name: name.clone(), known: report.questions }.into())
        }
        _ => Ok(()),
    }
}
