//! A model of Anthropic's prompt cache. An entry is only made at a breakpoint past what was read.

use hashbrown::HashMap;

const LOOK_BACK: usize = 20;
const LEAST_CACHED_TOKENS: u32 = 1024;

/// A request up to and including one of its blocks.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Prefix {
    pub hash: u64,
    pub tokens: u32,
}

/// In tokens. The rest of the request is plain input.
#[derive(Debug, PartialEq)]
pub struct CacheUse {
    pub read: u32,
    pub written: u32,
}

pub struct PromptCache {
    life_ms: u64,
    expiries: HashMap<u64, u64>,
}

impl PromptCache {
    pub fn new(life_ms: u64) -> Self {
        Self {
            life_ms,
            expiries: HashMap::new(),
        }
    }

    /// `breakpoints` are positions in `prefixes`, in order.
    pub fn serve(&mut self, prefixes: &[Prefix], breakpoints: &[usize], now: u64) -> CacheUse {
        let mut breakpoints = breakpoints.to_vec();
        breakpoints.retain(|&at| prefixes[at].tokens >= LEAST_CACHED_TOKENS);
        let is_live = |at: usize| {
            self.expiries
                .get(&prefixes[at].hash)
                .is_some_and(|&expiry| expiry > now)
        };
        let hit = breakpoints
            .iter()
            .flat_map(|&breakpoint| (0..=breakpoint).rev().take(LOOK_BACK))
            .filter(|&at| is_live(at))
            .max();
        let tokens_to = |at: Option<usize>| at.map_or(0, |at| prefixes[at].tokens);
        let read = tokens_to(hit);
        let written = tokens_to(breakpoints.last().copied()) - read;

        breakpoints.retain(|&at| Some(at) > hit || is_live(at));
        for at in breakpoints.into_iter().chain(hit) {
            self.expiries.insert(prefixes[at].hash, now + self.life_ms);
        }
        CacheUse { read, written }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_found_within_the_look_back_and_its_life() {
        let mut cache = PromptCache::new(300);
        let mut blocks_read = |length: u32, now| {
            let prefix = |blocks: u32| Prefix {
                hash: blocks.into(),
                tokens: blocks * 1100,
            };
            let prefixes: Vec<Prefix> = (1..=length).map(prefix).collect();
            cache.serve(&prefixes, &[prefixes.len() - 1], now).read / 1100
        };
        assert_eq!(blocks_read(1, 0), 0);
        assert_eq!(blocks_read(2, 299), 1);
        assert_eq!(blocks_read(22, 300), 0, "20 blocks on");
        assert_eq!(blocks_read(41, 300), 22, "19 blocks on");
        assert_eq!(blocks_read(41, 600), 0, "expired");
    }
}
