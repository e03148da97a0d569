//! The tokens of LLVM's text format.

use memchr::{memchr, memchr2, memmem};

/// Instructions that cannot run other code. Any other word makes its function unreadable.
#[rustfmt::skip]
pub fn is_plain_opcode(word: &str) -> bool {
    matches!(
        word,
        "load" | "store" | "alloca" | "getelementptr" | "br" | "ret" | "extractvalue" | "insertvalue"
            | "icmp" | "fcmp" | "select" | "phi" | "switch" | "unreachable" | "resume" | "landingpad"
            | "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp"
            | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast" | "addrspacecast" | "freeze" | "va_arg"
            | "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr"
            | "and" | "or" | "xor" | "fneg" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem"
            | "extractelement" | "insertelement" | "shufflevector" | "fence" | "cmpxchg" | "atomicrmw"
            | "cleanuppad" | "cleanupret" | "catchpad" | "catchret" | "catchswitch" | "]"
    )
}

/// Splits the name that starts `text`, just after its `@` or `%`, from what follows.
pub fn name(text: &str) -> (&str, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        let (name, rest) = quoted.split_once('"').unwrap_or((quoted, ""));
        // This prefix tells LLVM to leave a name as it is.
        return (name.trim_start_matches("\\01"), rest);
    }
    let end =
        text.bytes().position(|byte| !(byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-')));
    text.split_at(end.unwrap_or(text.len()))
}

/// The global names in `text`, outside string constants.
pub fn globals(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            let at = memchr2(b'@', b'"', text.as_bytes())?;
            let rest = &text[at + 1..];
            if text.as_bytes()[at] == b'@' {
                let (found, after) = name(rest);
                text = after;
                return Some(found);
            }
            text = &rest[memchr(b'"', rest.as_bytes())? + 1..];
        }
    })
}

/// Calls `visit` on each comma-separated part of a list, and returns what follows the list.
pub fn list<'a>(text: &'a str, mut visit: impl FnMut(&'a str)) -> Option<&'a str> {
    let (bytes, mut depth, mut start, mut at) = (text.as_bytes(), 0u32, 0, 0);
    loop {
        match *bytes.get(at)? {
            b'"' => at += memchr(b'"', &bytes[at + 1..])? + 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth > 0 => depth -= 1,
            end @ (b')' | b']' | b'}' | b',') if depth == 0 => {
                let part = text[start..at].trim();
                if !part.is_empty() {
                    visit(part);
                }
                if end != b',' {
                    return Some(&text[at + 1..]);
                }
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
}

pub fn number(text: &str) -> Option<u32> {
    text[..text.bytes().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len())].parse().ok()
}

/// What follows the last `marker` in `text`.
pub fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    memmem::rfind(text.as_bytes(), marker.as_bytes()).map(|at| &text[at + marker.len()..])
}

pub fn number_after(text: &str, marker: &str) -> Option<u32> {
    number(after(text, marker)?)
}

/// Undoes the `\XX` escapes of a quoted string.
pub fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, tail @ ..] = rest {
        let code = tail.get(..2).and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        let (byte, taken) = match (first, code) {
            (b'\\', Some(code)) => (code, 2),
            (b'\\', None) => (b'\\', 1),
            _ => (*first, 0),
        };
        bytes.push(byte);
        rest = tail.get(taken..).unwrap_or_default();
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
