//! Runs git within the limits that the component sets.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::wit::git;
use crate::wit::types::PortError;

/// How soon a run notices that it is late or no longer wanted.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// git exits just after it closes its output.
const EXIT_INTERVAL: Duration = Duration::from_micros(200);

/// Blocks until git has ended, or has been killed.
pub fn run(
    command: git::Command,
    cwd: &Path,
    abandoned: &AtomicBool,
) -> Result<git::Exit, PortError> {
    let mut git = Command::new("git");
    git.args(&command.args).envs(command.env.clone());
    git.stdin(Stdio::piped()).stdout(Stdio::piped());
    let spawned = git.current_dir(cwd).stderr(Stdio::null()).spawn();
    let mut child = spawned.map_err(|error| match error.kind() {
        ErrorKind::NotFound => PortError::Unavailable,
        _ => failed(error),
    })?;
    let exit = watch(&mut child, command, abandoned);
    if exit.is_err() {
        child.kill().map_err(failed)?;
        child.wait().map_err(failed)?;
    }
    exit
}

fn watch(
    child: &mut Child,
    command: git::Command,
    abandoned: &AtomicBool,
) -> Result<git::Exit, PortError> {
    let deadline = Instant::now() + Duration::from_millis(command.timeout_ms.into());
    let may_go_on = || {
        if abandoned.load(Ordering::Relaxed) || Instant::now() >= deadline {
            return Err(PortError::TimedOut);
        }
        Ok(())
    };

    let mut input = child.stdin.take().expect("it is piped");
    // git may exit without reading, and its status then says why.
    thread::spawn(move || input.write_all(&command.stdin));
    let output = child.stdout.take().expect("it is piped");
    let mut output = output.take(u64::from(command.max_output) + 1);
    let (sender, reader) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(output.read_to_end(&mut bytes).map(|_| bytes))
    });

    let stdout = loop {
        match reader.recv_timeout(WATCH_INTERVAL) {
            Ok(read) => break read.map_err(failed)?,
            Err(RecvTimeoutError::Timeout) => may_go_on()?,
            Err(lost) => return Err(PortError::Failed(lost.to_string())),
        }
    };
    if stdout.len() > command.max_output as usize {
        return Err(PortError::TooLarge);
    }
    loop {
        if let Some(status) = child.try_wait().map_err(failed)? {
            let succeeded = status.success();
            return Ok(git::Exit { succeeded, stdout });
        }
        may_go_on()?;
        thread::sleep(EXIT_INTERVAL);
    }
}

fn failed(error: io::Error) -> PortError {
    PortError::Failed(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HASH: &[&str] = &["hash-object", "--stdin"];
    /// Prints until its output is closed, far too slowly to reach the size limit.
    const ENDLESS: &[&str] = &["-c", "alias.drip=!while echo; do sleep 0.1; done", "drip"];

    fn command(args: &[&str]) -> git::Command {
        git::Command {
            args: args.iter().map(|&arg| arg.to_owned()).collect(),
            env: Vec::new(),
            stdin: b"hello\n".to_vec(),
            timeout_ms: u32::MAX,
            max_output: u32::MAX,
        }
    }

    fn finish(command: git::Command) -> Result<git::Exit, PortError> {
        run(command, &std::env::temp_dir(), &AtomicBool::new(false))
    }

    #[test]
    fn output_may_reach_its_limit_but_not_pass_it() {
        let limited = |max_output| {
            finish(git::Command {
                max_output,
                ..command(HASH)
            })
        };
        let hash = limited(41).unwrap().stdout;
        assert_eq!(hash, b"ce013625030ba8dba906f756967f9e9ca394464a\n");
        assert!(matches!(limited(40), Err(PortError::TooLarge)));
    }

    #[test]
    fn a_refusal_is_an_exit() {
        assert!(!finish(command(&["--no-such-option"])).unwrap().succeeded);
    }

    #[test]
    fn an_endless_run_is_stopped_when_late_or_abandoned() {
        let late = finish(git::Command {
            timeout_ms: 50,
            ..command(ENDLESS)
        });
        assert!(matches!(late, Err(PortError::TimedOut)));
        assert!(run(command(ENDLESS), &std::env::temp_dir(), &true.into()).is_err());
    }
}
