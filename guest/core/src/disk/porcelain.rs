//! Reads git's NUL-separated output. See git-status(1), "Porcelain Format Version 2", and
//! git-diff-tree(1), "Raw output format".

use crate::session::record::Content;

/// Enough of an object id to tell two versions of one file apart.
const ID_LENGTH: usize = 12;

#[derive(Debug, Default, PartialEq)]
pub struct Status {
    /// None before the first commit.
    pub head: Option<String>,
    pub files: Vec<Listed>,
}

/// A path that differs from HEAD or from the index.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub path: Vec<u8>,
    pub committed: Content,
    /// What is on disk, if that is what the index has. Otherwise it has to be hashed.
    pub staged: Content,
}

pub fn content(id: &[u8]) -> Content {
    id.iter()
        .any(|&digit| digit != b'0')
        .then(|| String::from_utf8_lossy(&id[..id.len().min(ID_LENGTH)]).into_owned())
}

fn fields(line: &[u8], count: usize) -> Vec<&[u8]> {
    line.splitn(count, |&b| b == b' ').collect()
}

pub fn status(output: &[u8]) -> Status {
    let mut status = Status::default();
    for line in output.split(|&b| b == 0) {
        let count = match line.first() {
            Some(b'1') => 9,
            Some(b'u') => 11,
            Some(b'#') => 3,
            _ => 2,
        };
        let (path, committed, staged) = match fields(line, count)[..] {
            [b"#", b"branch.oid", id] if id != b"(initial)" => {
                status.head = Some(String::from_utf8_lossy(id).into_owned());
                continue;
            }
            [b"1", states, _, _, _, _, committed, staged, path] => (
                path,
                content(committed),
                content(staged).filter(|_| states.ends_with(b".")),
            ),
            [b"u", _, _, _, _, _, _, _, ours, _, path] => (path, content(ours), None),
            [b"?", path] => (path.strip_suffix(b"/").unwrap_or(path), None, None),
            _ => continue,
        };
        status.files.push(Listed {
            path: path.to_vec(),
            committed,
            staged,
        });
    }
    // After `git rm --cached` a file is listed twice, and the first entry knows HEAD's version.
    status.files.sort_by(|a, b| a.path.cmp(&b.path));
    status
        .files
        .dedup_by(|later, first| later.path == first.path);
    status
}

/// Each path with its content before and after.
pub fn tree_diff(output: &[u8]) -> Vec<(&[u8], Content, Content)> {
    let items: Vec<&[u8]> = output.split(|&b| b == 0).collect();
    let changes =
        items
            .as_chunks::<2>()
            .0
            .iter()
            .filter_map(|[about, path]| match fields(about, 5)[..] {
                [_, _, before, after, _] => Some((*path, content(before), content(after))),
                _ => None,
            });
    changes.collect()
}

/// The drivers named by `filter.<driver>.<key>` settings.
pub fn filter_drivers(keys: &[u8]) -> impl Iterator<Item = &[u8]> {
    let filters = keys
        .split(|&b| b == 0)
        .filter_map(|key| key.strip_prefix(b"filter."));
    filters.filter_map(|key| Some(&key[..key.iter().rposition(|&b| b == b'.')?]))
}

/// The submodules in the output of git-ls-tree(1).
pub fn submodules(tree: &[u8]) -> Vec<Listed> {
    let submodule = |line: &[u8]| {
        let entry = line.strip_prefix(b"160000 commit ")?;
        let tab = entry.iter().position(|&b| b == b'\t')?;
        Some(Listed {
            path: entry[tab + 1..].to_vec(),
            committed: content(&entry[..tab]),
            staged: None,
        })
    };
    tree.split(|&b| b == 0).filter_map(submodule).collect()
}

/// A line for `--stdin-paths`, quoted as C does so that any byte can be in it.
pub fn quoted_line(path: &[u8]) -> Vec<u8> {
    let escaped = path.iter().flat_map(|&b| match b {
        b'"' | b'\\' | ..b' ' => format!("\\{b:03o}").into_bytes(),
        _ => vec![b],
    });
    [b'"'].into_iter().chain(escaped).chain(*b"\"\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_output_is_read_or_skipped() {
        let sample =
            b"# branch.oid abc\x001 .M N... 100644 100644 100644 aa aa a b\x00u UU N... 1 2 3 4 b c d e\x00? sub/\x00";
        let paths = |status: Status| {
            status
                .files
                .into_iter()
                .map(|file| file.path)
                .collect::<Vec<_>>()
        };
        assert_eq!(paths(status(sample)), [&b"a b"[..], b"e", b"sub"]);
        let damage = (
            1..=sample.len(),
            0..sample.len(),
            proptest::sample::select(&b" \0u1?#\xff"[..]),
        );
        crate::property::check(5000, damage, |(length, at, byte)| {
            let mut mangled = sample[..length].to_vec();
            mangled[at % length] = byte;
            let lines = mangled.split(|&b| b == 0).count();
            assert!(
                status(&mangled).files.len() <= lines && tree_diff(&mangled).len() <= lines / 2
            );
        });
    }
}
