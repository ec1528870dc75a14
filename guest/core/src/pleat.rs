//! The way in: one [`Pleat`] serves one session.

mod browse;
mod project;

use std::rc::Rc;

use crate::engine::Engine;
use crate::error::Result;
use crate::fold::policy::Tuning;
use crate::fold::policy::need::Forecast;
use crate::hooks::{
    AnchorMove, Arrival, CompactionChoice, CompactionReason, Draft, MessageKey, OutlineBlock,
    Patch, RunCause, Stamping, SummaryAid, TurnEnd,
};
use crate::ports::{Host, JobId, Outcome, Ticket};
use crate::session::{Call, Stamp};
use crate::views::{ForkRow, Overview, RolloverState};

/// Where and how a session runs.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The working directory.
    pub cwd: String,
    /// What `~` stands for.
    pub home: String,
    /// An interrupted rollover may continue by itself.
    pub may_start_runs: bool,
    /// The constants of the fold policy.
    pub tuning: Tuning,
}

/// A session's archive, driven by the agent's loop. The crate's page gives the order of calls.
pub struct Pleat {
    engine: Rc<Engine>,
}

/// The agent's life.
impl Pleat {
    /// Rebuilds everything from the session log, and declares our tools.
    pub fn open(host: Rc<dyn Host>, options: Options) -> Self {
        let pleat = Self {
            engine: Engine::open(host, options),
        };
        pleat.enter(|_| ());
        pleat
    }

    /// Acts on the log as it is now, then runs whatever that has made ready.
    fn enter<T>(&self, act: impl FnOnce(&Rc<Engine>) -> T) -> T {
        self.engine.archive.host_had_control();
        let value = act(&self.engine);
        self.engine.runtime.jobs.advance();
        value
    }

    /// For fitting the models of need: at each auto-fold, the watcher gets what they were asked.
    pub fn watch_forecasts(&self, watcher: impl Fn(Forecast) + 'static) {
        self.engine.watch_forecasts(Box::new(watcher));
    }

    /// The leaf moved to another branch.
    pub fn branch_changed(&self) {
        self.enter(|engine| engine.branch_changed());
    }

    /// Returns our section of the system prompt.
    pub fn run_starts(&self, cause: RunCause) -> Option<String> {
        self.enter(|engine| engine.run_starts(cause))
    }

    /// Optional, just before [`Self::stamp`] for a result that is no error. It lets the core tell
    /// a file's text from other output. `nested_calls` is pi's list of them, as MessagePack.
    pub fn result_arrives(&self, call_id: &str, text: &str, nested_calls: &[u8]) {
        self.enter(|engine| engine.result_arrives(call_id, text, nested_calls));
    }

    /// None leaves the message as it is.
    pub fn stamp(&self, arrival: &Arrival) -> Option<Stamping> {
        self.enter(|engine| engine.stamp(arrival))
    }

    /// In place of [`Self::stamp`], for a prompt that is to be stored as it was typed. The blocks are
    /// in the mark's `suffix`, and the host adds them to the prompt in every request.
    pub fn mark_prompt(&self, text: &str) -> Option<Stamping> {
        self.enter(|engine| engine.mark_prompt(text))
    }

    /// A response's last text without the stamps and records that the model made up at its end.
    /// None if there are none.
    pub fn trim_reply(&self, text: &str) -> Option<String> {
        self.enter(|engine| engine.trim_reply(text))
    }

    /// The host draws each fold from its entry, so from now on none is announced.
    pub fn host_draws_folds(&self) {
        self.enter(|engine| engine.host_draws_folds());
    }

    /// What the transcript says of an auto-fold on the active branch.
    pub fn auto_fold_line(&self, handle: &str) -> Option<String> {
        self.enter(|engine| engine.auto_fold_line(handle))
    }

    /// Before every request; this is when auto-fold acts. True if the stored edits lag behind, so
    /// that [`Self::patch_request`] is needed.
    pub fn request_starts(&self) -> bool {
        self.enter(|engine| engine.request_starts())
    }

    /// Brings one request's messages into line with the view.
    pub fn patch_request(&self, messages: &[MessageKey]) -> Vec<Patch> {
        self.enter(|engine| engine.patch_request(messages))
    }

    /// Chooses a block for one more cache breakpoint. `side_anchor` is the one that
    /// [`Model::complete`](crate::ports::Model::complete) got, and none for the session's requests.
    pub fn place_anchor(
        &self,
        outline: &[OutlineBlock],
        side_anchor: Option<u32>,
    ) -> Option<AnchorMove> {
        self.enter(|engine| engine.place_anchor(outline, side_anchor.map(Stamp)))
    }

    /// Optional, in place of that for a payload of OpenAI's Responses API to the model `model_id`:
    /// the blocks that get an explicit breakpoint.
    pub fn place_breakpoints(&self, outline: &[OutlineBlock], model_id: &str) -> Vec<u32> {
        self.enter(|engine| engine.place_breakpoints(outline, model_id))
    }

    /// A response is complete, and about to be stored. True asks for [`Self::turn_ends`].
    pub fn response_ends(&self, has_thinking: bool) -> bool {
        self.enter(|engine| engine.response_ends(has_thinking))
    }

    /// Any tool is about to run. It waits until the job finishes.
    pub fn tool_starts(&self, job: JobId, call: &Call) {
        self.enter(|engine| engine.tool_starts(job, call));
    }

    /// Any tool has run. Its result waits until the job finishes.
    pub fn tool_ends(&self, job: JobId, call_id: &str) {
        self.enter(|engine| engine.tool_ends(job, call_id));
    }

    /// Runs one of our tools. The job finishes with its result.
    pub fn call_tool(&self, job: JobId, call: Call) {
        self.enter(|engine| engine.call_tool(job, call));
    }

    /// Returns entries to append in order. Any prefix of them leaves a valid session.
    pub fn turn_ends(&self, end: TurnEnd) -> Vec<Draft> {
        self.enter(|engine| engine.turn_ends(end))
    }

    /// The agent is idle.
    pub fn run_settles(&self) {
        self.enter(|engine| engine.run_settles());
    }

    /// The host is about to compact.
    pub fn compaction_starts(&self, reason: CompactionReason) -> CompactionChoice {
        self.enter(|engine| engine.compaction_starts(reason))
    }

    /// Optional, with the messages that are about to be summarised.
    pub fn compaction_aid(&self, messages: &[MessageKey]) -> SummaryAid {
        self.enter(|engine| engine.compaction_aid(messages))
    }

    /// Optional, before the branch is summarised: edits for the summariser alone.
    pub fn branch_summary_edits(&self) -> Vec<Draft> {
        self.enter(|engine| engine.branch_summary_edits())
    }

    /// A compaction has been stored.
    pub fn compacted(&self) {
        self.enter(|engine| engine.compacted());
    }

    /// It has not.
    pub fn compaction_failed(&self) {
        self.enter(|engine| engine.rollover.compaction_ended());
    }

    /// The work behind a ticket has ended.
    pub fn resume(&self, ticket: Ticket, outcome: Outcome) {
        self.enter(|engine| engine.runtime.jobs.resume(ticket, outcome));
    }

    /// Stops a job early. It still finishes.
    pub fn cancel(&self, job: JobId) {
        self.enter(|engine| engine.runtime.jobs.cancel(job));
    }
}

/// What the user can see and command. A command returns what to tell them.
impl Pleat {
    /// The footer's text.
    pub fn status(&self) -> Option<String> {
        self.enter(|engine| engine.status())
    }

    /// The window and the archive.
    pub fn episodes(&self) -> Overview {
        self.enter(|engine| engine.episodes())
    }

    /// Ids of the tool calls that are folded away in the current window.
    pub fn folded_calls(&self) -> Vec<String> {
        self.enter(|engine| engine.folded_calls())
    }

    /// The forks of this branch, oldest first.
    pub fn forks(&self) -> Vec<ForkRow> {
        self.enter(|engine| engine.forks())
    }

    /// A thread as text, with long messages cut.
    pub fn transcript(&self, handle: &str) -> Result<String> {
        self.enter(|engine| engine.transcript(handle))
    }

    /// Searches the archive. The job finishes with the matches as text.
    pub fn search(&self, job: JobId, query: String) {
        self.enter(|engine| engine.search(job, query));
    }

    /// `/fold`: asks the model to fold, from a stamp unless that is empty.
    pub fn request_fold(&self, since: &str) -> Result<String> {
        self.enter(|engine| engine.request_fold(since))
    }

    /// `/pin`.
    pub fn pin(&self, stamp: &str) -> Result<String> {
        self.enter(|engine| engine.pin(stamp))
    }

    /// `/unpin`.
    pub fn unpin(&self, stamp: &str) -> Result<String> {
        self.enter(|engine| engine.unpin(stamp))
    }

    /// Why nothing is being folded, or what the next fold waits for.
    pub fn next_fold(&self) -> String {
        self.enter(|engine| engine.next_fold())
    }

    /// Says so if that unfold would overflow the window.
    pub fn unfold_warning(&self, handle: &str) -> Option<String> {
        self.enter(|engine| engine.unfold_warning(handle))
    }

    /// `/unfold`, with a handle or `all`. One that would overflow the window needs `anyway` after that.
    pub fn unfold(&self, handle: &str) -> Result<String> {
        self.enter(|engine| engine.unfold(handle))
    }

    /// `/autofold`.
    pub fn switch_auto_fold(&self, on_or_off: &str) -> Result<String> {
        self.enter(|engine| engine.switch_auto_fold(on_or_off))
    }

    /// Saves the rollover setting, and applies it.
    pub fn set_rollover(&self, enabled: bool) -> Result<String> {
        self.enter(|engine| engine.rollover.set(enabled))
    }

    /// The state of that setting.
    pub fn rollover(&self) -> RolloverState {
        self.enter(|engine| engine.rollover.state())
    }

    /// Another session of this process has saved it.
    pub fn reload_rollover(&self) {
        self.enter(|engine| engine.rollover.reload());
    }
}
