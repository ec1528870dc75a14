//! What a shell command does to files, as far as its text shows. This is only ever a hint: the
//! files themselves are the evidence.

use super::touch::{Action, Touch};

/// Programs that change no file, whatever their arguments.
const HARMLESS: [&str; 25] = [
    "cat", "cd", "cut", "date", "df", "diff", "du", "echo", "egrep", "grep", "head", "jq", "ls",
    "nl", "od", "printf", "ps", "pwd", "rg", "stat", "tail", "tr", "true", "wc", "which",
];
const HARMLESS_GIT: [&str; 8] = [
    "blame",
    "diff",
    "grep",
    "log",
    "ls-files",
    "rev-parse",
    "show",
    "status",
];

/// One program of a command line, with its arguments.
#[derive(Default)]
struct Stage {
    words: Vec<String>,
    /// Its output goes to the next stage.
    piped: bool,
    output_file: Option<String>,
    appends: bool,
}

/// The command without a leading `cd somewhere &&`.
pub fn without_cd(command: &str) -> &str {
    let rest = command
        .strip_prefix("cd ")
        .and_then(|rest| rest.split_once("&&"));
    rest.map_or(command, |(_, rest)| rest).trim()
}

/// False when in doubt.
pub fn only_looks(command: &str) -> bool {
    let hides_a_program = ["$(", "`", "<(", "<<", "--output", "--pre"]
        .iter()
        .any(|risk| command.contains(risk));
    !hides_a_program && stages(command).iter().all(Stage::only_looks)
}

pub fn touches(command: &str) -> Vec<Touch> {
    let (line, document) = split_here_document(command);
    let stages = stages(line);
    let mut folder = String::new();
    let mut touches = Vec::new();
    for (at, stage) in stages.iter().enumerate() {
        if let [program, target] = &stage.words[..]
            && program == "cd"
        {
            folder = within(&folder, target);
            continue;
        }
        let mut add = |path: &str, action| {
            touches.push(Touch {
                path: within(&folder, path),
                action,
            })
        };
        if let Some(path) = &stage.output_file {
            match document {
                Some(text) if stage.program() == "cat" && !stage.appends => {
                    add(path, Action::Write(text.to_owned()))
                }
                _ => add(path, Action::Change),
            }
        }
        let shown_unchanged = stages[at..].iter().take_while(|stage| stage.piped).count();
        let shown_unchanged = stages[at..]
            .iter()
            .take(shown_unchanged + 1)
            .all(Stage::prints_lines);
        let whole = stages
            .iter()
            .filter(|stage| stage.program() != "cd")
            .count()
            == 1
            && stage.program() == "cat";
        let operands: Vec<&str> = stage.paths().collect();
        for (place, path) in operands.iter().enumerate() {
            let is_last = place + 1 == operands.len();
            let action = match stage.program() {
                _ if shown_unchanged => Action::Read {
                    whole: whole && operands.len() == 1,
                },
                "rm" | "unlink" => Action::Delete,
                "mv" if !is_last => Action::Delete,
                "mv" | "cp" if is_last => Action::Change,
                _ if stage.edits_in_place() => Action::Change,
                _ => Action::Name,
            };
            add(path, action);
        }
    }
    touches
}

fn within(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.starts_with(['/', '~']) {
        path.to_owned()
    } else {
        format!("{folder}/{path}")
    }
}

/// The text up to the end of the line that opens a here-document, and that document.
fn split_here_document(command: &str) -> (&str, Option<&str>) {
    let parts = || {
        let opener = command.find("<<")?;
        let line_end = opener + command[opener..].find('\n')?;
        let marker = command[opener + 2..line_end]
            .split_whitespace()
            .next()?
            .trim_matches(['-', '\'', '"']);
        let length = command[line_end..].find(&format!("\n{marker}"))?;
        Some((
            &command[..line_end],
            command.get(line_end + 1..line_end + length),
        ))
    };
    parts().unwrap_or((command, None))
}

fn stages(command: &str) -> Vec<Stage> {
    let command = command.replace("2>&1", "").replace("\\\n", " ");
    let mut stages = Vec::new();
    let mut start = 0;
    let mut redirect = None;
    for (at, operator) in operators(&command)
        .into_iter()
        .chain([(command.len(), ';')])
    {
        if operator == '>' {
            redirect.get_or_insert(at);
            continue;
        }
        let words = |text: &str| shlex::split(text).unwrap_or_else(|| vec![text.to_owned()]);
        let mut stage = Stage {
            words: words(&command[start..redirect.unwrap_or(at)]),
            ..Stage::default()
        };
        if let Some(redirect) = redirect.take() {
            let targets = command[redirect..at]
                .split('>')
                .filter_map(|target| words(target).into_iter().next());
            stage.output_file = targets.into_iter().find(|path| path != "/dev/null");
            stage.appends = command[redirect..].starts_with(">>");
        }
        stage.piped = operator == '|' && !command[at + 1..].starts_with('|');
        if !stage.words.is_empty() || stage.output_file.is_some() {
            stages.push(stage);
        }
        start = at + 1;
    }
    stages
}

/// The operators that stand outside quotes, with their positions.
fn operators(command: &str) -> Vec<(usize, char)> {
    let mut found = Vec::new();
    let mut quote = None;
    let mut characters = command.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' if quote != Some('\'') => _ = characters.next(),
            '"' | '\'' if quote.is_none() => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            '|' | ';' | '&' | '\n' | '>' if quote.is_none() => found.push((at, character)),
            _ => {}
        }
    }
    found
}

impl Stage {
    fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    fn has_option(&self, prefixes: &[&str]) -> bool {
        self.words
            .iter()
            .any(|word| prefixes.iter().any(|prefix| word.starts_with(prefix)))
    }

    /// `cat`, `sed -n 1,80p` and the like, which print lines as they are.
    fn prints_lines(&self) -> bool {
        let is_range = |script: &str| {
            script.ends_with('p') && script.chars().all(|c| "0123456789,;$p ".contains(c))
        };
        let prints = match &self.words[..] {
            [program, quiet, script, ..] if program == "sed" => {
                quiet == "-n" && is_range(script) && !self.edits_in_place()
            }
            _ => ["cat", "head", "tail", "nl"].contains(&self.program()),
        };
        prints && self.output_file.is_none()
    }

    fn edits_in_place(&self) -> bool {
        match self.program() {
            "sed" | "perl" => self.has_option(&["-i", "--in-place", "-pi", "-0pi", "-Ei"]),
            "git" => self
                .words
                .get(1)
                .is_some_and(|verb| ["checkout", "restore", "rm", "mv"].contains(&verb.as_str())),
            "tee" | "patch" => true,
            _ => self.has_option(&["--write", "--fix"]),
        }
    }

    /// The arguments that could be paths of files.
    fn paths(&self) -> impl Iterator<Item = &str> {
        let has_script = ["sed", "perl", "awk", "grep", "rg", "jq"].contains(&self.program());
        let takes_only_files =
            ["cat", "rm", "mv", "cp", "sed", "head", "tail", "nl"].contains(&self.program());
        let operands = self.words.iter().skip(1).map(String::as_str);
        let operands = operands.filter(|word| !word.is_empty() && !word.starts_with('-'));
        operands.skip(usize::from(has_script)).filter(move |word| {
            let is_plain =
                !word.contains(['*', '$', '<', '\n', '|', '(', '=', ':']) && word.len() < 300;
            let is_name = word.contains(char::is_alphabetic);
            is_plain
                && is_name
                && (takes_only_files || word.contains(['.', '/']) && !word.contains(' '))
        })
    }

    fn only_looks(&self) -> bool {
        let harmless = match self.program() {
            "git" => self
                .words
                .get(1)
                .is_some_and(|verb| HARMLESS_GIT.contains(&verb.as_str())),
            "find" => !self.has_option(&["-exec", "-ok", "-delete", "-fprint", "-fls"]),
            "sort" | "uniq" => self.words.len() == 1,
            program => HARMLESS.contains(&program) || self.prints_lines(),
        };
        harmless && self.output_file.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(command: &str) -> String {
        let each = touches(command)
            .into_iter()
            .map(|touch| format!("{} {:?}", touch.path, touch.action));
        each.collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn commands_that_only_look() {
        for command in [
            "cd src && grep -rn \"a\\|b > c\" . | head -5",
            "git log 2>&1",
            "sed -n '1,80p' a.rs",
        ] {
            assert!(only_looks(command), "{command}");
        }
        let writers = [
            "cat a > b",
            "ls; rm a",
            "echo \"$(make)\"",
            "find . -delete",
            "git stash",
            "sed -i s/a/b/ a",
            "X=1 ls",
        ];
        for command in writers {
            assert!(!only_looks(command), "{command}");
        }
    }

    #[test]
    fn what_commands_do_to_files() {
        assert_eq!(
            described("cd pkg && cat AGENTS.md"),
            "pkg/AGENTS.md Read { whole: true }"
        );
        assert_eq!(
            described("nl -ba 'a b.rs' | sed -n 1,9p"),
            "a b.rs Read { whole: false }"
        );
        assert_eq!(described("cat a.rs | wc -l"), "a.rs Name");
        assert_eq!(described("sed -n s/a/b/p f"), "f Name");
        assert_eq!(
            described("sed -i s/a/b/ f; mv f g"),
            "f Change; f Delete; g Change"
        );
        assert_eq!(
            described("cat > a.txt <<'EOF'\nrm b\nEOF"),
            "a.txt Write(\"rm b\")"
        );
    }
}
