//! One command that cargo gave the compiler.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Enough to run the compiler again as cargo did.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Invocation {
    /// The compiler, after any wrappers of the user's.
    pub program: Vec<String>,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    pub variables: Vec<(String, String)>,
}

impl Invocation {
    /// Each option with its value, however the two were joined. `-C` and `-Z` values keep their key.
    pub fn options(&self) -> impl Iterator<Item = (&str, &str, &[String])> {
        let mut rest = self.arguments.as_slice();
        std::iter::from_fn(move || {
            let first = rest.first()?.as_str();
            let takes_next = matches!(
                first,
                "-C" | "-Z"
                    | "-L"
                    | "--codegen"
                    | "--crate-name"
                    | "--crate-type"
                    | "--out-dir"
                    | "--emit"
                    | "--extern"
                    | "--cfg"
                    | "--cap-lints"
                    | "--target"
                    | "--error-format"
                    | "--remap-path-prefix"
            );
            let (taken, left) = rest.split_at(if takes_next { rest.len().min(2) } else { 1 });
            rest = left;
            let (name, value) = match taken {
                [_, value] => (first, value.as_str()),
                _ if ["-C", "-Z", "-L"].iter().any(|short| first.starts_with(short)) => first.split_at(2),
                _ => first.split_once('=').unwrap_or((first, "")),
            };
            Some((if name == "--codegen" { "-C" } else { name }, value, taken))
        })
    }

    pub fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> {
        self.options().filter(move |(name, ..)| *name == option).map(|(_, value, _)| value)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.values(flag).next().is_some()
    }

    /// The last value of a `-C` option.
    pub fn codegen(&self, key: &str) -> Option<&str> {
        self.values("-C").map(key_and_value).filter(|(name, _)| name == key).map(|(_, value)| value).last()
    }

    /// Version queries and build scripts' probes do not ask for JSON.
    pub fn is_from_cargo(&self) -> bool {
        self.values("--error-format").any(|format| format == "json") && self.has("--out-dir")
    }

    /// Whether this is cargo checking a crate. What runs at build time is linked.
    pub fn is_check(&self) -> bool {
        self.is_from_cargo() && self.values("--emit").eq(["dep-info,metadata"])
    }

    /// Whether this is cargo building a build script, a procedural macro or a dependency of one.
    pub fn is_host(&self) -> bool {
        self.is_from_cargo() && self.values("--emit").any(|kinds| kinds.split(',').any(|kind| kind == "link"))
    }

    /// Whether what it builds is run, and not only linked into something else.
    pub fn is_program(&self) -> bool {
        self.values("--crate-type").any(|kind| matches!(kind, "bin" | "proc-macro"))
    }

    /// Each dependency's name in this crate, with its file.
    pub fn externs(&self) -> impl Iterator<Item = (&str, &Path)> {
        let named = self.values("--extern").filter_map(|value| value.split_once('='));
        // Options such as `priv:` come before the name.
        named.filter_map(|(name, file)| Some((name.rsplit(':').next()?, Path::new(file))))
    }

    pub fn package(&self) -> &str {
        self.variable("CARGO_PKG_NAME").unwrap_or_default()
    }

    pub fn version(&self) -> &str {
        self.variable("CARGO_PKG_VERSION").unwrap_or_default()
    }

    /// Cargo compiles path packages incrementally, and no others.
    pub fn is_workspace(&self) -> bool {
        self.codegen("incremental").is_some()
    }

    pub fn is_macro(&self) -> bool {
        self.values("--crate-type").any(|kind| kind == "proc-macro")
    }

    pub fn crate_name(&self) -> &str {
        self.values("--crate-name").last().unwrap_or_default()
    }

    pub fn out_dir(&self) -> PathBuf {
        self.directory.join(self.values("--out-dir").last().unwrap_or_default())
    }

    /// The name of the compiler's outputs, without an extension.
    pub fn stem(&self) -> String {
        format!("{}{}", self.crate_name(), self.codegen("extra-filename").unwrap_or_default())
    }

    pub fn metadata(&self) -> PathBuf {
        self.out_dir().join(format!("lib{}.rmeta", self.stem()))
    }

    /// Where the compiler lists what it read.
    pub fn listing_path(&self) -> PathBuf {
        self.out_dir().join(format!("{}.d", self.stem()))
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

/// Rustc reads `_` in an option's name as `-`, and a missing value as yes.
pub fn key_and_value(option: &str) -> (String, &str) {
    let (key, value) = option.split_once('=').unwrap_or((option, "yes"));
    (key.replace('_', "-"), value)
}
