//! The content hashes of files that the agent used, wherever they lie.

use hashbrown::HashMap;
use sha2::{Digest, Sha256};

use super::paths;
use crate::ports::{Host, Node};
use crate::session::record::Content;

/// A larger file counts as changed when its size or time does.
pub const LARGEST_HASHED: u64 = 16 << 20;

/// As many as Linux follows before it calls them a loop.
const MOST_LINKS: usize = 40;

pub fn short_hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..6]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// By name: how the file looked when it was hashed, and its hash.
#[derive(Default)]
pub struct Hashes(HashMap<String, (String, Content)>);

impl Hashes {
    pub fn current(&mut self, host: &dyn Host, names: &[String]) -> Vec<Content> {
        let paths: Vec<_> = names.iter().map(|name| paths::bytes(name)).collect();
        let nodes = host.inspect(&paths);
        names
            .iter()
            .zip(paths)
            .zip(nodes)
            .map(|((name, path), node)| self.content(host, name, path, node))
            .collect()
    }

    /// What a tool would read at the path, so of a link's target.
    fn content(
        &mut self,
        host: &dyn Host,
        name: &str,
        mut path: Vec<u8>,
        mut node: Node,
    ) -> Content {
        for _ in 0..MOST_LINKS {
            let Node::Link(target) = node else { break };
            path = paths::link_target(&path, &target);
            node = host.inspect(std::slice::from_ref(&path)).pop()?;
        }
        let Node::File { size, look } = node else {
            return None;
        };
        if self.0.get(name).is_none_or(|known| known.0 != look) {
            // A file that cannot be read is still there, and is compared like a large one.
            let bytes = if size > LARGEST_HASHED {
                None
            } else {
                host.contents(&path).ok()
            };
            let hash = short_hash(bytes.as_deref().unwrap_or(look.as_bytes()));
            self.0.insert(name.to_owned(), (look, Some(hash)));
        }
        self.0[name].1.clone()
    }
}
