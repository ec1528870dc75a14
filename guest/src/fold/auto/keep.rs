//! What stays where it is, however old.

use hashbrown::{HashMap, HashSet};

use super::history::Turn;
use crate::archive::{Branch, Shape};
use crate::disk::Paths;
use crate::fold::note::bullet;
use crate::session::{Body, Call, Record, Role, Use};

/// Words in the names of tools that ask the user, and of those that hold a plan.
const ASKING: [&str; 9] =
    ["ask", "question", "questions", "questionnaire", "interview", "confirm", "elicit", "user", "human"];
const PLANNING: [&str; 7] = ["todo", "todos", "todowrite", "plan", "tasks", "tasklist", "checklist"];

const INSTRUCTION_FILES: [&str; 5] = ["agents.md", "claude.md", "skill.md", "gemini.md", "contributing.md"];
const DOCUMENT_ENDINGS: [&str; 6] = [".md", ".mdx", ".txt", ".rst", ".adoc", ".org"];

const APPROVALS: [&str; 20] = [
    "yes",
    "yep",
    "yeah",
    "y",
    "ok",
    "okay",
    "sure",
    "go",
    "proceed",
    "approved",
    "approve",
    "lgtm",
    "agreed",
    "good",
    "do",
    "implement",
    "ja",
    "oui",
    "sí",
    "да",
];
/// Earlier plans have been carried out or replaced.
const PLANS_KEPT: usize = 2;

pub struct Kept {
    /// Messages that stay whole. A result's response stays with it.
    pub slots: HashSet<usize>,
    /// Instructions that have been edited since they were read, so only their current text will do.
    pub edited_instructions: HashSet<String>,
}

/// `instruction_tokens` bounds the instructions, newest first, so that they cannot fill the window.
pub fn find(branch: &Branch, turns: &[Turn], paths: &Paths, exempt: &[String], instruction_tokens: u32) -> Kept {
    let mut kept = instructions(branch, turns, paths, instruction_tokens);
    kept.slots.extend(plans(turns));
    let mut seen = HashSet::new();
    for turn in turns.iter().rev().filter(|turn| branch.in_view(turn.slot)) {
        let unfolded = |at: usize| branch.slots[at].threads().any(|thread| branch.threads[thread].unfolded);
        kept.slots.extend(turn.slots().filter(|&at| unfolded(at)));
        if turn.role == Role::Extension && seen.insert((turn.body.source.clone(), false)) {
            kept.slots.insert(turn.slot);
        }
        let whole = turn.exchanges().filter(|(_, at, _)| branch.slots[*at].form.shape == Shape::Whole);
        for (call, at, result) in whole.collect::<Vec<_>>().into_iter().rev() {
            let record = branch.log.head(branch.slots[at].row).record;
            let is_note = matches!(record.as_deref(), Some(Record::Fold(_))) || call.name == "fork";
            // A to-do tool may answer with the one item that changed, so its last full list stays too.
            let is_list = result.first_text().lines().nth(2).is_some() || call.text().lines().nth(5).is_some();
            let is_plan = named_like(call, &PLANNING) && !result.is_error && seen.insert((call.name.clone(), is_list));
            if is_note
                || is_plan
                || is_users_answer(call, result)
                || exempt.iter().any(|name| name.eq_ignore_ascii_case(&call.name))
            {
                kept.slots.insert(at);
            }
        }
    }
    kept
}

fn named_like(call: &Call, words: &[&str]) -> bool {
    let spaced: String =
        call.name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase())).collect();
    spaced.split(['_', '-', '.']).any(|word| words.contains(&word))
}

fn is_users_answer(call: &Call, result: &Body) -> bool {
    let asks_a_thread = call.name == "ask" && call.arguments.get("handle").is_some();
    let says_so = ["User ", "The user "].iter().any(|start| result.first_text().starts_with(start));
    named_like(call, &ASKING) && !asks_a_thread || says_so && call.file_uses().is_empty() && call.command().is_none()
}

fn instructions(branch: &Branch, turns: &[Turn], paths: &Paths, mut budget: u32) -> Kept {
    let said = turns.iter().filter(|turn| turn.role == Role::User).map(|turn| turn.body.text().to_lowercase());
    let said = said.collect::<Vec<_>>().join("\n");
    let is_instruction = |name: &str| {
        let name = name.to_lowercase();
        let file = name.rsplit('/').next().unwrap_or_default();
        let document = DOCUMENT_ENDINGS.iter().any(|ending| file.ends_with(ending));
        INSTRUCTION_FILES.contains(&file) || document && (name.contains("skills/") || said.contains(file))
    };
    let mut kept = Kept { slots: HashSet::new(), edited_instructions: HashSet::new() };
    // Going backwards, the ways in which each file has been read already.
    let mut reads: HashMap<String, Vec<String>> = HashMap::new();
    for (call, at, result) in turns.iter().flat_map(Turn::exchanges).collect::<Vec<_>>().into_iter().rev() {
        for used in call.file_uses().into_iter().filter(|_| !result.is_error) {
            let name = paths.name(used.path);
            let Use::Read { whole } = used.how else {
                kept.edited_instructions.extend(is_instruction(&name).then_some(name));
                continue;
            };
            let (slot, way) = (&branch.slots[at], if whole { String::new() } else { call.text() });
            if !branch.in_view(at)
                || slot.form.shape != Shape::Whole
                || kept.edited_instructions.contains(&name)
                || !is_instruction(&name)
            {
                continue;
            }
            let later = reads.entry(name).or_default();
            if slot.tokens <= budget && !later.contains(&way) {
                budget -= slot.tokens;
                kept.slots.insert(at);
                later.push(way);
            }
        }
    }
    kept
}

/// Replies that the user's next words depend on: the very last one, and plans that were approved.
fn plans(turns: &[Turn]) -> Vec<usize> {
    let spoken: Vec<&Turn> = turns.iter().filter(|turn| matches!(turn.role, Role::User | Role::Response)).collect();
    let answered = spoken
        .windows(2)
        .rev()
        .filter(|pair| pair[0].role == Role::Response && pair[0].results.is_empty() && pair[1].role == Role::User);
    let approved = answered.clone().filter(|pair| is_approved_plan(&pair[0].body.text(), &pair[1].body.text()));
    answered.take(1).chain(approved.take(PLANS_KEPT)).map(|pair| pair[0].slot).collect()
}

fn is_approved_plan(reply: &str, answer: &str) -> bool {
    let (reply, answer) = (reply.to_lowercase(), answer.to_lowercase());
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect::<Vec<_>>()
    };
    let has_steps = reply.lines().filter(|line| bullet(line).is_some() || line.starts_with('#')).count() >= 2;
    let calls_itself_plan =
        words(&reply).iter().any(|word| ["plan", "propose", "proposal", "proposed"].contains(&word.as_str()));
    let asks = reply.trim_end().lines().rev().take(3).any(|line| line.contains(['?', '？']));
    let approves = words(&answer).iter().take(4).any(|word| APPROVALS.contains(&word.as_str()));
    // A brief answer to a question counts in any language.
    let brief = answer.chars().count() <= 40;
    (calls_itself_plan || has_steps && asks) && approves || has_steps && brief && (asks || calls_itself_plan)
}
