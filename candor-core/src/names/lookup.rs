//! Finding the functions that a typed name means.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Scope, bare, normal, same_package, segments};
use crate::analysis::Cause;
use crate::graph::{RouteRecord, Sym};
use crate::query::QueryError;
use crate::{Analysis, EffectSet, FunctionRef, suggest};

const SUGGESTIONS: usize = 5;

/// Code outside the workspace that a name matched: external nodes, and the APIs of sites.
#[derive(Debug, Default)]
pub(crate) struct Outside {
    pub(crate) nodes: FxHashSet<u32>,
    pub(crate) apis: FxHashSet<Sym>,
    /// The lines that lead to it, if a frontend has traced the name.
    pub(crate) traced: Option<Vec<Cause>>,
}

impl Outside {
    pub(crate) fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.apis.is_empty() && self.traced.is_none()
    }
}

fn is_suffix(name: &str, query: &str) -> bool {
    name.strip_suffix(query).is_some_and(|rest| rest.is_empty() || rest.ends_with([':', '.']))
}

/// Whether `query` is `name` after the function's package or binary.
fn is_qualified(function: FunctionRef<'_>, name: &str, query: &str) -> bool {
    let root = query.strip_suffix(name).and_then(|rest| rest.strip_suffix("::").or(rest.strip_suffix('#')));
    let is_own = |root: &str| function.roots().iter().any(|own| same_package(root, own));
    root.is_some_and(|root| root == "crate" || (!root.is_empty() && is_own(root)))
}

fn ambiguous(query: &str, found: &[FunctionRef<'_>]) -> QueryError {
    QueryError::Ambiguous { name: query.into(), candidates: found.iter().map(ToString::to_string).collect() }
}

impl Analysis {
    /// The functions that `query` names, sorted. They come from the best tier that has any: the
    /// exact name, the name after its package, a suffix of whole segments, or a substring.
    pub fn find(&self, query: &str) -> Result<Vec<FunctionRef<'_>>, QueryError> {
        let mut found = self.find_whole(query);
        if found.is_empty() && !query.is_empty() {
            let query = &*normal(query);
            found = self.sorted(self.named(|name| name.contains(query)));
        }
        if found.is_empty() {
            return Err(QueryError::NoSuchFunction {
                name: query.into(),
                suggestions: self.suggest_functions(query),
                pure_unlisted: !self.has_callgraph(),
            });
        }
        Ok(found)
    }

    /// The one function that `query` names.
    pub fn find_one(&self, query: &str) -> Result<FunctionRef<'_>, QueryError> {
        match self.find(query)?[..] {
            [function] => Ok(function),
            ref several => Err(ambiguous(query, several)),
        }
    }

    /// The same, but a bare name stands for all the namesakes in a package. Those with any of `effects` come first.
    pub(crate) fn find_namesakes(&self, query: &str, effects: EffectSet) -> Result<Vec<FunctionRef<'_>>, QueryError> {
        let mut found = self.find(query)?;
        if found.iter().any(|it| (it.package(), it.bare_name()) != (found[0].package(), found[0].bare_name())) {
            return Err(ambiguous(query, &found));
        }
        found.sort_by_key(|function| !function.facts().effects().intersects(effects));
        Ok(found)
    }

    /// The routes that `name` means, if it is written as `GET /orders`, `GET:/orders` or `/orders`.
    pub(crate) fn find_routes(&self, name: &str) -> Option<Result<Vec<FunctionRef<'_>>, QueryError>> {
        let (method, path) = name.split_at(name.find('/')?);
        let method = if method.is_empty() { method } else { method.strip_suffix([' ', ':'])? };
        let is_meant = |route: &RouteRecord| {
            self.graph.text(route.path) == path
                && (method.is_empty() || self.graph.text(route.method).eq_ignore_ascii_case(method))
        };
        let found: Vec<_> = self.routes().filter(|function| function.route().is_some_and(is_meant)).collect();
        Some(match found.first() {
            None if self.is_from_reports() => Err(QueryError::NoRoutes),
            None => Err(QueryError::UnknownRoute { name: name.into(), advice: self.route_advice(name) }),
            Some(first) if found.iter().all(|other| other.name() == first.name()) => Ok(found),
            Some(_) => Err(ambiguous(name, &found)),
        })
    }

    /// Like [`find`](Self::find), but `query` may also name a function or a module of a dependency.
    pub(crate) fn find_anywhere(&self, query: &str) -> Result<(Vec<FunctionRef<'_>>, Outside), QueryError> {
        let whole = self.find_whole(query);
        if !whole.is_empty() {
            return Ok((whole, Outside::default()));
        }
        let scope = Scope::new(query).exact();
        let called = self.called(&scope);
        if called.traced.is_some() {
            return Ok((self.select(|function| scope.contains(function)), called));
        }
        let plain = normal(query);
        let by_suffix = self.outside_where(|_, name| is_suffix(name, &plain));
        // `Store::put` more likely means the trait's method than a part of `MemStore::put`.
        if query.contains("::") && !by_suffix.is_empty() {
            return Ok((Vec::new(), by_suffix));
        }
        self.find(query).map(|found| (found, Outside::default())).or_else(|error| {
            let outside = if by_suffix.is_empty() { called } else { by_suffix };
            if outside.is_empty() { Err(error) } else { Ok((Vec::new(), outside)) }
        })
    }

    /// The path that a frontend should trace before [`callers`](crate::query::callers) is asked for `query`.
    pub fn path_to_trace(&self, query: &str) -> Option<String> {
        let path = Scope::new(query).path();
        let has_entrance = segments(&path).any(|segment| self.traces().entrances.contains(&segment.replace('-', "_")));
        (has_entrance && self.find_whole(query).is_empty()).then_some(path)
    }

    /// What `scope` means as the target of calls. Once it is traced, there is no need to guess at private modules.
    pub(crate) fn called(&self, scope: &Scope) -> Outside {
        match self.traced(scope) {
            None => self.outside(scope),
            traced => {
                Outside { traced, ..self.outside_where(|package, name| scope.covers_external(package, name, false)) }
            }
        }
    }

    /// What `scope` covers outside the workspace.
    pub(crate) fn outside(&self, scope: &Scope) -> Outside {
        let close = self.outside_where(|package, name| scope.covers_external(package, name, false));
        if close.is_empty() {
            self.outside_where(|package, name| scope.covers_external(package, name, true))
        } else {
            close
        }
    }

    /// A scope that exists and looks like `scope`.
    pub(crate) fn suggest_scope(&self, scope: &Scope) -> Option<String> {
        let graph = &self.graph;
        let mut known: BTreeSet<&str> = self.functions().flat_map(|function| segments(function.bare_name())).collect();
        known.extend(self.functions().map(FunctionRef::binary));
        known.extend(graph.packages.iter().map(|package| package.name.as_str()));
        known.extend(graph.nodes.iter().map(|node| graph.text(node.package)));
        known.insert("crate");
        let written = normal(scope.as_str());
        let repair = |segment| suggest::closest(segment, known.iter().map(|&text| (text, text)), 1).pop();
        let repaired = segments(&written).map(repair).collect::<Option<Vec<_>>>()?.join("::");
        let candidate = Some(Scope::new(&repaired)).filter(|candidate| !candidate.is_everything())?;
        (self.functions().any(|f| candidate.contains(f)) || !self.outside(&candidate).is_empty()).then_some(repaired)
    }

    /// The query is first tried as it is written, since `r#main` may be `main` in the package `r`.
    fn find_whole(&self, query: &str) -> Vec<FunctionRef<'_>> {
        let (found, plain) = (self.find_spelt(query), normal(query));
        if found.is_empty() && plain != query { self.find_spelt(&plain) } else { found }
    }

    fn find_spelt(&self, query: &str) -> Vec<FunctionRef<'_>> {
        type Tier<'q> = &'q dyn Fn(FunctionRef<'_>, &str) -> bool;
        let tiers: [Tier<'_>; 3] =
            [&|_, name| name == query, &|f, name| is_qualified(f, name, query), &|_, name| is_suffix(name, query)];
        let is_alike = |name: &str| name.ends_with(query) || query.ends_with(name);
        let alike = self.named(|name| is_alike(name) || is_alike(bare(name)));
        let mut found = tiers.into_iter().map(|tier| {
            let passes =
                |function: FunctionRef<'_>| tier(function, function.name()) || tier(function, function.bare_name());
            self.sorted(alike.iter().copied().filter(|&id| passes(self.at(id))))
        });
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The ids of the functions whose names pass `test`. Testing every string in the order of memory
    /// is several times faster than jumping to each name.
    fn named(&self, test: impl Fn(&str) -> bool) -> Vec<u32> {
        let passes: Vec<bool> = self.graph.strings.iter().map(test).collect();
        self.functions().filter(|function| passes[function.record().name.0 as usize]).map(|f| f.id).collect()
    }

    fn outside_where(&self, test: impl Fn(&str, &str) -> bool) -> Outside {
        let graph = &self.graph;
        let named = |&node: &u32| {
            let record = &graph.nodes[node as usize];
            graph.is_external(node) && test(graph.text(record.package), graph.text(record.name))
        };
        let mut apis: FxHashSet<Sym> = graph.sites.items.iter().map(|site| site.api).collect();
        apis.retain(|&api| api != Sym::default() && test("", graph.text(api)));
        Outside { nodes: graph.node_ids().filter(named).collect(), apis, traced: None }
    }

    /// Compares the query with as many of each name's last segments as it has itself.
    fn suggest_functions(&self, query: &str) -> Vec<String> {
        let depth = segments(query).count().max(1);
        let candidates = self.functions().map(|function| {
            let name = function.name();
            let cuts = name.rmatch_indices([':', '.']).filter(|&(at, _)| !name[at + 1..].starts_with(':'));
            (function, cuts.map(|(at, _)| &name[at + 1..]).nth(depth - 1).unwrap_or(name))
        });
        suggest::closest(query, candidates, SUGGESTIONS).iter().map(ToString::to_string).collect()
    }
}
