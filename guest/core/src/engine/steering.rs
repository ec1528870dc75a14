//! How the user corrects what the model sees, and learns what auto-fold will do.

use super::Engine;
use crate::error::{Error, Refusal, Result};
use crate::fold::policy::Reason;
use crate::fold::{pin, unfold};
use crate::session::{Record, Stamp};
use crate::wording::{count, round};

impl Engine {
    pub fn pin(&self, typed: &str) -> Result<String> {
        self.refresh();
        let done = pin::pin(
            &mut self.archive.active_mut(),
            Stamp::parse(typed)?,
            self.setup().usable(),
        )?;
        self.view_was_steered();
        Ok(done)
    }

    pub fn unpin(&self, typed: &str) -> Result<String> {
        let done = pin::unpin(&mut self.archive.active_mut(), Stamp::parse(typed)?)?;
        self.view_was_steered();
        Ok(done)
    }

    pub fn unfold(&self, typed: &str) -> Result<String> {
        self.refresh();
        let done = unfold::Request::parse(typed)?
            .unfold(&mut self.archive.active_mut(), self.setup().usable())?;
        self.view_was_steered();
        Ok(done)
    }

    /// Any other refusal is left for the unfold itself to give.
    pub fn unfold_warning(&self, typed: &str) -> Option<String> {
        self.refresh();
        let request = unfold::Request::parse(typed).ok()?;
        let error = request
            .check_room(&mut self.archive.active_mut(), self.setup().usable())
            .err()?;
        matches!(error, Error::Refused(Refusal::Overflow { .. })).then(|| error.to_string())
    }

    fn view_was_steered(&self) {
        self.auto_fold.borrow_mut().forget();
        self.delivery.borrow_mut().trust_again();
        self.runtime.host.redraw();
    }

    /// pi takes no edit behind a compaction, so a pin that lies there is quoted instead.
    pub(super) fn quote_lost_pins(&self) {
        let lost = self.archive.active().unquoted_pins();
        for at in lost {
            let id = self.archive.active().id_of(at);
            if let Err(error) = self.archive.append(&Record::PinQuote { id }) {
                self.runtime.warn_once(error.to_string());
            }
        }
    }

    /// One line on why nothing is being folded, or what the next fold waits for.
    pub fn next_fold(&self) -> String {
        let setup = self.setup();
        if !setup.settings.auto_fold {
            return say!("auto-fold-disabled");
        } else if self.archive.active().log().is_auto_fold_paused() {
            return say!("auto-fold-paused");
        }
        let Some(situation) = self.situation(&setup).filter(|_| self.may_auto_fold()) else {
            return say!("next-fold-no-recall");
        };
        let gauge = situation.gauge(&mut self.archive.active_mut());
        let auto_fold = self.auto_fold.borrow();
        let tuning = auto_fold.tuning();
        let context = round(gauge.context);
        match auto_fold.objection(&self.archive.active(), &gauge) {
            None => say!("next-fold-due"),
            Some(Reason::FreeModel) => say!(
                "next-fold-free",
                filling = round((tuning.filling * f64::from(gauge.usable)) as u32)
            ),
            Some(Reason::ShortSession) => say!(
                "next-fold-short",
                tokens = round(gauge.start.unwrap_or(tuning.short_session_tokens)),
                responses = tuning.short_session_responses,
                context,
                so_far = gauge.responses
            ),
            Some(Reason::BelowStart(tokens)) => {
                say!("next-fold-below-start", tokens = round(tokens), context)
            }
            Some(Reason::TooLittle) => {
                say!("next-fold-too-little", tokens = round(tuning.least_saving))
            }
            Some(Reason::TooOften) => say!(
                "next-fold-too-often",
                folds = count(gauge.folds as usize, "fold"),
                responses = gauge.all_responses
            ),
            Some(Reason::WouldNotRepay) => say!("next-fold-would-not-repay"),
        }
    }
}
