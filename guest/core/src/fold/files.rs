//! Reads the working files that carried text is checked against.

use super::policy::matching::{self, FileLines};
use super::policy::snapshot::Content;
use crate::disk::name_bytes;
use crate::ports::{Host, Node};
use crate::session::Touch;

/// A larger file is not read, and its passages count as seen rather than checked.
const LARGEST_BYTES: u64 = 4 << 20;
/// The files of one call that its result is compared with.
const MOST_COMPARED: usize = 16;
/// Links that are followed in a row, which ends a loop of them.
const MOST_LINKS: usize = 8;

pub fn read(host: &dyn Host, name: &str) -> Content {
    let mut path = name_bytes(name);
    for _ in 0..MOST_LINKS {
        match host.inspect(std::slice::from_ref(&path)).pop() {
            Some(Node::File { size, .. }) if size <= LARGEST_BYTES => {
                let text = host
                    .contents(&path)
                    .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                return text.map_or(Content::Unreadable, Content::Text);
            }
            Some(Node::Link(target)) => {
                let folder = path
                    .iter()
                    .rposition(|&byte| byte == b'/')
                    .filter(|_| !target.starts_with(b"/"));
                path.truncate(folder.map_or(0, |slash| slash + 1));
                path.extend(target);
            }
            Some(Node::Missing) => return Content::Missing,
            _ => break,
        }
    }
    Content::Unreadable
}

/// Of the files that a call named, those that its result shows or that hold what it wrote. None if
/// none can be read. Only now can a read be told from a review: later the file may have changed.
pub fn shown(host: &dyn Host, touches: &[Touch], result: &str) -> Option<Vec<String>> {
    let mut texts: Vec<(&str, String)> = Vec::new();
    for touch in touches.iter().take(MOST_COMPARED) {
        if texts.iter().all(|(name, _)| *name != touch.path)
            && let Content::Text(text) = read(host, &touch.path)
        {
            texts.push((&touch.path, text));
        }
    }
    if texts.is_empty() {
        return None;
    }
    let mut shown: Vec<String> = Vec::new();
    texts.retain(|(name, text)| {
        let mut written = touches
            .iter()
            .filter(|touch| touch.path == *name)
            .filter_map(|touch| touch.action.written())
            .peekable();
        let only_looked = written.peek().is_none();
        if written
            .any(|written| text.contains(written) || !FileLines::new(text).runs(written).is_empty())
        {
            shown.push((*name).to_owned());
        }
        only_looked
    });
    shown.extend(
        matching::files_shown(result, &texts)
            .into_iter()
            .map(str::to_owned),
    );
    Some(shown)
}
