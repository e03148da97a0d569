//! Tells inline assembly that computes from assembly that may do anything.

/// Instructions that trap into the kernel or call out, on the architectures that Rust supports,
/// and directives that can spell any instruction in bytes.
const ESCAPES: [&str; 20] = [
    "syscall", "sysenter", "int", "svc", "swi", "ecall", "sc", "scv", "ta", "call", "callq", "bl", "blr", "blx", "jal",
    "jalr", ".byte", ".inst", ".insn", ".word",
];

pub fn escapes(template: &str) -> bool {
    let statements = template.split([';', '\n']).filter_map(|statement| statement.rsplit(": ").next());
    let mut mnemonics = statements
        .filter_map(|statement| statement.split(|c: char| c.is_whitespace() || c == '"').find(|word| !word.is_empty()));
    mnemonics.any(|mnemonic| ESCAPES.iter().any(|known| known.eq_ignore_ascii_case(mnemonic)))
}
