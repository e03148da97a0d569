//! Matches a row's path against a function's name.
//!
//! A row gives the public path, and a symbol the definition path, which may pass through private
//! modules. So the modules before a function or type need only occur in order.

use crate::term::Name;

#[derive(Clone, Debug)]
pub struct Pattern {
    pub krate: String,
    pub segments: Vec<String>,
    /// Whether it ends in `::`, and so covers everything beneath.
    pub covers: bool,
}

/// How closely a pattern fits. The closest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    level: Level,
    /// How much of the last segment is spelt out.
    letters: usize,
    segments: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Module,
    Type,
    Function,
}

impl Rank {
    pub fn by_name(self) -> bool {
        self.level == Level::Function
    }
}

impl Pattern {
    pub fn rank(&self, name: &Name<'_>) -> Option<Rank> {
        self.rank_in_crate(name).filter(|_| glob(&self.krate, name.krate))
    }

    fn rank_in_crate(&self, name: &Name<'_>) -> Option<Rank> {
        let in_order = |wanted: &[String]| {
            let mut modules = name.modules.iter();
            wanted.iter().all(|wanted| modules.any(|module| glob(wanted, module)))
        };
        let under_owner = |path: &[String]| match (name.owner, path.split_last()) {
            (Some(owner), Some((last, modules))) => glob(last, owner) && in_order(modules),
            _ => false,
        };
        let rank = |level, last: Option<&String>| {
            let letters = last.map_or(0, |last| if last.contains('*') { last.len() } else { usize::MAX });
            Some(Rank { level, letters, segments: self.segments.iter().filter(|segment| *segment != "*").count() })
        };
        if !self.covers {
            let (last, path) = self.segments.split_last()?;
            let fits = glob(last, name.name) && if name.owner.is_some() { under_owner(path) } else { in_order(path) };
            return if fits { rank(Level::Function, Some(last)) } else { None };
        }
        if under_owner(&self.segments) {
            return rank(Level::Type, self.segments.last());
        }
        let leads = self.segments.len() <= name.modules.len()
            && self.segments.iter().zip(&name.modules).all(|(wanted, module)| glob(wanted, module));
        if leads { rank(Level::Module, None) } else { None }
    }
}

/// Matches text against a pattern with at most one `*`.
pub fn glob(pattern: &str, text: &str) -> bool {
    // Nearly every pattern fails at its first letter.
    let same =
        pattern.bytes().zip(text.bytes()).take_while(|(wanted, found)| wanted == found && *wanted != b'*').count();
    match &pattern.as_bytes()[same..] {
        [] => same == text.len(),
        [b'*', end @ ..] => text.as_bytes()[same..].ends_with(end),
        _ => false,
    }
}
