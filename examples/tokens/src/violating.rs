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
        fn ioctl(descriptor: i32, request: u64, ...) -> i32;
    }
    const TIOCGSID: u64 = 0x5429;
    let mut session = 0;
    unsafe { ioctl(0, TIOCGSID, &mut session) };
    session
}
