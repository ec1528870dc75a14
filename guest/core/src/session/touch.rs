//! What a tool call does to files, judged by the shape of its arguments so that any tool is
//! understood, and not only pi's.

use heck::ToSnakeCase;
use serde_json::Value;

use super::{Call, shell};

/// A call's dealing with one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Touch {
    /// As the model wrote it.
    pub path: String,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// The result should be the file's text; `whole` if all of it was asked for.
    Read {
        whole: bool,
    },
    Write(String),
    Replace {
        old: String,
        new: String,
    },
    /// An edit in a form that we cannot follow.
    Change,
    Delete,
    /// The call names the file, and only its result can tell what for.
    Name,
}

const PATH_KEYS: [&str; 5] = ["path", "file_path", "filePath", "file", "filename"];
const CONTENT_KEYS: [&str; 2] = ["content", "file_text"];
const OLD_KEYS: [&str; 5] = ["oldText", "old_string", "old_text", "old_str", "oldString"];
const NEW_KEYS: [&str; 5] = ["newText", "new_string", "new_text", "new_str", "newString"];

/// Whole names, less an MCP server's prefix. A mere fragment would make a file of a `code_review`.
const READERS: [&str; 5] = ["read", "read_file", "read_text_file", "view", "view_file"];
const LOOKERS: [&str; 8] = [
    "read",
    "grep",
    "find",
    "ls",
    "recall",
    "ask",
    "fold",
    "tool_search",
];

const PATCH_START: &str = "*** Begin Patch";

fn string<'a>(arguments: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| arguments[key].as_str())
}

impl Action {
    pub fn changes_file(&self) -> bool {
        !matches!(self, Self::Read { .. } | Self::Name)
    }

    pub fn written(&self) -> Option<&str> {
        match self {
            Self::Write(text) | Self::Replace { new: text, .. } => Some(text),
            _ => None,
        }
    }
}

impl Call {
    fn path(&self) -> Option<&str> {
        string(&self.arguments, &PATH_KEYS)
    }

    fn strings(&self) -> impl Iterator<Item = &str> {
        self.arguments
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values().filter_map(Value::as_str))
    }

    pub(crate) fn command(&self) -> Option<&str> {
        string(&self.arguments, &["command", "cmd"]).filter(|_| self.path().is_none())
    }

    pub(crate) fn touches(&self) -> Vec<Touch> {
        if let Some(patch) = self
            .strings()
            .find(|text| text.contains(PATCH_START))
            .filter(|_| self.path().is_none())
        {
            return patched(patch);
        }
        if let Some(command) = self.command() {
            return shell::touches(command);
        }
        let replacements = self.replacements();
        if !replacements.is_empty() {
            return replacements;
        }
        let listed = self.arguments["paths"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let paths = self.path().into_iter().chain(listed);
        paths
            .map(|path| Touch {
                path: path.to_owned(),
                action: self.action_on_path(),
            })
            .collect()
    }

    fn replacements(&self) -> Vec<Touch> {
        let listed = ["edits", "multi"]
            .into_iter()
            .filter_map(|key| self.arguments[key].as_array())
            .flatten();
        let replacement = |edit: &Value| {
            let action = Action::Replace {
                old: string(edit, &OLD_KEYS)?.to_owned(),
                new: string(edit, &NEW_KEYS)?.to_owned(),
            };
            Some(Touch {
                path: string(edit, &PATH_KEYS).or(self.path())?.to_owned(),
                action,
            })
        };
        std::iter::once(&self.arguments)
            .chain(listed)
            .filter_map(replacement)
            .collect()
    }

    fn action_on_path(&self) -> Action {
        // Any further text, such as a repository or a host, may put the file somewhere else.
        let expected = 2 + usize::from(self.arguments["command"].is_string());
        if let Some(text) =
            string(&self.arguments, &CONTENT_KEYS).filter(|_| self.strings().count() <= expected)
        {
            return Action::Write(text.to_owned());
        }
        let name = self
            .name
            .rsplit("__")
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        if READERS.contains(&name.as_str()) {
            // A strict schema makes the model send null for what it leaves out.
            let fields = self
                .arguments
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.values());
            return Action::Read {
                whole: fields.filter(|value| !value.is_null()).count() == 1,
            };
        }
        if name == "edit" || self.arguments["edits"].is_array() {
            Action::Change
        } else {
            Action::Name
        }
    }

    pub(crate) fn name_words(&self) -> Vec<String> {
        self.name
            .to_snake_case()
            .split('_')
            .map(str::to_owned)
            .collect()
    }

    /// Whether the model wrote this text in the call itself, as opposed to a script that computed it.
    pub(crate) fn spells_out(&self, text: &str) -> bool {
        let own = self.text();
        own.contains(text)
            || serde_json::to_string(text).is_ok_and(|literal| own.contains(&literal))
    }

    /// False when in doubt.
    pub(crate) fn is_read_only(&self) -> bool {
        match self.name.as_str() {
            "bash" => self.command().is_some_and(shell::only_looks),
            name => LOOKERS.contains(&name) || name.starts_with("context_management_"),
        }
    }

    /// A few words that tell this call from others.
    pub(crate) fn gist(&self) -> String {
        let gist = match self.command() {
            Some(command) => shell::without_cd(command).to_owned(),
            None => format!(
                "{} {}",
                self.name,
                self.path().or(self.strings().next()).unwrap_or_default()
            ),
        };
        crate::text::one_line(&gist, 70)
    }
}

/// The hunks of a patch in the format of OpenAI's `apply_patch`.
fn patched(patch: &str) -> Vec<Touch> {
    let mut touches = Vec::new();
    for section in patch.split("\n*** ").skip(1) {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        let Some((verb, path)) = heading.split_once(": ") else {
            continue;
        };
        let side = |hunk: &str, mark: char| {
            let lines = hunk.lines().filter_map(|line| {
                line.strip_prefix([mark, ' '])
                    .or(line.is_empty().then_some(""))
            });
            lines.collect::<Vec<_>>().join("\n")
        };
        let actions = match verb {
            "Add File" => vec![Action::Write(side(body, '+'))],
            "Delete File" => vec![Action::Delete],
            _ if body.is_empty() => vec![Action::Change],
            _ => body
                .split("\n@@")
                .map(|hunk| Action::Replace {
                    old: side(hunk, '-'),
                    new: side(hunk, '+'),
                })
                .collect(),
        };
        touches.extend(actions.into_iter().map(|action| Touch {
            path: path.trim().to_owned(),
            action,
        }));
    }
    touches
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn actions(name: &str, arguments: Value) -> Vec<Action> {
        let call = Call {
            id: String::new(),
            name: name.to_owned(),
            arguments,
        };
        call.touches()
            .into_iter()
            .map(|touch| touch.action)
            .collect()
    }

    #[test]
    fn a_path_alone_makes_no_file_tool() {
        assert_eq!(
            actions("code_review", json!({ "path": "a" })),
            [Action::Name]
        );
        assert_eq!(
            actions(
                "write_file",
                json!({ "repo": "b", "path": "a", "content": "x" })
            ),
            [Action::Name]
        );
        assert_eq!(
            actions("read", json!({ "path": "a", "limit": null })),
            [Action::Read { whole: true }]
        );
    }

    #[test]
    fn a_patch_is_its_hunks() {
        let input = "*** Begin Patch\n*** Update File: a\n@@ fn\n one\n-two\n+2\n*** Delete File: b\n*** End Patch";
        let replace = Action::Replace {
            old: "one\ntwo".into(),
            new: "one\n2".into(),
        };
        assert_eq!(
            actions("apply_patch", json!({ "input": input })),
            [replace, Action::Delete]
        );
    }
}
