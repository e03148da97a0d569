//! What of a crate a survey does not see.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use candor_core::supply::{Dependency, Gap, GapKind, Native, Provenance};
use cargo_metadata::Package;
use cargo_metadata::cargo_platform::{Cfg, CfgExpr};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::build::cargo::project::files_in;
use crate::build::toolchain::Toolchain;
use crate::error::Error;
use crate::paths::relative;
use crate::unit::Invocation;
use crate::unseen::{QUOTING_MACROS, is_never_met};

const NATIVE_FILES: [(&str, &[&str]); 2] = [
    ("C, C++ or assembly sources", &["c", "cc", "cpp", "cxx", "m", "mm", "s", "S", "asm", "cu"]),
    ("prebuilt binaries", &["a", "so", "o", "obj", "lib", "dll", "dylib", "exe", "wasm"]),
];

/// Folders and modules that no user of the crate builds.
const NOT_SHIPPED: [&str; 7] = ["tests", "test", "benches", "examples", "fuzz", "tests.rs", "test.rs"];

fn gap(kind: GapKind, what: &str, items: impl IntoIterator<Item = String>) -> Option<Gap> {
    Some(Gap { kind, what: what.into(), items: items.into_iter().collect() }).filter(|gap| !gap.items.is_empty())
}

fn shipped_files(folder: &Path) -> Vec<PathBuf> {
    let is_shipped = |file: &PathBuf| !relative(file, folder).split('/').any(|name| NOT_SHIPPED.contains(&name));
    files_in(folder, &folder.join("target")).filter(is_shipped).collect()
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

/// What the manifest and the list of files show, given the features that are on.
pub fn of_package(package: &Package, features: &[String]) -> (Vec<Native>, Vec<Gap>) {
    let folder = super::fetch::folder(package);
    let off = package.features.keys().filter(|name| !features.contains(name) && *name != "default");
    let mut gaps = Vec::from_iter(gap(GapKind::Features, "features left off", off.cloned()));
    let (files, mut native) = (shipped_files(folder), Vec::new());
    if let Some(library) = &package.links {
        let manifest = std::fs::read_to_string(&package.manifest_path).unwrap_or_default();
        let line = manifest.lines().position(|line| line.split('=').next().map(str::trim) == Some("links"));
        let (line, why) = (line.map_or(0, |at| at as u32 + 1), format!("native:links `{library}`"));
        native.push(Native { file: "Cargo.toml".into(), line, why });
    }
    for (what, extensions) in NATIVE_FILES {
        let names: Vec<_> =
            files.iter().filter(|it| has_extension(it, extensions)).map(|it| relative(it, folder)).collect();
        let why = format!("native:{what} ({})", names.len());
        native.extend(names.first().map(|file| Native { file: file.clone(), line: 0, why }));
        gaps.extend(gap(GapKind::Native, what, names));
    }
    (native, gaps)
}

/// What the build shows, given the crate's own compilations and all the features that it has.
pub fn of_build(
    folder: &Path,
    own: &[&Invocation],
    is_data: impl Fn(&Path) -> bool,
    features: &[String],
    dependencies: &[Dependency],
    toolchain: &Toolchain,
) -> Result<(Vec<Native>, Vec<Gap>), Error> {
    let (platform, mut read, mut found) = (toolchain.conditions()?, BTreeSet::new(), Found::default());
    let parse = |all: &mut dyn Iterator<Item = &str>| all.filter_map(|text| text.parse().ok()).collect::<Vec<Cfg>>();
    let every_feature: Vec<_> = features.iter().map(|name| format!("feature=\"{name}\"")).collect();
    for invocation in own {
        let set = || platform.lines().chain(invocation.values("--cfg"));
        let (set, with_features) =
            (parse(&mut set()), parse(&mut set().chain(every_feature.iter().map(String::as_str))));
        for file in invocation.listing()?.files.iter().filter(|file| has_extension(file, &["rs"]) && !is_data(file)) {
            let name = if file.starts_with(folder) { relative(file, folder) } else { generated(file) };
            let tokens = std::fs::read_to_string(file).ok().and_then(|text| text.parse().ok());
            if let Some(tokens) = tokens.filter(|_| read.insert(name.clone())) {
                found.scan(&name, tokens, &set, &with_features);
            }
        }
    }
    let sources = shipped_files(folder).into_iter().filter(|file| has_extension(file, &["rs"]));
    let unread = sources.map(|file| relative(&file, folder)).filter(|name| !read.contains(name));
    let links = |own: bool| {
        let all = dependencies.iter().filter(move |it| (it.provenance == Provenance::Member) == own);
        all.flat_map(|it| it.links.iter().map(move |library| format!("{library} (by {})", it.name)))
    };
    let macros = own.iter().filter(|it| it.is_macro());
    let gaps = [
        gap(GapKind::Platforms, "Rust files that this build does not compile", unread),
        gap(GapKind::Platforms, "code for other platforms or configurations", found.switched_off),
        gap(GapKind::Native, "native libraries that are linked", links(true).chain(links(false))),
        gap(GapKind::Native, "files that declare foreign functions", found.foreign.keys().cloned()),
        gap(GapKind::Macros, "exported macros, which expand in your code", found.exported_macros),
        gap(GapKind::Macros, "the code that its procedural macros write", macros.map(|it| it.crate_name().to_owned())),
    ];
    let declared = found.foreign.into_iter().map(|(file, (line, count))| Native {
        file,
        line,
        why: format!("native:declares foreign functions ({count})"),
    });
    Ok((declared.collect(), gaps.into_iter().flatten().collect()))
}

fn generated(file: &Path) -> String {
    format!("<generated>/{}", file.file_name().unwrap_or_default().display())
}

#[derive(Default)]
struct Found {
    switched_off: Vec<String>,
    exported_macros: Vec<String>,
    /// By file: the line of the first `extern` block, and how many functions all of them declare.
    foreign: BTreeMap<String, (u32, usize)>,
}

impl Found {
    /// Reads tokens and not syntax, since much conditional code lies inside macros.
    fn scan(&mut self, file: &str, tokens: TokenStream, set: &[Cfg], with_features: &[Cfg]) {
        let is = |token: &TokenTree, word: &str| match token {
            TokenTree::Ident(ident) => ident == word,
            TokenTree::Punct(punct) => word.chars().eq([punct.as_char()]),
            _ => false,
        };
        let (mut pending, mut off) = (vec![tokens], BTreeMap::new());
        while let Some(stream) = pending.pop() {
            let tokens: Vec<TokenTree> = stream.into_iter().collect();
            for (at, token) in tokens.iter().enumerate() {
                let TokenTree::Group(group) = token else { continue };
                let (line, inner) = (group.span().start().line as u32, Vec::from_iter(group.stream()));
                let before = |back: usize, word| at.checked_sub(back).is_some_and(|at| is(&tokens[at], word));
                // What a macro writes is its user's code.
                if before(1, "!") && QUOTING_MACROS.iter().any(|name| before(2, name)) {
                    continue;
                }
                // `cfg!` and `cfg_if!` choose between branches, so one is left out either way.
                let condition = match (group.delimiter(), &inner[..]) {
                    (Delimiter::Bracket, [name, TokenTree::Group(condition)]) if is(name, "cfg") => {
                        Some((condition, before(2, "if") && tokens.get(at + 2).is_some_and(|next| is(next, "else"))))
                    }
                    (Delimiter::Bracket, [name, ..]) if is(name, "macro_export") => {
                        self.exported_macros.push(format!("{file}:{line}"));
                        None
                    }
                    (Delimiter::Parenthesis, _) if before(1, "!") && before(2, "cfg") => Some((group, true)),
                    (Delimiter::Brace, _) if before(1, "extern") || (before(2, "extern") && !before(1, "crate")) => {
                        let count = inner.iter().filter(|token| is(token, "fn")).count();
                        if count > 0 {
                            let (first, total) = self.foreign.entry(file.into()).or_insert((line, 0));
                            (*first, *total) = (line.min(*first), *total + count);
                        }
                        None
                    }
                    _ => None,
                };
                if let Some((condition, has_branches)) = condition {
                    let text = condition.stream().to_string();
                    let is_gap = text.parse::<CfgExpr>().ok().is_none_or(|condition| {
                        let is_off = !condition.matches(set);
                        !is_never_met(&condition)
                            && (has_branches || is_off)
                            && !(is_off && condition.matches(with_features))
                    });
                    off.extend(is_gap.then(|| (line, text.replace(" (", "(").replace(" ,", ","))));
                }
                pending.push(group.stream());
            }
        }
        self.switched_off.extend(off.into_iter().map(|(line, text)| format!("{file}:{line} cfg({text})")));
    }
}
