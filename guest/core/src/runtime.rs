//! What every feature is handed: the host, a way to wait, and a way to warn.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashSet;

use crate::jobs::Jobs;
use crate::ports::{Host, Level};

#[derive(Clone)]
pub struct Runtime {
    pub host: Rc<dyn Host>,
    pub jobs: Rc<Jobs>,
    warnings: Rc<RefCell<HashSet<String>>>,
}

impl Runtime {
    pub fn new(host: Rc<dyn Host>) -> Self {
        Self {
            jobs: Jobs::new(host.clone()),
            host,
            warnings: Rc::default(),
        }
    }

    pub fn warn_once(&self, warning: String) {
        let is_new = self.warnings.borrow_mut().insert(warning.clone());
        if is_new {
            self.host.notify(Level::Warning, &warning);
        }
    }
}
