//! The engine of `npm run fit`. It fits the models of need, and plays every session with weights
//! that were fitted without its repository.
//!
//! It reads a [`Job`] as JSON from its standard input, and writes a [`Report`].

mod logistic;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use pleat_core::session_file::SessionFile;
use pleat_core::{NeedModel, Tuning};
use pleat_replay::{Arm, Conditions, Examples, Outcome, Recording, examples, play};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Job {
    sessions: Vec<Source>,
    trials: Vec<Trial>,
}

#[derive(Deserialize)]
struct Source {
    file: PathBuf,
    repository: String,
}

#[derive(Deserialize)]
struct Trial {
    conditions: Conditions,
    tuning: Tuning,
}

#[derive(Serialize)]
struct Report {
    /// Fitted on every session.
    model: NeedModel,
    /// By trial and then by session: plain pi's, then ours.
    outcomes: Vec<Vec<[Outcome; 2]>>,
}

struct Session {
    repository: String,
    recording: Recording,
    examples: Examples,
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<()> {
    let job: Job = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_reader(
        io::stdin().lock(),
    ))?;
    let named = |source: &Source| {
        load(source).map_err(|error| format!("{}: {error}", source.file.display()).into())
    };
    let sessions: Vec<Session> = job
        .sessions
        .par_iter()
        .with_max_len(1)
        .map(named)
        .collect::<Result<_>>()?;
    let repositories: BTreeSet<&str> = sessions
        .iter()
        .map(|session| &*session.repository)
        .collect();
    let without: BTreeMap<&str, NeedModel> = repositories
        .into_par_iter()
        .map(|left_out| (left_out, fit(&sessions, Some(left_out))))
        .collect();
    let mut outcomes = Vec::new();
    for trial in &job.trials {
        let compare = |session: &Session| {
            let need = without[&*session.repository].clone();
            let ours = Arm::pleat(Tuning {
                need,
                ..trial.tuning.clone()
            });
            let play = |arm| play(&session.recording, arm, &trial.conditions);
            Ok([play(&Arm::PlainPi)?, play(&ours)?])
        };
        outcomes.push(
            sessions
                .par_iter()
                .with_max_len(1)
                .map(compare)
                .collect::<Result<_>>()?,
        );
    }
    println!(
        "{}",
        serde_json::to_string(&Report {
            model: fit(&sessions, None),
            outcomes
        })?
    );
    Ok(())
}

fn load(source: &Source) -> Result<Session> {
    let recording = Recording::new(SessionFile::parse(&fs::read(&source.file)?)?.moves());
    let examples = examples(&recording, &Arm::pleat(eager()), &Conditions::default())?;
    Ok(Session {
        repository: source.repository.clone(),
        recording,
        examples,
    })
}

/// Folds far more often than pays, so that the examples come from every phase of the work.
fn eager() -> Tuning {
    Tuning {
        least_saving: 2500,
        short_session_tokens: 0,
        first_horizon: 200.0,
        least_horizon: 200.0,
        most_horizon: 200.0,
        plan_life: 0,
        most_folds: 100,
        least_worth: 0.3,
        ..Tuning::default()
    }
}

fn fit(sessions: &[Session], left_out: Option<&str>) -> NeedModel {
    let examples = || {
        sessions
            .iter()
            .filter(|session| Some(&*session.repository) != left_out)
            .map(|session| &session.examples)
    };
    NeedModel {
        details: logistic::fit(examples().flat_map(|examples| &examples.details)),
        edits: logistic::fit(examples().flat_map(|examples| &examples.edits)),
    }
}
