use std::io::{BufRead, BufReader, Result};

use cap_std::fs::Dir;
use cap_std::time::{SystemClock, SystemTime};

pub fn load(dir: &Dir) -> Result<String> {
    dir.read_to_string("notes.txt")
}

pub fn first_line(dir: &Dir) -> Result<String> {
    let mut line = String::new();
    BufReader::new(dir.open("notes.txt")?).read_line(&mut line)?;
    Ok(line)
}

pub fn now(clock: &SystemClock) -> SystemTime {
    clock.now()
}
