//! What tells functions of one name apart, and the least of it that their names must say.

use candor_core::{LIBRARY, qualified_name, qualifier};
use rustc_hash::FxHashMap;

use super::ids::UnitId;
use super::index::{Body, Crates, Index};
use super::label::short_type;
use crate::read::items::ItemKind;

/// Bodies that agree in this and in their name are one function, compiled more than once.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Facets<'t> {
    /// Empty in the package's library.
    pub binary: &'t str,
    /// The trait that it is a method of, in short.
    pub implements: String,
    /// The type that it is a method of, in short.
    own: String,
    /// The same two in full, since `a::Id` and `b::Id` are alike in short.
    header: String,
}

impl<'t> Facets<'t> {
    pub fn of_unit(crates: &Crates<'t>, unit: UnitId) -> Self {
        let root = |unit| crates.unit(unit).facts.sources.first().map(|(file, _)| file);
        let is_library = |unit| crates.invocation(unit).values("--crate-type").any(|kind| kind != "bin");
        // A library's unit tests are built as a program, from the same root.
        if crates.workspace().any(|other| is_library(other) && root(other) == root(unit)) {
            return Self::default();
        }
        let invocation = crates.invocation(unit);
        Self { binary: invocation.variable("CARGO_BIN_NAME").unwrap_or(invocation.crate_name()), ..Self::default() }
    }

    /// Those of a body in the unit that these are of.
    pub fn of_body(&self, index: Index<'t>, body: Body<'t>) -> Self {
        let view = index.workspace;
        let Some(block) = view.item_of(body).map(|def| view.names.parent(def)) else { return self.clone() };
        match view.names.item(block).kind {
            ItemKind::Trait => Self { implements: view.names.name(block).into(), ..self.clone() },
            ItemKind::Impl { .. } => {
                let (own, of_trait) = view.impls.header(block);
                let header = of_trait.map_or_else(|| own.to_string(), |of_trait| format!("{of_trait} for {own}"));
                let implements = of_trait.map(short_type).unwrap_or_default();
                Self { binary: self.binary, implements, own: short_type(own), header }
            }
            _ => self.clone(),
        }
    }

    /// The words that can tell it from a namesake, each needed only where those before it do not.
    fn words(&self) -> [&str; 3] {
        let binary = if self.binary.is_empty() { LIBRARY } else { self.binary };
        let type_name = self.own.split('<').next().unwrap_or_default();
        [binary, if self.implements.is_empty() { type_name } else { &self.implements }, &self.own]
    }
}

/// The names of the functions of one package that are all called `name`.
pub fn qualify(name: &str, namesakes: &[&Facets<'_>]) -> Vec<String> {
    let words: Vec<_> = namesakes.iter().map(|facets| facets.words().map(qualifier)).collect();
    let mut counts: FxHashMap<&[String], usize> = FxHashMap::default();
    for own in &words {
        (0..=own.len()).for_each(|depth| *counts.entry(&own[..depth]).or_default() += 1);
    }
    let mut seen: FxHashMap<&[String], usize> = FxHashMap::default();
    let mut names = Vec::new();
    for own in &words {
        let is_telling = |depth: &usize| counts[&own[..=*depth]] < counts[&own[..*depth]] && !own[*depth].is_empty();
        let mut needed: Vec<_> = (0..own.len()).filter(is_telling).map(|depth| own[depth].clone()).collect();
        let place = seen.entry(own).or_default();
        *place += 1;
        needed.extend((counts[&own[..]] > 1).then(|| place.to_string()));
        names.push(qualified_name(name, needed.iter().map(String::as_str)));
    }
    names
}

#[test]
fn a_name_says_only_what_tells_it_from_the_others() {
    let facets = |binary, implements: &str, own: &str| Facets {
        binary,
        implements: implements.into(),
        own: own.into(),
        header: String::new(),
    };
    let all = [
        facets("", "Debug", "S<u8>"),
        facets("", "Debug", "S<u16>"),
        facets("", "", "S<u8>"),
        facets("", "From<Id>", "S<u8>"),
        facets("", "From<Id>", "S<u8>"),
        facets("server", "Debug", "S<u8>"),
    ];
    let names =
        ["f@lib@Debug@S<u8>", "f@lib@Debug@S<u16>", "f@lib@S", "f@lib@From<Id>@1", "f@lib@From<Id>@2", "f@server"];
    assert_eq!(qualify("f", &all.each_ref()), names);
    assert_eq!(qualify("f", &[&all[0]]), ["f"]);
}
