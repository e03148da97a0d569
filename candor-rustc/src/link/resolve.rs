//! Finds the bodies that a call printed in MIR can run.
//!
//! MIR names a callee by a path that may be a re-export, and does not say which impl a trait call
//! picks. So candidates are found by name and then held against the types at the call. Where
//! several fit, all count.

use super::declared::TYPES_AND_TRAITS;
use super::program::{Def, Home, Program};
use super::reexports::is_reexported_by;
use super::routines::Routine;
use super::traits;
use crate::read::ir::name_hash;
use crate::read::mir::Written;
use crate::term::{Bindings, Item, Kind, Term, alike, holds, is_std, same_item, standard_type};

/// A call, with the types of its result and arguments where they are known.
#[derive(Clone)]
pub struct Call<'t> {
    pub callee: Term<'t>,
    pub signature: Vec<Term<'t>>,
    /// The unit whose code makes the call.
    pub from: usize,
}

pub struct Resolved<'t> {
    pub routine: Routine<'t>,
    pub bindings: Bindings<'t>,
}

/// Which crates may be searched. Reading a dependency's MIR costs a run of the compiler.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Workspace,
    Everywhere,
}

impl<'t> Call<'t> {
    pub fn untyped(callee: Term<'t>, from: usize) -> Self {
        Self { callee, signature: Vec::new(), from }
    }
}

impl<'t> Program<'t> {
    /// The units that a path's first segment can mean.
    pub fn units_named(&self, path: Term<'t>, from: usize) -> Vec<usize> {
        match path.home() {
            Some(root) if root.number != 0 || root == self.roots[from] => self.unit_of(root).into_iter().collect(),
            Some(root) if !is_std(root.name) => {
                let all = self.by_name.get(root.name).map_or(&[][..], Vec::as_slice);
                let visible: Vec<_> =
                    all.iter().copied().filter(|unit| *unit != from && self.closures[from].contains(unit)).collect();
                if visible.is_empty() { all.to_vec() } else { visible }
            }
            _ => Vec::new(),
        }
    }

    /// The units that the coherence rules let hold an item's body, the likeliest first.
    fn units_for(&self, item: &Item<'t>, from: usize) -> Vec<usize> {
        let paths = deciding_paths(item);
        // An item inside a method is spelt through that method's trait, which may be another crate's.
        if is_in_method(item, &paths) {
            let of_trait = item.of_trait().into_iter().flat_map(|of_trait| self.units_named(of_trait, from));
            return [from].into_iter().chain(self.workspace().filter(|unit| *unit != from)).chain(of_trait).collect();
        }
        let mut units = Vec::new();
        for unit in paths.into_iter().filter(|path| !path.is_projection()).flat_map(|path| self.units_named(path, from))
        {
            units.extend(Some(unit).filter(|unit| !units.contains(unit)));
        }
        units
    }

    /// The bodies that a call can run. None means a foreign function, a constructor or std's code.
    pub fn resolve(&self, call: &Call<'t>, reach: Reach) -> Vec<Resolved<'t>> {
        let mut found = self.resolve_as_spelt(call, reach);
        if found.is_empty()
            && let Some(call) = self.as_defined(call)
        {
            found = self.resolve_as_spelt(&call, reach);
        }
        found.iter_mut().for_each(|found| self.bind_defaults(found));
        let others: Vec<_> = found.iter().flat_map(|found| self.for_namesake_parameters(call, found)).collect();
        found.extend(others);
        found
    }

    /// MIR gives the types of `f: impl Fn(), g: impl Fn()` one name, so the body is read once for each.
    fn for_namesake_parameters(&self, call: &Call<'t>, found: &Resolved<'t>) -> Vec<Resolved<'t>> {
        let mut others = Vec::new();
        for (declared, actual) in self.signature(found.routine).zip(&call.signature).skip(1) {
            let mut own = Bindings::default();
            own.unify(declared, actual);
            own.0.retain(|(key, value)| key.name.starts_with("impl ") && found.bindings.get(key) != Some(value));
            if !own.0.is_empty() {
                found.bindings.0.iter().for_each(|(key, value)| own.bind(key, value));
                others.push(Resolved { routine: found.routine, bindings: own });
            }
        }
        others
    }

    /// The types of what a call gives back, unless a row speaks for it.
    pub fn results_of(&self, callee: Term<'t>, from: usize) -> Vec<Term<'t>> {
        let read = self.modelled(callee).is_none();
        let found = if read { self.resolve(&Call::untyped(callee, from), Reach::Everywhere) } else { Vec::new() };
        let result =
            |found: &Resolved<'t>| Some(found.bindings.apply(&self.terms, self.signature(found.routine).next()?));
        found.iter().filter_map(result).collect()
    }

    /// Another crate's closure is printed as a path. This gives its type as that crate prints it,
    /// or nothing if it cannot be found. Std's closures and those that a row speaks for have none.
    pub fn as_written(&self, closure: Term<'t>, from: usize) -> Option<Vec<Term<'t>>> {
        let (mut maker, mut names) = (closure, Vec::new());
        while maker.base().kind == Kind::Closure {
            names.push(format!("{{closure#{}}}", maker.base().number));
            maker = maker.base().kids[0];
        }
        let mut types = Vec::new();
        if self.modelled(maker).is_some() {
            return Some(types);
        }
        for Resolved { routine, bindings } in self.resolve(&Call::untyped(maker, from), Reach::Everywhere) {
            let child = |outer, name: &String| self.children(outer).iter().copied().find(|child| child.name() == name);
            let own = names.iter().rev().try_fold(routine, child).and_then(|body| self.signature(body).nth(1));
            let own = own.map(|own| own.arguments().first().copied().unwrap_or(own).peeled());
            types.extend(own.map(|own| bindings.apply(&self.terms, own)));
        }
        (!types.is_empty() || traits::is_standard(maker)).then_some(types)
    }

    fn resolve_as_spelt(&self, call: &Call<'t>, reach: Reach) -> Vec<Resolved<'t>> {
        let Some(item) = Item::innermost(call.callee) else { return Vec::new() };
        let readable = |unit: &usize| reach == Reach::Everywhere || self.home_of_unit(*unit) == Home::Workspace;
        let named: Vec<_> = self.units_for(&item, call.from).into_iter().filter(readable).collect();
        let search = |units: &[usize]| {
            let by_name =
                || units.iter().filter_map(|unit| self.index(*unit)).flat_map(|index| index.named(item.name)).copied();
            // An impl is in one crate, so the search for it stops at the first that has one.
            let in_impls = units.iter().map(|unit| self.in_impls(call, &item, *unit)).find(|found| !found.is_empty());
            match (in_impls, item.owner) {
                (Some(found), _) if found.iter().all(|found| found.1) => {
                    found.into_iter().map(|found| found.0).collect()
                }
                // A function inside a constant is printed like a method.
                (None, Some(owner)) if owner.of_trait.is_none() => {
                    let inside =
                        by_name().filter(|routine| routine.parent.is_some_and(|it| it.name() == owner.own.last()));
                    self.free(call, &item, inside.collect())
                }
                (found, Some(_)) => found
                    .into_iter()
                    .flatten()
                    .map(|found| found.0)
                    .chain(self.provided(call, &item, by_name()))
                    .collect(),
                (_, None) => self.free(call, &item, by_name().collect()),
            }
        };
        let found: Vec<_> = search(&named);
        let standard_trait = item.of_trait().is_some_and(traits::is_standard);
        if !found.is_empty() || item.name.starts_with(char::is_uppercase) || (standard_trait && !self.is_facade(&named))
        {
            return found;
        }
        // The path may go through a crate that only re-exports the item. Nothing exports a method's own.
        let in_method = is_in_method(&item, &deciding_paths(&item));
        let mut further: Vec<_> = named
            .iter()
            .filter(|unit| self.roots[**unit] != self.roots[call.from])
            .filter(|unit| !in_method || self.units[**unit].package.is_none())
            .flat_map(|unit| &self.units[*unit].dependencies)
            .map(|(_, other)| *other)
            .filter(readable)
            .collect();
        further.sort_by_key(|unit| {
            (!named.iter().any(|facade| same_family(self.roots[*facade].name, self.roots[*unit].name)), *unit)
        });
        further.dedup();
        // A type can be passed on more than once, as clap does with anstyle's.
        let own = item.owner.filter(|owner| owner.of_trait.is_none()).map(|owner| owner.own.last());
        let beyond = (0..self.units.len()).filter(|unit| {
            own.is_some_and(|own| {
                !further.contains(unit)
                    && further.iter().any(|near| self.closures[*near].contains(unit))
                    && readable(unit)
                    && self.declared.has(*unit, &TYPES_AND_TRAITS, own)
            })
        });
        further
            .iter()
            .copied()
            .chain(beyond)
            .filter(|unit| self.may_define(*unit, &item))
            .map(|unit| search(&[unit]))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    fn is_facade(&self, units: &[usize]) -> bool {
        units.iter().any(|unit| {
            self.units[*unit]
                .dependencies
                .iter()
                .any(|(_, other)| same_family(self.roots[*unit].name, self.roots[*other].name))
        })
    }

    /// Whether a dependency's source has the function's name, which is far cheaper than its MIR.
    fn may_define(&self, unit: usize, item: &Item<'t>) -> bool {
        self.units[unit].package.is_some() || self.declared.has(unit, &["fn"], item.name)
    }

    /// Methods in impl blocks that fit, each with whether it is certainly the impl meant.
    fn in_impls(&self, call: &Call<'t>, item: &Item<'t>, unit: usize) -> Vec<(Resolved<'t>, bool)> {
        let Some((owner, index)) = item.owner.and_then(|owner| Some((owner, self.index(unit)?))) else {
            return Vec::new();
        };
        let own = owner.own.peeled();
        let own_name = own.principal().unwrap_or(own).last();
        let fits = |routine: &Routine<'t>| {
            let header = &routine.body.header;
            let same_trait = match (header.of_trait, owner.of_trait) {
                (Written::Name(name), Some(of_trait)) => routine.text(name) == of_trait.last(),
                (Written::Name(_), None) | (Written::Absent, Some(_)) => return None,
                _ => true,
            };
            let written = routine.written(header.own_type);
            let blanket =
                written.is_some_and(|name| header.outer_generics.iter().any(|generic| routine.text(*generic) == name));
            // What a derive writes inside a function is about helper types, whatever it is attached to.
            let written = written.filter(|_| !blanket && routine.ancestors().skip(1).all(|outer| !outer.is_function()));
            // So may be a function without a receiver, as a builder's `default` is.
            let makes_it = || self.signature(routine).next().is_some_and(|ty| ty.any(|part| part.last() == own_name));
            let written =
                written.filter(|name| *name == own_name || !header.derived || routine.body.is_method || !makes_it());
            let mut bindings =
                self.bind(routine, call, item).filter(|_| same_trait && written.is_none_or(|name| name == own_name))?;
            // Std's traits without a receiver, such as `Default` and `From`, have `Self` in their result.
            let result = self.signature(routine).next().filter(|result| {
                owner.of_trait.is_some_and(traits::is_standard) && result.any(|part| part.last() == own_name)
            });
            let receiver = if routine.body.is_method { self.signature(routine).nth(1) } else { result };
            let receiver = receiver.filter(|_| call.signature.is_empty());
            if receiver.is_some_and(|receiver| {
                // The `T` of a namesake's `Guard<T>` would fit any type.
                let named = receiver.any(|part| part.is_path() && part.last() == own_name);
                let head = receiver.peeled();
                let inside = head.arguments().first().filter(|_| matches!(head.last(), "Box" | "Pin" | "Rc" | "Arc"));
                let is_head = |part: Term<'t>| part == head || inside.is_some_and(|inside| inside.peeled() == part);
                let is_own = |part: Term<'t>| if named { part.last() == own_name } else { is_head(part) };
                !receiver.any(|part| is_own(part) && bindings.unify(part, own)) && own.kind != Kind::Dyn
            }) {
                return None;
            }
            let generics = header.outer_generics.iter().map(|name| self.terms.leaf(Kind::Param, routine.text(*name)));
            let actual = if blanket { std::slice::from_ref(&owner.own) } else { own.arguments() };
            if generics.len() == actual.len() {
                generics.zip(actual).for_each(|(generic, actual)| bindings.bind(generic, actual));
            }
            let certain =
                (written.is_some() || routine.body.is_method) && header.of_trait != Written::Hidden && !blanket;
            Some(((Resolved { routine, bindings }, certain), blanket))
        };
        let found: Vec<_> = index
            .named(item.name)
            .iter()
            .filter(|routine| routine.is_function() && routine.in_impl())
            .filter_map(fits)
            .collect();
        // An impl for `X` is not one for `&X`, which a blanket impl may be.
        let references = |ty: Term<'t>| ty.depth - ty.peeled().depth;
        let as_deep = |routine| {
            self.signature(routine).nth(1).is_some_and(|receiver| references(receiver) > references(owner.own))
        };
        let is_exact = |routine| owner.own.kind != Kind::Ref || !call.signature.is_empty() || as_deep(routine);
        let specific = found.iter().any(|((found, certain), _)| *certain && is_exact(found.routine));
        found.into_iter().filter(|(_, blanket)| !(specific && *blanket)).map(|(found, _)| found).collect()
    }

    /// The default body in a trait.
    fn provided(
        &self,
        call: &Call<'t>,
        item: &Item<'t>,
        named: impl Iterator<Item = Routine<'t>>,
    ) -> Vec<Resolved<'t>> {
        let Some((own, of_trait)) = item.owner.and_then(|owner| Some((owner.own, owner.of_trait?))) else {
            return Vec::new();
        };
        let in_trait = named
            .filter(|routine| routine.is_function() && routine.segments.iter().rev().nth(1) == Some(&of_trait.last()));
        let bound = |routine: Routine<'t>| {
            let mut bindings = self.bind(routine, call, item)?;
            bindings.bind(self.terms.leaf(Kind::Param, "Self"), own);
            let generics =
                routine.body.header.outer_generics.iter().map(|name| self.terms.leaf(Kind::Param, routine.text(*name)));
            generics.zip(of_trait.arguments()).for_each(|(generic, actual)| bindings.bind(generic, actual));
            Some(Resolved { routine, bindings })
        };
        in_trait.filter_map(bound).collect()
    }

    fn free(&self, call: &Call<'t>, item: &Item<'t>, mut named: Vec<Routine<'t>>) -> Vec<Resolved<'t>> {
        named.retain(|routine| routine.is_function() && !routine.in_impl());
        let modules = item.parent.segments();
        let exact =
            |routine: &Routine<'t>| routine.modules().eq(modules.iter().copied().filter(|module| *module != "_"));
        let in_method = item.parent.any(|part| part.kind == Kind::As);
        let local = in_method || item.parent.home() == Some(self.roots[call.from]);
        // A crate prints its own items by their true paths, except those nested in a method.
        if named.iter().any(exact) {
            named.retain(exact);
        } else if local {
            named.retain(|routine| {
                routine
                    .parent
                    .is_some_and(|parent| parent.name().starts_with('{') || parent.name() == item.parent.last())
            });
        } else if !modules.is_empty() && named.iter().any(|routine| is_reexported_by(routine, &modules)) {
            named.retain(|routine| is_reexported_by(routine, &modules));
        }
        named
            .into_iter()
            .filter_map(|routine| Some(Resolved { routine, bindings: self.bind(routine, call, item)? }))
            .collect()
    }

    /// Works out a body's type parameters from a call, or finds that the call cannot be to it.
    fn bind(&self, routine: Routine<'t>, call: &Call<'t>, item: &Item<'t>) -> Option<Bindings<'t>> {
        let mut bindings = Bindings::default();
        if !call.signature.is_empty() {
            let fits = call.signature.len() == routine.body.signature.len()
                && self
                    .signature(routine)
                    .zip(&call.signature)
                    .all(|(declared, actual)| bindings.unify(declared, actual));
            fits.then_some(())?;
        }
        let generics =
            routine.body.header.generics.iter().map(|name| self.terms.leaf(Kind::Param, routine.text(*name)));
        // Each `impl Trait` is one more parameter, after those that are declared.
        let is_unnamed = |part: Term<'t>| part.kind == Kind::Param && part.name.starts_with("impl ");
        let unnamed: Vec<_> =
            self.signature(routine).skip(1).flat_map(|ty| ty.find(holds::PARAM, is_unnamed)).collect();
        let all_known = generics.len() + unnamed.len() == item.arguments.len();
        let generics = generics.chain(unnamed.into_iter().filter(|_| all_known));
        generics.zip(item.arguments).for_each(|(generic, actual)| bindings.bind(generic, actual));
        Some(bindings)
    }

    /// MIR leaves out a type argument that is the default, so that is what is still unbound.
    fn bind_defaults(&self, &mut Resolved { routine, ref mut bindings }: &mut Resolved<'t>) {
        for ty in self.signature(routine).flat_map(|ty| ty.find(holds::PARAM, |part| part.kind == Kind::Generic)) {
            for (_, place, default) in
                routine.krate.defaults.iter().filter(|(name, ..)| routine.text(*name) == ty.last())
            {
                let name = routine.text(*default);
                let own = routine
                    .krate
                    .types
                    .contains(default)
                    .then(|| self.terms.path(&format!("{}::{name}", self.roots[routine.unit].name)));
                if let Some((parameter, value)) = ty
                    .arguments()
                    .get(*place)
                    .zip(own.or_else(|| standard_type(&self.terms, name)))
                    .filter(|(parameter, _)| parameter.kind == Kind::Param)
                {
                    bindings.bind(parameter, value);
                }
            }
        }
    }

    /// A dependency's compiled function that a call plainly names. This saves reading its MIR.
    pub fn compiled(&self, call: &Call<'t>) -> Vec<Def<'t>> {
        let Some(item) =
            Item::innermost(call.callee).filter(|item| item.arguments.is_empty() && !call.callee.holds(holds::PARAM))
        else {
            return Vec::new();
        };
        // A dependency can have a namesake of the workspace's trait, and no impl of it.
        if item.of_trait().is_some_and(|of_trait| self.home(of_trait) == Home::Workspace) {
            return Vec::new();
        }
        let hash = Some(name_hash(item.name));
        let units = self.units_for(&item, call.from).into_iter().filter(|unit| self.units[*unit].package.is_none());
        let defs = units.flat_map(|unit| self.written_in(unit)).filter(|def| def.definition.plain_name == hash);
        defs.filter(|def| {
            self.is_instance(*def, &item)
                && (item.owner.is_some()
                    || self.path(def.sym()).is_some_and(|path| path.segments() == call.callee.segments()))
        })
        .collect()
    }

    /// The compiled function that a function item's type names. A trait's method goes by the trait
    /// there, and by its impl block where it is defined.
    pub fn definitions_of(&self, path: Term<'t>) -> Vec<Def<'t>> {
        let in_impls = |item: Item<'t>| {
            let impls = self.impls_of(item.of_trait()?, item.name).into_iter().flat_map(|it| self.instances(it));
            Some(impls.copied().filter(|def| self.is_instance(*def, &item)).collect())
        };
        let defined = self.definition(path.id).map(|def| vec![def]);
        defined
            .or_else(|| Item::innermost(path).filter(|item| item.parent.kind == Kind::As).and_then(in_impls))
            .unwrap_or_default()
    }

    /// Whether a definition is of this item, with the same types.
    pub fn is_instance(&self, def: Def<'t>, wanted: &Item<'t>) -> bool {
        self.path(def.sym()).is_none_or(|path| self.is_path_of(path, wanted))
    }

    pub fn is_path_of(&self, path: Term<'t>, wanted: &Item<'t>) -> bool {
        let Some(found) = Item::innermost(path) else { return false };
        let owners_agree = match (found.owner, wanted.owner) {
            (Some(found), Some(wanted)) => {
                alike(found.own, wanted.own)
                    && found.of_trait.is_some() == wanted.of_trait.is_some()
                    && found.of_trait.zip(wanted.of_trait).is_none_or(|(a, b)| same_item(a, b) && alike(a, b))
            }
            (found, wanted) => found.is_none() == wanted.is_none(),
        };
        found.name == wanted.name
            && owners_agree
            && found.arguments.iter().zip(wanted.arguments).all(|(a, b)| alike(a, b))
    }
}

/// The paths in an item's own that say which crates can hold it.
fn deciding_paths<'t>(item: &Item<'t>) -> Vec<Term<'t>> {
    let mut paths = Vec::new();
    match item.owner {
        Some(owner) => {
            let pointee = owner.own.peeled();
            let wrapped = pointee
                .arguments()
                .first()
                .filter(|_| matches!(pointee.last(), "Box" | "Pin"))
                .map(|inner| inner.peeled());
            paths.extend(
                [pointee.principal().unwrap_or(pointee)]
                    .into_iter()
                    .chain(wrapped)
                    .chain(owner.module)
                    .chain(owner.of_trait),
            );
            paths.extend(
                owner.of_trait.into_iter().flat_map(|of_trait| of_trait.arguments()).map(|argument| argument.peeled()),
            );
        }
        None => paths.push(item.parent),
    }
    paths
}

fn is_in_method<'t>(item: &Item<'t>, paths: &[Term<'t>]) -> bool {
    paths.iter().any(|path| !path.is_projection() && Item::of(path).is_some_and(|outer| outer.inner))
        || item.parent.kind == Kind::Type && item.parent.kids[0].kind == Kind::As
}

/// Whether two crates are named as parts of one project, as `serde` and `serde_core` are.
pub fn same_family(left: &str, right: &str) -> bool {
    left.split('_').next() == right.split('_').next()
}
