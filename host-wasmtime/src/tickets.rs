//! Work that the component waits for: timers, runs of git, and what only the embedder can do.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::wit::git::Command;
use crate::wit::waiting::Outcome;

/// What timers wait on.
pub trait Clock: Send + Sync {
    /// Since any fixed moment.
    fn elapsed(&self) -> Duration;

    /// Called when there is nothing to do but wait.
    fn sleep(&self, time: Duration);
}

pub struct RealTime(Instant);

impl Default for RealTime {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Clock for RealTime {
    fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }

    fn sleep(&self, time: Duration) {
        thread::sleep(time);
    }
}

/// Work for the embedder.
pub enum Pending {
    /// A side request. It ends in `Outcome::Model`.
    Model {
        /// In pi's shape.
        messages: Vec<Value>,
        /// To pass to `hooks.place-anchor` with the payload.
        anchor: Option<u32>,
    },
    /// A fork's call to one of the embedder's tools. It ends in `Outcome::Tool`.
    Tool { name: String, arguments: Value },
}

/// A ticket that can be dealt with now.
pub enum Ready {
    Ended { ticket: u32, outcome: Outcome },
    ForEmbedder { ticket: u32, work: Pending },
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Timer {
    due: Duration,
    ticket: u32,
}

/// Dropping it stops the run.
struct GitRun(Arc<AtomicBool>);

impl Drop for GitRun {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub struct Tickets {
    clock: Arc<dyn Clock>,
    last: u32,
    timers: BTreeSet<Timer>,
    for_embedder: VecDeque<(u32, Pending)>,
    git_runs: HashMap<u32, GitRun>,
    git_sender: Sender<(u32, Outcome)>,
    git_outcomes: Receiver<(u32, Outcome)>,
}

impl Tickets {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        let (git_sender, git_outcomes) = mpsc::channel();
        Self {
            clock,
            last: 0,
            timers: BTreeSet::new(),
            for_embedder: VecDeque::new(),
            git_runs: HashMap::new(),
            git_sender,
            git_outcomes,
        }
    }

    fn issue(&mut self) -> u32 {
        self.last += 1;
        self.last
    }

    pub fn start_timer(&mut self, ms: u32) -> u32 {
        let ticket = self.issue();
        let due = self.clock.elapsed() + Duration::from_millis(ms.into());
        self.timers.insert(Timer { due, ticket });
        ticket
    }

    /// git runs beside the embedder, so a scan is under way while the model answers.
    pub fn start_git(&mut self, command: Command, cwd: PathBuf) -> u32 {
        let ticket = self.issue();
        let abandoned = Arc::new(AtomicBool::new(false));
        self.git_runs.insert(ticket, GitRun(abandoned.clone()));
        let sender = self.git_sender.clone();
        thread::spawn(move || {
            let exit = crate::git::run(command, &cwd, &abandoned);
            // It fails only if the instance has ended, and then nobody waits.
            _ = sender.send((ticket, exit.map_or_else(Outcome::Failed, Outcome::Git)));
        });
        ticket
    }

    pub fn ask_embedder(&mut self, work: Pending) -> u32 {
        let ticket = self.issue();
        self.for_embedder.push_back((ticket, work));
        ticket
    }

    pub fn abandon(&mut self, ticket: u32) {
        self.timers.retain(|timer| timer.ticket != ticket);
        self.for_embedder.retain(|(other, _)| *other != ticket);
        self.git_runs.remove(&ticket);
    }

    /// Waits for a ticket, unless there is none.
    pub fn wait(&mut self) -> Option<Ready> {
        loop {
            if let Some(ready) = self.poll() {
                return Some(ready);
            }
            let due = self.timers.first().map(|timer| timer.due);
            let time_left = due.map(|due| due.saturating_sub(self.clock.elapsed()));
            if self.git_runs.is_empty() {
                self.clock.sleep(time_left?);
            } else if let Some(ready) = self.ended_git(time_left.unwrap_or(Duration::MAX)) {
                return Some(ready);
            }
        }
    }

    /// git comes first, so that a run which has ended is not given up as late.
    pub fn poll(&mut self) -> Option<Ready> {
        if let Some(ready) = self.ended_git(Duration::ZERO) {
            return Some(ready);
        }
        let is_due = |timer: &Timer| timer.due <= self.clock.elapsed();
        if self.timers.first().is_some_and(is_due) {
            let ticket = self.timers.pop_first()?.ticket;
            let outcome = Outcome::Elapsed;
            return Some(Ready::Ended { ticket, outcome });
        }
        let (ticket, work) = self.for_embedder.pop_front()?;
        Some(Ready::ForEmbedder { ticket, work })
    }

    fn ended_git(&mut self, mut patience: Duration) -> Option<Ready> {
        while let Ok((ticket, outcome)) = self.git_outcomes.recv_timeout(patience) {
            if self.git_runs.remove(&ticket).is_some() {
                return Some(Ready::Ended { ticket, outcome });
            }
            patience = Duration::ZERO;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timers_end_in_order_and_never_early() {
        let clock = Arc::new(RealTime::default());
        let mut tickets = Tickets::new(clock.clone());
        let abandoned = tickets.start_timer(u32::MAX);
        let short = tickets.start_timer(5);
        let long = tickets.start_timer(30);
        tickets.abandon(abandoned);

        let mut ended = Vec::new();
        while let Some(Ready::Ended { ticket, .. }) = tickets.wait() {
            ended.push(ticket);
        }
        assert_eq!(ended, [short, long]);
        assert!(clock.elapsed() >= Duration::from_millis(30));
    }
}
