//! What a node is called, and whose code it is.

use crate::link::functions::path_of;
use crate::link::graph::{Code, Node};
use crate::link::index::{Body, Index};
use crate::link::label::{drop_label, label, short_type};
use crate::link::traits;
use crate::term::Term;

pub fn node_label<'t>(index: Index<'t>, code: Code<'t>) -> String {
    match code {
        Code::Compiled(def) | Code::Muted(def) => {
            index.definitions.path(def.sym()).map_or_else(|| def.sym().text().to_owned(), label)
        }
        Code::Body(body) => {
            let name = path_of(index.everything, body.named()).map_or_else(|| body.named().name().to_owned(), label);
            if body.is_closure() { name + "::{closure}" } else { name }
        }
        Code::Bounded(path) | Code::Leaf(path) => label(path),
        Code::Drop(ty) => drop_label(ty),
        Code::Candidates(call) => match call.method {
            Some((of_trait, name)) => label(index.terms.method(call.ty, of_trait, name)),
            None => short_type(call.ty),
        },
        Code::Unbounded => "a generic whose types grow without end".into(),
    }
}

/// The package whose source a node is, as `name@version`.
pub fn package_spec<'t>(index: Index<'t>, code: Code<'t>) -> String {
    let of_path = |path: Term<'t>| index.crates.unit_of(traits::dropped(path).unwrap_or(path));
    let unit = match code {
        Code::Compiled(def) | Code::Muted(def) => index.definitions.path(def.sym()).map_or(Some(def.unit), of_path),
        Code::Body(body) => Some(body.unit),
        Code::Bounded(path) | Code::Leaf(path) | Code::Drop(path) => of_path(path),
        Code::Candidates(call) => call.ty.principal().and_then(of_path),
        Code::Unbounded => None,
    };
    match unit.map(|unit| index.crates.invocation(unit)) {
        Some(invocation) => format!("{}@{}", invocation.package(), invocation.version()),
        None => format!("std@{}", index.setting.build.rustc),
    }
}

/// The type that a piece of code is the drop glue of.
pub fn dropped_type<'t>(index: Index<'t>, code: Code<'t>) -> Option<Term<'t>> {
    match code {
        Code::Drop(ty) => Some(ty),
        Code::Compiled(def) => index.definitions.path(def.sym()).and_then(traits::dropped),
        _ => None,
    }
}

/// The body that a node of a reported function comes from.
pub fn body_of<'t>(index: Index<'t>, node: &Node<'t>) -> Option<Body<'t>> {
    match node.function.map(|_| node.key.code)? {
        _ if node.glue_of.is_some() => node.glue_of,
        Code::Compiled(def) => index.instances.namesake(def),
        Code::Body(body) => Some(body),
        _ => None,
    }
}
