//! A rule's values, set against literals that may be `$NAME` or hold a mask.

use super::values::Values;
use crate::Effect;
use crate::graph::{Concealed, Meaning, is_concealed};
use crate::surface::{MASK, expand, folder, variables};

pub(crate) struct Listed<'a> {
    effect: Effect,
    concealed: &'a Concealed,
    /// The values as written, and with what their variables held.
    real: Values,
    /// Those that have a variable or a mask.
    spelt: Values,
    /// Those that have a mask.
    masked: Values,
}

impl<'a> Listed<'a> {
    /// Fails with the name of a variable that neither this build nor any of the `others` read.
    pub(crate) fn new(
        effect: Effect,
        written: &[String],
        concealed: &'a Concealed,
        others: &[&'a Concealed],
    ) -> Result<Listed<'a>, String> {
        let read = |name: &str| [concealed].iter().chain(others).find_map(|build| build.variables.get(name));
        let mut names = written.iter().flat_map(|value| variables(value)).map(|(_, name)| name);
        if let Some(unread) = names.find(|name| read(name).is_none()) {
            return Err(unread.into());
        }
        let builds = || [concealed].into_iter().chain(others.iter().copied());
        // Reports and graphs do not list the packages of the build.
        let is_misspelt =
            |package: &str| !concealed.packages.is_empty() && !builds().any(|it| it.packages.contains(package));
        if let Some((folder, _)) = written.iter().filter_map(|value| folder(value)).find(|(_, it)| is_misspelt(it)) {
            return Err(folder.into());
        }
        let held = |name: &str| read(name).into_iter().flatten().map(String::as_str).collect();
        let only = |keep: fn(&str) -> bool| written.iter().filter(|it| keep(it)).cloned().collect::<Vec<_>>();
        let spelt = only(is_concealed);
        // An empty path would be the root of every relative one.
        let expanded = spelt.iter().flat_map(|value| expand(value, held)).filter(|value| !value.is_empty());
        let real: Vec<_> = written.iter().cloned().chain(expanded).collect();
        let [real, spelt, masked] = [real, spelt, only(|it| it.contains(MASK))].map(|list| Values::new(effect, &list));
        Ok(Listed { effect, concealed, real, spelt, masked })
    }

    /// Whether `literal` is certainly one of the values, or lies under one.
    pub(crate) fn hold(&self, literal: &str) -> bool {
        match self.concealed.meaning(self.effect, literal) {
            Meaning::Itself => self.real.hold(literal),
            Meaning::AnyOf(all) => all.iter().all(|real| self.real.hold(real)) || self.masked.hold(literal),
            Meaning::Lost if variables(literal).next().is_none() => self.real.hold(literal),
            Meaning::Lost => self.spelt.hold(literal),
        }
    }

    /// Whether it may.
    pub(crate) fn may_hold(&self, literal: &str) -> bool {
        match self.concealed.meaning(self.effect, literal) {
            Meaning::Itself => self.real.may_hold(literal),
            Meaning::AnyOf(all) => all.iter().any(|real| self.real.may_hold(real)) || self.masked.hold(literal),
            Meaning::Lost => true,
        }
    }
}
