//! The temporary folder of a survey, which is removed however the survey ends.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{At, Error};
use crate::interrupt;

const PREFIX: &str = "candor-vet-";

/// Marks a folder as a survey's, and is locked for as long as that survey runs.
const LOCK: &str = "candor-vet.lock";

/// A process that has just been killed can still finish making a file, so removal is tried again.
const ATTEMPTS: usize = 10;
const PAUSE: Duration = Duration::from_millis(20);

pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Makes one, after removing those of surveys that were killed.
    pub fn new() -> Result<Folder, Error> {
        let parent = std::env::temp_dir();
        let parent = parent.canonicalize().at(&parent)?;
        sweep(&parent);

        let mut cleanups = interrupt::cleanups();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(&parent).at(&parent)?;
        // It gets its name once it is locked, so that no other survey takes this one for dead.
        let unnamed = folder.path().join("lock");
        let lock = File::create(&unnamed).at(&unnamed)?;
        lock.lock().and_then(|()| fs::rename(&unnamed, folder.path().join(LOCK))).at(&unnamed)?;
        let path = folder.keep();
        cleanups.push((path.clone(), remove));
        Ok(Folder { path, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let mut cleanups = interrupt::cleanups();
        remove(&self.path);
        cleanups.retain(|(path, _)| *path != self.path);
    }
}

fn sweep(parent: &Path) {
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        let is_named = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_named
            && entry.metadata().is_ok_and(|metadata| metadata.is_dir() && is_the_users(&metadata))
            && let Ok(lock) = File::options().write(true).open(entry.path().join(LOCK))
            && lock.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

fn remove(folder: &Path) {
    for _ in 0..ATTEMPTS {
        if try_to_remove(folder).is_ok() || !folder.exists() {
            return;
        }
        std::thread::sleep(PAUSE);
        #[cfg(unix)]
        make_writable(folder);
    }
}

/// The lock goes last, so that the next survey finishes a removal that was cut short.
fn try_to_remove(folder: &Path) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        }
    }
    fs::remove_dir_all(folder)
}

/// A build can make folders that their owner may not list or empty.
#[cfg(unix)]
fn make_writable(folder: &Path) {
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        let _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let entries = folder.read_dir().into_iter().flatten().flatten();
        pending.extend(entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()));
    }
}

#[cfg(unix)]
fn is_the_users(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(metadata) == rustix::process::geteuid().as_raw()
}

/// Each user has a temporary folder of their own.
#[cfg(not(unix))]
fn is_the_users(_: &fs::Metadata) -> bool {
    true
}
