//! What the host has set up for the current run.

use std::rc::Rc;

use crate::ports::{ModelInfo, Terms};
use crate::runtime::Runtime;
use crate::settings::Settings;
use crate::{toolbox, wording};

const TOOLS: [&str; 4] = ["fold", "recall", "ask", "fork"];

/// Read as a run starts, and when its prompt changes.
#[derive(Clone)]
pub struct Setup {
    pub settings: Rc<Settings>,
    /// Which of our tools the model has.
    pub offered: Vec<String>,
    pub model: Option<ModelInfo>,
}

pub fn declare_tools(runtime: &Runtime) {
    let taken = toolbox::taken(&*runtime.host, &TOOLS);
    // Without our `recall`, nothing that the other three archive could be found again.
    let is_lost = |name: &&str| taken.iter().any(|taken| taken == name || taken == "recall");
    let (lost, free): (Vec<&str>, Vec<&str>) = TOOLS.into_iter().partition(is_lost);
    toolbox::declare(&*runtime.host, &free);
    if !taken.is_empty() {
        runtime.warn_once(say!(
            "tool-clash",
            taken = wording::list(&taken, 4),
            lost = wording::list(&lost, 4)
        ));
    }
}

/// The host's model, with the terms that came along with its settings.
fn current_model(runtime: &Runtime, packed_settings: &[u8]) -> Option<ModelInfo> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Sent {
        answering_model: Option<Terms>,
    }
    let mut model = runtime.host.current()?;
    if packed_settings.is_empty() {
        return Some(model);
    }
    match rmp_serde::from_slice::<Sent>(packed_settings) {
        Ok(sent) => model.terms = sent.answering_model.unwrap_or(model.terms),
        Err(cause) => runtime.warn_once(say!("settings-unreadable", cause)),
    }
    Some(model)
}

impl Setup {
    pub fn read(runtime: &Runtime) -> Self {
        let host = &*runtime.host;
        let packed = host.settings();
        let (settings, complaints) = Settings::unpack(&packed);
        for complaint in complaints {
            runtime.warn_once(complaint);
        }
        Self {
            settings: settings.into(),
            offered: toolbox::offered(host, &TOOLS),
            model: current_model(runtime, &packed),
        }
    }

    pub fn offers(&self, name: &str) -> bool {
        self.offered.iter().any(|offered| offered == name)
    }

    /// The context size at which pi compacts.
    pub fn usable(&self) -> Option<u32> {
        self.model
            .as_ref()
            .map(|model| self.settings.usable_window(model))
    }

    /// Our section of the system prompt.
    pub fn section(&self) -> Option<String> {
        let section = wording::lines([
            self.offers("recall").then(|| say!("section-archive")),
            self.offers("fold").then(|| say!("section-fold")),
            self.offers("fork").then(|| say!("section-fork")),
        ]);
        (!section.is_empty()).then_some(section)
    }
}
