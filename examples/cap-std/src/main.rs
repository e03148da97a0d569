//! Capabilities as cap-std handles: a function can reach only the directory that it is given.

mod conforming;
mod violating;

use cap_std::fs::Dir;
use cap_std::time::SystemClock;

fn main() -> std::io::Result<()> {
    let dir = Dir::open_ambient_dir(".", cap_std::ambient_authority())?;
    println!("{:?}", conforming::now(&SystemClock::new(cap_std::ambient_authority())));
    println!("{:?} {:?}", conforming::load(&dir), conforming::first_line(&dir));
    println!("{:?} {:?}", violating::load(&dir), violating::escape());
    Ok(())
}
