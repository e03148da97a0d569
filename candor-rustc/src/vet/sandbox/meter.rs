//! Measures a build's memory and disk from outside.
//!
//! The kernel limits these only for one process or one file. A limit on their sums takes a control
//! group or a mount, which an ordinary user often cannot have.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::Instant;

use rustix::process::Pid;

use crate::vet::limits::Limits;

/// The lines of a process's `status` that count, each in KiB. Mapped files do not, since the kernel
/// can drop them.
const MEMORY: [&str; 4] = ["RssAnon:", "RssShmem:", "VmSwap:", "VmPTE:"];

/// The least that a file counts for, since a disk can also run out of inodes.
const SMALLEST_FILE: u64 = 4096;

/// After a walk of the folder, the meter rests for this many times as long as the walk took.
const REST: u32 = 4;

pub struct Meter {
    limits: Limits,
    /// The worker's process group, which nothing in the build can leave.
    group: Pid,
    folder: PathBuf,
    next_walk: Instant,
}

impl Meter {
    pub fn new(limits: Limits, worker: &Child, folder: PathBuf) -> Meter {
        Meter { limits, group: Pid::from_child(worker), folder, next_walk: Instant::now() }
    }

    /// Says why the build must be stopped, if it must.
    pub fn check(&mut self) -> Option<String> {
        let is_over = || self.processes().map(|it| memory(&it)).sum::<u64>() >> 20 >= self.limits.memory;
        // For a moment a new process shows its parent's memory as its own, so it takes two readings.
        if is_over() && is_over() {
            return Some(self.limits.over_memory());
        }
        if Instant::now() < self.next_walk {
            return None;
        }
        self.check_disk()
    }

    /// The same for the disk alone, however lately it was measured.
    pub fn check_disk(&mut self) -> Option<String> {
        let started = Instant::now();
        let bytes = self.disk();
        self.next_walk = Instant::now() + started.elapsed() * REST;
        match bytes {
            Ok(bytes) => (bytes >> 20 >= self.limits.disk).then(|| self.limits.over_disk()),
            Err(why) => Some(format!("the build made a folder whose size cannot be measured ({why})")),
        }
    }

    fn disk(&self) -> Result<u64, ErrorKind> {
        let mut seen = HashSet::new();
        let mut size = |file: Metadata| {
            let is_new = seen.insert((file.dev(), file.ino()));
            if is_new { (file.blocks() * 512).max(SMALLEST_FILE) } else { 0 }
        };
        let mut bytes = 0;
        for entry in walkdir::WalkDir::new(&self.folder) {
            match entry.and_then(|entry| entry.metadata()) {
                Ok(file) => bytes += size(file),
                Err(error) => match error.io_error().map(std::io::Error::kind) {
                    // The build is at work meanwhile.
                    Some(ErrorKind::NotFound | ErrorKind::NotADirectory) | None => {}
                    Some(kind) => return Err(kind),
                },
            }
        }
        // A file without a name takes room for as long as it is open.
        let threads = self.processes().filter_map(|process| Some(live_thread(&process)?.0));
        let open = threads.flat_map(|thread| entries(&thread.join("fd"))).flat_map(fs::metadata);
        Ok(bytes + open.filter(|file| file.is_file() && file.nlink() == 0).map(size).sum::<u64>())
    }

    /// The folders in `/proc` of the build's processes.
    fn processes(&self) -> impl Iterator<Item = PathBuf> {
        let number = |folder: &Path| Pid::from_raw(folder.file_name()?.to_str()?.parse().ok()?);
        entries(Path::new("/proc")).filter(move |folder| number(folder).is_some_and(|it| is_in(it, self.group)))
    }
}

fn is_in(process: Pid, group: Pid) -> bool {
    // SAFETY: the call takes no pointer. rustix's own cannot give the group of a kernel thread, which is 0.
    unsafe { libc::getpgid(process.as_raw_pid()) == group.as_raw_pid() }
}

fn memory(process: &Path) -> u64 {
    let Some((_, status)) = live_thread(process) else { return 0 };
    let lines = status.lines().filter(|line| MEMORY.iter().any(|name| line.starts_with(name)));
    lines.filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok()).sum::<u64>() << 10
}

/// A thread's folder and its `status`. Once the first thread has ended, only the others show what
/// the process holds.
fn live_thread(process: &Path) -> Option<(PathBuf, String)> {
    entries(&process.join("task")).find_map(|thread| {
        let status = String::from_utf8_lossy(&fs::read(thread.join("status")).ok()?).into_owned();
        status.contains("\nRssAnon:").then_some((thread, status))
    })
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
