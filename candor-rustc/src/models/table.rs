//! Every row, filed for look-up.

use cargo_metadata::semver::{Version, VersionReq};
use rustc_hash::{FxHashMap, FxHashSet};

use super::pattern::{self, Pattern, Rank};
use super::routing::Routing;
use super::row::Row;
use crate::term::{Name, is_std};

#[derive(Default)]
pub struct Models {
    pub rows: Vec<Row>,
    pub routing: Routing,
    /// Patterns that end in one plain name, by that name.
    pub(super) exact: FxHashMap<String, Vec<(Pattern, usize)>>,
    /// Other patterns, by their crate. Those whose crate is a glob are under the empty name.
    pub(super) broad: FxHashMap<String, Vec<(Pattern, usize)>>,
    pub(super) symbols: FxHashMap<String, Vec<usize>>,
    pub(super) symbol_globs: Vec<(String, usize)>,
    /// The names of types that rows use as handles.
    pub(super) handles: FxHashSet<String>,
    /// The crate and the name, each a glob, of functions that rows give a destination.
    pub(super) locators: FxHashSet<(String, String)>,
    /// Crates, each a glob, with versions that the built-in rows were written for.
    pub(super) releases: Vec<(String, VersionReq)>,
}

/// The rows that apply to a function, and the spelling that they matched.
pub struct Match<'t> {
    pub rows: Vec<usize>,
    pub name: Name<'t>,
    /// Whether the rows name the function, not just its type, module or crate.
    pub by_name: bool,
}

impl Models {
    /// The most specific rows for any of a function's names. A user's row beats every built-in one.
    /// `allowed` is asked about each name's position and whether the pattern names the function.
    pub fn for_function<'t>(
        &self,
        names: &[Name<'t>],
        allowed: impl Fn(usize, &Row, bool) -> bool,
    ) -> Option<Match<'t>> {
        let mut best: Option<((bool, Rank), Match<'t>)> = None;
        for (position, name) in names.iter().enumerate() {
            let lists = [self.exact.get(name.name), self.broad.get(name.krate), self.broad.get("")];
            for (pattern, row) in lists.into_iter().flatten().flatten() {
                let Some(rank) = pattern.rank(name).filter(|rank| allowed(position, &self.rows[*row], rank.by_name()))
                else {
                    continue;
                };
                let key = (self.rows[*row].users, rank);
                match &mut best {
                    Some((held, _)) if *held > key => {}
                    Some((held, found)) if *held == key => {
                        let is_said = found.rows.iter().any(|said| self.rows[*said].action == self.rows[*row].action);
                        found.rows.extend(Some(row).filter(|_| !is_said))
                    }
                    _ => best = Some((key, Match { rows: vec![*row], name: name.clone(), by_name: rank.by_name() })),
                }
            }
        }
        best.map(|(_, found)| found)
    }

    /// The rows for a C symbol. A request without a row, such as `fcntl.3`, has those of its function.
    pub fn for_symbol(&self, symbol: &str) -> Vec<usize> {
        let rows = self.for_spelling(symbol);
        match symbol.split_once('.') {
            Some((function, request)) if rows.is_empty() && request.parse::<u32>().is_ok() => {
                self.for_spelling(function)
            }
            _ => rows,
        }
    }

    fn for_spelling(&self, symbol: &str) -> Vec<usize> {
        // macOS versions some symbols with a suffix after `$`.
        let symbol = symbol.split('$').next().unwrap_or(symbol);
        let spellings = || [symbol].into_iter().chain(openssl_name(symbol));
        let exact = spellings().filter_map(|name| self.symbols.get(name)).flatten().map(|row| (usize::MAX, *row));
        let globbed = self
            .symbol_globs
            .iter()
            .filter(|(glob, _)| spellings().any(|name| pattern::glob(glob, name)))
            .map(|(glob, row)| (glob.len(), *row));
        let found: Vec<_> = exact.chain(globbed).map(|(rank, row)| ((self.rows[row].users, rank), row)).collect();
        let best = found.iter().map(|(key, _)| *key).max();
        found.into_iter().filter(|(key, _)| Some(*key) == best).map(|(_, row)| row).collect()
    }

    /// Whether any row could be for a function of this crate.
    pub fn may_cover(&self, krate: &str) -> bool {
        self.exact
            .values()
            .chain(self.broad.values())
            .flatten()
            .any(|(pattern, _)| pattern::glob(&pattern.krate, krate))
    }

    /// Whether the built-in rows may stand in for the code of this version of a crate.
    pub fn covers_release(&self, krate: &str, version: &str) -> bool {
        let krate = krate.replace('-', "_");
        let covers = |version: Version| {
            self.releases.iter().any(|(glob, versions)| pattern::glob(glob, &krate) && versions.matches(&version))
        };
        is_std(&krate) || Version::parse(version).is_ok_and(covers)
    }

    pub fn has_users_rows(&self) -> bool {
        self.rows.last().is_some_and(|row| row.users)
    }

    /// A test of whether some row that takes a destination could be for a function of a name, in a
    /// build of these crates.
    pub fn locators(&self, crates: &[&str]) -> impl Fn(&str) -> bool + use<'_> {
        let is_built = |krate: &str| krate == "std" || crates.iter().any(|name| pattern::glob(krate, name));
        let names = self.locators.iter().filter(|(krate, _)| is_built(krate)).map(|(_, name)| name.as_str());
        let (globs, plain): (FxHashSet<_>, FxHashSet<_>) = names.partition(|name| name.contains('*'));
        move |name| plain.contains(name) || globs.iter().any(|glob| pattern::glob(glob, name))
    }

    pub fn is_handle(&self, type_name: &str) -> bool {
        self.handles.contains(type_name)
    }
}

/// AWS-LC puts its release before each of OpenSSL's names, as in `aws_lc_0_40_0_RAND_bytes`.
fn openssl_name(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("aws_lc_")?;
    Some(rest.trim_start_matches("fips_").trim_start_matches(|c: char| c.is_ascii_digit() || c == '_'))
}
