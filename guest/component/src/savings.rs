//! The `savings` export. It calls none of our imports.

use pleat_core::ports::{ListPrices, ModelInfo, Terms};
use pleat_core::recorded::Report;

use crate::Component;
use crate::wit::exports::pleat::core::savings as wit;

impl wit::Guest for Component {
    fn estimate(
        file: String,
        bytes: Vec<u8>,
        catalogue: Vec<wit::ListedModel>,
        cwd: Option<String>,
    ) -> Result<Option<String>, String> {
        let catalogue: Vec<ModelInfo> = catalogue.into_iter().map(Into::into).collect();
        let estimate = pleat_replay::estimate(file, bytes, &catalogue, cwd.as_deref())
            .map_err(|cause| cause.to_string())?;
        Ok(estimate.map(|estimate| estimate.json()))
    }

    fn report(estimates: Vec<String>) -> Result<wit::Findings, String> {
        let report = Report::from_json(&estimates).map_err(|cause| cause.to_string())?;
        Ok(wit::Findings {
            text: report.text(),
            json: report.json(),
        })
    }
}

impl From<wit::ListedModel> for ModelInfo {
    fn from(model: wit::ListedModel) -> Self {
        Self {
            provider: model.provider,
            id: model.id,
            base_url: model.base_url,
            window: model.window,
            prices: ListPrices {
                input: model.input,
                cache_read: model.cache_read,
                cache_write: model.cache_write,
            },
            terms: Terms {
                output: model.output,
                ..Terms::default()
            },
            ..Self::default()
        }
    }
}
