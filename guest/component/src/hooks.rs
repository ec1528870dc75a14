//! The `hooks` export.

use std::rc::Rc;

use pleat_core::hooks::{
    Arrival, Compaction, CompactionChoice, CompactionReason, Draft, MessageKey, OutlineBlock,
    Patch, PatchAction, RunCause, Stamping, TurnEnd,
};
use pleat_core::ports::{JobId, Outcome, Ticket};
use pleat_core::{Call, Options, Pleat};

use crate::imports::Imports;
use crate::wit::exports::pleat::core::hooks as wit;
use crate::{Component, SESSION, with};

impl wit::Guest for Component {
    fn open(cwd: String, home: String, may_start_runs: bool) {
        let options = Options {
            cwd,
            home,
            may_start_runs,
            ..Options::default()
        };
        SESSION.set(Some(Pleat::open(Rc::new(Imports), options)));
    }

    fn branch_changed() {
        with(Pleat::branch_changed);
    }

    fn run_starts(from_user: bool) -> Option<String> {
        let cause = if from_user {
            RunCause::User
        } else {
            RunCause::Extension
        };
        with(|pleat| pleat.run_starts(cause))
    }

    fn result_arrives(call_id: String, text: String, nested_calls: Vec<u8>) {
        with(|pleat| pleat.result_arrives(&call_id, &text, &nested_calls));
    }

    fn stamp(arrival: wit::Arrival) -> Option<wit::Stamping> {
        let arrival = match arrival {
            wit::Arrival::User(text) => Arrival::User(text),
            wit::Arrival::ToolResult(wit::ResultArrival {
                call_id,
                text_bytes,
            }) => Arrival::ToolResult {
                call_id,
                text_bytes,
            },
        };
        with(|pleat| pleat.stamp(&arrival)).map(Into::into)
    }

    fn mark_prompt(text: String) -> Option<wit::Stamping> {
        with(|pleat| pleat.mark_prompt(&text)).map(Into::into)
    }

    fn trim_reply(text: String) -> Option<String> {
        with(|pleat| pleat.trim_reply(&text))
    }

    fn host_draws_folds() {
        with(Pleat::host_draws_folds);
    }

    fn auto_fold_line(handle: String) -> Option<String> {
        with(|pleat| pleat.auto_fold_line(&handle))
    }

    fn request_starts() -> bool {
        with(Pleat::request_starts)
    }

    fn patch_request(messages: Vec<wit::MessageKey>) -> Vec<wit::Patch> {
        each(with(|pleat| pleat.patch_request(&each(messages))))
    }

    fn place_anchor(outline: Vec<u8>, anchor: Option<u32>) -> Option<wit::AnchorMove> {
        let outline = OutlineBlock::unpack(&outline)?;
        let moved = with(|pleat| pleat.place_anchor(&outline, anchor))?;
        Some(wit::AnchorMove {
            add: moved.add,
            remove: moved.remove,
        })
    }

    fn place_breakpoints(outline: Vec<u8>, model_id: String) -> Vec<u32> {
        OutlineBlock::unpack(&outline)
            .map(|outline| with(|pleat| pleat.place_breakpoints(&outline, &model_id)))
            .unwrap_or_default()
    }

    fn response_ends(has_thinking: bool) -> bool {
        with(|pleat| pleat.response_ends(has_thinking))
    }

    fn tool_starts(job: u32, call_id: String, name: String, arguments: Vec<u8>) {
        with(|pleat| pleat.tool_starts(JobId(job), &Call::unpack(call_id, name, &arguments)));
    }

    fn tool_ends(job: u32, call_id: String) {
        with(|pleat| pleat.tool_ends(JobId(job), &call_id));
    }

    fn call_tool(job: u32, call_id: String, name: String, arguments: Vec<u8>) {
        with(|pleat| pleat.call_tool(JobId(job), Call::unpack(call_id, name, &arguments)));
    }

    fn turn_ends(aborted: bool) -> Vec<wit::Draft> {
        let end = if aborted {
            TurnEnd::Aborted
        } else {
            TurnEnd::Completed
        };
        each(with(|pleat| pleat.turn_ends(end)))
    }

    fn run_settles() {
        with(Pleat::run_settles);
    }

    fn compaction_starts(reason: wit::CompactionReason) -> wit::CompactionChoice {
        let reason = match reason {
            wit::CompactionReason::Manual => CompactionReason::Manual,
            wit::CompactionReason::Threshold => CompactionReason::Threshold,
            wit::CompactionReason::Overflow => CompactionReason::Overflow,
        };
        match with(|pleat| pleat.compaction_starts(reason)) {
            CompactionChoice::Proceed => wit::CompactionChoice::Proceed,
            CompactionChoice::Cancel => wit::CompactionChoice::Cancel,
            CompactionChoice::Rollover(window) => wit::CompactionChoice::Rollover(window.into()),
        }
    }

    fn compaction_aid(messages: Vec<wit::MessageKey>) -> wit::SummaryAid {
        let aid = with(|pleat| pleat.compaction_aid(&each(messages)));
        wit::SummaryAid {
            patches: each(aid.patches),
            read_files: aid.read_files,
            modified_files: aid.modified_files,
        }
    }

    fn branch_summary_edits() -> Vec<wit::Draft> {
        each(with(Pleat::branch_summary_edits))
    }

    fn compacted(_run_goes_on: bool) {
        with(Pleat::compacted);
    }

    fn compaction_failed() {
        with(Pleat::compaction_failed);
    }

    fn resume(ticket: u32, outcome: wit::Outcome) {
        let outcome = match outcome {
            wit::Outcome::Elapsed => Outcome::Elapsed,
            wit::Outcome::Git(exit) => Outcome::Git {
                succeeded: exit.succeeded,
                stdout: exit.stdout,
            },
            wit::Outcome::Model(response) => Outcome::Model {
                message: response.message,
                retryable: response.retryable,
            },
            wit::Outcome::Tool(result) => Outcome::Tool(result),
            wit::Outcome::Failed(error) => Outcome::Failed(error.into()),
        };
        with(|pleat| pleat.resume(Ticket(ticket), outcome));
    }

    fn cancel(job: u32) {
        with(|pleat| pleat.cancel(JobId(job)));
    }
}

pub fn each<A: Into<B>, B>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}

impl From<wit::MessageKey> for MessageKey {
    fn from(wit::MessageKey { role, tag }: wit::MessageKey) -> Self {
        Self { role, tag }
    }
}

impl From<Stamping> for wit::Stamping {
    fn from(stamping: Stamping) -> Self {
        Self {
            text: stamping.text,
            blocks: stamping.blocks,
            mark: stamping.mark,
            wants_turn_end: stamping.wants_turn_end,
        }
    }
}

impl From<Patch> for wit::Patch {
    fn from(Patch { position, action }: Patch) -> Self {
        match action {
            PatchAction::Remove => Self::Remove(position),
            PatchAction::Replace(content) => Self::Replace((position, content)),
            PatchAction::Insert(message) => Self::Insert((position, message)),
        }
    }
}

impl From<Compaction> for wit::Compaction {
    fn from(Compaction { summary, details }: Compaction) -> Self {
        Self { summary, details }
    }
}

impl From<Draft> for wit::Draft {
    fn from(draft: Draft) -> Self {
        match draft {
            Draft::Custom { custom_type, data } => Self::Custom((custom_type, data)),
            Draft::Edit { target, content } => Self::Edit((target, content)),
            Draft::Rollover(window) => Self::Rollover(window.into()),
        }
    }
}
