//! The types that stand for the right to an effect.

use candor_core::{Effect, EffectSet};
use rustc_hash::FxHashSet;

use super::program::{Home, Program};
use super::routines::Routine;
use super::traits;
use crate::term::{Kind, Term};

/// The handles of cap-std and its sibling crates.
const HANDLES: [(Effect, &[&str]); 5] = [
    (Effect::Fs, &["Dir", "DirEntry", "ReadDir", "File", "TempDir", "TempFile"]),
    (Effect::Net, &["Pool", "TcpStream", "TcpListener", "UdpSocket", "Incoming"]),
    (Effect::Ipc, &["UnixStream", "UnixListener", "UnixDatagram"]),
    (Effect::Clock, &["SystemClock", "MonotonicClock"]),
    (Effect::Rand, &["CapRng", "OsRng"]),
];

/// Their methods that take an `AmbientAuthority`, and do not say so in their names.
const AMBIENT: [&str; 3] = ["open_parent_dir", "insert", "new"];

/// Structs are searched this deep, which ends the search of one that nests itself in new types.
const MAX_NESTING: u32 = 16;

fn handle(krate: &str, name: &str) -> Option<Effect> {
    HANDLES.iter().find(|(_, names)| krate.starts_with("cap_") && names.contains(&name)).map(|(effect, _)| *effect)
}

/// Whether a function, named by its label, acts only through the handle that it is called on.
pub fn is_mediated(label: &str) -> bool {
    let on_handle = label.starts_with("cap_") && label.split("::").any(|segment| handle(label, segment).is_some());
    on_handle && !label.split("::").any(|segment| segment.contains("ambient") || AMBIENT.contains(&segment))
}

impl<'t> Program<'t> {
    /// The capabilities that a function takes for its own use, and those that it merely has at hand.
    pub fn capabilities(&self, routine: Routine<'t>) -> (EffectSet, EffectSet) {
        let [mut takes, mut holds, mut returns] = [EffectSet::EMPTY; 3];
        for (at, ty) in self.signature(routine).enumerate() {
            let all = self.held(ty, MAX_NESTING, &mut FxHashSet::default());
            match at {
                0 => returns = all,
                1 if routine.body.is_method => {}
                _ => takes |= self.held(ty, 0, &mut FxHashSet::default()),
            }
            holds |= if at == 0 { EffectSet::EMPTY } else { all };
        }
        // A constructor stores its capability for others to use.
        takes = takes - returns;
        (takes, holds - takes)
    }

    /// The capabilities in a type, looking into `depth` levels of the workspace's structs.
    fn held(&self, ty: Term<'t>, depth: u32, seen: &mut FxHashSet<u64>) -> EffectSet {
        let ty = ty.peeled();
        let ty = ty.principal().unwrap_or(ty);
        let parts = match ty.kind {
            _ if !seen.insert(ty.id) => return EffectSet::EMPTY,
            Kind::Tuple | Kind::Slice => ty.kids,
            // Neither a callback's parameter nor a marker is a value that the function has.
            _ if ty.is_path() && !traits::is_call(ty) && ty.last() != "PhantomData" => ty.arguments(),
            _ => return EffectSet::EMPTY,
        };
        let krate = ty.home().filter(|_| ty.is_path() && !traits::is_standard(ty));
        let token = || Effect::ALL.into_iter().find(|effect| effect.name() == ty.last());
        if let Some(effect) = krate.and_then(|krate| handle(krate.name, ty.last()).or_else(token)) {
            return effect.into();
        }
        let mut found = parts.iter().fold(EffectSet::EMPTY, |found, part| found | self.held(part, depth, seen));
        if depth > 0 && krate.is_some() && self.home(ty) == Home::Workspace {
            let name = ty.segments();
            for (built, field) in self.workspace().flat_map(|unit| self.fields(unit, ty.last())) {
                if built.segments().starts_with(&name) || !built.is_path() {
                    found |= self.held(field, depth - 1, seen);
                }
            }
        }
        found
    }
}
