//! The symbol reader must agree with rustc-demangle.

use crate::build::files;
use crate::read::ir::{self, Module};
use crate::term::{Symbol, Terms};
use crate::unit::Facts;

/// The names and the shape of a printed path, without what our terms erase or spell differently.
fn essentials(text: &str) -> Vec<String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut found, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let word = |text: &str| text.find(|c| !is_word(c)).unwrap_or(text.len());
        let (length, kept) = match first {
            '\'' if rest.chars().nth(2) != Some('\'') => (1 + word(&rest[1..]), false),
            '"' => (2 + rest[1..].find('"').unwrap_or(0), false),
            _ if is_word(first) => {
                (word(rest), !matches!(&rest[..word(rest)], "for" | "unsafe" | "extern" | "shim" | "constant" | "K"))
            }
            _ => (first.len_utf8(), matches!(first, '&' | '*' | '[' | '(' | ')' | '#')),
        };
        let (token, tail) = rest.split_at(length.min(rest.len()));
        // The demangler prints a number that does not fit 64 bits in hexadecimal.
        let number = token.strip_prefix("0x").and_then(|digits| u128::from_str_radix(digits, 16).ok());
        found.extend(kept.then(|| number.map_or_else(|| token.to_owned(), |number| number.to_string())));
        rest = tail;
    }
    found
}

/// Checks each v0 symbol of a module, and returns how many there are.
fn agree(module: &Module) -> usize {
    let bump = bumpalo::Bump::new();
    let terms = Terms::new(&bump);
    let symbols =
        module.symbols.iter().map(|symbol| &module.strings[symbol.text]).filter(|text| text.starts_with("_R"));
    let check = |text: &&str| {
        let Symbol::Rust { path, .. } = terms.symbol(text) else { panic!("cannot read {text}") };
        let (ours, theirs) = (path.to_string(), format!("{:#}", rustc_demangle::demangle(text)));
        assert!(essentials(&ours) == essentials(&theirs) || theirs.contains("{size limit"), "{text}\n{ours}\n{theirs}");
    };
    symbols.inspect(check).count()
}

#[test]
fn sample_symbols_agree() {
    assert!(agree(&ir::read(&super::SAMPLE.ir).unwrap()) > 300);
}

#[test]
#[ignore = "needs CANDOR_SCANNED, a folder of projects that this build has scanned"]
fn scanned_symbols_agree() {
    let files = walkdir::WalkDir::new(std::env::var("CANDOR_SCANNED").unwrap()).into_iter().flatten();
    let stored = files.filter(|file| file.path().extension().is_some_and(|ext| ext == "facts"));
    let count: usize = stored
        .filter_map(|file| files::load::<Facts>(file.path()))
        .map(|facts| facts.modules.iter().map(agree).sum::<usize>())
        .sum();
    println!("{count} symbols agree");
    assert!(count > 0);
}
