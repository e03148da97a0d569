//! Tells MIR or items that have been cut short. Nothing marks the end of either, so each is held to the other.

use super::data::{Body, BodyKind, Crate};
use super::text::{closure_spans, last_name, segments};
use crate::error::Unreadable;
use crate::read::items::{Item, ItemKind, Items};

pub fn check_whole(krate: &Crate, items: &Items) -> Result<(), Unreadable> {
    let is_named = |body: &Body| !last_name(&krate.strings[body.path]).starts_with('{');
    let bodies = krate.bodies.iter().filter(|body| body.kind == BodyKind::Function && is_named(body)).count();
    let is_function = |item: &Item| matches!(item.kind, ItemKind::Function { has_body: true, .. });
    let functions = items.all.iter().filter(|item| is_function(item)).count();
    if bodies < functions {
        return Err(Unreadable(format!("its MIR has {bodies} of its {functions} functions")));
    }
    // A method without an item could be a `drop` or an override that the linker never finds.
    let in_impl = |body: &&Body| {
        segments(&krate.strings[body.path])
            .collect::<Vec<_>>()
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|it| it.starts_with("<impl"))
    };
    let methods =
        krate.bodies.iter().filter(|body| body.kind == BodyKind::Function && is_named(body)).filter(in_impl).count();
    let written = items
        .all
        .iter()
        .filter(|item| is_function(item) && matches!(items[item.parent].kind, ItemKind::Impl { .. }))
        .count();
    if written < methods {
        return Err(Unreadable(format!("its expanded source has {written} of its {methods} methods")));
    }
    // A body's closures are printed after it, so only the last function can have lost them.
    let last = krate.bodies.iter().rposition(|body| body.kind == BodyKind::Function && is_named(body));
    match &krate.bodies[last.unwrap_or(0)..] {
        [only] if krate.strings[only.signature[0]].starts_with("{async fn body") && !is_forwarder(krate, only) => {
            Err(Unreadable("its MIR ends before the body of an async function".into()))
        }
        tail if tail.iter().any(|body| lacks_closure(krate, body)) => {
            Err(Unreadable("its MIR ends before the body of a closure".into()))
        }
        _ => Ok(()),
    }
}

/// Whether a function gives back a future that another function makes.
fn is_forwarder(krate: &Crate, body: &Body) -> bool {
    body.calls.iter().any(|(_, result)| krate.strings[*result].contains("{async fn body"))
}

/// Whether a body has a closure that is written in its own file, and that the crate has no body for.
fn lacks_closure(krate: &Crate, body: &Body) -> bool {
    let has_body = |span: &str| {
        let own_types =
            krate.bodies.iter().filter(|it| krate.strings[it.path].ends_with('}')).filter_map(|it| it.signature.get(1));
        own_types.rev().any(|own| closure_spans(&krate.strings[*own]).next() == Some(span))
    };
    let file = &krate.strings[body.span.file];
    let spans = body.closures.iter().map(|span| &krate.strings[*span]);
    std::path::Path::new(file).is_relative() && spans.filter(|span| span.starts_with(file)).any(|span| !has_body(span))
}
