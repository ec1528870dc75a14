//! Declares our tools from `text/tools.json`, and asks the host who has which name.

use serde_json::Value;

use crate::ports::{Definition, Host};
use crate::settings::Settings;

/// Those of the names that another extension has registered.
pub fn taken(host: &dyn Host, names: &[&str]) -> Vec<String> {
    host.registered()
        .into_iter()
        .filter(|tool| !tool.ours && names.contains(&tool.name.as_str()))
        .map(|tool| tool.name)
        .collect()
}

/// Those of the names that are ours and that the model has.
pub fn offered(host: &dyn Host, names: &[&str]) -> Vec<String> {
    let ours = host
        .registered()
        .into_iter()
        .filter(|tool| tool.ours && tool.active);
    ours.map(|tool| tool.name)
        .filter(|name| names.contains(&name.as_str()))
        .collect()
}

pub fn declare(host: &dyn Host, names: &[&str]) {
    let (settings, _) = Settings::unpack(&host.settings());
    let mut tools: Value =
        serde_json::from_str(include_str!("../text/tools.json")).expect("tools.json is JSON");
    if settings.recall_project {
        let recall = &mut tools["recall"];
        recall["parameters"]["properties"]["scope"] = recall["scope"].take();
    }
    for &name in names {
        let tool = &tools[name];
        host.declare(&Definition {
            name: name.to_owned(),
            description: tool["description"].as_str().unwrap_or_default().to_owned(),
            parameters: tool["parameters"].to_string(),
            model_only: tool["modelOnly"] == true,
        });
    }
}
