//! What the user is shown. No text here holds terminal controls.

/// One kind of content in the window.
#[derive(Clone, Debug, PartialEq)]
pub struct Share {
    /// Its name.
    pub label: String,
    /// Its size.
    pub tokens: u32,
}

/// A thread in a list.
#[derive(Clone, Debug, PartialEq)]
pub struct ThreadRow {
    /// Such as `ep-1a2b3c4d`.
    pub handle: String,
    /// Its range and size.
    pub summary: String,
    /// What it was about.
    pub title: String,
}

/// The window and the archive.
#[derive(Clone, Debug, PartialEq)]
pub struct Overview {
    /// How full the window is.
    pub heading: String,
    /// What fills it.
    pub shares: Vec<Share>,
    /// What folding has saved.
    pub savings: String,
    /// Newest first.
    pub threads: Vec<ThreadRow>,
    /// All of the above, for hosts that do not draw.
    pub plain: String,
}

/// A fork in a list.
#[derive(Clone, Debug, PartialEq)]
pub struct ForkRow {
    /// Such as `fk-1a2b3c4d`.
    pub handle: String,
    /// What it was asked to do.
    pub task: String,
    /// It has not ended.
    pub running: bool,
    /// Its turn and current tool, or how it ended.
    pub activity: String,
    /// In milliseconds since 1970.
    pub started: f64,
}

/// The switch for rollover.
#[derive(Clone, Debug, PartialEq)]
pub struct RolloverState {
    /// The setting.
    pub enabled: bool,
    /// The state in words.
    pub description: String,
}

/// A list that the user can page through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shelf {
    /// What the model gets now, in its order.
    Context,
    /// Newest first, like all below but the hits.
    Threads,
    /// The threads that can be unfolded.
    Folds,
    /// Prompts and results, in view or not.
    Messages,
    /// Those of them that are pinned.
    Pins,
    /// Rollover's notes.
    Notes,
    /// Of the last search, best first.
    Hits,
}

/// One entry of a shelf.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// What opens it.
    pub target: String,
    /// What it is.
    pub label: String,
    /// What it says.
    pub text: String,
    /// A second line, or nothing.
    pub detail: String,
    /// Its tokens in words, or nothing.
    pub size: String,
    /// As the log has it: ISO 8601.
    pub time: Option<String>,
    /// What pins it.
    pub stamp: Option<String>,
    /// It is pinned now.
    pub pinned: bool,
    /// The handle that unfolds it.
    pub fold: Option<String>,
}

/// A part of a shelf.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    /// Of the whole shelf.
    pub total: u32,
    /// Those that were asked for.
    pub items: Vec<Item>,
    /// What to say if the shelf is empty.
    pub if_empty: String,
}

/// The state of the window.
#[derive(Clone, Debug, PartialEq)]
pub struct Gauge {
    /// How full it is.
    pub heading: String,
    /// What fills it.
    pub shares: Vec<Share>,
    /// Why nothing is folded, or what brings the next fold.
    pub next_fold: String,
    /// All of the above, for hosts that do not draw.
    pub plain: String,
}

/// A text to read.
#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    /// What it is.
    pub title: String,
    /// Very long lines are broken.
    pub text: String,
    /// The line to show, from 0.
    pub line: Option<u32>,
}

/// A match in a session file.
#[derive(Clone, Debug, PartialEq)]
pub struct ProjectHit {
    /// As it was offered.
    pub file: String,
    /// The session's name, or else its first prompt.
    pub session: String,
    /// ISO 8601, or empty.
    pub time: String,
    /// The prompt that the work was for.
    pub prompt: String,
    /// Names the session and the branch.
    pub handle: crate::Handle,
    /// Reads it back on that branch.
    pub stamp: crate::Stamp,
    /// It is not on the session's active branch.
    pub is_on_left_branch: bool,
    /// Such as `user` or `bash`.
    pub speaker: String,
    /// The line's number in its text, from 1.
    pub line: u32,
    /// The line, cut around the match if it is long.
    pub excerpt: String,
}

/// What a search across sessions came to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProjectFindings {
    /// The best first, or for lines those of the newest session.
    pub hits: Vec<ProjectHit>,
    /// A line for each file that could not be read whole.
    pub skipped: Vec<String>,
    /// How many of the oldest files found no room in memory.
    pub unsearched: usize,
}
