//! The instance graph: what the walk builds, and what every answer is a projection of.
//!
//! A node is a piece of code in a context: what is known, at one call, of the values that it gets.
//! That is how `read_file("/a")` comes to have its own path, and `row(&mut vec)` to stay pure.

use candor_core::{Access, Binding, EdgeKind, Effect, EffectSet, Mark, components};

use super::dispatch::Indirect;
use super::ids::{FunctionId, Location, NodeId, Owner, UnitId};
use super::index::{Body, Def};
use super::reason::Reason;
use super::values::{Destinations, Value, is_supplied};
use crate::term::Term;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Code<'t> {
    /// An instance, read from its IR.
    Compiled(Def<'t>),
    /// A modelled instance, searched only for the code that came in through its type arguments.
    Muted(Def<'t>),
    /// A body without IR, read from its MIR.
    Body(Body<'t>),
    /// A call to a standard or modelled generic without IR, known by its bounds.
    Bounded(Term<'t>),
    /// Dropping a value of this type, where there is no IR for that.
    Drop(Term<'t>),
    /// The many candidates of an indirect call, which all such calls share.
    Candidates(&'t Indirect<'t>),
    /// A function with nothing behind it, kept so that its callers can be asked for.
    Leaf(Term<'t>),
    /// A generic whose types have grown without end.
    Unbounded,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Context<'t> {
    /// Whose code an instance counts as, if its type arguments hold a `dyn` or a function pointer.
    pub owner: Owner,
    /// The `dyn` values that such an instance was given, if they are known.
    pub supply: Value<'t>,
    /// The handles that an external function was given, if they are known.
    pub handles: Value<'t>,
    /// Closures and futures that a caller made and paid for, by id, with what they capture.
    pub made: &'t [(u64, Value<'t>)],
    /// Futures, by their own id or their `dyn` type's trait's, whose running and dropping the workspace's calling function has been charged with.
    pub started: &'t [u64],
    /// A function's arguments.
    pub arguments: &'t [Value<'t>],
    /// Values of the type parameters of a body read from MIR.
    pub bindings: &'t [(Term<'t>, Term<'t>)],
    /// Whether the body's instances are in the same row, so that only what they cannot show is wanted.
    pub beside_instances: bool,
    /// Whether a database driver is the caller. Its sockets are part of `Db`, through TLS too.
    pub for_database: bool,
    /// Whether a server is the caller. A socket that it does not connect is then one that it accepted.
    pub for_server: bool,
    /// Whether a framework is taking in a handler. It is the server that reads the handler's requests.
    pub for_route: bool,
    /// Whether the code only turns one reference into another, so that nothing is dropped through its vtables.
    pub only_lends: bool,
    /// Whether the caller only asks an error for its source, and calls nothing of the result.
    pub only_finds_source: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InstanceKey<'t> {
    pub code: Code<'t>,
    pub context: Context<'t>,
}

/// What an edge or a site has to do with the `dyn` values of a dependency's trait.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Via {
    Plain,
    /// It hands over a slot of a vtable, and whoever calls that slot is charged with it by dispatch.
    Slot,
    /// It is a dependency's call to that slot of any vtable in the program.
    AnyVtable,
}

/// An edge to a node, which is an [`InstanceKey`] until the walk has numbered it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge<'t, To> {
    pub to: To,
    pub kind: EdgeKind,
    pub via: Via,
    /// Decided after the walk.
    pub binding: Binding,
    pub at: Location<'t>,
    /// Whether it can be taken more than once in a call.
    pub repeats: bool,
}

#[derive(Clone, PartialEq)]
pub struct Site<'t> {
    pub what: What<'t>,
    /// The function called, for people.
    pub api: &'t str,
    /// How it is reached.
    pub kind: EdgeKind,
    pub via: Via,
    pub at: Location<'t>,
    pub repeats: bool,
    /// Whether its function's caller chose what is called. Decided after the walk.
    pub is_given: bool,
}

#[derive(Clone, PartialEq)]
pub enum What<'t> {
    Effect { effect: Effect, access: Option<Access>, destinations: Destinations<'t> },
    Unknown(Reason),
}

/// When a site counts, if that depends on effects and so is only decided after the walk.
#[derive(Clone, Copy, PartialEq)]
pub enum Condition<To> {
    /// This node has an effect.
    Impure(To),
    /// This dependency does I/O of its own.
    DoesIo(UnitId),
}

#[derive(Clone)]
pub struct Node<'t> {
    pub key: InstanceKey<'t>,
    /// The reported function that it is part of.
    pub function: Option<FunctionId>,
    /// The workspace's closure or future that it drops. Decided after the walk.
    pub glue_of: Option<Body<'t>>,
    pub edges: Vec<Edge<'t, NodeId>>,
    pub sites: Vec<Site<'t>>,
    pub conditional: Vec<(Site<'t>, Condition<NodeId>)>,
}

#[derive(Default)]
pub struct Graph<'t> {
    pub nodes: Vec<Node<'t>>,
}

impl<'t> Context<'t> {
    /// Whether a library's user passes in any of its values.
    pub fn is_supplied(&self) -> bool {
        let captures = self.made.iter().map(|(_, captures)| *captures);
        self.arguments.iter().copied().chain([self.supply]).chain(captures).any(is_supplied)
    }

    /// What holds for all the code outside the workspace that lies beneath it.
    pub fn inherited(&self) -> Self {
        let Self { for_database, for_server, for_route, .. } = *self;
        Self { for_database, for_server, for_route, ..Self::default() }
    }

    /// The same, with nothing known of any value.
    pub fn without_values(self) -> Self {
        Self { supply: &[], handles: &[], made: &[], arguments: &[], ..self }
    }
}

impl<'t> InstanceKey<'t> {
    /// Code with nothing known of its caller.
    pub fn bare(code: Code<'t>) -> Self {
        Self { code, context: Context::default() }
    }
}

impl Site<'_> {
    pub fn mark(&self) -> Mark {
        match self.what {
            What::Effect { effect, .. } => effect.into(),
            What::Unknown(_) => Mark::Unknown,
        }
    }
}

impl Node<'_> {
    pub fn own_effects(&self) -> EffectSet {
        self.sites.iter().map(Site::mark).collect()
    }
}

impl<'t> Graph<'t> {
    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// For each node, the union of `own` over all that it reaches through nodes that `enters` accepts.
    pub fn propagate<T>(&self, own: impl Fn(&Node<'t>) -> T, enters: impl Fn(&Node<'t>) -> bool) -> Vec<T>
    where
        T: Copy + Default + std::ops::BitOr<Output = T>,
    {
        let nodes = &self.nodes;
        let next =
            |node: u32| nodes[node as usize].edges.iter().filter(|it| enters(&self[it.to])).map(|it| it.to.0 as u32);
        let mut reached = vec![T::default(); nodes.len()];
        components(nodes.len(), 0..nodes.len() as u32, next, |members| {
            let of = |node: &u32| next(*node).fold(own(&nodes[*node as usize]), |all, to| all | reached[to as usize]);
            let union = members.iter().map(of).fold(T::default(), |all, more| all | more);
            members.iter().for_each(|node| reached[*node as usize] = union);
        });
        reached
    }
}

impl<'t> std::ops::Index<NodeId> for Graph<'t> {
    type Output = Node<'t>;

    fn index(&self, node: NodeId) -> &Node<'t> {
        &self.nodes[node.0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_reached_goes_round_cycles_and_stops_at_closed_nodes() {
        let node = |function, to: &[usize]| Node {
            key: InstanceKey::bare(Code::Unbounded),
            function,
            glue_of: None,
            edges: to
                .iter()
                .map(|to| Edge {
                    to: NodeId(*to),
                    kind: EdgeKind::Call,
                    via: Via::Plain,
                    binding: Binding::Fixed,
                    at: Location::default(),
                    repeats: false,
                })
                .collect(),
            sites: Vec::new(),
            conditional: Vec::new(),
        };
        let graph = Graph {
            nodes: vec![node(None, &[1]), node(None, &[0, 2]), node(Some(FunctionId(0)), &[]), node(None, &[])],
        };
        let is_function = |node: &Node<'_>| node.function.is_some();
        assert_eq!(graph.propagate(is_function, |_| true), [true, true, true, false]);
        assert_eq!(graph.propagate(is_function, |node| !is_function(node)), [false, false, true, false]);
    }
}
