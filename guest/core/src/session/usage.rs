//! Tokens and cost in pi's shape. Any number in it can be added up, whether we know it or not.

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Debug, Serialize)]
pub struct Usage(Value);

impl Default for Usage {
    fn default() -> Self {
        let cost = json!({ "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0 });
        Self(
            json!({ "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": cost }),
        )
    }
}

impl Usage {
    pub(super) fn from_json(usage: Value) -> Self {
        Self(usage)
    }

    pub fn to_json_text(&self) -> String {
        self.0.to_string()
    }

    pub fn add(&mut self, more: &Self) {
        add(&mut self.0, &more.0);
    }

    pub fn tokens(&self) -> u64 {
        self.0["totalTokens"].as_f64().unwrap_or(0.0) as u64
    }

    pub fn dollars(&self) -> f64 {
        self.0["cost"]["total"].as_f64().unwrap_or(0.0)
    }
}

fn add(total: &mut Value, more: &Value) {
    match more {
        Value::Object(fields) if total.is_object() || total.is_null() => {
            for (key, value) in fields {
                add(&mut total[key], value);
            }
        }
        Value::Number(number) => {
            *total = (total.as_f64().unwrap_or(0.0) + number.as_f64().unwrap_or(0.0)).into()
        }
        _ => {}
    }
}
