//! The routers that a local holds.

use super::code::Runs;
use super::drafts::{DraftId, Paths};
use crate::read::mir::Step;

/// A router: its routes, and what it does to those that are added to it.
#[derive(Clone, Default)]
pub struct Router<'t> {
    pub routes: Vec<DraftId>,
    pub paths: Option<Paths>,
    pub methods: Vec<&'t str>,
    pub middleware: Runs,
    /// Whether it answers its routes itself.
    pub answers: bool,
}

/// Routers, each by the fields that lead to it.
#[derive(Clone, Default)]
pub struct Held<'t>(Vec<(Vec<u32>, Router<'t>)>);

impl<'t> Router<'t> {
    fn merge(&mut self, other: &Self) {
        self.routes.extend(&other.routes);
        self.routes.sort_unstable();
        self.routes.dedup();
        match (&mut self.paths, &other.paths) {
            (Some((_, own)), Some((_, more))) => {
                own.extend(more.iter().cloned());
                own.sort_unstable();
                own.dedup();
            }
            (own, more) => *own = own.take().or_else(|| more.clone()),
        }
        self.allow(&other.methods);
        self.middleware.add(&other.middleware);
        self.answers |= other.answers;
    }

    pub fn allow(&mut self, methods: &[&'t str]) {
        self.methods.extend(methods);
        self.methods.sort_unstable();
        self.methods.dedup();
    }
}

impl<'t> Held<'t> {
    pub fn of(router: Router<'t>) -> Self {
        Self(vec![(Vec::new(), router)])
    }

    /// All that any of these hold, with nothing known of where.
    pub fn any_of<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self
    where
        't: 'a,
    {
        let mut found = Self::default();
        all.into_iter().flat_map(|held| &held.0).for_each(|(_, router)| found.put(Vec::new(), router));
        found
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn router(&self) -> Option<Router<'t>> {
        Self::any_of([self]).0.pop().map(|(_, router)| router)
    }

    pub fn routes(&self) -> Vec<DraftId> {
        self.router().map(|router| router.routes).unwrap_or_default()
    }

    /// The methods that the value itself names. Inside a struct, such as `Not(Get())`, they may mean anything.
    pub fn methods(&self) -> &[&'t str] {
        self.0.iter().find(|(fields, _)| fields.is_empty()).map_or(&[], |(_, router)| &router.methods)
    }

    pub fn part(&self, steps: &[Step]) -> Self {
        let mut found = Self::default();
        for (fields, router) in &self.0 {
            let wanted = known_fields(steps);
            if fields.iter().zip(&wanted).all(|(field, wanted)| field == wanted) {
                let inner = fields.get(wanted.len()..).filter(|_| wanted.len() == steps.len());
                found.put(inner.unwrap_or_default().to_vec(), router);
            }
        }
        found
    }

    /// Adds what a part of it now holds too.
    pub fn add(&mut self, steps: &[Step], part: &Self) {
        let outer = known_fields(steps);
        for (inner, router) in &part.0 {
            self.put(if outer.len() == steps.len() { [&outer[..], inner].concat() } else { outer.clone() }, router);
        }
    }

    pub fn retain(&mut self, keep: impl Fn(DraftId) -> bool) {
        self.0.iter_mut().for_each(|(_, router)| router.routes.retain(|id| keep(*id)));
    }

    fn put(&mut self, fields: Vec<u32>, router: &Router<'t>) {
        match self.0.iter_mut().find(|(known, _)| *known == fields) {
            Some((_, known)) => known.merge(router),
            None => self.0.push((fields, router.clone())),
        }
    }
}

/// The fields up to the first element or variant, whose place is not kept.
fn known_fields(steps: &[Step]) -> Vec<u32> {
    steps.iter().map_while(|step| if let Step::Field(field) = step { Some(*field) } else { None }).collect()
}
