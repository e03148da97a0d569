//! Names the instructions of inline assembly, so that model rows can judge each one.

/// Instructions go by this and their mnemonic, as C functions go by their symbols: `asm.rdtsc`.
pub const INSTRUCTION: &str = "asm.";

/// Words that only modify the instruction after them.
const MODIFIERS: [&str; 6] = ["lock", "rep", "repe", "repz", "repne", "repnz"];

/// The symbol of each instruction and directive in a template, in order and without repeats.
pub fn instructions(template: &str) -> Vec<String> {
    let mut symbols = Vec::new();
    let code = without_block_comments(template);
    let statements = code.lines().flat_map(|line| line.split("//").next().unwrap_or_default().split(';'));
    for mnemonic in statements.filter_map(mnemonic) {
        let symbol = format!("{INSTRUCTION}{}", mnemonic.to_ascii_lowercase());
        if !symbols.contains(&symbol) {
            symbols.push(symbol);
        }
    }
    symbols
}

fn without_block_comments(template: &str) -> String {
    let mut parts = template.split("/*");
    let start = parts.next().unwrap_or_default();
    parts.fold(start.to_owned(), |code, part| code + " " + part.split_once("*/").map_or(part, |(_, rest)| rest))
}

/// The first word of a statement after its labels, as `syscall` is in `2:syscall`.
fn mnemonic(statement: &str) -> Option<&str> {
    let mut rest = statement.trim();
    loop {
        let (word, after) = rest.split_at(rest.find(|c: char| c.is_whitespace() || c == ':').unwrap_or(rest.len()));
        rest = match after.trim_start().strip_prefix(':') {
            Some(after_label) => after_label.trim_start(),
            None if MODIFIERS.iter().any(|known| known.eq_ignore_ascii_case(word)) => after.trim_start(),
            None if word.is_empty() || word.starts_with('#') => return None,
            None => return Some(word),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::instructions;

    #[test]
    fn labels_prefixes_and_comments_hide_no_instruction() {
        assert_eq!(instructions("2:syscall"), ["asm.syscall"]);
        assert_eq!(instructions("a: b : LOCK xadd [rdi], eax; /* int 3 */ rdtsc // svc"), ["asm.xadd", "asm.rdtsc"]);
        assert_eq!(instructions("mov rax, fs:[0]\n# note\n.byte 0x0f, 5\nmov rax, 1"), ["asm.mov", "asm..byte"]);
        assert!(instructions("/* {0} */").is_empty());
    }
}
