//! Runs the worker, and sees to it that nothing which it started outlives it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use super::sandbox::{self, Meter};
use super::worker::{FLAG, Job};
use crate::error::{At, Error};
use crate::progress::Progress;

/// How often a build's use of memory and disk is looked at.
const TICK: Duration = Duration::from_millis(50);

pub enum Ending {
    Exited,
    TimedOut,
    /// It went over a limit, as the text says.
    Stopped(String),
}

pub fn run(job: &Job, deadline: Duration, progress: &mut dyn FnMut(Progress<'_>)) -> Result<Ending, Error> {
    let mut command = Command::new(&job.program);
    command.arg(FLAG).arg(serde_json::to_string(job).map_err(std::io::Error::other).at(&job.scratch.0)?);
    // Windows finds its linker through the environment.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command.env_clear(), 0);
    command.envs(job.variables()).current_dir(job.scratch.neutral());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = match job.limits {
        Some(_) => sandbox::spawn(&mut command, job.scratch.work()).map_err(Error::NoSandbox)?,
        None => command.spawn(),
    }
    .at(&job.program)?;
    let mut meter = job.limits.map(|limits| Meter::new(limits, &child, job.scratch.work()));
    let (sender, lines) = std::sync::mpsc::channel();
    let output = child.stdout.take().map(BufReader::new);
    std::thread::spawn(move || output?.lines().map_while(Result::ok).try_for_each(|line| sender.send(line).ok()));
    let started = Instant::now();
    let ending = loop {
        match lines.recv_timeout(TICK) {
            Ok(line) => compiling(&line).into_iter().for_each(&mut *progress),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                break meter.as_mut().and_then(Meter::check_disk).map_or(Ending::Exited, Ending::Stopped);
            }
        }
        if let Some(why) = meter.as_mut().and_then(Meter::check) {
            break Ending::Stopped(why);
        }
        if started.elapsed() >= deadline {
            break Ending::TimedOut;
        }
    };
    kill_all(&child);
    child.wait().at(&job.program).map(|_| ending)
}

fn compiling(line: &str) -> Option<Progress<'_>> {
    let mut words = line.splitn(3, ' ');
    Some(Progress::Compiling {
        done: words.next()?.parse().ok()?,
        total: words.next()?.parse().ok()?,
        name: words.next()?,
    })
}

#[cfg(unix)]
fn kill_all(worker: &Child) {
    use rustix::process::{Pid, Signal, kill_process_group};
    // It has not been waited for, so its number is still its own.
    let _ = kill_process_group(Pid::from_child(worker), Signal::KILL);
}

#[cfg(not(unix))]
fn kill_all(worker: &Child) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &worker.id().to_string()]).output();
}
