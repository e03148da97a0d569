//! Ends a scan's children along with it.

/// From now on, a signal that ends this process first kills cargo and all that it started.
///
/// A terminal sends Ctrl-C to all of them, but an editor or an agent signals only the process that
/// it started. This does nothing outside Linux, or if the program handles or ignores such signals.
pub fn end_children_on_interrupt() {
    #[cfg(target_os = "linux")]
    let _ = ctrlc::try_set_handler(|| {
        end_children();
        // What shells give for a program that Ctrl-C ended.
        std::process::exit(130)
    });
}

/// Kills every process that this one started, for a program that exits while a scan is under way.
pub fn end_children() {
    #[cfg(target_os = "linux")]
    descendants::kill();
}

#[cfg(target_os = "linux")]
mod descendants {
    use rustix::process::{Pid, Signal, getpid, kill_process};

    pub fn kill() {
        let (mut found, mut next) = (children(getpid()), 0);
        // One that is stopped starts no more, and keeps those that it has.
        while let Some(&process) = found.get(next) {
            let _ = kill_process(process, Signal::STOP);
            found.extend(children(process));
            next += 1;
        }
        for process in found.into_iter().rev() {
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
