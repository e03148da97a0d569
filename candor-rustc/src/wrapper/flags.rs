//! Turns the arguments that cargo gave rustc into ones that also produce IR and MIR.

use std::path::{Path, PathBuf};

use crate::facts::Invocation;

/// Codegen options that we set ourselves, or that would change what the IR shows.
const REPLACED: [&str; 16] = [
    "opt-level",
    "debug-assertions",
    "debuginfo",
    "lto",
    "linker-plugin-lto",
    "embed-bitcode",
    "prefer-dynamic",
    "codegen-units",
    "symbol-mangling-version",
    "split-debuginfo",
    "strip",
    "instrument-coverage",
    "link-dead-code",
    "save-temps",
    "profile-generate",
    "profile-use",
];

/// What every crate is compiled with. docs/architecture.md says what each is for.
const EVERY_CRATE: [&str; 5] =
    ["-Csymbol-mangling-version=v0", "-Zshare-generics=yes", "-Zfewer-names=yes", "-Zub-checks=no", "-Zinline-mir=no"];

const FOR_IR: [&str; 5] = [
    "-Cno-prepopulate-passes",
    "-Cdebuginfo=line-tables-only",
    "-Clto=fat",
    "-Zdylib-lto",
    "-Zvirtual-function-elimination",
];

const FOR_MIR: [&str; 2] = ["-Ztrim-diagnostic-paths=no", "-Zmir-include-spans=on"];

/// Which outputs a run of the compiler is for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// Cargo's own outputs and IR, with MIR too for a workspace crate.
    Check { dead_code: bool },
    /// MIR alone, written into this directory.
    Mir(&'a Path),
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

    /// Each dependency's name in this crate, with its file.
    pub fn externs(&self) -> impl Iterator<Item = (&str, &Path)> {
        let named = self.values("--extern").filter_map(|value| value.split_once('='));
        // Options such as `priv:` come before the name.
        named.filter_map(|(name, file)| Some((name.rsplit(':').next()?, Path::new(file))))
    }

    pub fn package(&self) -> &str {
        self.variable("CARGO_PKG_NAME").unwrap_or_default()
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

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The arguments to run the compiler with. `stable` says that it accepts no unstable feature.
    pub fn rewritten(&self, purpose: Purpose<'_>, stable: bool) -> Vec<String> {
        let for_mir = matches!(purpose, Purpose::Mir(_));
        // Typed virtual calls need `-Clto=fat`, and only for an rlib does rustc then skip the LTO itself,
        // which is slow and can fail. Nothing is linked, so any crate can be one unless the compiler
        // has to add to it.
        let as_library = !self.has("--test") && !self.is_macro();
        let kept = self.options().filter(|&(name, value, _)| match name {
            // LTO runs for what is not an rlib. It would read an incremental unit back from disk, and
            // LLVM cannot read what it wrote of one with typed virtual calls.
            "-C" if key_and_value(value).0 == "incremental" => as_library,
            "-C" => !REPLACED.contains(&&*key_and_value(value).0),
            "--out-dir" => !for_mir,
            "--crate-type" => !as_library,
            "--cap-lints" => !self.is_workspace(),
            // Real paths are how we find source; reports never hold them.
            "--emit" | "-O" | "-g" | "--remap-path-prefix" | "--remap-path-scope" => false,
            _ => true,
        });
        let mut arguments: Vec<String> = kept.flat_map(|(.., taken)| taken).cloned().collect();
        let mut add = |flags: &[&str]| arguments.extend(flags.iter().map(|flag| (*flag).to_owned()));
        // The optimisation level sets the default for assertions, and so what `cfg` selects.
        let optimised = self.has("-O") || self.codegen("opt-level").is_some_and(|level| level != "0");
        let assertions = self.codegen("debug-assertions").unwrap_or(if optimised { "no" } else { "yes" });
        add(&["-Copt-level=0", &format!("-Cdebug-assertions={assertions}")]);
        add(&EVERY_CRATE);
        add(if as_library { &["--crate-type=rlib"] } else { &[] });
        if stable {
            add(&["-Zallow-features="]);
        }
        match purpose {
            Purpose::Mir(directory) => {
                add(&["--emit=mir", "-Zno-codegen", "--out-dir", &directory.to_string_lossy()]);
                add(&FOR_MIR);
            }
            Purpose::Check { dead_code } => {
                add(&FOR_IR);
                add(&["--emit=dep-info,metadata,llvm-ir"]);
                if self.is_workspace() {
                    // Lints take time, and some would take a binary's `main` for unused.
                    add(&[
                        "--emit=mir",
                        "--cap-lints=allow",
                        if as_library { "-Ccodegen-units=256" } else { "-Ccodegen-units=1" },
                    ]);
                    add(&FOR_MIR);
                    add(if dead_code { &["-Clink-dead-code"] } else { &[] });
                }
            }
        }
        arguments
    }
}

/// Rustc reads `_` in an option's name as `-`, and a missing value as yes.
fn key_and_value(option: &str) -> (String, &str) {
    let (key, value) = option.split_once('=').unwrap_or((option, "yes"));
    (key.replace('_', "-"), value)
}
