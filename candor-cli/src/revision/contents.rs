//! What a revision consists of: the commit, and those of its submodules.

use std::path::{Path, PathBuf};

use super::git::{Entry, Store, git, run};
use crate::files::tidy;

/// Every path here is the one that the thing has, or would have, in the user's working tree.
pub struct Contents {
    pub top: PathBuf,
    /// The repository, and then each submodule after the one that holds it.
    pub commits: Vec<Commit>,
    pub entries: Vec<Entry>,
    pub missing: Vec<Missing>,
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub store: Store,
    pub id: String,
    pub top: PathBuf,
}

/// A submodule whose commit is not on this machine.
pub struct Missing {
    pub path: PathBuf,
    /// A sentence that names it, and the command that fetches it.
    pub cause: String,
}

impl Contents {
    /// Looks up revision `name` in the repository around `root`.
    pub fn read(root: &Path, name: &str) -> Result<Contents, String> {
        let way_up = run(git(root).args(["rev-parse", "--show-cdup"]))?;
        // Spelt as cargo spells it, which git's own answer may not be.
        let top = root.ancestors().nth(way_up.matches("..").count()).unwrap_or(root).to_owned();
        let store = Store(run(git(root).args(["rev-parse", "--absolute-git-dir"]))?.into());
        let id = store.commit(name).ok_or("git does not know it; in CI, fetch it first (`fetch-depth: 0`)")?;
        let mut pending = vec![Commit { store, id, top: top.clone() }];
        let mut contents = Contents { top, commits: Vec::new(), entries: Vec::new(), missing: Vec::new() };
        while let Some(commit) = pending.pop() {
            let entries = commit.store.entries(&commit.id, &commit.top)?;
            for entry in entries.iter().filter(|entry| entry.is_submodule) {
                match commit.submodule(entry) {
                    Ok(inner) => pending.push(inner),
                    Err(cause) => contents.missing.push(Missing { path: entry.path.clone(), cause }),
                }
            }
            contents.entries.extend(entries);
            contents.commits.push(commit);
        }
        Ok(contents)
    }

    /// The files and links at or below a path.
    pub fn under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(move |entry| !entry.is_submodule && entry.path.starts_with(path))
    }
}

impl Commit {
    /// The keys and values of `.gitmodules` that match a pattern.
    fn modules(&self, pattern: &str) -> Vec<(String, String)> {
        let file = format!("--blob={}:.gitmodules", self.id);
        let listing = self.store.ask(&["config", "-z", &file, "--get-regexp", pattern]).unwrap_or_default();
        let pairs = listing.split('\0').filter_map(|pair| pair.split_once('\n'));
        pairs.map(|(key, value)| (key.into(), value.into())).collect()
    }

    /// Finds a submodule's commit. Git keeps the store of one that was removed or moved, under its name.
    fn submodule(&self, entry: &Entry) -> Result<Commit, String> {
        let paths = self.modules(r"^submodule\..*\.path$");
        let key = paths.iter().find(|(_, path)| self.top.join(path) == entry.path).map(|(key, _)| key);
        let name = key.and_then(|key| key.strip_prefix("submodule.")?.strip_suffix(".path"));
        let place = |folder: &Path| name.map(|name| folder.join("modules").join(name));
        let kept = [place(&self.store.0), place(&self.store.shared())].into_iter().flatten();
        let kept = kept.filter(|folder| folder.join("HEAD").exists()).map(Store);
        let stores: Vec<_> = Store::of(&entry.path).into_iter().chain(kept).collect();
        // The repository itself has the commit if the submodule was merged into it.
        if let Some(store) = stores.iter().chain([&self.store]).find(|store| store.commit(&entry.id).is_some()) {
            return Ok(Commit { store: store.clone(), id: entry.id.clone(), top: entry.path.clone() });
        }

        let quoted = |text: &str| shlex::try_quote(text).map_or_else(|_| text.to_owned(), String::from);
        let shown = |path: &Path| quoted(&tidy(path).to_string_lossy());
        let id = &entry.id;
        let fetch = match (stores.first(), name.and_then(|name| self.url(name)), place(&self.store.0)) {
            (Some(_), ..) if entry.path.join(".git").exists() => {
                format!("git -C {} fetch origin {id}", shown(&entry.path))
            }
            (Some(store), ..) => format!("git --git-dir={} --work-tree=. fetch origin {id}", shown(&store.0)),
            (None, Some(url), Some(place)) => format!("git clone --bare {} {}", quoted(&url), shown(&place)),
            _ => return Err(format!("the submodule {} is not in its .gitmodules", shown(&entry.path))),
        };
        Err(format!("the submodule {} lacks commit {id:.12}, which `{fetch}` fetches", shown(&entry.path)))
    }

    /// A submodule's address. A relative one starts at the repository's own.
    fn url(&self, name: &str) -> Option<String> {
        let key = format!("submodule.{name}.url");
        let (_, url) = self.modules(r"\.url$").into_iter().find(|(known, _)| *known == key)?;
        if !url.starts_with("./") && !url.starts_with("../") {
            return Some(url);
        }
        let origin =
            self.store.ask(&["config", "remote.origin.url"]).unwrap_or_else(|_| self.top.display().to_string());
        // CI often keeps a token in the address, and this goes to its log.
        let origin = match origin.split_once("://").zip(origin.rsplit_once('@')) {
            Some(((scheme, _), (_, rest))) if scheme.starts_with("http") => format!("{scheme}://{rest}"),
            _ => origin,
        };
        let (mut base, mut rest) = (origin.trim_end_matches('/'), url.trim_start_matches("./"));
        while let Some(further) = rest.strip_prefix("../") {
            (base, rest) = (base.rsplit_once('/')?.0, further);
        }
        Some(format!("{base}/{rest}"))
    }
}
