//! Some agents edit from text that they read long ago, and need more of it kept.

use hashbrown::HashMap;

use super::Tuning;
use super::snapshot::Snapshot;
use crate::session::Action;

/// How many missed details a re-read is as bad as, in this session.
pub fn edit_worth(snapshot: &Snapshot, tuning: &Tuning) -> f32 {
    let share = late_share(snapshot, tuning);
    tuning.edit_worth * (1.0 + tuning.late_edit_growth * share * share)
}

/// Of the edits so far, those made long after their file was last read or written whole.
fn late_share(snapshot: &Snapshot, tuning: &Tuning) -> f32 {
    let mut last_seen: HashMap<&str, u32> = HashMap::new();
    let mut edits = 0;
    let mut late = 0;
    for (id, exchange) in snapshot.exchanges() {
        let age = snapshot.items[id.item].age;
        last_seen.extend(exchange.files_read().into_iter().map(|file| (file, age)));
        let Some(touch) = exchange.touches.first() else {
            continue;
        };
        match touch.action {
            Action::Write(_) => {
                last_seen.insert(&touch.path, age);
            }
            Action::Replace { .. } => {
                edits += 1;
                let seen = last_seen.get(touch.path.as_str());
                late += u32::from(seen.is_some_and(|&seen| seen >= age + tuning.late_edit_age));
            }
            _ => {}
        }
    }
    // The first few edits say little.
    late as f32 / (edits + 3) as f32
}
