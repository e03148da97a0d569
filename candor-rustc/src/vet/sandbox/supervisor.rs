//! Has the kernel hand a build's changes of [`attributes`] to a thread of this process.
//!
//! Landlock lets any file's mode, owner and times be changed, and a seccomp filter cannot tell which
//! file a call means. Refusing them all would break `std::fs::copy`. See `seccomp_unotify(2)`.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use super::attributes::{self, Request};
use super::{confine, filter};

/// Starts a process that can change the attributes only of the files in `folder`.
///
/// The outer error says why it could not be confined, and the inner one why it could not be started.
pub fn spawn(command: &mut Command, folder: PathBuf) -> Result<io::Result<Child>, String> {
    // A filter stays with the thread that installs it, and passes to that thread's children.
    let start = || install().map(|listener| (command.spawn(), listener)).map_err(|error| error.to_string());
    let started = std::thread::scope(|scope| scope.spawn(start).join());
    let (child, listener) = started.map_err(|_| "its filter could not be installed")??;
    if let Some(listener) = listener {
        std::thread::spawn(move || serve(&listener, &folder));
    }
    Ok(child)
}

/// Gives no listener if this process has a supervisor already, as under some container managers.
/// The kernel allows only one, so there the calls succeed and change nothing.
fn install() -> Result<Option<OwnedFd>, Box<dyn std::error::Error>> {
    rustix::thread::set_no_new_privs(true)?;
    let mut steps = filter::answering(attributes::calls(), libc::SECCOMP_RET_USER_NOTIF)?;
    let program = libc::sock_fprog { len: steps.len().try_into()?, filter: steps.as_mut_ptr().cast() };
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: `program` points to as many steps as it says, in the kernel's layout, and the kernel copies them.
    let listener =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) };
    if listener >= 0 {
        // SAFETY: the call has just opened this descriptor.
        return Ok(Some(unsafe { OwnedFd::from_raw_fd(listener.try_into()?) }));
    }
    let error = io::Error::last_os_error();
    if error.raw_os_error() != Some(libc::EBUSY) {
        return Err(error.into());
    }
    seccompiler::apply_filter(&filter::answering(attributes::calls(), libc::SECCOMP_RET_ERRNO)?)?;
    Ok(None)
}

/// Answers until the build has ended. If this returns early, the listener closes and the calls fail.
fn serve(listener: &OwnedFd, folder: &Path) -> rustix::io::Result<()> {
    // What is done for the build is done with no more rights than it has.
    confine::drop_capabilities()?;
    loop {
        let mut ready = [PollFd::new(listener, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut ready, None))?;
        if !ready[0].revents().contains(PollFlags::IN) {
            return Ok(());
        }
        // The caller may have been killed since.
        let Some(call) = receive(listener) else { continue };
        // The call is never let through, since another thread could change its path after the check.
        let request = Request { thread: call.pid, call: call.data.nr.into(), arguments: call.data.args };
        reply(listener, call.id, request.carry_out(folder).err());
    }
}

fn receive(listener: &OwnedFd) -> Option<libc::seccomp_notif> {
    // SAFETY: the struct holds only integers, the kernel wants it zeroed, and the request is for its size.
    unsafe {
        let mut call: libc::seccomp_notif = std::mem::zeroed();
        (libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) == 0).then_some(call)
    }
}

fn reply(listener: &OwnedFd, id: u64, error: Option<Errno>) {
    let error = error.map_or(0, |error| -error.raw_os_error());
    let mut reply = libc::seccomp_notif_resp { id, val: 0, error, flags: 0 };
    // SAFETY: the request is for this struct. It fails only if the caller is gone.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut reply) };
}
