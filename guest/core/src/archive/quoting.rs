//! How quoted passages are shown: each under its source, in a fence that its text cannot close.

use crate::session::Quote;

/// How every record of ours begins. A line that holds it is never quoted.
pub const RECORD_MARK: &str = "[pleat:";

/// What stands in a result in place of its output.
pub fn passages(quotes: &[Quote]) -> String {
    if quotes.is_empty() {
        return say!("archived");
    }
    let mut lines = Vec::new();
    for group in quotes.chunk_by(|a, b| a.file == b.file && a.checked == b.checked) {
        lines.push(match &group[0].file {
            Some(file) if group[0].checked => say!("passages-checked", file),
            Some(file) => say!("passages-unchecked", file),
            None => say!("passages-of-output"),
        });
        lines.extend(group.iter().map(fenced));
    }
    lines.join("\n")
}

pub fn fence_for(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat((longest_run + 1).max(3))
}

fn fenced(quote: &Quote) -> String {
    let fence = fence_for(&quote.text);
    let (stamp, text) = (quote.stamp, &quote.text);
    if quote.written {
        say!("passage-written", fence, stamp, text)
    } else {
        say!("passage-seen", fence, stamp, text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::session::Stamp;

    #[test]
    fn a_fence_in_the_text_closes_nothing() {
        let shown = passages(&[Quote::new("e1", Stamp(4), "a\n````\nb")]);
        assert!(
            shown.ends_with("\n`````as seen at t4\na\n````\nb\n`````"),
            "{shown}"
        );
    }
}
