//! The file that turns rollover on.

use serde_json::{Map, Value};

use crate::error::{ConfigFault, Fault, Result};
use crate::ports::{Host, PortError};

pub const FILE: &str = "pi-context-management.json";

fn read(host: &dyn Host) -> Result<Map<String, Value>> {
    let broken = |cause| Fault::BrokenConfig {
        path: host.config_path(FILE),
        cause,
    };
    let text = match host.read_config(FILE) {
        Err(PortError::NotFound | PortError::Unavailable) => return Ok(Map::new()),
        read => read.map_err(|error| broken(ConfigFault::Unreadable(error)))?,
    };
    let parsed = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    let values: Map<String, Value> =
        parsed.map_err(|error| broken(ConfigFault::NotJson(error.to_string())))?;
    for (key, value) in &values {
        if key.trim().eq_ignore_ascii_case("enabled") && (key != "enabled" || !value.is_boolean()) {
            return Err(broken(ConfigFault::NotAFlag {
                key: key.clone(),
                value: value.to_string(),
            })
            .into());
        }
    }
    Ok(values)
}

pub fn load(host: &dyn Host) -> Result<bool> {
    Ok(read(host)?
        .get("enabled")
        .is_some_and(|enabled| enabled == true))
}

/// Keeps every other key. A broken file is left as it is.
pub fn save(host: &dyn Host, enabled: bool) -> Result<()> {
    let mut values = read(host)?;
    values.insert("enabled".into(), enabled.into());
    let text = format!("{:#}\n", Value::Object(values));
    Ok(host.write_config(FILE, &text).map_err(Fault::NotSaved)?)
}
