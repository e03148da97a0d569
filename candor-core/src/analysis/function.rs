//! A handle on one function of an analysis.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Analysis, Details, Surfaces};
use crate::graph::FunctionRecord;
use crate::solve::{Facts, Plane};
use crate::{EffectList, EffectSet, Place};

/// A function of an [`Analysis`]. It sorts by name, and serialises as its name.
#[derive(Clone, Copy)]
pub struct FunctionRef<'a> {
    pub(crate) analysis: &'a Analysis,
    pub(crate) id: u32,
}

impl<'a> FunctionRef<'a> {
    /// Its path within its package.
    pub fn name(self) -> &'a str {
        self.analysis.graph.text(self.record().name)
    }

    /// Its name without what tells it from its namesakes: `S::fmt` for `S::fmt@Debug`.
    pub fn bare_name(self) -> &'a str {
        crate::names::bare(self.name())
    }

    /// The binary that it belongs to; empty for a function of the package's library.
    pub fn binary(self) -> &'a str {
        self.analysis.graph.text(self.record().binary)
    }

    /// The names that can stand before its path: its package's, and its binary's or library's.
    pub(crate) fn roots(self) -> [&'a str; 2] {
        self.analysis.graph.packages[self.record().package as usize].roots(self.binary())
    }

    /// As in [`Identity`](crate::Identity), with a space between the names.
    pub(crate) fn asks(self) -> &'a str {
        match &self.analysis.stated {
            Some(stated) => {
                stated.asks.get(&self.record().package).and_then(|all| all.get(self.name())).map_or("", |it| it)
            }
            None => self.analysis.graph.text(self.record().asks),
        }
    }

    /// The path of its type or module.
    pub(crate) fn holder(self) -> &'a str {
        crate::names::split(self.bare_name()).0
    }

    /// The arguments of its type, if it is a method of only one instance of that: `<Disk>`.
    pub(crate) fn instance(self) -> &'a str {
        self.signature().split_once('|').map_or("", |(instance, _)| instance)
    }

    /// Its impl, as [`Package::empty_impls`](crate::Package::empty_impls) would spell it.
    pub(crate) fn impl_header(self) -> String {
        let of_trait = self.implements().split('<').next().unwrap_or_default();
        format!("{of_trait} for {}{}", self.holder(), self.instance())
    }

    /// What `map` lists it under: its top-level module, after its package when the analysis has several.
    pub(crate) fn top_module(self) -> String {
        let module = crate::names::top_module(self.name()).unwrap_or("(root)");
        if self.needs_package() { [self.package(), module].join("::") } else { module.into() }
    }

    fn needs_package(self) -> bool {
        self.analysis.graph.packages.len() > 1 && !self.package().is_empty() && self.route().is_none()
    }

    /// The last segment of its name.
    pub(crate) fn leaf(self) -> &'a str {
        crate::names::split(self.bare_name()).1
    }

    pub(crate) fn implements(self) -> &'a str {
        self.analysis.graph.text(self.record().implements)
    }

    /// Empty if it is not on record.
    pub(crate) fn signature(self) -> &'a str {
        self.analysis.graph.text(self.record().signature)
    }

    pub(crate) fn overrides(self) -> &'a str {
        self.analysis.graph.text(self.record().overrides)
    }

    /// The name of its package.
    pub fn package(self) -> &'a str {
        &self.analysis.graph.packages[self.record().package as usize].name
    }

    /// `package#name`, the key that joins reports.
    pub fn hash(self) -> String {
        [self.package(), self.name()].join("#")
    }

    /// Where it is defined.
    pub fn place(self) -> Option<Place<'a>> {
        self.analysis.graph.place(self.record().spot)
    }

    /// Whether the runtime calls it.
    pub fn is_entry_point(self) -> bool {
        self.record().entry_point != 0
    }

    /// Whether a caller may have fewer effects than it, because they depend on what is passed.
    pub fn is_polymorphic(self) -> bool {
        self.record().polymorphic != 0
    }

    /// Everything it does, through any chain of calls.
    pub fn inferred(self) -> EffectList {
        self.with_foreign(self.facts().effects(), 0)
    }

    /// What it does without passing through another function of the workspace.
    pub fn direct(self) -> EffectList {
        self.with_foreign(self.direct_set(), 1)
    }

    /// The destinations that it is known to reach. This walks all that lies below it, so for every
    /// function use [`Analysis::reports`].
    pub fn surfaces(self) -> Surfaces<'a> {
        Details::of(self.analysis, &[self]).surfaces(self)
    }

    /// Whether it has no effect, and nothing below it is in doubt.
    pub fn is_pure(self) -> bool {
        let stated = self.analysis.stated.as_ref();
        self.facts() == Facts::NONE && stated.is_none_or(|stated| stated.literals.of(self.id).is_empty())
    }

    pub(crate) fn record(self) -> &'a FunctionRecord {
        &self.analysis.graph.functions[self.id as usize]
    }

    pub(crate) fn facts(self) -> Facts {
        self.analysis.rows.full[self.id as usize]
    }

    pub(crate) fn direct_set(self) -> EffectSet {
        self.analysis.rows.own[self.id as usize].plane(Plane::Seen)
    }

    pub(crate) fn nodes(self) -> impl Iterator<Item = u32> + Clone + use<'a> {
        self.analysis.nodes.of(self.id).iter().copied()
    }

    fn with_foreign(self, known: EffectSet, which: usize) -> EffectList {
        let lists = self.analysis.stated.as_ref().and_then(|stated| stated.foreign.get(&self.id));
        EffectList { known, foreign: lists.map(|lists| lists[which].foreign.clone()).unwrap_or_default() }
    }
}

/// Its name, after its package's when the analysis has several.
impl fmt::Display for FunctionRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.needs_package() { f.pad(&[self.package(), self.name()].join("::")) } else { f.pad(self.name()) }
    }
}

impl fmt::Debug for FunctionRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Ord for FunctionRef<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name()).then_with(|| self.package().cmp(other.package()))
    }
}

impl PartialOrd for FunctionRef<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for FunctionRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for FunctionRef<'_> {}

impl Serialize for FunctionRef<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl JsonSchema for FunctionRef<'_> {
    fn schema_name() -> Cow<'static, str> {
        "FunctionName".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
