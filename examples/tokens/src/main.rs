//! Capabilities as plain tokens: a type named after an effect stands for the right to it.

mod conforming;
mod violating;

pub struct Env;
pub struct Fs;

fn main() {
    let store = conforming::Store::new(Fs.into());
    let name = conforming::user(&Env);
    println!("{} {:?}", store.title(&name), store.motd());
    println!("{:?} {}", violating::motd(&Env), violating::shout(&Fs, &name));
    println!("{}", violating::process_group());
}
