//! What a tool call does to files, judged by the shape of its arguments so that other extensions'
//! tools are understood too.

use serde_json::Value;

use super::Call;

pub struct FileUse<'a> {
    /// As the model wrote it.
    pub path: &'a str,
    pub how: Use<'a>,
}

pub enum Use<'a> {
    /// The result is the file's text; `whole` if all of it was asked for.
    Read {
        whole: bool,
    },
    Write(&'a str),
    Replace {
        old: &'a str,
        new: &'a str,
    },
    /// An edit in a form that we cannot follow.
    Change,
}

/// Programs that change no file, whatever their arguments.
const HARMLESS: [&str; 25] = [
    "cat", "cd", "cut", "date", "df", "diff", "du", "echo", "egrep", "grep", "head", "jq", "ls", "nl", "od", "printf",
    "ps", "pwd", "rg", "stat", "tail", "tr", "true", "wc", "which",
];
const HARMLESS_GIT: [&str; 8] = ["blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"];

fn string<'a>(arguments: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| arguments[key].as_str())
}

fn path(arguments: &Value) -> Option<&str> {
    string(arguments, &["path", "file_path", "filePath", "file"])
}

impl Call {
    pub fn command(&self) -> Option<&str> {
        string(&self.arguments, &["command", "cmd"]).filter(|_| path(&self.arguments).is_none())
    }

    pub fn file_uses(&self) -> Vec<FileUse<'_>> {
        let arguments = &self.arguments;
        if let Some(command) = self.command() {
            return printed_file(command).into_iter().collect();
        }
        let listed = ["edits", "multi"].into_iter().filter_map(|key| arguments[key].as_array()).flatten();
        let replacements = std::iter::once(arguments).chain(listed).filter_map(|edit| {
            let old = string(edit, &["oldText", "old_string", "old_text", "old_str", "oldString"])?;
            let new = string(edit, &["newText", "new_string", "new_text", "new_str", "newString"])?;
            Some(FileUse { path: path(edit).or(path(arguments))?, how: Use::Replace { old, new } })
        });
        let replacements: Vec<_> = replacements.collect();
        let Some(path) = path(arguments).filter(|_| replacements.is_empty()) else { return replacements };
        let name = self.name.to_ascii_lowercase();
        let how = match string(arguments, &["content", "file_text"]) {
            Some(text) if name.contains("write") || name.contains("create") => Use::Write(text),
            _ if name.contains("read") || name.contains("view") => {
                Use::Read { whole: arguments.as_object().is_some_and(|all| all.len() == 1) }
            }
            _ if name.contains("edit") || name.contains("patch") => Use::Change,
            _ => return Vec::new(),
        };
        vec![FileUse { path, how }]
    }

    /// False when in doubt.
    pub fn is_read_only(&self) -> bool {
        match self.name.as_str() {
            "read" | "grep" | "find" | "ls" | "recall" | "ask" | "fold" | "tool_search" => true,
            "bash" => self.command().is_some_and(only_looks),
            name => name.starts_with("context_management_"),
        }
    }

    /// A few words that tell this call from others.
    pub fn gist(&self) -> String {
        let first_string = || self.arguments.as_object()?.values().find_map(Value::as_str);
        let command = self.command().map(|command| split_cd(command).1);
        let about = command.or(path(&self.arguments)).or_else(first_string).unwrap_or_default();
        let named = if command.is_some() { about.to_owned() } else { format!("{} {about}", self.name) };
        crate::plain::one_line(&named, 70)
    }
}

/// Whether the command starts with `cd somewhere &&`, and the rest of it.
fn split_cd(command: &str) -> (bool, &str) {
    let rest = command.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
    (rest.is_some(), rest.map_or(command, |(_, rest)| rest).trim())
}

/// `cat FILE`, `sed -n 1,80p FILE` and the like.
fn printed_file(command: &str) -> Option<FileUse<'_>> {
    let (moved, command) = split_cd(command);
    if command.contains(['|', ';', '&', '>', '<', '$', '*', '\n']) {
        return None;
    }
    let words: Vec<&str> = command.split_whitespace().collect();
    let (path, whole) = match words[..] {
        ["cat", path] => (path, true),
        ["sed", "-n", _, path] | ["head" | "tail", "-n", _, path] => (path, false),
        ["head" | "tail", count, path] if count.starts_with('-') => (path, false),
        _ => return None,
    };
    let path = path.trim_matches(['"', '\'']);
    (!moved || path.starts_with('/')).then_some(FileUse { path, how: Use::Read { whole } })
}

fn only_looks(command: &str) -> bool {
    let command = command.replace("2>/dev/null", "").replace("2>&1", "");
    if ["$(", "`", "<(", "--output", "--pre"].iter().any(|risk| command.contains(risk)) {
        return false;
    }
    // Quoted text and escaped characters are blanked, so that a `|` in a pattern splits nothing.
    let (mut quote, mut escaped) = (None, false);
    let unquoted = command.chars().map(|c| {
        let literal = escaped || quote.is_some();
        match c {
            _ if escaped => escaped = false,
            '\\' if quote != Some('\'') => escaped = true,
            '"' | '\'' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
        if literal { '_' } else { c }
    });
    let unquoted: String = unquoted.collect();
    let harmless = |step: &str| match step.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["sort"] | ["uniq"] => true,
        ["git", verb, ..] => HARMLESS_GIT.contains(&verb),
        ["find", ..] => !["-exec", "-ok", "-delete", "-fprint", "-fls"].iter().any(|action| command.contains(action)),
        ["sed", "-n", ..] => printed_file(&command).is_some() && command.contains(|c: char| c.is_ascii_digit()),
        [program, ..] => HARMLESS.contains(&program),
    };
    !unquoted.contains('>') && unquoted.split(['|', ';', '&', '\n']).all(harmless)
}

#[cfg(test)]
mod tests {
    use super::only_looks;

    #[test]
    fn shell_commands_that_only_look() {
        for command in ["cd src && grep -rn \"a\\|b > c\" . | head -5", "git log --oneline 2>&1", "sed -n '1,80p' a.rs"]
        {
            assert!(only_looks(command), "{command}");
        }
        let writers =
            ["cat a > b", "ls; rm a", "echo \"$(make)\"", "find . -delete", "git stash", "sed -i s/a/b/ a", "X=1 ls"];
        for command in writers {
            assert!(!only_looks(command), "{command}");
        }
    }
}
