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
