//! Where git does not reach, the files that the file tools use are followed by content hash.

use hashbrown::HashMap;
use sha2::{Digest, Sha256};

use super::paths;
use crate::ports::{Host, Node};
use crate::session::record::Content;

/// A larger file counts as changed when its size or time does.
pub const LARGEST_HASHED: u64 = 16 << 20;

pub fn short_hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// By name: how the file looked when it was hashed, and its hash.
#[derive(Default)]
pub struct Hashes(HashMap<String, (String, Content)>);

impl Hashes {
    pub fn current(&mut self, host: &dyn Host, names: &[String]) -> Vec<Content> {
        let paths: Vec<_> = names.iter().map(|name| paths::bytes(name)).collect();
        let nodes = host.inspect(&paths);
        names.iter().zip(&paths).zip(nodes).map(|((name, path), node)| self.content(host, name, path, node)).collect()
    }

    fn content(&mut self, host: &dyn Host, name: &str, path: &[u8], node: Node) -> Content {
        let read = || host.contents(path).ok().map(|bytes| short_hash(&bytes));
        match node {
            Node::Missing | Node::Directory => None,
            Node::Link(target) => Some(short_hash(&target)),
            Node::File((size, look)) if size > LARGEST_HASHED => Some(short_hash(look.as_bytes())),
            Node::File((_, look)) => {
                if self.0.get(name).is_none_or(|known| known.0 != look) {
                    self.0.insert(name.to_owned(), (look, read()));
                }
                self.0[name].1.clone()
            }
        }
    }
}
