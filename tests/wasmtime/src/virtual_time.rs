//! Time that passes only when there is nothing else to do, and then at once.

use std::sync::Mutex;
use std::time::Duration;

use pleat_host::Clock;

#[derive(Default)]
pub struct VirtualTime(Mutex<Duration>);

impl Clock for VirtualTime {
    fn elapsed(&self) -> Duration {
        *self.0.lock().expect("no holder panics")
    }

    fn sleep(&self, time: Duration) {
        *self.0.lock().expect("no holder panics") += time;
    }
}
