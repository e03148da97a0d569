//! Which of the workspace's bodies have any use for the literals that they are passed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::link::functions::path_of;
use crate::link::index::{Body, Index};
use crate::link::label::Rows;
use crate::read::mir::last_name;

/// The bodies that may pass an argument on to something that takes a destination, or call through one.
/// Calls are matched by name, which is generous. One that is left out only loses its literals.
pub struct Demand<'t>(FxHashSet<Body<'t>>);

impl<'t> Demand<'t> {
    pub fn new(index: Index<'t>, rows: &Rows<'t>) -> Self {
        let may_locate = rows.models.locators(&index.crates.names().collect::<Vec<_>>());
        let mut sinks: FxHashMap<_, (bool, &str)> = FxHashMap::default();
        let mut callers: FxHashMap<&str, Vec<Body<'t>>> = FxHashMap::default();
        let mut pending = Vec::new();
        for body in index.bodies.in_workspace() {
            let mut uses = body.mir.signature[1..].iter().any(|ty| body.text(*ty).contains("fn("));
            let own_rows = || rows.of(path_of(index.workspace, body)?);
            uses |= rows.models.has_users_rows() && !body.is_closure() && own_rows().is_some_and(|it| it.locates());
            for (callee, _) in &body.mir.calls {
                let (is_sink, name) = *sinks.entry((body.unit, *callee)).or_insert_with(|| {
                    let (text, name) = (body.text(*callee), last_name(body.text(*callee)));
                    let modelled = || rows.of(index.workspace.path(body, *callee)).or_else(|| rows.of_symbol(name));
                    let is_located = may_locate(name) && modelled().is_some_and(|modelled| modelled.locates());
                    (text.starts_with("<dyn ") || text.contains("Box<dyn ") || is_located, name)
                });
                uses |= is_sink;
                callers.entry(name).or_default().push(body);
            }
            if uses {
                pending.push(body);
            }
        }
        let mut users = FxHashSet::default();
        while let Some(body) = pending.pop() {
            if users.insert(body) {
                pending.extend(body.parent.filter(|_| body.is_closure()));
                if body.mir.signature.len() > 1 {
                    pending.extend(callers.remove(body.name()).into_iter().flatten());
                }
            }
        }
        Self(users)
    }

    /// A dependency's body is only read when it has no IR, and then all that is known of its arguments counts.
    pub fn has(&self, index: Index<'t>, body: Body<'t>) -> bool {
        !index.crates.is_workspace(body.unit) || self.0.contains(body)
    }
}
