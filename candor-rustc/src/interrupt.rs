//! Ends a scan's children, and removes its scratch folders, along with it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A folder, and the function that removes it.
type Cleanup = (PathBuf, fn(&Path));

static CLEANUPS: Mutex<Vec<Cleanup>> = Mutex::new(Vec::new());

/// From now on, a signal that ends this process first kills cargo and all that it started, and
/// removes the scratch folder of [`vet`](crate::vet()).
///
/// A terminal sends Ctrl-C to all of them, but an editor or an agent signals only the process that
/// it started. This does nothing outside Linux, and leaves alone a signal that the program handles
/// or ignores.
pub fn end_children_on_interrupt() {
    #[cfg(target_os = "linux")]
    signals::handle(|| {
        let cleanups = cleanups();
        end_children();
        for (folder, remove) in cleanups.iter() {
            remove(folder);
        }
        // What shells give for a program that Ctrl-C ended.
        std::process::exit(130)
    });
}

/// What an interrupt is to remove. Once one has begun this never returns, so that the thread which
/// owns a folder cannot exit before it is gone.
pub fn cleanups() -> MutexGuard<'static, Vec<Cleanup>> {
    CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every process that this one started, for a program that exits while a scan is under way.
pub fn end_children() {
    #[cfg(target_os = "linux")]
    descendants::kill();
}

#[cfg(target_os = "linux")]
mod signals {
    use std::ptr::{null, null_mut};
    use std::sync::Once;

    /// `ctrlc` takes all three signals or none. But `nohup` ignores one, and a script's `&` another,
    /// so it takes all, and those that had an action get it back.
    pub fn handle(handler: fn()) {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            let before = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].map(|signal| (signal, action(signal)));
            let _ = ctrlc::set_handler(handler);
            for (signal, action) in before.iter().filter(|(_, action)| action.sa_sigaction != libc::SIG_DFL) {
                // SAFETY: this is the action that the signal had a moment ago.
                unsafe { libc::sigaction(*signal, action, null_mut()) };
            }
        });
    }

    fn action(signal: libc::c_int) -> libc::sigaction {
        // SAFETY: all zeros is the default action, and with no new action the call only writes the old one.
        unsafe {
            let mut action = std::mem::zeroed();
            libc::sigaction(signal, null(), &mut action);
            action
        }
    }
}

#[cfg(target_os = "linux")]
mod descendants {
    use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

    pub fn kill() {
        let (mut found, mut next) = (children(getpid()), 0);
        // One that is stopped starts no more, and keeps those that it has.
        while let Some(&process) = found.get(next) {
            let _ = kill_process(process, Signal::STOP);
            found.extend(children(process));
            next += 1;
        }
        for process in found.into_iter().rev() {
            // If it leads a group, that also holds the processes whose parents have ended.
            let _ = kill_process_group(process, Signal::KILL);
            let _ = kill_process(process, Signal::KILL);
        }
    }

    fn children(parent: Pid) -> Vec<Pid> {
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let child = |entry: std::fs::DirEntry| {
            let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            // The state and then the parent follow the name, which can hold anything.
            let status = std::fs::read_to_string(entry.path().join("stat")).ok()?;
            (status.rsplit_once(") ")?.1.split(' ').nth(1)? == parent.to_string()).then_some(process)
        };
        processes.filter_map(child).collect()
    }
}
