//! The system calls that a build may not make, since Landlock does not govern them.

use std::collections::BTreeMap;

use libc::{EACCES, ENOSYS, ENOTTY, EOPNOTSUPP};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, TargetArch, sock_filter,
};

/// Linux 6.6 added this call. From 424 on, a call has one number on every machine.
pub const FCHMODAT2: i64 = 452;

/// The calls after this one include `setxattrat` and `file_setattr`, those that Linux has yet to
/// get, and the second number that each call has on x86-64. A build is told that there are none.
const LAST_KNOWN: u32 = FCHMODAT2 as u32;

/// When a call is refused. Arguments are counted from 0.
#[derive(Clone, Copy)]
enum When {
    Always,
    /// This argument is none of these numbers.
    NotAmong(u8, &'static [u32]),
    /// This argument is this number.
    Is(u8, u32),
    /// This argument has this bit.
    HasBit(u8, u32),
    /// This argument is a pointer other than null.
    Given(u8),
}

/// The requests that concern only the descriptor. Others set the flags of a file that is open for
/// reading, and each file system has its own.
const HARMLESS_IOCTLS: [u32; 4] =
    [libc::FIOCLEX as u32, libc::FIONCLEX as u32, libc::FIONBIO as u32, libc::FIONREAD as u32];

/// Each call, when it is refused, and with which error.
const REFUSED: &[(i64, When, i32)] = &[
    // std starts a process with a pair of sockets, so pairs stay. But one of a datagram pair can
    // send to any address, so no call may name one. `sendmsg` does that where a filter cannot look.
    (libc::SYS_socket, When::Always, EACCES),
    (libc::SYS_socketpair, When::NotAmong(0, &[libc::AF_UNIX as u32]), EACCES),
    (libc::SYS_bind, When::Always, EACCES),
    (libc::SYS_connect, When::Always, EACCES),
    (libc::SYS_sendto, When::Given(4), EACCES),
    (libc::SYS_sendmsg, When::Always, EACCES),
    (libc::SYS_sendmmsg, When::Always, EACCES),
    // A ring does the work of other calls, and no filter sees it.
    (libc::SYS_io_uring_setup, When::Always, EACCES),
    // These reach other processes by a number or a name, and hold memory after the build has ended.
    (libc::SYS_shmget, When::Always, EACCES),
    (libc::SYS_shmat, When::Always, EACCES),
    (libc::SYS_shmctl, When::Always, EACCES),
    (libc::SYS_msgget, When::Always, EACCES),
    (libc::SYS_msgsnd, When::Always, EACCES),
    (libc::SYS_msgrcv, When::Always, EACCES),
    (libc::SYS_msgctl, When::Always, EACCES),
    (libc::SYS_semget, When::Always, EACCES),
    (libc::SYS_semop, When::Always, EACCES),
    (libc::SYS_semtimedop, When::Always, EACCES),
    (libc::SYS_semctl, When::Always, EACCES),
    (libc::SYS_mq_open, When::Always, EACCES),
    (libc::SYS_mq_unlink, When::Always, EACCES),
    // A process that left its group would outlive the deadline, and escape the meter.
    (libc::SYS_setsid, When::Always, EACCES),
    (libc::SYS_setpgid, When::Always, EACCES),
    // This would hide a process's open files from the meter.
    (libc::SYS_prctl, When::Is(0, libc::PR_SET_DUMPABLE as u32), EACCES),
    // With candor killed, a supervisor of the build's own could let calls through.
    (libc::SYS_seccomp, When::HasBit(1, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as u32), EACCES),
    // The kernel's keyrings hold the user's secrets.
    (libc::SYS_keyctl, When::Always, EACCES),
    (libc::SYS_add_key, When::Always, EACCES),
    (libc::SYS_request_key, When::Always, EACCES),
    // Programs such as `cp -p` carry on when a file system lacks these.
    (libc::SYS_setxattr, When::Always, EOPNOTSUPP),
    (libc::SYS_lsetxattr, When::Always, EOPNOTSUPP),
    (libc::SYS_fsetxattr, When::Always, EOPNOTSUPP),
    (libc::SYS_removexattr, When::Always, EOPNOTSUPP),
    (libc::SYS_lremovexattr, When::Always, EOPNOTSUPP),
    (libc::SYS_fremovexattr, When::Always, EOPNOTSUPP),
    (libc::SYS_ioctl, When::NotAmong(1, &HARMLESS_IOCTLS), ENOTTY),
    // This could fill a disk between two readings of the meter.
    (libc::SYS_fallocate, When::Always, EOPNOTSUPP),
];

/// The filters to install. One gives only one error.
pub fn refusals() -> Result<Vec<BpfProgram>, BackendError> {
    let mut by_error: BTreeMap<i32, BTreeMap<i64, Vec<SeccompRule>>> = BTreeMap::new();
    for &(call, when, error) in REFUSED {
        by_error.entry(error).or_default().insert(call, rules(when)?);
    }
    let programs =
        by_error.into_iter().map(|(error, calls)| compile(calls, SeccompAction::Errno(error.unsigned_abs())));
    programs.chain([Ok(unknown_calls())]).collect()
}

/// A filter that gives one of the kernel's `SECCOMP_RET_` answers to each of `calls`.
pub fn answering(calls: impl Iterator<Item = i64>, answer: u32) -> Result<BpfProgram, BackendError> {
    // seccompiler has no action that asks a supervisor, so another stands in for it.
    let mut program = compile(calls.map(|call| (call, Vec::new())).collect(), SeccompAction::Trap)?;
    for step in program.iter_mut().filter(|step| **step == give(libc::SECCOMP_RET_TRAP)) {
        *step = give(answer);
    }
    Ok(program)
}

fn compile(calls: BTreeMap<i64, Vec<SeccompRule>>, action: SeccompAction) -> Result<BpfProgram, BackendError> {
    let machine = TargetArch::try_from(std::env::consts::ARCH)?;
    SeccompFilter::new(calls, SeccompAction::Allow, action, machine)?.try_into()
}

fn rules(when: When) -> Result<Vec<SeccompRule>, BackendError> {
    // The kernel reads only the low half of an argument that is an `int`.
    let int = |at, test, value: u32| SeccompCondition::new(at, SeccompCmpArgLen::Dword, test, value.into());
    let conditions = match when {
        When::Always => return Ok(Vec::new()),
        When::NotAmong(at, values) => {
            values.iter().map(|&value| int(at, SeccompCmpOp::Ne, value)).collect::<Result<_, _>>()?
        }
        When::Is(at, value) => vec![int(at, SeccompCmpOp::Eq, value)?],
        When::HasBit(at, bit) => vec![int(at, SeccompCmpOp::MaskedEq(bit.into()), bit)?],
        When::Given(at) => vec![SeccompCondition::new(at, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, 0)?],
    };
    Ok(vec![SeccompRule::new(conditions)?])
}

/// seccompiler cannot express a range of calls.
fn unknown_calls() -> BpfProgram {
    let load_number = sock_filter { code: (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16, jt: 0, jf: 0, k: 0 };
    let skip_if_known = sock_filter { code: (libc::BPF_JMP | libc::BPF_JGT) as u16, jt: 0, jf: 1, k: LAST_KNOWN };
    let no_such_call = give(libc::SECCOMP_RET_ERRNO | ENOSYS.unsigned_abs());
    vec![load_number, skip_if_known, no_such_call, give(libc::SECCOMP_RET_ALLOW)]
}

fn give(answer: u32) -> sock_filter {
    sock_filter { code: libc::BPF_RET as u16, jt: 0, jf: 0, k: answer }
}
