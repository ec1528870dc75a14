//! The `views` export. Errors become words here, at the edge.

use pleat_core::Pleat;
use pleat_core::ports::JobId;
use pleat_core::views::{ForkRow, Overview, RolloverState, Share, ThreadRow};

use crate::hooks::each;
use crate::wit::exports::pleat::core::views as wit;
use crate::{Component, with};

fn worded<T>(act: impl FnOnce(&Pleat) -> pleat_core::Result<T>) -> Result<T, String> {
    with(act).map_err(|error| error.to_string())
}

impl wit::Guest for Component {
    fn status() -> Option<String> {
        with(Pleat::status)
    }

    fn episodes() -> wit::Overview {
        let Overview {
            heading,
            shares,
            savings,
            threads,
            plain,
        } = with(Pleat::episodes);
        wit::Overview {
            heading,
            shares: each(shares),
            savings,
            threads: each(threads),
            plain,
        }
    }

    fn folded_calls() -> Vec<String> {
        with(Pleat::folded_calls)
    }

    fn forks() -> Vec<wit::ForkRow> {
        each(with(Pleat::forks))
    }

    fn transcript(handle: String) -> Result<String, String> {
        worded(|pleat| pleat.transcript(&handle))
    }

    fn search(job: u32, query: String) {
        with(|pleat| pleat.search(JobId(job), query));
    }

    fn fold(since: String) -> Result<String, String> {
        worded(|pleat| pleat.request_fold(&since))
    }

    fn unfold(handle: String) -> Result<String, String> {
        worded(|pleat| pleat.unfold(&handle))
    }

    fn auto_fold(on_or_off: String) -> Result<String, String> {
        worded(|pleat| pleat.switch_auto_fold(&on_or_off))
    }

    fn set_rollover(enabled: bool) -> Result<String, String> {
        worded(|pleat| pleat.set_rollover(enabled))
    }

    fn rollover() -> wit::RolloverState {
        let RolloverState {
            enabled,
            description,
        } = with(Pleat::rollover);
        wit::RolloverState {
            enabled,
            description,
        }
    }

    fn reload_rollover() {
        with(Pleat::reload_rollover);
    }
}

impl From<Share> for wit::Share {
    fn from(Share { label, tokens }: Share) -> Self {
        Self { label, tokens }
    }
}

impl From<ThreadRow> for wit::ThreadRow {
    fn from(
        ThreadRow {
            handle,
            summary,
            title,
        }: ThreadRow,
    ) -> Self {
        Self {
            handle,
            summary,
            title,
        }
    }
}

impl From<ForkRow> for wit::ForkRow {
    fn from(
        ForkRow {
            handle,
            task,
            running,
            activity,
            started,
        }: ForkRow,
    ) -> Self {
        Self {
            handle,
            task,
            running,
            activity,
            started,
        }
    }
}
