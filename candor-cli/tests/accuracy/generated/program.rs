//! Writes a stack of layers out as Rust, twice: over an effect, and over a pure lookalike.
//!
//! Only modules have names of their own. So each type, trait, method and constant of a program has a
//! namesake in its twin, and most have many more in other programs, with other effects.

use std::collections::BTreeMap;
use std::fmt;

use fastrand::Rng;

use super::layers::{Layer, Layers};

/// An effect, an expression that is true once it has happened, and a pure one that looks like it.
const EFFECTS: [(&str, &str, &str); 5] = [
    ("Fs", r#"std::fs::write("trace", "").is_ok()"#, r#"Vec::new().write(b"trace").is_ok()"#),
    ("Env", r#"std::env::var("PATH").is_ok()"#, r#"std::env::split_paths("PATH").count() == 1"#),
    ("Clock", "std::time::SystemTime::now() > std::time::UNIX_EPOCH", "std::time::Duration::ZERO.is_zero()"),
    (
        "Net",
        r#"std::net::UdpSocket::bind("127.0.0.1:0").is_ok()"#,
        r#""127.0.0.1:0".parse::<std::net::SocketAddr>().is_ok()"#,
    ),
    (
        "Exec",
        r#"std::process::Command::new("./absent").status().is_err()"#,
        "std::process::ExitStatus::default().success()",
    ),
];

/// What is removed from a layer to make it free of `T`, with what takes its place.
const WITHOUT_PARAMETER: [(&str, &str); 6] =
    [("<T: Tag>", ""), ("<T: Tag, ", "<"), ("::<T>", ""), ("<T>", ""), ("<T, ", "<"), ("T::default()", "0")];

const OWN_TYPES: &str =
    "#[derive(Clone, Copy)] pub struct K; pub trait Job { fn work(&self); fn again(&self) { self.work() } }";

/// The crate that a layer's items lie in. Each depends on those after it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Place {
    Library,
    PathDependency,
    Registry,
}

/// Each twin has a registry crate to itself, as `dyn` calls in one reach all that it makes.
#[derive(Clone, Copy, PartialEq)]
pub enum Twin {
    Loud,
    Quiet,
}

struct Placed<'a> {
    layer: &'a Layer,
    place: Place,
    generic: bool,
}

pub struct Program<'a> {
    pub number: usize,
    /// Whether `case` is generic, and so has no IR when the library is scanned alone.
    pub generic: bool,
    effect: usize,
    stack: Vec<Placed<'a>>,
    /// Where `K` and `Job` lie, which every layer must be able to see.
    lowest: Place,
}

/// The source of each crate, by name.
pub type Crates = BTreeMap<&'static str, String>;

impl Twin {
    pub fn name(self) -> &'static str {
        if self == Self::Loud { "loud" } else { "quiet" }
    }

    fn crate_at(self, place: Place) -> &'static str {
        match place {
            Place::Library => "demo",
            Place::PathDependency => "near",
            Place::Registry => self.name(),
        }
    }
}

impl<'a> Program<'a> {
    pub fn new(number: usize, layers: &'a Layers, rng: &mut Rng) -> Self {
        let places = [Place::Library, Place::Library, Place::PathDependency, Place::Registry, Place::Registry];
        let (lowest, generic) = (rng.choice(places).unwrap(), rng.u8(..3) == 0);
        let (stack, mut around) = (layers.stack(number, rng), Place::Library);
        let place = |layer: &'a Layer| {
            let open: Vec<_> = places.into_iter().filter(|place| (around..=lowest).contains(place)).collect();
            let place = rng.choice(open).unwrap();
            if layer.items.contains('@') {
                around = place;
            }
            Placed { layer, place, generic: rng.u8(..10) < if generic { 9 } else { 5 } }
        };
        let stack = stack.into_iter().map(place).collect();
        Self { number, generic, effect: rng.usize(..EFFECTS.len()), stack, lowest }
    }

    pub fn effect(&self) -> &'static str {
        EFFECTS[self.effect].0
    }

    pub fn layers(&self) -> impl Iterator<Item = &'static str> {
        self.stack.iter().map(|placed| placed.layer.name)
    }

    pub fn may_be_unknown(&self) -> bool {
        let mut around = Place::Library;
        self.generic
            || self.stack.iter().any(|Placed { layer, place, .. }| {
                let lies_in = if layer.items.is_empty() { around } else { *place };
                around = if layer.items.contains('@') { *place } else { around };
                layer.name.ends_with('?') && lies_in != Place::Library
            })
    }

    /// The path of the function to call, within the library.
    pub fn case(&self, twin: Twin) -> String {
        format!("{}::case", self.module(twin))
    }

    fn module(&self, twin: Twin) -> String {
        format!("{}{}", twin.name(), self.number)
    }

    pub fn write(&self, twin: Twin, crates: &mut Crates) {
        let own = self.module(twin);
        let types = format!("{}::{own}_types", twin.crate_at(self.lowest));
        let imports = format!("use {}::prelude::*; use {types}::{{Job, K}};", twin.name());
        let mut add = |place, module: &str, items: &str, open: bool| {
            let items =
                if place == Place::Library && !open { items.replace("pub ", "pub(crate) ") } else { items.into() };
            *crates.entry(twin.crate_at(place)).or_default() += &format!("pub mod {module} {{ {items}\n}}\n");
        };
        add(self.lowest, &format!("{own}_types"), OWN_TYPES, false);
        let (_, loud, quiet) = EFFECTS[self.effect];
        let mut inner = format!("record({})", if twin == Twin::Loud { loud } else { quiet });
        for (depth, Placed { layer, place, generic }) in self.stack.iter().enumerate().rev() {
            let module = format!("{own}_{depth}");
            let fill = |text: &str| {
                let removed = WITHOUT_PARAMETER.iter().filter(|_| !generic);
                removed
                    .fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
                    .replace("here::", &format!("{}::{module}::", twin.crate_at(*place)))
                    .replace(&format!("@{}", layer.hole), &format!("({inner})"))
            };
            if !layer.items.is_empty() {
                add(*place, &module, &format!("{imports}\n{}", fill(&layer.items)), false);
            }
            inner = fill(layer.expression);
        }
        let parameter = if self.generic { "<T: Tag>" } else { "" };
        add(Place::Library, &own, &format!("{imports}\npub fn case{parameter}() {{ {inner} }}"), true);
    }
}

impl fmt::Display for Program<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} case{}", self.number, if self.generic { "<T>" } else { "" })?;
        for Placed { layer, place, generic } in &self.stack {
            write!(f, " > {}{}", layer.name, if *generic && layer.items.contains("Tag") { "<T>" } else { "" })?;
            if *place != Place::Library && !layer.items.is_empty() {
                write!(f, " in {}", Twin::Loud.crate_at(*place).replace("loud", "registry"))?;
            }
        }
        write!(f, " (types in {:?})", self.lowest)
    }
}
