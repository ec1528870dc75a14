//! Text that the agent follows rather than works on.

use super::snapshot::{Exchange, Snapshot};
use crate::session::Call;

/// The names under which agents look for standing instructions.
const FILES: [&str; 4] = ["agents.md", "claude.md", "skill.md", "gemini.md"];
const DOCUMENT_ENDINGS: [&str; 6] = [".md", ".mdx", ".txt", ".rst", ".adoc", ".org"];

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().to_lowercase()
}

pub fn is_standing(path: &str) -> bool {
    FILES.contains(&file_name(path).as_str())
}

/// `prompts` are in lower case.
pub fn is_named_document(path: &str, prompts: &str) -> bool {
    let name = file_name(path);
    let stands_alone = |(at, _): (usize, &str)| {
        !prompts[..at].ends_with(|c: char| c.is_alphanumeric() && c.is_ascii())
    };
    DOCUMENT_ENDINGS.iter().any(|ending| name.ends_with(ending))
        && prompts.match_indices(&name).any(stands_alone)
}

/// A tool that answers with a skill's text. The name is a hint, and the budget bounds a wrong one.
pub fn loads_skill(call: &Call, output: &str) -> bool {
    let has_front_matter = output.starts_with("---\nname:") || output.starts_with("<skill");
    has_front_matter || call.name_words().iter().any(|word| word == "skill")
}

pub fn is_loaded_by(exchange: &Exchange) -> bool {
    let reads_standing_file = exchange.files_read().into_iter().any(is_standing);
    !exchange.is_error && (reads_standing_file || loads_skill(&exchange.call, &exchange.output))
}

/// The user's words from this item on, in lower case.
pub fn prompts(snapshot: &Snapshot, from: usize) -> String {
    let prompts = snapshot.items[from..]
        .iter()
        .filter(|item| item.is_prompt())
        .map(|item| item.text.to_lowercase());
    prompts.collect::<Vec<_>>().join("\n")
}
