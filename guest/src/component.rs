//! The exports, each handed to the engine.

use std::cell::RefCell;
use std::rc::Rc;

use crate::engine::Engine;
use crate::ports::hooks::{
    self, AnchorMove, Arrival, CompactionChoice, CompactionReason, Draft, MessageKey, Patch, Stamping, SummaryAid,
};
use crate::ports::views::{self, ForkRow, Overview, RolloverState};
use crate::ports::{Imports, Job, Outcome, Ticket};
use crate::session::{Call, Stamp};

thread_local! {
    static ENGINE: RefCell<Option<Rc<Engine>>> = const { RefCell::new(None) };
}

/// Acts, then runs whatever that has made ready.
fn with<T>(act: impl FnOnce(&Rc<Engine>) -> T) -> T {
    let engine = ENGINE.with_borrow(Clone::clone).expect("hooks.open comes first");
    engine.shelf.behind.set(true);
    let value = act(&engine);
    engine.jobs.advance();
    value
}

fn call(id: String, name: String, arguments: &[u8]) -> Call {
    Call { id, name, arguments: rmp_serde::from_slice(arguments).unwrap_or_default() }
}

struct Component;

#[cfg(target_arch = "wasm32")]
crate::wit::export!(Component with_types_in crate::wit);

impl hooks::Guest for Component {
    fn open(cwd: String, home: String, may_start_runs: bool) {
        ENGINE.set(Some(Engine::open(Rc::new(Imports), &cwd, &home, may_start_runs)));
        with(|_| ())
    }

    fn branch_changed() {
        with(|engine| engine.branch_changed())
    }

    fn run_starts(from_user: bool) -> Option<String> {
        with(|engine| engine.run_starts(from_user))
    }

    fn stamp(arrival: Arrival) -> Option<Stamping> {
        with(|engine| engine.stamp(arrival))
    }

    fn result_arrives(call_id: String, text: String, nested_calls: Vec<u8>) {
        with(|engine| engine.result_arrives(&call_id, &text, &nested_calls))
    }

    fn compaction_aid(messages: Vec<MessageKey>) -> SummaryAid {
        with(|engine| engine.compaction_aid(&messages))
    }

    fn branch_summary_edits() -> Vec<Draft> {
        with(|engine| engine.branch_summary_edits())
    }

    fn request_starts() -> bool {
        with(|engine| engine.request_starts())
    }

    fn patch_request(messages: Vec<MessageKey>) -> Vec<Patch> {
        with(|engine| engine.patch_request(&messages))
    }

    fn place_anchor(outline: Vec<u8>, anchor: Option<u32>) -> Option<AnchorMove> {
        let outline: Vec<_> = rmp_serde::from_slice(&outline).ok()?;
        with(|engine| engine.place_anchor(&outline, anchor.map(Stamp)))
    }

    fn response_ends(has_thinking: bool) -> bool {
        with(|engine| engine.response_ends(has_thinking))
    }

    fn tool_starts(job: Job, call_id: String, name: String, arguments: Vec<u8>) {
        with(|engine| engine.tool_starts(job, &call(call_id, name, &arguments)))
    }

    fn tool_ends(job: Job, call_id: String) {
        with(|engine| engine.tool_ends(job, &call_id))
    }

    fn call_tool(job: Job, call_id: String, name: String, arguments: Vec<u8>) {
        with(|engine| engine.call_tool(job, call(call_id, name, &arguments)))
    }

    fn turn_ends(aborted: bool) -> Vec<Draft> {
        with(|engine| engine.turn_ends(aborted))
    }

    fn run_settles() {
        with(|engine| engine.run_settles())
    }

    fn compaction_starts(reason: CompactionReason) -> CompactionChoice {
        with(|engine| engine.compaction_starts(reason))
    }

    fn compacted(_run_goes_on: bool) {
        with(|engine| engine.compacted())
    }

    fn compaction_failed() {
        with(|engine| engine.rollover.compaction_ended())
    }

    fn resume(ticket: Ticket, outcome: Outcome) {
        with(|engine| engine.jobs.resume(ticket, outcome))
    }

    fn cancel(job: Job) {
        with(|engine| engine.jobs.cancel(job))
    }
}

impl views::Guest for Component {
    fn status() -> Option<String> {
        with(|engine| engine.status())
    }

    fn episodes() -> Overview {
        with(|engine| engine.episodes())
    }

    fn folded_calls() -> Vec<String> {
        with(|engine| engine.folded_calls())
    }

    fn forks() -> Vec<ForkRow> {
        with(|engine| engine.forks())
    }

    fn transcript(handle: String) -> Result<String, String> {
        with(|engine| engine.transcript(&handle))
    }

    fn search(job: Job, query: String) {
        with(|engine| engine.search(job, query))
    }

    fn fold(since: String) -> Result<String, String> {
        with(|engine| engine.request_fold(&since))
    }

    fn unfold(handle: String) -> Result<String, String> {
        with(|engine| engine.unfold(&handle))
    }

    fn auto_fold(on_or_off: String) -> Result<String, String> {
        with(|engine| engine.switch_auto_fold(&on_or_off))
    }

    fn set_rollover(enabled: bool) -> Result<String, String> {
        with(|engine| engine.rollover.set(enabled))
    }

    fn rollover() -> RolloverState {
        with(|engine| engine.rollover.state())
    }

    fn reload_rollover() {
        with(|engine| engine.rollover.reload())
    }
}
