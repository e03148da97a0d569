//! Asks git about the user's repository, and writes a commit out as a repository of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// In a hook these are set, and would point any git that we or a build script start at the user's repository.
pub const HOOK_VARIABLES: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// The user's settings that would leave files out, or write beside the user's own index.
const OVERRIDES: [&str; 4] =
    ["core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false", "index.sparse=false"];

const SUBMODULE_MODE: &str = "160000 ";

/// Where a repository's objects and refs are kept: a `.git` folder.
#[derive(Clone, Debug)]
pub struct Store(pub PathBuf);

/// One entry of a commit.
pub struct Entry {
    pub is_submodule: bool,
    /// The hash of its contents, or of the submodule's commit.
    pub id: String,
    pub path: PathBuf,
}

/// Git, started in `folder`.
pub fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    for name in HOOK_VARIABLES {
        command.env_remove(name);
    }
    command.arg("-C").arg(folder).stdin(Stdio::null());
    command
}

/// What a command prints, or else its complaint.
pub fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("cannot run git: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into()),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().into()),
    }
}

/// The files and whole folders that git ignores in a working tree.
pub fn ignored(top: &Path) -> Result<Vec<PathBuf>, String> {
    let listing = run(git(top).args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]))?;
    let mut paths: Vec<_> = listing.split_terminator('\0').map(|path| top.join(path.trim_end_matches('/'))).collect();
    paths.sort();
    // A folder that holds only ignored files is listed along with them.
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    Ok(paths)
}

impl Store {
    /// The store of the working tree whose top is `top`, if it is one.
    pub fn of(top: &Path) -> Option<Store> {
        if !top.join(".git").exists() {
            return None;
        }
        run(git(top).args(["rev-parse", "--absolute-git-dir"])).ok().map(|folder| Store(folder.into()))
    }

    /// Git on this store. A working tree is always named, since that of a removed submodule is gone.
    fn with_tree(&self, tree: &Path) -> Command {
        let mut command = git(tree);
        command.arg("--git-dir").arg(&self.0).args(["--work-tree", "."]);
        command
    }

    pub fn ask(&self, arguments: &[&str]) -> Result<String, String> {
        run(self.with_tree(&self.0).args(arguments))
    }

    /// The part of the store that linked worktrees share.
    pub fn shared(&self) -> PathBuf {
        self.0.join(self.ask(&["rev-parse", "--git-common-dir"]).unwrap_or_default())
    }

    pub fn commit(&self, name: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }

    /// The entries of a commit, each with the path that it has in a working tree at `top`.
    pub fn entries(&self, commit: &str, top: &Path) -> Result<Vec<Entry>, String> {
        let entry = |line: &str| {
            let (details, path) = line.split_once('\t')?;
            let is_submodule = details.starts_with(SUBMODULE_MODE);
            Some(Entry { is_submodule, id: details.rsplit(' ').next()?.into(), path: top.join(path) })
        };
        Ok(self.ask(&["ls-tree", "-r", "-z", "--full-tree", commit])?.split('\0').filter_map(entry).collect())
    }

    /// Writes a commit's files into a new repository, which reads this store's objects and has a copy of its
    /// refs. `git worktree` would change the user's list, and `git archive` leaves out `export-ignore` files.
    pub fn export(&self, commit: &str, into: &Path) -> Result<(), String> {
        let unwritable = |error: std::io::Error| format!("cannot write {}: {error}", into.display());
        let (own, shared) = (into.join(".git"), self.shared());
        fs::create_dir_all(into).map_err(unwritable)?;
        let hash = self.ask(&["rev-parse", "--show-object-format"])?;
        let formats = [("GIT_DEFAULT_HASH", hash.as_str()), ("GIT_DEFAULT_REF_FORMAT", "files")];
        run(git(into).args(["init", "--quiet", "--template="]).envs(formats))?;

        let refs = self.ask(&["for-each-ref", "--format=%(objectname) %(refname)"])?;
        let mut files = vec![
            ("objects/info/alternates".to_owned(), shared.join("objects").display().to_string()),
            ("packed-refs".into(), refs),
            ("shallow".into(), fs::read_to_string(shared.join("shallow")).unwrap_or_default().trim().into()),
        ];
        // A script that reads `.git/HEAD` may know only the form that it has today.
        match self.ask(&["symbolic-ref", "--quiet", "HEAD"]) {
            Ok(branch) => files.extend([("HEAD".into(), format!("ref: {branch}")), (branch, commit.into())]),
            Err(_) => files.push(("HEAD".into(), commit.into())),
        }
        let nothing = "0".repeat(commit.len());
        files.push(("logs/HEAD".into(), format!("{nothing} {commit} candor <> 0 +0000\tcheckout")));
        for (name, text) in files.into_iter().filter(|(_, text)| !text.is_empty()) {
            let file = own.join(name);
            fs::create_dir_all(file.parent().unwrap_or(&own)).map_err(unwritable)?;
            fs::write(file, text + "\n").map_err(unwritable)?;
        }

        // The user's store writes the files, since it has the filters and can fetch what a partial clone lacks.
        for step in [&["read-tree", "--no-recurse-submodules", commit], &["checkout-index", "--all", "--index"]] {
            let mut command = self.with_tree(into);
            command.args(OVERRIDES.iter().flat_map(|setting| ["-c", setting]));
            run(command.env("GIT_INDEX_FILE", own.join("index")).args(step))?;
        }
        Ok(())
    }
}
