//! When auto-fold gets its turn, and what the user is told of it.

use super::{Engine, Setup};
use crate::archive::{Branch, Thread, ThreadKind};
use crate::fold::auto::{Situation, Verdict};
use crate::fold::policy::Pressure;
use crate::ports::Level;
use crate::{anchor, cache, text, toolbox, wording};

impl Engine {
    /// None if auto-fold is off, or has no model to work for.
    pub(super) fn situation<'a>(&self, setup: &'a Setup) -> Option<Situation<'a>> {
        let model = setup.model.as_ref().filter(|_| setup.settings.auto_fold)?;
        Some(Situation {
            model,
            settings: &setup.settings,
            inherited: 0,
            cache_is_cold: self.is_cache_cold(),
        })
    }

    /// The model is asked for anew, since the user may have changed it within the run.
    fn is_cache_cold(&self) -> bool {
        let host = &self.runtime.host;
        host.current()
            .is_some_and(|model| cache::is_cold(self.archive.active().log(), &model, host.now()))
    }

    /// pi decides to compact before it asks us about the next request, so near the limit we look earlier.
    pub(super) fn is_filling(&self, arriving_bytes: usize) -> bool {
        let setup = self.setup();
        let Some(situation) = self.situation(&setup) else {
            return false;
        };
        let mut gauge = situation.gauge(&mut self.archive.active_mut());
        gauge.context += text::tokens(arriving_bytes);
        gauge.pressure(self.auto_fold.borrow().tuning()) == Pressure::Filling
    }

    pub fn place_breakpoints(&self, outline: &anchor::Outline, model_id: &str) -> Vec<u32> {
        // Read anew, since the model may have changed within the run, and any other refuses them.
        let takes_them = Setup::read(&self.runtime).model.is_some_and(|model| {
            model.id == model_id && model.terms.exact_breakpoints && !model.subscription
        });
        if !takes_them {
            return Vec::new();
        }
        anchor::exact_breakpoints(&self.archive.active(), outline)
    }

    pub(super) fn may_auto_fold(&self) -> bool {
        !self.archive.active().log().is_auto_fold_paused()
            && !toolbox::offered(&*self.runtime.host, &["recall"]).is_empty()
    }

    pub(super) fn consider_auto_fold(&self) {
        let setup = self.setup();
        let Some(situation) = self.situation(&setup) else {
            return;
        };
        let verdict = self
            .auto_fold
            .borrow_mut()
            .consider(&self.foldable(), &situation, || self.may_auto_fold());
        match verdict {
            Ok(Verdict::Folded) => {
                self.delivery.borrow_mut().trust_again();
                self.announce_fold();
            }
            Ok(Verdict::Waits(_) | Verdict::Forbidden) => {}
            Err(cause) => self.runtime.warn_once(say!("auto-fold-failed", cause)),
        }
    }

    pub fn host_draws_folds(&self) {
        self.host_draws_folds.set(true);
    }

    pub(super) fn announce(&self, fold_line: &str) {
        if !self.host_draws_folds.get() {
            self.runtime.host.notify(Level::Info, fold_line);
        }
    }

    fn announce_fold(&self) {
        let latest = auto_folds(&self.archive.active())
            .last()
            .map(|thread| thread.handle);
        if let Some(line) = latest.and_then(|handle| self.auto_fold_line(&handle.to_string())) {
            self.announce(&line);
        }
        self.runtime.host.redraw();
    }

    /// The first on a branch also says what auto-fold is.
    pub fn auto_fold_line(&self, handle: &str) -> Option<String> {
        let branch = self.archive.active();
        let (earlier, thread) = auto_folds(&branch)
            .enumerate()
            .find(|(_, thread)| thread.handle.to_string() == handle)?;
        let line = say!(
            "auto-folded",
            handle,
            range = thread.range(),
            tokens = wording::round(thread.about.tokens)
        );
        Some(if earlier == 0 {
            say!("auto-folded-first", line, handle)
        } else {
            line
        })
    }
}

fn auto_folds(branch: &Branch) -> impl Iterator<Item = &Thread> {
    let threads = branch.threads().iter();
    threads.filter(|thread| thread.kind == ThreadKind::AutoFold)
}
