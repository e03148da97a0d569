//! Records what a node does: edges, effects from model rows, and what cannot be known.

use candor_core::{Access, EdgeKind, Effect, Site};

use super::frame::{Frame, Use, last_name};
use super::program::Home;
use super::results::Destinations;
use super::rows::Modelled;
use super::values::Atom;
use super::walk::{Code, Condition, Context, Doubt, Link, Linker};
use crate::models::{Action, Destination, Operation};
use crate::read::mir::{Operand, Rvalue, Statement};
use crate::term::Term;

/// The origin of a destination that a dependency's own code passes.
pub const INSIDE_DEPENDENCY: &str = "a value inside a dependency";

impl<'p, 't> Linker<'p, 't> {
    pub fn link(&mut self, frame: &Frame<'p, 't>, code: Code<'t>, context: Context<'t>, used: Use<'t>) {
        let to = self.node(code, context);
        self.nodes[frame.node].links.push(Link { to, kind: used.kind, at: used.at, repeats: frame.repeats(used) });
    }

    /// Notes a call to a pure function, so that `callers` and `forbid` can see the workspace make it.
    pub fn leaf(&mut self, frame: &Frame<'p, 't>, path: Term<'t>, used: Use<'t>) {
        if self.nodes[frame.node].function.is_some() {
            let label =
                *self.labels.entry(path.id).or_insert_with(|| self.program.terms.text(&self.program.label(path)));
            self.link(frame, Code::Leaf(label), Context::default(), used);
        }
    }

    fn site(&mut self, frame: &Frame<'p, 't>, site: Site, used: Use<'t>) {
        let repeats = used.kind == EdgeKind::HandOver || frame.repeats(used);
        self.nodes[frame.node].sites.push((Site { repeats, ..site }, used.at));
    }

    pub fn unknown(&mut self, frame: &Frame<'p, 't>, reason: String, api: &str, used: Use<'t>) {
        self.site(frame, Site::unknown(reason, api), used);
    }

    pub fn doubt(&mut self, frame: &Frame<'p, 't>, site: Site, used: Use<'t>, when: Condition<'t>) {
        self.doubts.push(Doubt { node: frame.node, site: (site, used.at), when });
    }

    pub fn unreadable(&mut self, frame: &Frame<'p, 't>, used: Use<'t>) {
        self.unknown(frame, "unreadable:the compiler's output has syntax that candor does not know".into(), "", used);
    }

    /// A Rust function that should have a body, and has none that we can find.
    pub fn no_body(&mut self, frame: &Frame<'p, 't>, path: Term<'t>, used: Use<'t>) {
        let label = self.program.label(path);
        let (package, rest) = label.split_once("::").unwrap_or(("", &label));
        let reason = if self.program.home(path) == Home::Workspace {
            format!("unresolved:{rest}")
        } else {
            format!("dep:{package}#{rest}")
        };
        self.unknown(frame, reason, &label, used);
    }

    pub fn call_native(&mut self, frame: &Frame<'p, 't>, symbol: &'t str, used: Use<'t>) {
        if let Some(named) = self.system_call(frame, used).filter(|_| symbol == "syscall") {
            // The rows count arguments as the C function of that name has them.
            return self.call_native(frame, named, used.within());
        }
        match self.note_used(self.program.modelled_symbol(symbol)) {
            Some(modelled) => drop(self.apply_rows(frame, modelled, used)),
            None if symbol.starts_with("asm.") => self.unknown(frame, "native:assembly".into(), "asm!", used),
            None => self.unknown(frame, format!("native:{symbol}"), symbol, used),
        }
    }

    /// The system call that a constant such as `SYS_statx` names as the first argument.
    fn system_call(&self, frame: &Frame<'p, 't>, used: Use<'t>) -> Option<&'t str> {
        let [Statement { value: Rvalue::Call(_, operands), .. }] = frame.statements(used)[..] else { return None };
        let Operand::Named(constant) = operands.first()? else { return None };
        last_name(frame.routine()?.text(*constant)).strip_prefix("SYS_").filter(|name| *name != "syscall")
    }

    /// A user's row can say that a workspace function does something that its body does not show.
    pub fn own_rows(&mut self, frame: &Frame<'p, 't>, used: Use<'t>) {
        let path = frame.routine().filter(|routine| {
            frame.home == Home::Workspace && !routine.is_closure() && self.program.models.has_users_rows()
        });
        if let Some(modelled) = path.and_then(|routine| self.modelled(self.program.row_path(routine))) {
            self.apply_rows(frame, modelled, used.as_kind(EdgeKind::Call));
        }
    }

    /// Adds the sites that rows call for. Returns whether they speak of any effect.
    pub fn apply_rows(&mut self, frame: &Frame<'p, 't>, modelled: Modelled<'t>, used: Use<'t>) -> bool {
        let mut performed = false;
        for action in self.program.actions(modelled) {
            match action {
                // A dependency's own logging is not something that its caller does.
                Action::Performs(Operation { effect: Effect::Log, .. })
                    if matches!(frame.home, Home::Crate(_)) && !self.unmuted => {}
                Action::Performs(Operation { builds: true, .. }) => {}
                Action::Performs(Operation { effect: Effect::Net | Effect::Ipc, .. }) if frame.context.for_database => {
                }
                Action::Performs(operation) => {
                    self.perform(frame, operation, modelled.api, used);
                    performed = true;
                }
                Action::Unknown => {
                    self.unknown(frame, format!("native:{}", modelled.api), modelled.api, used);
                    performed = true;
                }
                Action::Send => {
                    if let Home::Crate(unit) = frame.home {
                        let reason =
                            format!("task-handoff:{} sends work to a task of its own", self.program.roots[unit].name);
                        self.doubt(frame, Site::unknown(reason, modelled.api), used, Condition::DoesIo(unit));
                    }
                }
                Action::Mute | Action::Lazy | Action::Read => {}
            }
        }
        performed
    }

    fn perform(&mut self, frame: &Frame<'p, 't>, operation: &Operation, api: &str, used: Use<'t>) {
        let found = self.destinations(frame, operation, used);
        let accesses: Vec<Option<Access>> = match &frame.flow {
            Some(flow) if operation.by_options => flow.open_options(),
            _ => vec![operation.access],
        };
        for access in accesses {
            let destinations = found.known.iter().map(|text| (*text).to_owned()).collect();
            self.site(
                frame,
                Site {
                    access,
                    destinations,
                    opaque: found.opaque.map(String::from),
                    ..Site::effect(operation.effect, api)
                },
                used,
            );
        }
    }

    fn destinations(&self, frame: &Frame<'p, 't>, operation: &Operation, used: Use<'t>) -> Destinations<'t> {
        let mut found = Destinations::default();
        let statements = frame.statements(used);
        match (&frame.flow, &operation.destination) {
            (_, Destination::Nowhere) => {}
            (Some(flow), _) if !statements.is_empty() => {
                for statement in statements {
                    let more = match &statement.value {
                        Rvalue::Call(_, operands) => flow.destinations(operation, operands),
                        _ => flow.destinations(operation, &[]),
                    };
                    found.known.extend(more.known);
                    found.opaque = found.opaque.or(more.opaque);
                }
            }
            // A modelled function's boxed future goes where that function was told to.
            (None, _) if used.kind == EdgeKind::Dispatch && frame.context.supply.iter().any(Atom::is_handle) => {
                found.add(operation.effect, frame.context.supply, true)
            }
            (None, Destination::Handle) if !frame.context.handles.is_empty() => {
                // A call can pass handles of several kinds, as a copy from a file to a socket does.
                let own = |atom: &&Atom<'t>| !matches!(atom, Atom::Handle(effect, ..) if effect.surface() != operation.effect.surface());
                found.add(
                    operation.effect,
                    self.program.terms.value(frame.context.handles.iter().filter(own).copied()),
                    true,
                );
            }
            (_, Destination::Handle) => found.opaque = Some("a handle opened elsewhere"),
            (None, _) => found.opaque = Some(INSIDE_DEPENDENCY),
            (Some(_), _) => found.opaque = Some("an argument that other code supplies"),
        }
        found
    }
}
