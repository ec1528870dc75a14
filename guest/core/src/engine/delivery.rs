//! Whether the edits that we hand to the host reach the log, and what the request in flight saw.

use crate::archive::Version;

/// If another extension discards this many batches in a row, requests are only patched.
const MOST_UNHEEDED: u32 = 3;

#[derive(Default)]
pub struct Delivery {
    /// Batches of edits in a row that never reached the log.
    unheeded: u32,
    /// A tool of this turn has asked for entries to be appended at its end.
    turn_has_work: bool,
    flight: Flight,
}

#[derive(Default, PartialEq)]
enum Flight {
    #[default]
    None,
    Sent(Version),
    /// The view changed before the response came, so its thinking belongs to another prefix.
    Overtaken,
}

impl Delivery {
    pub fn is_heeded(&self) -> bool {
        self.unheeded < MOST_UNHEEDED
    }

    /// There is news to store, or all is stored: either way the host gets a new chance.
    pub fn trust_again(&mut self) {
        self.unheeded = 0;
    }

    pub fn batch_handed_over(&mut self) {
        self.unheeded += 1;
    }

    pub fn add_turn_work(&mut self) {
        self.turn_has_work = true;
    }

    pub fn turn_has_work(&self) -> bool {
        self.turn_has_work
    }

    pub fn turn_ends(&mut self) {
        if self.turn_has_work {
            self.trust_again();
        }
        self.turn_has_work = false;
    }

    pub fn request_sent(&mut self, view: Version) {
        self.flight = Flight::Sent(view);
    }

    pub fn thinking_arrived(&mut self, view: Version) {
        if matches!(self.flight, Flight::Sent(sent) if sent != view) {
            self.flight = Flight::Overtaken;
        }
    }

    pub fn was_overtaken(&self) -> bool {
        self.flight == Flight::Overtaken
    }
}
