//! Input that nests deeply or multiplies is refused, on an ordinary thread's stack.

use super::{SAMPLE, Sample};
use crate::models::Models;
use crate::read::{ir, items, mir, with_deep_stack};
use crate::term::{Kind, Symbol, Terms, printed_type};

const DEEP: usize = 100_000;

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

#[test]
fn deep_symbols_are_unreadable() {
    let bump = bumpalo::Bump::new();
    let terms = Terms::new(&bump);
    let is_read = |argument: String| matches!(terms.symbol(&format!("_RINvC1a1f{argument}E")), Symbol::Rust { .. });
    for (open, close) in [("R", ""), ("T", "E"), ("INtC1a1S", "E"), ("FE", ""), ("DINtC1a1T", "EEL_")] {
        assert!(is_read(nested(open, "h", close, 400)), "{open}");
        assert!(!is_read(nested(open, "h", close, DEEP)), "{open}");
    }
    assert!(!is_read(format!("K{}", nested("R", "p", "", DEEP))));
    assert!(!is_read(format!("Wh{}", nested("O", "u", "E", DEEP))));
}

#[test]
fn deep_printed_types_are_holes() {
    let bump = bumpalo::Bump::new();
    let terms = Terms::new(&bump);
    let is_read = |text: String| printed_type(&terms, &text, &|_| true).kind != Kind::Hole;
    let shapes = [
        ("&", ""),
        ("(", ",)"),
        ("[", "]"),
        ("a::S<", ">"),
        ("fn() -> ", ""),
        ("<", " as a::T>::U"),
        ("<u8 as ", ">::U"),
    ];
    for (open, close) in shapes {
        assert!(is_read(nested(open, "a::S", close, 150)), "{open}");
        assert!(!is_read(nested(open, "a::S", close, DEEP)), "{open}");
    }
}

#[test]
fn deep_statements_and_globals_are_read_without_recursion() {
    for value in [nested("( ", "A", ",)", DEEP), nested("[", "A", "]", DEEP)] {
        let text = format!("// WARNING\nconst A: u8 = const {value};\n");
        assert_eq!(mir::read(&text).unwrap().bodies.len(), 1);
    }
    let global = format!("@deep = constant {}\n", nested("{ ", "ptr @f", " }", DEEP));
    assert!(ir::read(&(global + &SAMPLE.ir)).is_ok());
}

#[test]
fn deep_source_beside_an_annotation_is_refused() {
    let models = Models::new(None).unwrap();
    let link = |code: String| {
        let source = format!("{}\n// candor: pure\nfn added() {{ {code} }}", SAMPLE.source);
        Sample { source, ..SAMPLE.clone() }.link(&models).map(drop)
    };
    let shapes = [("(", ")"), ("{", "}"), ("!", ""), ("", ".a()"), ("a = ", ""), ("if a {} else ", "")];
    for (open, close) in shapes {
        let tokens = open.split_whitespace().count() + if open.is_empty() { 3 } else { 0 };
        assert_eq!(link(nested(open, "{x}", close, 4900 / tokens)), Ok(()), "{open}");
        assert!(link(nested(open, "{x}", close, 6000)).unwrap_err().contains("tokens deep"), "{open}");
    }
    assert!(link(format!("let _: {};", nested("M<K, ", "K", ">", 6000))).unwrap_err().contains("tokens deep"));
    // Length alone is no depth.
    let long = ["/// a\n".repeat(6000), "fn a() {} ".repeat(6000), format!("[{}];", "1 << 2, ".repeat(6000))];
    assert_eq!(link(long.concat()), Ok(()));
}

#[test]
fn deep_items_are_refused() {
    let is_read = |text: String| with_deep_stack(|| items::read(&text).is_ok()).unwrap();
    for (start, open, inner, close) in
        [("", "mod a {", "", "}"), ("type A = ", "&", "u8;", ""), ("fn a()", "{", "", "}")]
    {
        assert!(is_read([start, &nested(open, inner, close, 2000)].concat()), "{open}");
        assert!(!is_read([start, &nested(open, inner, close, DEEP)].concat()), "{open}");
    }
}

#[test]
fn rules_that_multiply_are_refused() {
    let refusal = |text: String| Models::new(Some(("rules", &text))).err().unwrap().to_string();
    let digits = "{0,1,2,3,4,5,6,7,8,9}";
    assert!(refusal(format!("Net path a::{}", digits.repeat(5))).contains("more than 10000 names"));
    assert!(refusal(format!("Net path a::{}", "{}".repeat(DEEP))).contains("longer than 500"));
    assert!(refusal(format!("Net symbol {}\n", digits.repeat(4)).repeat(DEEP)).starts_with("rules:21:"));
}
