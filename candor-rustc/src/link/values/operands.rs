//! What an operand's source says of it, where that decides which effect a call has.

use candor_core::Effect;

use super::flow::Flow;
use super::locals::Locals;
use crate::read::mir::{Operand, Rvalue, Statement, constant_path, last_name};

/// How the names of the address families for local sockets end, in libc, nix, rustix and socket2.
const LOCAL_FAMILIES: [&str; 2] = ["unix", "local"];

/// Std's types that own a descriptor, by the effect of using one.
const DESCRIPTORS: [(Effect, &[&str]); 4] = [
    (Effect::Fs, &["File"]),
    (Effect::Net, &["TcpStream", "UdpSocket"]),
    (Effect::Ipc, &["UnixStream", "UnixDatagram", "PipeReader", "PipeWriter"]),
    (Effect::Exec, &["ChildStdin", "ChildStdout", "ChildStderr"]),
];

/// The effects of making a socket of this address family.
pub fn of_family<'t>(flow: &Flow<'t>, family: Option<&'t Operand>) -> Vec<Effect> {
    let is_local = |name: &String| LOCAL_FAMILIES.iter().any(|end| name.ends_with(end));
    let is_remote = |name: &String| ["inet", "ipv", "packet"].iter().any(|part| name.contains(part));
    match family.and_then(|family| constant_names(flow, family)) {
        Some(names) if names.iter().all(is_local) => vec![Effect::Ipc],
        Some(names) if names.iter().all(is_remote) => vec![Effect::Net],
        _ => vec![Effect::Net, Effect::Ipc],
    }
}

/// The effect of using a descriptor, if it is a standard handle or plainly taken from one.
pub fn of_descriptor<'t>(flow: &Flow<'t>, descriptor: &'t Operand) -> Option<Effect> {
    let owner = match flow.assignments(descriptor).as_deref() {
        Some([Statement { value: Rvalue::Call(Operand::Item(callee), operands), .. }])
            if matches!(last_name(flow.body.text(*callee)), "as_fd" | "as_raw_fd") =>
        {
            operands.first()?
        }
        _ => descriptor,
    };
    let ty = Some(flow.operand_type(owner).peeled()).filter(|ty| ty.is_standard())?;
    DESCRIPTORS.iter().find(|(_, names)| names.contains(&ty.last())).map(|(effect, _)| *effect)
}

/// The names of the constants or variants that an operand can be, in lower case, if it can only be those.
fn constant_names<'t>(flow: &Flow<'t>, operand: &'t Operand) -> Option<Vec<String>> {
    let name = |text| last_name(constant_path(flow.body.text(text))).to_ascii_lowercase();
    let assigned = |statement: &Statement| match &statement.value {
        Rvalue::Use(Operand::Named(path)) | Rvalue::Build(path, _) => Some(name(*path)),
        _ => None,
    };
    match operand {
        Operand::Named(path) => Some(vec![name(*path)]),
        _ => flow.assignments(operand)?.into_iter().map(assigned).collect(),
    }
}
