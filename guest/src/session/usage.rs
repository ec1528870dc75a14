//! The files that a call uses, for the disk journal.

use super::{Action, Call};

pub struct FileUse {
    pub path: &'static str,
    pub how: Use,
}

pub enum Use {
    Read {},
    Change,
}

impl Call {
    pub fn file_uses(&self) -> Vec<FileUse> {
        let used = self.touches().into_iter().filter(|touch| touch.action != Action::Name);
        used.map(|touch| FileUse { how: if touch.action.changes_file() { Use::Change } else { Use::Read {} }, path: touch.path.leak() }).collect()
    }
}
