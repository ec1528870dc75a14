//! What the agent knows of one file: the passages that it has seen, with its own edits applied.

use std::ops::Range;

use hashbrown::HashMap;

/// An edit makes this many lines on each side recent, as the next one is often close by.
const NEARBY_LINES: usize = 15;
/// Shorter lines, such as a lone brace, say nothing about where two passages overlap.
const TELLING_LINE_BYTES: usize = 12;
/// Passages are only joined over this many equal lines, since a wrong join would invent text.
const JOINING_LINES: usize = 4;

pub struct Excerpt {
    pub text: String,
    /// For each line, how many responses ago it was last read, written or worked near.
    pub ages: Vec<u32>,
}

impl Excerpt {
    fn new(text: &str, age: u32) -> Self {
        Self { text: text.to_owned(), ages: vec![age; newlines(text) + 1] }
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        lines(&self.text)
    }

    fn line_of(&self, text: &str) -> Option<usize> {
        memchr::memmem::find(self.text.as_bytes(), text.as_bytes()).map(|at| newlines(&self.text[..at]))
    }

    fn part(&self, lines: Range<usize>) -> Option<Self> {
        let text = self.lines().take(lines.end).skip(lines.start).collect::<Vec<_>>().join("\n");
        (!lines.is_empty()).then(|| Self { text, ages: self.ages[lines].to_vec() })
    }

    fn join(mut self, next: Self) -> Self {
        self.text.extend(["\n", &next.text]);
        self.ages.extend(next.ages);
        self
    }

    /// The lines that another passage covers, and whether they agree well enough to be joined.
    fn overlap(&self, other: &[&str], places: &HashMap<&str, usize>) -> Option<(Range<usize>, bool)> {
        let mut votes: HashMap<isize, usize> = HashMap::new();
        for (at, line) in self.lines().enumerate() {
            places
                .get(line)
                .into_iter()
                .for_each(|&place| *votes.entry(at as isize - place as isize).or_default() += 1);
        }
        let (shift, votes) = votes.into_iter().max_by_key(|&(shift, votes)| (votes, shift))?;
        let lines = shift.max(0) as usize..((shift + other.len() as isize) as usize).min(self.ages.len());
        let theirs = &other[(lines.start as isize - shift) as usize..][..lines.len()];
        let agree = self.lines().skip(lines.start).zip(theirs).all(|(ours, theirs)| ours == *theirs);
        let contained = lines.len() == self.ages.len() || lines.len() == other.len();
        match agree {
            true => Some((lines.clone(), contained || lines.len() >= JOINING_LINES)),
            false => (votes >= 3 && votes * 4 >= lines.len()).then_some((lines, false)),
        }
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

fn newlines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

#[derive(Default)]
pub struct Excerpts(pub Vec<Excerpt>);

impl Excerpts {
    pub fn set_whole(&mut self, text: &str, age: u32) {
        self.0 = vec![Excerpt::new(text, age)];
    }

    /// A passage was read: it joins those that agree with it and displaces those that do not.
    pub fn read(&mut self, text: &str, age: u32) {
        let (before, after) = self.cut_out(text);
        self.0.extend([before, Some(Excerpt::new(text, age)), after].into_iter().flatten().reduce(Excerpt::join));
    }

    /// A passage is in view elsewhere, or out of date.
    pub fn forget(&mut self, text: &str) {
        let (before, after) = self.cut_out(text);
        self.0.extend(before.into_iter().chain(after));
    }

    /// Removes what the passage covers, and takes out the text that is known to adjoin it.
    fn cut_out(&mut self, text: &str) -> (Option<Excerpt>, Option<Excerpt>) {
        let lines: Vec<&str> = lines(text).collect();
        let telling = lines.iter().enumerate().filter(|(_, line)| line.trim().len() >= TELLING_LINE_BYTES);
        let places: HashMap<&str, usize> = telling.map(|(at, line)| (*line, at)).collect();
        let mut adjoining = [None, None];
        for excerpt in std::mem::take(&mut self.0) {
            let Some((covered, agree)) = excerpt.overlap(&lines, &places) else {
                self.0.push(excerpt);
                continue;
            };
            let rests = [excerpt.part(0..covered.start), excerpt.part(covered.end..excerpt.ages.len())];
            for (side, rest) in adjoining.iter_mut().zip(rests) {
                if agree && side.is_none() { *side = rest } else { self.0.extend(rest) }
            }
        }
        adjoining.into()
    }

    pub fn replace(&mut self, old: &str, new: &str, age: u32) {
        let mut edited = Vec::new();
        for mut excerpt in std::mem::take(&mut self.0) {
            let Some(at) = memchr::memmem::find(excerpt.text.as_bytes(), old.as_bytes()) else {
                self.0.push(excerpt);
                continue;
            };
            let first = newlines(&excerpt.text[..at]);
            excerpt.text.replace_range(at..at + old.len(), new);
            excerpt.ages.splice(first..=first + newlines(old), vec![age; newlines(new) + 1]);
            edited.push(excerpt);
        }
        // What holds only part of the old text is out of date there.
        self.forget(old);
        self.0.extend(
            edited.into_iter().max_by_key(|excerpt| excerpt.text.len()).or_else(|| Some(Excerpt::new(new, age))),
        );
        self.touch(new, age);
    }

    /// Of a passage's first line, if it is known.
    pub fn age_of(&self, text: &str) -> Option<u32> {
        self.0.iter().find_map(|excerpt| Some(excerpt.ages[excerpt.line_of(text)?]))
    }

    /// Makes the lines around a passage recent.
    pub fn touch(&mut self, text: &str, age: u32) {
        for excerpt in &mut self.0 {
            let Some(first) = excerpt.line_of(text) else { continue };
            let near =
                first.saturating_sub(NEARBY_LINES)..(first + newlines(text) + 1 + NEARBY_LINES).min(excerpt.ages.len());
            excerpt.ages[near].fill(age);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whatever is read and edited, in whatever order, we hold only text that is in the file.
    #[test]
    fn excerpts_are_always_true_to_the_file() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..200 {
            let mut file: Vec<String> = (0..80).map(|n| format!("let number_{n} = compute();")).collect();
            let mut known = Excerpts::default();
            for step in 0..30 {
                let start = random.usize(..file.len() - 1);
                let end = random.usize(start + 1..=file.len().min(start + 25));
                let passage = file[start..end].join("\n");
                if random.bool() {
                    known.read(&passage, 30 - step);
                } else {
                    file[start] = format!("let edited_{step} = 1;");
                    known.replace(&passage, &file[start..end].join("\n"), 30 - step);
                }
                let text = file.join("\n");
                assert!(known.0.iter().any(|excerpt| excerpt.text.contains(&file[start..end].join("\n"))));
                for excerpt in &known.0 {
                    assert!(text.contains(&excerpt.text), "invented:\n{}", excerpt.text);
                    assert_eq!(excerpt.ages.len(), excerpt.lines().count());
                }
            }
        }
    }
}
