//! Scopes: the parts of a program that a rule or a question is about.

use std::fmt;

use serde::Serialize;

use super::{LAZY, SEPARATORS, same_package, segments};
use crate::FunctionRef;

/// A run of name segments, such as `domain` or `net::client`.
///
/// It matches a name that holds those segments in a row. The last need only be a prefix, unless
/// the scope ends in `::`. It may start with `crate` or a package's name, which anchors the rest
/// at the start of the name. The empty scope matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Scope {
    text: String,
    #[serde(skip)]
    segments: Vec<String>,
    #[serde(skip)]
    exact: bool,
}

impl Scope {
    /// The scope written as `text`.
    pub fn new(text: &str) -> Scope {
        Scope {
            text: text.into(),
            segments: segments(text).map(String::from).collect(),
            exact: text.ends_with(SEPARATORS),
        }
    }

    /// The same scope, with no prefix rule for its last segment.
    pub fn exact(self) -> Scope {
        Scope { exact: true, ..self }
    }

    /// The scope as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether this is the empty scope.
    pub fn is_everything(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether `function` lies in this scope.
    pub fn contains(&self, function: FunctionRef<'_>) -> bool {
        self.is_everything() || self.matches(function.package(), function.name())
    }

    fn matches(&self, package: &str, name: &str) -> bool {
        let Some((first, rest)) = self.segments.split_first() else {
            return false;
        };
        let rooted = first == "crate" || same_package(first, package);
        if rooted && self.starts(rest, segments(name.strip_prefix(LAZY).unwrap_or(name))) {
            return true;
        }
        if !name.contains(first.as_str()) {
            return false;
        }
        let mut path = segments(name);
        while !self.starts(&self.segments, path.clone()) {
            if path.next().is_none() {
                return false;
            }
        }
        true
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

    fn starts<'n>(&self, wanted: &[String], mut path: impl Iterator<Item = &'n str>) -> bool {
        wanted.iter().enumerate().all(|(at, want)| {
            let may_be_prefix = !self.exact && at + 1 == wanted.len();
            path.next().is_some_and(
                |segment| {
                    if may_be_prefix { segment.starts_with(want.as_str()) } else { segment == want }
                },
            )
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
        ] {
            assert_eq!(Scope::new(scope).matches("my_shop", name), expected, "{scope} on {name}");
        }
    }
}
