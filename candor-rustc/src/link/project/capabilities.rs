//! The types that stand for the right to an effect.

use candor_core::{Effect, EffectSet};
use rustc_hash::FxHashSet;

use crate::link::index::{Body, View};
use crate::link::traits;
use crate::link::types::Bindings;
use crate::read::items::ItemKind;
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

/// The capabilities that a function takes for its own use, and those that it merely has at hand.
pub fn capabilities<'t>(view: &View<'t>, body: Body<'t>) -> (EffectSet, EffectSet) {
    let is_method = view
        .item_of(body)
        .is_some_and(|def| matches!(view.names.item(def).kind, ItemKind::Function { is_method: true, .. }));
    let within = |depth, skipped| {
        let parameters = view.signature(body).skip(1).skip(skipped);
        parameters.fold(EffectSet::EMPTY, |all, ty| all | held(view, ty, depth, &mut FxHashSet::default()))
    };
    // A constructor stores its capability for others to use.
    let takes =
        within(0, usize::from(is_method)) - held(view, view.result(body), MAX_NESTING, &mut FxHashSet::default());
    (takes, within(MAX_NESTING, 0) - takes)
}

/// The capabilities in a type, looking into `depth` levels of the workspace's structs.
fn held<'t>(view: &View<'t>, ty: Term<'t>, depth: u32, seen: &mut FxHashSet<Term<'t>>) -> EffectSet {
    let ty = ty.peeled().principal().unwrap_or(ty.peeled());
    let parts = match ty.kind {
        _ if !seen.insert(ty) => return EffectSet::EMPTY,
        Kind::Tuple | Kind::Slice => ty.kids,
        // Neither a callback's parameter nor a marker is a value that the function has.
        _ if ty.is_path() && !traits::is_call(ty) && !traits::is(ty, "PhantomData") => ty.arguments(),
        _ => return EffectSet::EMPTY,
    };
    let krate = ty.home().filter(|_| ty.is_path() && !ty.is_standard());
    let token = || Effect::ALL.into_iter().find(|effect| effect.name() == ty.last());
    if let Some(effect) = krate.and_then(|krate| handle(krate.name, ty.last()).or_else(token)) {
        return effect.into();
    }
    let mut found = parts.iter().fold(EffectSet::EMPTY, |found, part| found | held(view, part, depth, seen));
    for def in view.names.definitions(ty).into_iter().filter(|_| depth > 0) {
        let ItemKind::Adt { fields, .. } = &view.names.item(def).kind else { continue };
        let bindings = Bindings::of(&view.lower.parameters(def), ty.arguments());
        for field in fields {
            found |= held(view, bindings.apply(view.terms, view.lower.ty(def, &field.ty)), depth - 1, seen);
        }
    }
    found
}
