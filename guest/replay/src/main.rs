//! The engine of `npm run replay -- --native`, which has the options and prints the tables.
//!
//! It reads a [`Job`] as JSON from its standard input, and writes a [`Report`] for each file.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use pleat_core::Tuning;
use pleat_core::session_file::SessionFile;
use pleat_replay::{Arm, Conditions, Outcome, Recording, play, request_before};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Job {
    files: Vec<PathBuf>,
    conditions: Vec<Conditions>,
    /// A JSON file with the constants that differ from the defaults.
    tuning: Option<PathBuf>,
    /// Asks for the request before this response instead of outcomes.
    request: Option<usize>,
}

/// Its lists have one item for each of the conditions.
#[derive(Default, Serialize)]
struct Report {
    warnings: Vec<String>,
    error: Option<String>,
    /// Plain pi's, then ours.
    outcomes: Vec<[Outcome; 2]>,
    requests: Vec<String>,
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
    let job: Job = serde_json::from_reader(io::stdin().lock())?;
    let tuning = match &job.tuning {
        Some(path) => read_tuning(path)
            .map_err(|error| format!("The tuning in {} cannot be used: {error}", path.display()))?,
        None => Tuning::default(),
    };
    let ours = Arm::pleat(tuning);
    let report_on = |file: &PathBuf| {
        let mut report = Report::default();
        if let Err(error) = replay(file, &job, &ours, &mut report) {
            report.error = Some(error.to_string());
        }
        report
    };
    let reports: Vec<Report> = job
        .files
        .par_iter()
        .with_max_len(1)
        .map(report_on)
        .collect();
    println!("{}", serde_json::to_string(&reports)?);
    Ok(())
}

fn read_tuning(path: &Path) -> Result<Tuning> {
    let text = fs::read_to_string(path)?;
    let fields: serde_json::Map<_, _> = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    Ok(serde_path_to_error::deserialize(
        serde_json::Value::Object(fields),
    )?)
}

fn replay(file: &Path, job: &Job, ours: &Arm, report: &mut Report) -> Result<()> {
    let session = SessionFile::parse(&fs::read(file)?)?;
    for line in &session.skipped {
        report
            .warnings
            .push(format!("line {} is skipped: {}", line.number, line.cause));
    }
    let recording = Recording::new(session.moves());
    drop(session);
    let responses = recording.responses();
    if responses == 0 {
        return Err("it has no response to replay".into());
    }
    for conditions in &job.conditions {
        if let Some(response) = job.request {
            let request = request_before(response, &recording, ours, conditions)?;
            report
                .requests
                .push(request.ok_or(format!("its responses are 1 to {responses}"))?);
        } else {
            let plain = play(&recording, &Arm::PlainPi, conditions)?;
            report
                .outcomes
                .push([plain, play(&recording, ours, conditions)?]);
        }
    }
    Ok(())
}
