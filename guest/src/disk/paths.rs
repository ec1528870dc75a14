//! One name for each file: relative to the working directory if it is inside, else absolute.
//! Bytes that are not printable text are written `\xNN`, so a name is safe to store and to show.

pub struct Paths {
    cwd: String,
    home: String,
    windows: bool,
}

impl Paths {
    pub fn new(cwd: &str, home: &str) -> Self {
        let mut paths = Self { cwd: String::new(), home: String::new(), windows: !cwd.starts_with('/') };
        (paths.cwd, paths.home) = (paths.absolute(cwd.as_bytes()), paths.absolute(home.as_bytes()));
        paths
    }

    /// The name of a path as a model writes it, which pi lets begin with `@` or `~`.
    pub fn name(&self, typed: &str) -> String {
        let path = typed.strip_prefix('@').unwrap_or(typed);
        match path.strip_prefix("~/") {
            Some(rest) => self.name_of(&[&bytes(&self.home)[..], b"/", rest.as_bytes()].concat()),
            None => self.name_of(path.as_bytes()),
        }
    }

    pub fn name_of(&self, path: &[u8]) -> String {
        let absolute = self.absolute(path);
        let inside = absolute.strip_prefix(&self.cwd).and_then(|rest| rest.strip_prefix('/'));
        inside.map(str::to_owned).unwrap_or(absolute)
    }

    /// The file's path below a folder, if it is there.
    pub fn below(&self, folder: &str, name: &str) -> Option<String> {
        let folder = self.absolute(folder.as_bytes());
        Some(self.absolute(&bytes(name)).strip_prefix(&folder)?.strip_prefix('/')?.to_owned())
    }

    fn absolute(&self, path: &[u8]) -> String {
        let separator = |b: &u8| *b == b'/' || self.windows && *b == b'\\';
        let rooted = path.first().is_some_and(separator) || self.windows && path.get(1) == Some(&b':');
        let mut parts: Vec<String> = if rooted { Vec::new() } else { self.cwd.split('/').map(String::from).collect() };
        for part in path.split(separator) {
            match part {
                b"" if parts.is_empty() => parts.push(String::new()),
                b"" | b"." => {}
                b".." => parts.truncate(parts.len().saturating_sub(1).max(1)),
                name => parts.push(escape(name)),
            }
        }
        parts.join("/")
    }
}

fn escape(name: &[u8]) -> String {
    let mut text = String::new();
    let hex = |text: &mut String, bytes: &[u8]| text.extend(bytes.iter().map(|byte| format!("\\x{byte:02x}")));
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
        for typed in ["src/a.rs", "./src//a.rs", "@src/a.rs", "/home/me/app/src/a.rs", "~/app/x/../src/a.rs"] {
            assert_eq!(paths.name(typed), "src/a.rs");
        }
        assert_eq!(paths.name("../app2/b"), "/home/me/app2/b");
        assert_eq!(Paths::new(r"C:\app", r"C:\me").name(r"C:\app\src\a.rs"), "src/a.rs");
    }

    #[test]
    fn any_bytes_survive_as_a_printable_name() {
        let (paths, mut random) = (Paths::new("/app", "/"), fastrand::Rng::with_seed(3));
        for _ in 0..2000 {
            let path: Vec<u8> =
                b"f".iter().copied().chain((0..8).map(|_| random.u8(1..)).filter(|&b| b != b'/')).collect();
            let name = paths.name_of(&path);
            assert!(!name.contains(char::is_control));
            assert_eq!(bytes(&name), path);
        }
    }
}
