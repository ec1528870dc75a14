//! The file that turns rollover on.

use serde_json::{Map, Value};

use crate::ports::{Host, PortError};
use crate::text;

pub const FILE: &str = "pi-context-management.json";

fn read(host: &dyn Host) -> Result<Map<String, Value>, String> {
    let broken = |cause: String| say!("config-broken", path = host.config_path(FILE), cause);
    let text = match host.read_config(FILE) {
        Err(PortError::NotFound | PortError::Unavailable) => return Ok(Map::new()),
        read => read.map_err(|error| broken(crate::error::cause(&error)))?,
    };
    let values: Map<String, Value> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| broken(error.to_string()))?;
    match values.iter().find(|(key, value)| {
        key.trim().eq_ignore_ascii_case("enabled") && (*key != "enabled" || !value.is_boolean())
    }) {
        Some((key, value)) => Err(broken(say!(
            "config-not-flag",
            key,
            value = text::one_line(&value.to_string(), 40)
        ))),
        None => Ok(values),
    }
}

pub fn load(host: &dyn Host) -> Result<bool, String> {
    Ok(read(host)?
        .get("enabled")
        .is_some_and(|enabled| enabled == true))
}

/// Keeps every other key. A broken file is left as it is.
pub fn save(host: &dyn Host, enabled: bool) -> Result<(), String> {
    let mut values = read(host)?;
    values.insert("enabled".into(), enabled.into());
    host.write_config(FILE, &format!("{:#}\n", Value::Object(values)))
        .map_err(|error| say!("not-saved", cause = crate::error::cause(&error)))
}
