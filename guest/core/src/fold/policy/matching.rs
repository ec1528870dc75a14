//! Finds which lines of a text are in a file, in runs.

use hashbrown::HashMap;

/// A line that is repeated more often than this is tried at its first places only.
const MOST_PLACES: usize = 32;
/// A shorter line, such as `return`, is too common to show where a text came from.
const TELLING_BYTES: usize = 12;

/// Lines that stand together in the file.
#[derive(Debug, PartialEq)]
pub struct Run {
    pub first_line: usize,
    pub text: String,
}

pub struct FileLines<'a> {
    text: &'a str,
    lines: Vec<&'a str>,
    places: HashMap<&'a str, Vec<usize>>,
}

pub fn is_telling(line: &str) -> bool {
    line.trim().len() >= TELLING_BYTES
}

/// A line without the `12\t`, `12:`, `12→` or `path:12:` that a tool put in front of it.
pub fn unnumbered(line: &str) -> Option<&str> {
    let after_number = |text: &str| {
        let text = text.trim_start_matches(' ');
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let bare = rest
            .strip_prefix(['\t', ':', '-', '→', '|'])
            .filter(|_| rest.len() < text.len())?;
        Some(bare.len())
    };
    let length = after_number(line).or_else(|| after_number(line.split_once(':')?.1))?;
    Some(&line[line.len() - length..])
}

impl<'a> FileLines<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let lines: Vec<&str> = text.lines().collect();
        let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, line) in lines
            .iter()
            .enumerate()
            .filter(|(_, line)| line.contains(char::is_alphanumeric))
        {
            places.entry(line).or_default().push(at);
        }
        Self {
            text,
            lines,
            places,
        }
    }

    /// The runs of a text that was shown to the model.
    pub fn runs(&self, text: &str) -> Vec<Run> {
        let shown: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
        let mut runs = Vec::new();
        let mut used = 0;
        let mut at = 0;
        while at < shown.len() {
            let Some((place, length)) = self.longest_match(&shown[at..]) else {
                at += 1;
                continue;
            };
            let before = (1..=(at - used).min(place))
                .take_while(|back| self.holds(place - back, shown[at - back]))
                .count();
            let lines = &self.lines[place - before..place + length];
            // One short line amid others that are gone may well be some other line of the file.
            let is_all = lines.len() == shown.len();
            if is_all
                || lines.len() > 1
                || is_telling(lines[0])
                || self.places[self.lines[place]].len() == 1
            {
                runs.push(Run {
                    first_line: place - before,
                    text: lines.join("\n"),
                });
            }
            at += length;
            used = at;
        }
        runs
    }

    /// The same for a text that the model wrote, which may begin and end inside a line.
    pub fn written_runs(&self, text: &str) -> Vec<Run> {
        match self.text.find(text).filter(|_| is_telling(text)) {
            Some(at) => vec![Run {
                first_line: self.text[..at].matches('\n').count(),
                text: text.to_owned(),
            }],
            None => self.runs(text),
        }
    }

    fn holds(&self, place: usize, shown: &str) -> bool {
        self.lines
            .get(place)
            .is_some_and(|line| *line == shown || Some(*line) == unnumbered(shown))
    }

    fn longest_match(&self, shown: &[&str]) -> Option<(usize, usize)> {
        let places = self
            .places
            .get(shown[0])
            .or_else(|| self.places.get(unnumbered(shown[0])?))?;
        let length = |place: usize| {
            shown
                .iter()
                .zip(place..)
                .take_while(|(line, at)| self.holds(*at, line))
                .count()
        };
        places
            .iter()
            .take(MOST_PLACES)
            .rev()
            .map(|&place| (place, length(place)))
            .max_by_key(|&(_, length)| length)
    }
}

/// Those of the files whose text a result holds. A review that quotes a few lines holds none.
pub fn files_shown<'a>(result: &str, files: &[(&'a str, String)]) -> Vec<&'a str> {
    let matched = |text: &str| {
        FileLines::new(text)
            .runs(result)
            .iter()
            .map(|run| run.text.len())
            .sum::<usize>()
    };
    let sizes: Vec<usize> = files.iter().map(|(_, text)| matched(text)).collect();
    let bare_size: usize = result
        .lines()
        .map(|line| unnumbered(line).unwrap_or(line).len())
        .sum();
    let is_mostly_files = sizes.iter().sum::<usize>() * 2 >= bare_size;
    let shown = files.iter().zip(sizes).filter(|((_, text), size)| {
        let is_most_of_file = size * 5 >= text.trim().len() * 4;
        *size > 0 && (is_mostly_files || is_most_of_file)
    });
    shown.map(|((name, _), _)| *name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(file: &str, shown: &str) -> Vec<String> {
        FileLines::new(file)
            .runs(shown)
            .into_iter()
            .map(|run| run.text)
            .collect()
    }

    #[test]
    fn a_changed_line_splits_a_passage() {
        assert_eq!(
            runs("{\none\ntwo\nnew\nfour\n}", "{\none\ntwo\nold\nfour\n}"),
            ["{\none\ntwo", "four\n}"]
        );
    }

    #[test]
    fn line_numbers_line_ends_and_a_byte_order_mark_change_nothing() {
        assert_eq!(
            runs("\u{feff}one\r\n\r\ntwo\r\n", "  1\tone\n  2\t\na.txt:3:two"),
            ["one\n\ntwo"]
        );
    }

    #[test]
    fn lines_that_changed_places_are_no_longer_one_passage() {
        assert_eq!(runs("second\nfirst", "first\nsecond"), ["first", "second"]);
    }
}
