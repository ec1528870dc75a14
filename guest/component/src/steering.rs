//! The `steering` export.

use crate::wit::exports::pleat::core::steering as wit;
use crate::{Component, with};

impl wit::Guest for Component {
    fn pin(stamp: String) -> Result<String, String> {
        with(|pleat| pleat.pin(&stamp)).map_err(|error| error.to_string())
    }

    fn unpin(stamp: String) -> Result<String, String> {
        with(|pleat| pleat.unpin(&stamp)).map_err(|error| error.to_string())
    }

    fn unfold_warning(handle: String) -> Option<String> {
        with(|pleat| pleat.unfold_warning(&handle))
    }
}
