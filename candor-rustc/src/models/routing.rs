//! Rows that describe a web framework: what each of its functions does to a router.

use rustc_hash::FxHashMap;

use super::pattern::{Pattern, glob};
use crate::term::{Name, Term};

pub const HTTP_METHODS: [&str; 10] =
    ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT", "QUERY"];

/// The words that start such a row.
pub const ROLES: [&str; 4] = ["route", "serve", "receive", "response"];

const OPTIONS: &str = "handler=N, routes=N, runs=N, rpcs=N, at=N, under=N, nests=N, method=N, method=name, layer=N, wrap=N, rest, answers, describes";

/// What a function does. With nothing set, it makes a router or passes one on. Arguments count from 0, with `self`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Role {
    pub adds: Option<(Addition, usize)>,
    /// The path of what it adds. If it adds nothing, that of all that is later added to its result.
    pub path: Option<(Placing, usize)>,
    /// The same, for the method.
    pub method: Option<Method>,
    pub middleware: Option<(Wrapping, usize)>,
    /// Its handler takes all that lies under its path.
    pub takes_rest: bool,
    /// Its result is a handler itself, as a server of files is.
    pub answers: bool,
    /// Its path and method are those of the handler that was added just before.
    pub describes: bool,
    /// It runs routes, whose paths are then whole.
    pub serves: bool,
    /// It takes messages out of a channel.
    pub receives: bool,
    /// It is no function, but the type that middleware awaits from the service that it wraps.
    pub is_response: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Addition {
    /// Code that answers requests, unless it holds or registers routes.
    Handler,
    Routes,
    /// A function, which is run for the routes that it makes.
    Runs,
    /// A generated gRPC server.
    Rpcs,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placing {
    /// A handler's own path.
    At,
    /// A prefix.
    Under,
    /// A prefix that stands alone for the path `/`.
    Nests,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// A word of the function's name, as in `get_service`.
    OfName,
    Argument(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wrapping {
    /// The call boxes it around the routes so far.
    Layer,
    /// Its type is put around all of the router's routes, later ones too.
    Wrap,
}

#[derive(Default)]
pub struct Routing {
    /// By the function's name. The user's come last.
    rows: FxHashMap<String, Vec<(Pattern, Role)>>,
    pub(super) count: usize,
}

impl Role {
    pub fn parse(word: &str, options: &[&str]) -> Result<Self, String> {
        let is = |wanted: &str| word.eq_ignore_ascii_case(wanted);
        let mut role =
            Self { serves: is("serve"), receives: is("receive"), is_response: is("response"), ..Self::default() };
        for option in options {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            match (key, value.parse::<usize>()) {
                ("handler", Ok(at)) => role.adds = Some((Addition::Handler, at)),
                ("routes", Ok(at)) => role.adds = Some((Addition::Routes, at)),
                ("runs", Ok(at)) => role.adds = Some((Addition::Runs, at)),
                ("rpcs", Ok(at)) => role.adds = Some((Addition::Rpcs, at)),
                ("at", Ok(at)) => role.path = Some((Placing::At, at)),
                ("under", Ok(at)) => role.path = Some((Placing::Under, at)),
                ("nests", Ok(at)) => role.path = Some((Placing::Nests, at)),
                ("layer", Ok(at)) => role.middleware = Some((Wrapping::Layer, at)),
                ("wrap", Ok(at)) => role.middleware = Some((Wrapping::Wrap, at)),
                ("method", Ok(at)) => role.method = Some(Method::Argument(at)),
                _ if *option == "method=name" => role.method = Some(Method::OfName),
                _ if *option == "rest" => role.takes_rest = true,
                _ if *option == "describes" => role.describes = true,
                _ if *option == "answers" => role.answers = true,
                _ => return Err(format!("`{option}` is not one of {OPTIONS}")),
            }
        }
        Ok(role)
    }
}

impl Routing {
    /// Whether a crate has a function that runs routes.
    pub fn is_framework(&self, krate: &str) -> bool {
        self.rows.values().flatten().any(|(pattern, role)| role.serves && glob(&pattern.krate, krate))
    }

    pub fn add(&mut self, kind: &str, name: &str, role: Role) -> Result<(), String> {
        let mut segments: Vec<_> = name.split("::").map(String::from).collect();
        let is_name = |it: &String| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || "_-*".contains(c));
        let function = segments.last().filter(|last| !last.contains('*')).cloned();
        match function {
            Some(function)
                if kind.eq_ignore_ascii_case("path") && segments.len() > 1 && segments.iter().all(is_name) =>
            {
                let krate = segments.remove(0).replace('-', "_");
                self.rows.entry(function).or_default().push((Pattern { krate, segments, covers: false }, role));
                self.count += 1;
                Ok(())
            }
            _ => Err(format!("`{kind} {name}` is not the path of a function, as `path acme::Router::route` is")),
        }
    }

    /// The role of a function with any of these names. Of two rows the later wins.
    pub fn role(&self, names: &[Name<'_>]) -> Option<Role> {
        let rows = self.rows.get(names.first()?.name)?;
        rows.iter().rev().find(|(pattern, _)| names.iter().any(|name| pattern.rank(name).is_some())).map(|row| row.1)
    }

    pub fn is_response<'t>(&self, ty: Term<'t>) -> bool {
        let name = |root: Term<'t>| [Name { krate: root.name, modules: ty.segments(), owner: None, name: ty.name }];
        let role = ty.home().filter(|_| self.has_function(ty.name)).and_then(|root| self.role(&name(root)));
        role.is_some_and(|role| role.is_response)
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.rows.contains_key(name)
    }
}
