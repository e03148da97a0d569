//! Scopes: the parts of a program that a rule or a question is about.

use std::fmt;

use serde::Serialize;

use super::route::RoutePattern;
use super::{LAZY, SEPARATORS, bare, normal, same_package, segments};
use crate::FunctionRef;

/// A run of name segments, such as `domain` or `net::client`.
///
/// It matches a name that holds those segments in a row. The last need only be a prefix, unless
/// the scope ends in `::`. It may start with `crate`, or the name of a package or a binary, which anchors
/// the rest at the start of the name. The empty scope matches everything. `r#async` is `async`.
///
/// A scope such as `GET:/orders` or `/admin` holds routes, and no other scope does.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Scope {
    text: String,
    #[serde(skip)]
    segments: Vec<String>,
    #[serde(skip)]
    exact: bool,
    /// Whether its last segment must hold the function, unless it starts at the root.
    #[serde(skip)]
    encloses: bool,
    #[serde(skip)]
    routes: Option<RoutePattern>,
}

impl Scope {
    /// The scope written as `text`.
    pub fn new(text: &str) -> Scope {
        Scope {
            text: text.into(),
            segments: segments(&normal(text)).map(String::from).collect(),
            exact: text.ends_with(SEPARATORS),
            encloses: false,
            routes: RoutePattern::parse(text),
        }
    }

    /// The same scope, with no prefix rule for its last segment.
    pub fn exact(self) -> Scope {
        Scope { exact: true, ..self }
    }

    /// The same scope, for a rule that lets it pass: `log` is not `login`, and `cache::` is not a function `cache`.
    pub(crate) fn permitting(self) -> Scope {
        Scope { encloses: self.text.ends_with(SEPARATORS), ..self.exact() }
    }

    /// The scope as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Its segments, with `::` between them, and after the last if it was written there.
    pub(crate) fn path(&self) -> String {
        self.segments.join("::") + if self.text.ends_with(SEPARATORS) { "::" } else { "" }
    }

    /// Whether this is the empty scope.
    pub fn is_everything(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether `function` lies in this scope.
    pub fn contains(&self, function: FunctionRef<'_>) -> bool {
        let graph = &function.analysis.graph;
        match (&self.routes, function.route()) {
            (Some(pattern), Some(route)) => pattern.may_hold(graph.text(route.method), graph.text(route.path)),
            (None, None) => self.holds(function.roots(), function.name()),
            _ => false,
        }
    }

    /// Whether it is a scope of routes.
    pub fn is_of_routes(&self) -> bool {
        self.routes.is_some()
    }

    /// The methods that a scope of routes names.
    pub(crate) fn methods(&self) -> &[String] {
        self.routes.as_ref().map_or(&[], |pattern| &pattern.methods)
    }

    /// Whether it would hold a function of this name. `roots` are its package and its binary.
    pub(crate) fn holds(&self, roots: [&str; 2], name: &str) -> bool {
        self.is_everything() || self.matched(roots, &normal(name)).is_some()
    }

    /// The package and the path of the whole segment at which the scope first matches `function`:
    /// for `api`, that may be `v1::api_keys`.
    pub(crate) fn part_of<'a>(&self, function: FunctionRef<'a>) -> Option<(&'a str, String)> {
        let name = normal(function.name());
        let depth = self.matched(function.roots(), &name)?;
        let path = segments(bare(name.strip_prefix(LAZY).unwrap_or(&name))).take(depth);
        Some((function.package(), path.collect::<Vec<_>>().join("::")))
    }

    /// How many of the name's segments the first match takes, with those before it.
    fn matched(&self, roots: [&str; 2], name: &str) -> Option<usize> {
        let (first, rest) = self.segments.split_first()?;
        let name = if bare(&self.text) == self.text { bare(name) } else { name };
        let path = name.strip_prefix(LAZY).unwrap_or(name);
        let is_root = first == "crate" || roots.iter().any(|root| same_package(first, root));
        if is_root && self.starts(rest, segments(path)) {
            return Some(rest.len());
        }
        if !name.contains(first.as_str()) {
            return None;
        }
        let is_lazy = path.len() < name.len();
        let (mut rest, mut skipped) = (segments(name), 0);
        let least = self.segments.len() + usize::from(self.encloses);
        while !(self.starts(&self.segments, rest.clone()) && rest.clone().count() >= least) {
            rest.next()?;
            skipped += 1;
        }
        Some(skipped + self.segments.len() - usize::from(is_lazy))
    }

    /// Whether the scope covers `name` in a dependency. There it starts at the package, since
    /// `net` should not mean `std::net`. A `loose` match may skip segments, as a function's public
    /// path skips the private modules of its definition.
    pub(crate) fn covers_external(&self, package: &str, name: &str, loose: bool) -> bool {
        let Some((first, rest)) = self.segments.split_first() else {
            return false;
        };
        let mut path = segments(name);
        if path.clone().next().is_some_and(|root| same_package(first, root)) {
            path.next();
        } else if !same_package(first, package) {
            return false;
        }
        if loose { rest.iter().all(|wanted| path.any(|segment| segment == wanted)) } else { self.starts(rest, path) }
    }

    /// Whether `path` starts with the `wanted` segments.
    fn starts<'n>(&self, wanted: &[String], mut path: impl Iterator<Item = &'n str>) -> bool {
        wanted.iter().enumerate().all(|(at, want)| {
            let may_be_prefix = !self.exact && at + 1 == wanted.len();
            path.next().is_some_and(|it| if may_be_prefix { it.starts_with(want.as_str()) } else { it == want })
        })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::Scope;

    #[test]
    fn scopes_match_runs_of_segments() {
        for (scope, name, expected) in [
            ("domain", "app::domain::f", true),
            ("domain", "domain_logic", true),
            ("domain", "subdomain::f", false),
            ("domain::", "domain_logic::f", false),
            ("net::client", "net::client_pool::get", true),
            ("net::client", "network::client", false),
            ("app.web", "app::web::get", true),
            ("Inner", "a.Outer$Inner.f", true),
            ("crate::domain", "domain::f", true),
            ("crate::domain", "<lazy>::domain::TABLE", true),
            ("crate::domain", "app::domain::f", false),
            ("my-shop::domain", "domain::f", true),
            ("my_shop", "main", true),
            ("my_sh", "main", false),
            ("::", "main", false),
            ("admin_tool", "main", true),
            ("admin-tool::cli", "cli::run@admin-tool", true),
            ("S::fmt::", "S::fmt@Debug", true),
            ("S::fmt@Debug", "S::fmt@Debug", true),
            ("S::fmt@Debug", "S::fmt@Display", false),
            ("r#async::r#fn", "async::fn", true),
            ("r#async", "routes::f", false),
            ("donne\u{301}es", "données::f", true),
        ] {
            assert_eq!(
                Scope::new(scope).matched(["my_shop", "admin-tool"], name).is_some(),
                expected,
                "{scope} on {name}"
            );
        }
    }
}
