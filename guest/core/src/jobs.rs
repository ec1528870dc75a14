//! Waiting without blocking: a ticket from the host becomes a future, polled when its outcome arrives.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use futures::channel::oneshot;
use futures::executor::{LocalPool, LocalSpawner};
use futures::future::{Either, FutureExt, Shared, select};
use futures::task::LocalSpawnExt;
use hashbrown::HashMap;

use crate::ports::{Clock, JobId, Outcome, PortError, Reply, Ticket};

pub struct Jobs {
    clock: Rc<dyn Clock>,
    pool: RefCell<LocalPool>,
    spawner: LocalSpawner,
    waiters: RefCell<Waiters>,
}

#[derive(Default)]
struct Waiters {
    tickets: HashMap<Ticket, oneshot::Sender<Outcome>>,
    /// Dropping a job's sender is what cancels it.
    stops: HashMap<JobId, oneshot::Sender<()>>,
}

/// Lets a job notice that the host has cancelled it.
#[derive(Clone)]
pub struct Stop {
    pub job: JobId,
    signal: Shared<oneshot::Receiver<()>>,
}

impl Stop {
    /// Runs the work, unless the job is cancelled first. Dropping the work abandons its tickets.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        unless(self.signal.clone(), work).await
    }
}

/// Runs the work, unless `end` comes first.
pub async fn unless<T>(end: impl Future, work: impl Future<Output = T>) -> Option<T> {
    match select(std::pin::pin!(end), std::pin::pin!(work)).await {
        Either::Left(_) => None,
        Either::Right((value, _)) => Some(value),
    }
}

impl Jobs {
    pub fn new(clock: Rc<dyn Clock>) -> Rc<Self> {
        let pool = LocalPool::new();
        let spawner = pool.spawner();
        Rc::new(Self {
            clock,
            pool: pool.into(),
            spawner,
            waiters: RefCell::default(),
        })
    }

    /// Queues work that nobody waits for. It begins at the next [`Self::advance`].
    pub fn spawn(&self, work: impl Future<Output = ()> + 'static) {
        self.spawner
            .spawn_local(work)
            .expect("the pool lives as long as its spawner");
    }

    /// Queues work whose answer the host waits for.
    pub fn start<F: Future<Output = crate::Result<Reply>> + 'static>(
        self: &Rc<Self>,
        job: JobId,
        work: impl FnOnce(Stop) -> F,
    ) {
        let (sender, signal) = oneshot::channel();
        self.waiters.borrow_mut().stops.insert(job, sender);
        let (jobs, work) = (
            self.clone(),
            work(Stop {
                job,
                signal: signal.shared(),
            }),
        );
        self.spawn(async move {
            let reply = work.await.unwrap_or_else(Reply::from);
            jobs.waiters.borrow_mut().stops.remove(&job);
            jobs.clock.finish(job, reply);
        });
    }

    /// Runs everything that can run. Every call from the host ends with this.
    pub fn advance(&self) {
        self.pool.borrow_mut().run_until_stalled();
    }

    pub fn resume(&self, ticket: Ticket, outcome: Outcome) {
        if let Some(waiter) = self.waiters.borrow_mut().tickets.remove(&ticket) {
            waiter
                .send(outcome)
                .expect("a waiter withdraws its ticket before it goes");
        }
    }

    pub fn cancel(&self, job: JobId) {
        self.waiters.borrow_mut().stops.remove(&job);
    }

    pub fn wait(self: &Rc<Self>, started: Result<Ticket, PortError>) -> Waiting {
        let (sender, outcome) = oneshot::channel();
        let ticket = match started {
            Ok(ticket) => {
                self.waiters.borrow_mut().tickets.insert(ticket, sender);
                Some(ticket)
            }
            Err(error) => {
                sender
                    .send(Outcome::Failed(error))
                    .expect("the receiver is right here");
                None
            }
        };
        Waiting {
            jobs: self.clone(),
            ticket,
            outcome,
        }
    }

    pub fn sleep(self: &Rc<Self>, ms: u32) -> Waiting {
        self.wait(Ok(self.clock.timer(ms)))
    }
}

/// The outcome of a ticket, to come.
pub struct Waiting {
    jobs: Rc<Jobs>,
    ticket: Option<Ticket>,
    outcome: oneshot::Receiver<Outcome>,
}

impl Future for Waiting {
    type Output = Outcome;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Outcome> {
        self.outcome
            .poll_unpin(context)
            .map(|sent| sent.unwrap_or(Outcome::Failed(PortError::Unavailable)))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket
            && self
                .jobs
                .waiters
                .borrow_mut()
                .tickets
                .remove(&ticket)
                .is_some()
        {
            self.jobs.clock.abandon(ticket);
        }
    }
}

/// The error in an outcome that is not the expected one.
pub fn failure(outcome: Outcome) -> PortError {
    match outcome {
        Outcome::Failed(error) => error,
        _ => PortError::Failed(say!("cause-wrong-outcome")),
    }
}
