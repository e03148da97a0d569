use crate::{Env, Fs};

/// Reads a file, with a token for the environment only.
pub fn motd(_: &Env) -> Option<String> {
    std::fs::read_to_string(std::env::var("MOTD").ok()?).ok()
}

/// Asks for more than it needs.
pub fn shout(_: &Fs, text: &str) -> String {
    text.to_uppercase()
}

/// Calls C code, which candor cannot read.
pub fn process_group() -> i32 {
    extern "C" {
        fn tcgetsid(descriptor: i32) -> i32;
    }
    unsafe { tcgetsid(0) }
}
