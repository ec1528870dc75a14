//! Which models bind their thinking to all that precedes it.

/// Models of these makers speak Anthropic's protocol, and want their reasoning back as it was.
const OTHER_MAKERS: [&str; 8] = [
    "kimi", "deepseek", "minimax", "glm", "qwen", "mimo", "gpt", "nova",
];

const BEDROCK: &str = "bedrock-converse-stream";

pub fn speaks_anthropic(api: &str) -> bool {
    api == "anthropic-messages" || api == BEDROCK
}

/// True for the Claude models on which pi asks for binding controls, on any route. A model of
/// unknown age counts as binding: missing thinking costs little, and invalid thinking stops a session.
pub fn is_bound_thinking(api: &str, model: &str) -> bool {
    let model = model.to_ascii_lowercase();
    let Some((_, name)) = model.split_once("claude") else {
        return speaks_anthropic(api) && !OTHER_MAKERS.iter().any(|maker| model.contains(maker));
    };
    let first_binding = if api == BEDROCK {
        (4, 7)
    } else if name.contains("opus") {
        (5, 0)
    } else {
        (5, 1)
    };
    version(name).is_none_or(|version| version >= first_binding)
}

/// Major and minor, from `-haiku-4-5-20251001`, `-opus-4.8` or `-3-7-sonnet`.
fn version(name: &str) -> Option<(u8, u8)> {
    let words = name.split(['-', '.', ':', '@', '_']);
    let mut numbers = words
        .map(|word| word.parse::<u8>().ok())
        .skip_while(Option::is_none);
    let major = numbers.next()??;
    Some((major, numbers.next().flatten().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_recent_claude_models_bind() {
        let direct = |model| is_bound_thinking("anthropic-messages", model);
        for model in [
            "claude-opus-5",
            "claude-sonnet-5-5",
            "claude-fable-latest",
            "house-model",
        ] {
            assert!(direct(model), "{model}");
        }
        for model in [
            "claude-haiku-4-5-20251001",
            "claude-sonnet-4-20250514",
            "claude-3-7-sonnet",
            "kimi-k3",
        ] {
            assert!(!direct(model), "{model}");
        }
        assert!(is_bound_thinking(BEDROCK, "us.anthropic.claude-opus-4-7"));
        assert!(!is_bound_thinking(BEDROCK, "anthropic.claude-opus-4-6-v1"));
        assert!(is_bound_thinking(
            "openai-completions",
            "anthropic/claude-haiku-5.5"
        ));
    }
}
