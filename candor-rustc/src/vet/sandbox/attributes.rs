//! Changes a file's mode, owner or times for a build, if the file is the build's own.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Gid, Mode, OFlags, Timespec, Timestamps, UTIME_NOW, Uid};
use rustix::io::{Errno, Result};

use super::filter::FCHMODAT2;

/// How a call's first arguments name its file.
#[derive(Clone, Copy)]
enum Naming {
    Descriptor,
    /// A path, and whether a link at its end is followed.
    #[cfg(target_arch = "x86_64")]
    Path(AtFlags),
    /// A folder's descriptor and a path, and which argument has the `AT_` flags.
    At(Option<usize>),
}

/// What the arguments after those set.
#[derive(Clone, Copy)]
enum Change {
    Mode,
    Owner,
    /// Two times, whose fractions are in units of this many nanoseconds.
    Times(i64),
    /// Two times in whole seconds.
    #[cfg(target_arch = "x86_64")]
    Seconds,
}

const CALLS: &[(i64, Naming, Change)] = &[
    (libc::SYS_fchmod, Naming::Descriptor, Change::Mode),
    (libc::SYS_fchmodat, Naming::At(None), Change::Mode),
    (FCHMODAT2, Naming::At(Some(3)), Change::Mode),
    (libc::SYS_fchown, Naming::Descriptor, Change::Owner),
    (libc::SYS_fchownat, Naming::At(Some(4)), Change::Owner),
    (libc::SYS_utimensat, Naming::At(Some(3)), Change::Times(1)),
    // Newer machines never had these.
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Naming::Path(AtFlags::empty()), Change::Mode),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Naming::Path(AtFlags::empty()), Change::Owner),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Naming::Path(AtFlags::SYMLINK_NOFOLLOW), Change::Owner),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Naming::Path(AtFlags::empty()), Change::Seconds),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Naming::Path(AtFlags::empty()), Change::Times(1000)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Naming::At(None), Change::Times(1000)),
];

const NOW: Timespec = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };

/// The numbers of the calls that change attributes.
pub fn calls() -> impl Iterator<Item = i64> {
    CALLS.iter().map(|&(call, ..)| call)
}

/// A call that a thread of the build is waiting in.
pub struct Request {
    pub thread: u32,
    pub call: i64,
    pub arguments: [u64; 6],
}

impl Request {
    /// Does what the call asks, if its file lies in `folder`.
    pub fn carry_out(&self, folder: &Path) -> Result<()> {
        let &(_, naming, change) = CALLS.iter().find(|(call, ..)| *call == self.call).ok_or(Errno::NOSYS)?;
        let (file, values) = self.open(naming)?;
        // This link leads to the very file that was opened, whatever becomes of its name. Landlock
        // lets no file be moved or linked into the folder, or out of it.
        let link = format!("/proc/self/fd/{}", file.as_raw_fd());
        if !std::fs::read_link(&link).is_ok_and(|real| real.starts_with(folder)) {
            return Err(Errno::PERM);
        }
        match change {
            Change::Mode => {
                // Nothing becomes set-user-ID, and the meter must be able to look into each folder.
                let is_folder = FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode).is_dir();
                let kept = if is_folder { Mode::RUSR | Mode::XUSR } else { Mode::empty() };
                rustix::fs::chmod(&link, Mode::from_raw_mode(values[0] as u32 & 0o777) | kept)
            }
            Change::Owner => {
                let id = |value: u64| Some(value as u32).filter(|&id| id != u32::MAX);
                rustix::fs::chown(&link, id(values[0]).map(Uid::from_raw), id(values[1]).map(Gid::from_raw))
            }
            _ if values[0] == 0 => set_times(&link, [NOW, NOW]),
            Change::Times(unit) => {
                let time = |[tv_sec, fraction]: [i64; 2]| Timespec { tv_sec, tv_nsec: fraction.saturating_mul(unit) };
                set_times(&link, [self.pair(values[0])?, self.pair(values[0].saturating_add(16))?].map(time))
            }
            #[cfg(target_arch = "x86_64")]
            Change::Seconds => set_times(&link, self.pair(values[0])?.map(|tv_sec| Timespec { tv_sec, tv_nsec: 0 })),
        }
    }

    /// The call's file, and the arguments that follow its name.
    fn open(&self, naming: Naming) -> Result<(OwnedFd, &[u64])> {
        let [first, second, ..] = self.arguments;
        match naming {
            Naming::Descriptor => Ok((self.descriptor(first as i32)?, &self.arguments[1..])),
            #[cfg(target_arch = "x86_64")]
            Naming::Path(flags) => Ok((self.resolve(libc::AT_FDCWD, first, flags)?, &self.arguments[1..])),
            // This is how `futimens` reaches the kernel.
            Naming::At(_) if second == 0 => Ok((self.descriptor(first as i32)?, &self.arguments[2..])),
            Naming::At(flags) => {
                let flags = AtFlags::from_bits_retain(flags.map_or(0, |at| self.arguments[at] as u32));
                Ok((self.resolve(first as i32, second, flags)?, &self.arguments[2..]))
            }
        }
    }

    fn descriptor(&self, number: i32) -> Result<OwnedFd> {
        let name = if number == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{number}") };
        rustix::fs::open(self.entry(name), OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).map_err(|_| Errno::BADF)
    }

    fn resolve(&self, folder: i32, address: u64, flags: AtFlags) -> Result<OwnedFd> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        let length = self.memory()?.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        let path = CStr::from_bytes_until_nul(&bytes[..length]).map_err(|_| Errno::NAMETOOLONG)?;
        if path.is_empty() && flags.contains(AtFlags::EMPTY_PATH) {
            return self.descriptor(folder);
        }
        let path = Path::new(OsStr::from_bytes(path.to_bytes()));
        // glibc names a descriptor in this way to change its mode without following a link.
        let path = path.strip_prefix("/proc/self").map_or(path.into(), |rest| self.entry(rest));
        let mut how = OFlags::PATH | OFlags::CLOEXEC;
        how.set(OFlags::NOFOLLOW, flags.contains(AtFlags::SYMLINK_NOFOLLOW));
        if path.is_absolute() {
            return rustix::fs::open(path, how, Mode::empty());
        }
        rustix::fs::openat(self.descriptor(folder)?, path, how, Mode::empty())
    }

    /// The two numbers at an address of the caller's.
    fn pair(&self, address: u64) -> Result<[i64; 2]> {
        let mut words = [[0; 8]; 2];
        self.memory()?.read_exact_at(words.as_flattened_mut(), address).map_err(|_| Errno::FAULT)?;
        Ok(words.map(i64::from_ne_bytes))
    }

    fn memory(&self) -> Result<File> {
        File::open(self.entry("mem")).map_err(|_| Errno::PERM)
    }

    fn entry(&self, name: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.thread.to_string()).join(name)
    }
}

fn set_times(file: &str, [last_access, last_modification]: [Timespec; 2]) -> Result<()> {
    rustix::fs::utimensat(CWD, file, &Timestamps { last_access, last_modification }, AtFlags::empty())
}
