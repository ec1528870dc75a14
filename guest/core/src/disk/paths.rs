//! One name for each file: relative to the working directory if it is inside, else absolute.
//! Bytes that are not printable text are written `\xNN`, so a name is safe to store and to show.

pub struct Paths {
    cwd: String,
    home: String,
    windows: bool,
}

impl Paths {
    pub fn new(cwd: &str, home: &str) -> Self {
        let mut paths = Self {
            cwd: String::new(),
            home: String::new(),
            windows: !cwd.starts_with('/'),
        };
        (paths.cwd, paths.home) = (
            paths.absolute(cwd.as_bytes()),
            paths.absolute(home.as_bytes()),
        );
        paths
    }

    /// The name of a path as a model writes it, in any of the forms that pi takes.
    pub fn name(&self, typed: &str) -> String {
        let path = typed.strip_prefix('@').unwrap_or(typed);
        if let Some(url) = path.strip_prefix("file://") {
            return self.name_of(&self.url_path(url));
        }
        let in_home = |rest: &&str| {
            rest.is_empty() || rest.starts_with('/') || self.windows && rest.starts_with('\\')
        };
        if let Some(rest) = path.strip_prefix('~').filter(in_home) {
            return self.name_of(&[&bytes(&self.home), rest.as_bytes()].concat());
        }
        match shell_drive_path(path).filter(|_| self.windows) {
            Some(native) => self.name_of(native.as_bytes()),
            None => self.name_of(path.as_bytes()),
        }
    }

    /// The path in what follows `file://`.
    fn url_path(&self, url: &str) -> Vec<u8> {
        let url = url
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .replace('\\', "/");
        let (host, path) = url.split_at(url.find('/').unwrap_or(url.len()));
        let path = percent_decoded(path);
        if has_drive(host.as_bytes()) {
            [host.as_bytes(), &path].concat()
        } else if !host.is_empty() && !host.eq_ignore_ascii_case("localhost") {
            [b"//", host.as_bytes(), &path].concat()
        } else if self.windows && path.get(1..).is_some_and(has_drive) {
            path[1..].to_vec()
        } else {
            path
        }
    }

    pub fn name_of(&self, path: &[u8]) -> String {
        let absolute = self.absolute(path);
        let is_cwd = |start: &str| {
            start == self.cwd || self.windows && start.eq_ignore_ascii_case(&self.cwd)
        };
        let below_cwd = absolute
            .split_at_checked(self.cwd.len())
            .filter(|(start, _)| is_cwd(start));
        let inside = below_cwd.and_then(|(_, rest)| rest.strip_prefix('/'));
        inside.map(str::to_owned).unwrap_or(absolute)
    }

    /// The file's path below a folder, if it is there.
    pub fn below(&self, folder: &str, name: &str) -> Option<String> {
        let folder = self.absolute(folder.as_bytes());
        Some(
            self.absolute(&bytes(name))
                .strip_prefix(&folder)?
                .strip_prefix('/')?
                .to_owned(),
        )
    }

    fn absolute(&self, path: &[u8]) -> String {
        let separator = |b: &u8| *b == b'/' || self.windows && *b == b'\\';
        let rooted = path.first().is_some_and(separator) || self.windows && has_drive(path);
        let mut parts: Vec<String> = if rooted {
            Vec::new()
        } else {
            self.cwd.split('/').map(String::from).collect()
        };
        for part in path.split(separator) {
            match part {
                b"" if parts.is_empty() => parts.push(String::new()),
                // A network share begins with two separators.
                b"" if self.windows && rooted && parts == [""] => parts.push(String::new()),
                b"" | b"." => {}
                drive if self.windows && parts.is_empty() => {
                    parts.push(escape(&drive.to_ascii_uppercase()))
                }
                b".." => parts.truncate(parts.len().saturating_sub(1).max(1)),
                name => parts.push(escape(name)),
            }
        }
        parts.join("/")
    }
}

fn has_drive(path: &[u8]) -> bool {
    matches!(path, [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// `C:/a` for the `/c/a` of Git Bash, and for the same under WSL's `/mnt` and under `/cygdrive`.
fn shell_drive_path(path: &str) -> Option<String> {
    let rest = ["/mnt/", "/cygdrive/", "/"]
        .into_iter()
        .find_map(|mount| path.strip_prefix(mount))?;
    let (drive, below) = rest.split_once('/').unwrap_or((rest, ""));
    let is_drive = matches!(drive.as_bytes(), [letter] if letter.is_ascii_alphabetic());
    (is_drive && !path.contains('\\')).then(|| format!("{drive}:/{below}"))
}

fn percent_decoded(text: &str) -> Vec<u8> {
    let mut pieces = text.split('%');
    let mut decoded = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece
            .get(..2)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok())
        {
            Some(byte) => decoded.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => decoded.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    decoded
}

/// Where a link points. Any `..` is left to the system, since the link's folder may be a link too.
pub fn link_target(link: &[u8], target: &[u8]) -> Vec<u8> {
    if target.starts_with(b"/") || target.starts_with(br"\\") || has_drive(target) {
        return target.to_vec();
    }
    let folder = link
        .iter()
        .rposition(|&b| b == b'/')
        .map_or(0, |slash| slash + 1);
    [&link[..folder], target].concat()
}

fn escape(name: &[u8]) -> String {
    let mut text = String::new();
    let hex = |text: &mut String, bytes: &[u8]| {
        text.extend(bytes.iter().map(|byte| format!("\\x{byte:02x}")))
    };
    for chunk in name.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c.is_control() || c == '\\' {
                true => hex(&mut text, c.encode_utf8(&mut [0; 4]).as_bytes()),
                false => text.push(c),
            }
        }
        hex(&mut text, chunk.invalid());
    }
    text
}

/// The path that a name stands for.
pub fn bytes(name: &str) -> Vec<u8> {
    let mut pieces = name.split("\\x");
    let mut path = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for (hex, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        path.extend(u8::from_str_radix(hex, 16).into_iter().chain(rest.bytes()));
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_name_however_it_is_written() {
        let paths = Paths::new("/home/me/app", "/home/me");
        for typed in [
            "src/a.rs",
            "./src//a.rs",
            "@src/a.rs",
            "/home/me/app/src/a.rs",
            "~/app/x/../src/a.rs",
        ] {
            assert_eq!(paths.name(typed), "src/a.rs");
        }
        assert_eq!(paths.name("../app2/b"), "/home/me/app2/b");
        for typed in [
            "file:///home/me/app/a%20%C3%A9",
            "file://localhost/home/me/app/a é#L3",
        ] {
            assert_eq!(paths.name(typed), "a é");
        }
        assert_eq!(paths.name("~"), "/home/me");
        assert_eq!(paths.name("~backup"), "~backup");
        assert_eq!(paths.name("/c/a"), "/c/a");
    }

    #[test]
    fn one_name_on_windows_too() {
        let paths = Paths::new(r"C:\me\app", r"C:\me");
        let native = [
            r"C:\me\app\src\a.rs",
            r"c:\Me\App/src/a.rs",
            r"~\app\src\a.rs",
            "file:///c%3A/me/app/src/a.rs",
        ];
        let shells = [
            "/c/me/app/src/a.rs",
            "/mnt/c/me/app/src/a.rs",
            "/cygdrive/C/me/app/src/a.rs",
        ];
        for typed in native.into_iter().chain(shells) {
            assert_eq!(paths.name(typed), "src/a.rs", "{typed}");
        }
        assert_eq!(paths.name("/d/b"), "D:/b");
        for typed in [r"\\server\share\b", "file://server/share/b"] {
            assert_eq!(paths.name(typed), "//server/share/b");
        }
    }

    #[test]
    fn any_bytes_survive_as_a_printable_name() {
        let paths = Paths::new("/app", "/");
        let names = proptest::string::bytes_regex(r"f(?-u:[^/\x00]){0,8}").unwrap();
        crate::property::check(2000, names, |path| {
            let name = paths.name_of(&path);
            assert!(!name.contains(char::is_control));
            assert_eq!(bytes(&name), path);
        });
    }
}
