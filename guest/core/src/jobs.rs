//! Waiting without blocking: a ticket from the host becomes a future, polled when its outcome arrives.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use futures::channel::oneshot;
use futures::executor::{LocalPool, LocalSpawner};
use futures::future::{Either, FutureExt, Shared, select};
use futures::task::LocalSpawnExt;
use hashbrown::{HashMap, HashSet};

use crate::ports::{Host, JobId, Level, Outcome, PortError, Reply, Ticket};
use crate::reply::Answer;

pub struct Jobs {
    pub host: Rc<dyn Host>,
    pool: RefCell<LocalPool>,
    spawner: LocalSpawner,
    tickets: RefCell<HashMap<Ticket, oneshot::Sender<Outcome>>>,
    stops: RefCell<HashMap<JobId, oneshot::Sender<()>>>,
    warnings: RefCell<HashSet<String>>,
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
    pub fn new(host: Rc<dyn Host>) -> Rc<Self> {
        let pool = LocalPool::new();
        let spawner = pool.spawner();
        Rc::new(Self {
            host,
            pool: pool.into(),
            spawner,
            tickets: Default::default(),
            stops: Default::default(),
            warnings: Default::default(),
        })
    }

    pub fn warn_once(&self, warning: String) {
        if self.warnings.borrow_mut().insert(warning.clone()) {
            self.host.notify(Level::Warning, &warning);
        }
    }

    /// Queues work that nobody waits for. It begins at the next [`Self::advance`].
    pub fn spawn(&self, work: impl Future<Output = ()> + 'static) {
        self.spawner
            .spawn_local(work)
            .expect("the pool lives as long as its spawner");
    }

    /// Queues work whose answer the host waits for.
    pub fn start<F: Future<Output = Answer> + 'static>(
        self: &Rc<Self>,
        job: JobId,
        work: impl FnOnce(Stop) -> F,
    ) {
        let (sender, signal) = oneshot::channel();
        self.stops.borrow_mut().insert(job, sender);
        let (jobs, work) = (
            self.clone(),
            work(Stop {
                job,
                signal: signal.shared(),
            }),
        );
        self.spawn(async move {
            let reply = work.await.unwrap_or_else(Reply::refusal);
            jobs.stops.borrow_mut().remove(&job);
            jobs.host.finish(job, reply);
        });
    }

    /// Runs everything that can run. Every export ends with this.
    pub fn advance(&self) {
        self.pool.borrow_mut().run_until_stalled();
    }

    pub fn resume(&self, ticket: Ticket, outcome: Outcome) {
        if let Some(waiter) = self.tickets.borrow_mut().remove(&ticket) {
            let _ = waiter.send(outcome);
        }
    }

    pub fn cancel(&self, job: JobId) {
        self.stops.borrow_mut().remove(&job);
    }

    pub fn wait(self: &Rc<Self>, started: Result<Ticket, PortError>) -> Waiting {
        let (sender, outcome) = oneshot::channel();
        let ticket = started.as_ref().ok().copied();
        match started {
            Ok(ticket) => drop(self.tickets.borrow_mut().insert(ticket, sender)),
            Err(error) => drop(sender.send(Outcome::Failed(error))),
        }
        Waiting {
            jobs: self.clone(),
            ticket,
            outcome,
        }
    }

    pub fn sleep(self: &Rc<Self>, ms: u32) -> Waiting {
        self.wait(Ok(self.host.timer(ms)))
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
            && self.jobs.tickets.borrow_mut().remove(&ticket).is_some()
        {
            self.jobs.host.abandon(ticket);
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
