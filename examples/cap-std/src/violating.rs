use std::io::Result;

use cap_std::fs::Dir;

/// Holds a handle, and goes around it.
pub fn load(_: &Dir) -> Result<String> {
    std::fs::read_to_string("/etc/motd")
}

/// Makes a handle of its own.
pub fn escape() -> Result<Dir> {
    Dir::open_ambient_dir("/", cap_std::ambient_authority())
}
