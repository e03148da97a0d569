//! A folder that stands for the file system's root, so that `../beside` leads from a revision's files
//! to a copy of what it leads to from today's.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// The most links that Linux follows.
const MAX_LINKS: usize = 40;

/// No link in it leads out, so a build that writes through one changes only copies.
pub struct Mirror {
    pub base: PathBuf,
    /// The top of the user's working tree.
    pub top: PathBuf,
}

/// A path without `.` and `..`, as cargo makes it.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}

impl Mirror {
    /// The counterpart of one of the user's paths.
    pub fn of(&self, real: &Path) -> PathBuf {
        let mut path = self.base.clone();
        for part in normal(real).components() {
            match part {
                Component::Normal(name) => path.push(name),
                Component::Prefix(drive) => {
                    path.push(drive.as_os_str().to_string_lossy().replace([':', '\\', '?'], ""));
                }
                _ => {}
            }
        }
        path
    }

    /// Makes the counterpart of the link `real`, which points to `target`. Returns where it leads, if
    /// that is outside the repository and so still to be copied.
    pub fn link(&self, real: &Path, target: &Path) -> io::Result<Option<PathBuf>> {
        let (link, folder) = (self.of(real), real.parent().unwrap_or(real));
        let end = self.follow(&folder.join(target));
        let is_inside = |path: &Path| path.starts_with(&self.top);
        // One that is kept as it is leaves `git status` clean.
        let stays_inside = target.is_relative()
            && is_inside(real)
            && target.ancestors().all(|part| is_inside(&normal(&folder.join(part))));
        let is_device = !is_inside(&end) && crate::files::is_stream(&end);
        let new = match (stays_inside, is_device) {
            (true, _) => target.to_owned(),
            (_, true) => end.clone(),
            _ => self.of(&end),
        };
        if link.read_link().ok().as_ref() != Some(&new) {
            fs::remove_file(&link).or_else(|_| fs::remove_dir(&link)).ok();
            make_link(&new, &link, end.is_dir())?;
        }
        Ok(Some(end).filter(|end| !is_inside(end) && !is_device))
    }

    /// Follows the links on a path, other than the repository's own: those are the revision's to decide.
    pub fn follow(&self, path: &Path) -> PathBuf {
        let (mut done, mut rest, mut links) = (PathBuf::new(), path.to_owned(), 0);
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { return done };
            let (next, further) = (normal(&done.join(part)), parts.as_path().to_owned());
            match next.read_link() {
                Ok(target) if !next.starts_with(&self.top) && links < MAX_LINKS => {
                    (rest, links) = (target.join(further), links + 1);
                }
                _ => (done, rest) = (next, further),
            }
        }
    }

    /// Makes the folders above a path of the mirror, unless a link that a build made leads out of it.
    pub fn make_room(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        let existing = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
        if !existing.canonicalize()?.starts_with(self.base.canonicalize()?) {
            return Err(io::Error::other("a link leads out of the revision's files"));
        }
        fs::create_dir_all(folder)
    }
}

#[cfg(unix)]
fn make_link(target: &Path, link: &Path, _: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
fn make_link(target: &Path, link: &Path, is_folder: bool) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}
