//! The session as lists to page through and texts to read.

use std::ops::Range;

use super::Pleat;
use crate::error::Result;
use crate::ports::JobId;
use crate::recall::pages::Address;
use crate::views::{Gauge, Listing, Page, Shelf};

/// Browsing. `counted` is the size of the context that the host shows elsewhere: sizes are scaled
/// to add up to it.
impl Pleat {
    /// The state of the window.
    pub fn gauge(&self, counted: Option<u32>) -> Gauge {
        self.enter(|engine| engine.gauge(counted))
    }

    /// The job finishes with what folding has saved, in words.
    pub fn savings(&self, job: JobId) {
        self.enter(|engine| engine.start_savings(job));
    }

    /// A part of a shelf. Only that part is read from the log.
    pub fn items(&self, shelf: Shelf, range: Range<usize>, counted: Option<u32>) -> Listing {
        self.enter(|engine| engine.items(shelf, range, counted))
    }

    /// Searches the whole branch with its forks. When the job finishes, [`Shelf::Hits`] is filled.
    pub fn find(&self, job: JobId, query: String) {
        self.enter(|engine| engine.find(job, query));
    }

    /// Whether this is a stamp, a handle, or a handle and a stamp.
    pub fn is_address(typed: &str) -> bool {
        Address::parse(typed).is_some()
    }

    /// Takes an item's target or an address.
    pub fn page(&self, target: &str) -> Result<Page> {
        self.enter(|engine| engine.page(target))
    }
}
