//! Turns the arguments that cargo gave rustc into ones that also produce IR and MIR.

use std::path::Path;

use crate::unit::{Invocation, key_and_value};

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
    /// The source after macros and `cfg` are expanded, on standard output.
    Items,
    /// The same as a tree, with every span.
    SyntaxTree,
}

/// The arguments to run the compiler with. `stable` says that it accepts no unstable feature.
pub fn rewritten(invocation: &Invocation, purpose: Purpose<'_>, stable: bool) -> Vec<String> {
    let is_check = matches!(purpose, Purpose::Check { .. });
    // Typed virtual calls need `-Clto=fat`, and only for an rlib does rustc then skip the LTO itself,
    // which is slow and can fail. Nothing is linked, so any crate can be one unless the compiler
    // has to add to it.
    let as_library = !invocation.has("--test") && !invocation.is_macro();
    let kept = invocation.options().filter(|&(name, value, _)| match name {
        // LTO runs for what is not an rlib. It would read an incremental unit back from disk, and
        // LLVM cannot read what it wrote of one with typed virtual calls.
        "-C" if key_and_value(value).0 == "incremental" => as_library && is_check,
        "-C" => !REPLACED.contains(&&*key_and_value(value).0),
        "--out-dir" => is_check,
        "--crate-type" => !as_library,
        "--cap-lints" => false,
        // Real paths are how we find source; reports never hold them.
        "--emit" | "-O" | "-g" | "--remap-path-prefix" | "--remap-path-scope" => false,
        _ => true,
    });
    let mut arguments: Vec<String> = kept.flat_map(|(.., taken)| taken).cloned().collect();
    let mut add = |flags: &[&str]| arguments.extend(flags.iter().map(|flag| (*flag).to_owned()));
    // The optimisation level sets the default for assertions, and so what `cfg` selects.
    let optimised = invocation.has("-O") || invocation.codegen("opt-level").is_some_and(|level| level != "0");
    let assertions = invocation.codegen("debug-assertions").unwrap_or(if optimised { "no" } else { "yes" });
    add(&["-Copt-level=0", &format!("-Cdebug-assertions={assertions}")]);
    add(&EVERY_CRATE);
    // Lints take time, and some would take a binary's `main` for unused.
    add(&["--cap-lints=allow"]);
    add(if as_library { &["--crate-type=rlib"] } else { &[] });
    if stable {
        add(&["-Zallow-features="]);
    }
    match purpose {
        Purpose::Items => add(&["-Zunpretty=expanded"]),
        Purpose::SyntaxTree => add(&["-Zunpretty=ast-tree,expanded"]),
        Purpose::Mir(directory) => {
            add(&["--emit=mir", "-Zno-codegen", "--out-dir", &directory.to_string_lossy()]);
            add(&FOR_MIR);
        }
        Purpose::Check { dead_code } => {
            add(&FOR_IR);
            add(&["--emit=dep-info,metadata,llvm-ir"]);
            if invocation.is_workspace() {
                add(&["--emit=mir", if as_library { "-Ccodegen-units=256" } else { "-Ccodegen-units=1" }]);
                add(&FOR_MIR);
                add(if dead_code { &["-Clink-dead-code"] } else { &[] });
            }
        }
    }
    arguments
}
