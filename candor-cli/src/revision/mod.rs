//! A git revision's files, laid out for cargo without touching the working tree or the index.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::args::Cargo;
use crate::failure::Failure;
use crate::frontend;
use crate::project::{Loaded, Project};

/// Cargo's search for an enclosing workspace stops at `target/package`, so a copy below that is
/// never taken for a stray member of today's workspace.
const TREE: &str = "target/package/tree";
const SUBMODULE_MODE: &str = "160000 commit ";

/// A revision's files. They stay as they are for as long as this lives.
pub struct Checkout {
    /// The revision's counterpart of the workspace root.
    pub root: PathBuf,
    _lock: fs::File,
}

impl Project {
    /// The project as it was at a git revision, built with today's settings.
    pub fn load_revision(&self, current: &Loaded, name: &str) -> Result<(Loaded, Checkout), Failure> {
        let Some(target_dir) = &current.target_dir else {
            return Err(Failure::message("--against needs a Rust project to build, and reports were named instead"));
        };
        let checkout = check_out(&current.root, name, target_dir)?;
        // The lockfile may be today's, which the old manifests are free to change.
        let cargo =
            Cargo { manifest_path: Some(checkout.root.join("Cargo.toml")), locked: false, ..self.cargo.clone() };
        let built = frontend::scan(&self.dir, &cargo, &self.config, Some(target_dir), self.listener.as_ref());
        let failed = |error| Failure::Build(format!("{error}\nerror: revision `{name}` could not be analysed"));
        Ok((self.solve(built.map_err(failed)?)?, checkout))
    }
}

fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("cannot run git: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into()),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().into()),
    }
}

fn git(repository: &Path) -> Command {
    let mut command = Command::new("git");
    // In a hook these are set, and would override `-C`.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command.arg("-C").arg(repository);
    command
}

/// Lays out revision `name` of the repository around `root`, below `target_dir`.
pub fn check_out(root: &Path, name: &str, target_dir: &Path) -> Result<Checkout, Failure> {
    let failed = |problem: String| Failure::message(format!("cannot read revision `{name}`: {problem}"));
    let top = PathBuf::from(run(git(root).args(["rev-parse", "--show-toplevel"])).map_err(failed)?);
    let inside = run(git(root).args(["rev-parse", "--show-prefix"])).map_err(failed)?;
    let commit =
        run(git(root).args(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]))
            .map_err(|_| failed("git does not know it; in CI, fetch it first (`fetch-depth: 0`)".into()))?;

    let home = target_dir.join("candor-against");
    let unwritable = |error| Failure::Write { path: home.clone(), error };
    fs::create_dir_all(&home).map_err(unwritable)?;
    let lock = fs::File::create(home.join("lock")).and_then(|file| file.lock().map(|()| file)).map_err(unwritable)?;
    let (tree, stamp) = (home.join(TREE), home.join("commit"));
    let old_root = tree.join(&inside);
    if !fs::read_to_string(&stamp).is_ok_and(|known| known == commit) || !tree.exists() {
        fs::write(&stamp, "").map_err(unwritable)?;
        if tree.exists() {
            fs::remove_dir_all(&tree).map_err(unwritable)?;
        }
        export(top, commit.clone(), tree, &home.join("index")).map_err(failed)?;
        // Without a committed lockfile, today's keeps the dependencies the same, and already built.
        if old_root.is_dir() && !old_root.join("Cargo.lock").exists() && root.join("Cargo.lock").exists() {
            fs::copy(root.join("Cargo.lock"), old_root.join("Cargo.lock")).map_err(unwritable)?;
        }
        fs::write(&stamp, commit).map_err(unwritable)?;
    }
    if !old_root.join("Cargo.toml").exists() {
        return Err(failed(format!("it has no {inside}Cargo.toml")));
    }
    Ok(Checkout { root: old_root, _lock: lock })
}

/// Writes a commit and its submodules through an index of our own. `git archive` would leave out
/// the files marked `export-ignore`.
fn export(repository: PathBuf, commit: String, into: PathBuf, index: &Path) -> Result<(), String> {
    let mut pending = vec![(repository, commit, into)];
    while let Some((repository, commit, into)) = pending.pop() {
        let with_index = || {
            let mut command = git(&repository);
            command.env("GIT_INDEX_FILE", index).args([
                "-c",
                "core.sparseCheckout=false",
                "-c",
                "core.splitIndex=false",
            ]);
            command
        };
        run(with_index().args(["read-tree", &commit]))?;
        run(with_index().args(["checkout-index", "--all", "--force"]).arg(format!("--prefix={}/", into.display())))?;
        let listing = run(git(&repository).args(["ls-tree", "-r", "-z", &commit]))?;
        let submodules = listing.split('\0').filter_map(|entry| entry.strip_prefix(SUBMODULE_MODE)?.split_once('\t'));
        // One that is not checked out today plays no part in today's build either.
        let present = submodules.filter(|(_, path)| repository.join(path).join(".git").exists());
        pending.extend(present.map(|(commit, path)| (repository.join(path), commit.into(), into.join(path))));
    }
    Ok(())
}
