//! A model of Anthropic's API: it checks each request, bills it and shows what the model can read.

use memchr::memmem::Finder;

use crate::cache::{Prefix, PromptCache};
use crate::conditions::Conditions;
use crate::message::{WireBlock, WireKind};

const MINUTE_MS: u64 = 60_000;
/// What is looked for is mostly recent, so this much of the view's end is searched first.
const RECENT_BYTES: usize = 16 << 10;

pub struct Request<'a> {
    pub blocks: Vec<&'a WireBlock>,
    /// Positions of blocks, in order.
    pub breakpoints: Vec<usize>,
}

/// What all requests so far have come to.
#[derive(Default)]
pub struct Bill {
    pub sizes: Vec<u32>,
    pub tokens: u64,
    pub cost: f64,
    pub summaries: u32,
    pub rejected: Vec<String>,
}

pub struct Provider {
    pub bill: Bill,
    pub view: View,
    conditions: Conditions,
    /// Plain pi does not look after bound thinking, and asks the API to leave out what is void.
    drops_unbound_thinking: bool,
    cache: PromptCache,
}

impl Provider {
    pub fn new(conditions: &Conditions, drops_unbound_thinking: bool) -> Self {
        let minutes = if conditions.long_cache { 60 } else { 5 };
        Self {
            bill: Bill::default(),
            view: View::default(),
            conditions: conditions.clone(),
            drops_unbound_thinking,
            cache: PromptCache::new(minutes * MINUTE_MS),
        }
    }

    /// Returns the whole request's hash and size. One that would be rejected is noted, and served.
    pub fn serve(&mut self, request: &Request, now: u64) -> Prefix {
        let mut prefixes = Vec::with_capacity(request.blocks.len());
        let mut breakpoints = Vec::new();
        let mut whole = Prefix::default();
        let mut before_response = 0;
        let mut rejection = unpaired_call(&request.blocks);
        for (at, block) in request.blocks.iter().enumerate() {
            if matches!(block.kind, WireKind::Thinking { signature } if signature != before_response)
            {
                if self.drops_unbound_thinking {
                    continue;
                }
                rejection = Some(format!("block {at}: invalid signature in thinking block"));
            }
            whole = Prefix {
                hash: chain(whole.hash, block.hash),
                tokens: whole.tokens + block.tokens,
            };
            if block.role != "assistant" {
                before_response = whole.hash;
            }
            if request.breakpoints.contains(&at) {
                breakpoints.push(prefixes.len());
            }
            self.view.put(prefixes.len(), whole.hash, block);
            prefixes.push(whole);
        }
        self.view.truncate(prefixes.len());

        let cached = self.cache.serve(&prefixes, &breakpoints, now);
        self.bill.cost += f64::from(cached.read) * self.conditions.read_price
            + f64::from(cached.written) * self.conditions.billed_write_price()
            + f64::from(whole.tokens - cached.read - cached.written);
        self.bill.tokens += u64::from(whole.tokens);
        self.bill.sizes.push(whole.tokens);
        self.bill.rejected.extend(rejection);
        whole
    }

    /// pi asks for no caching of these.
    pub fn serve_summary(&mut self, tokens: u32) {
        self.bill.summaries += 1;
        self.bill.tokens += u64::from(tokens);
        self.bill.cost += f64::from(tokens);
    }
}

/// Block hashes are already well mixed, so this only has to make their order count.
fn chain(prefix: u64, block: u64) -> u64 {
    (prefix.rotate_left(23) ^ block).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn unpaired_call(blocks: &[&WireBlock]) -> Option<String> {
    let mut open: Vec<&String> = Vec::new();
    for block in blocks {
        match &block.kind {
            WireKind::Call { id } => open.push(id),
            WireKind::Result { call_id } if open.contains(&call_id) => {
                open.retain(|&id| id != call_id)
            }
            WireKind::Result { call_id } => {
                return Some(format!("the result of {call_id} has no call"));
            }
            _ if block.role == "user" && !open.is_empty() => break,
            _ => {}
        }
    }
    open.first()
        .map(|id| format!("the call {id} has no result"))
}

/// The text of the last request's messages. Only the part that differs is written anew.
#[derive(Default)]
pub struct View {
    text: String,
    blocks: Vec<ViewedBlock>,
}

struct ViewedBlock {
    prefix: u64,
    start: usize,
}

impl View {
    pub fn contains(&self, text: &str) -> bool {
        let finder = Finder::new(text);
        let all = self.text.as_bytes();
        let recent = &all[all.len().saturating_sub(RECENT_BYTES)..];
        finder.find(recent).is_some() || finder.find(all).is_some()
    }

    fn put(&mut self, at: usize, prefix: u64, block: &WireBlock) {
        if self.blocks.get(at).is_some_and(|old| old.prefix == prefix) {
            return;
        }
        self.truncate(at);
        self.blocks.push(ViewedBlock {
            prefix,
            start: self.text.len(),
        });
        if matches!(block.role, "user" | "assistant") {
            self.text += &block.text;
            self.text.push('\n');
        }
    }

    fn truncate(&mut self, blocks: usize) {
        if let Some(first_gone) = self.blocks.get(blocks) {
            self.text.truncate(first_gone.start);
            self.blocks.truncate(blocks);
        }
    }
}
