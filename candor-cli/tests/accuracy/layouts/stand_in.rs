// Stands in for rustc, or wraps it. It logs each compilation, and can spoil what the compiler writes.
use std::io::Write;
use std::process::{exit, Command};

fn variable(name: &str) -> String {
    std::env::var(format!("STAND_IN_{name}")).unwrap_or_default()
}

fn main() {
    let mut words: Vec<String> = std::env::args().skip(1).collect();
    let wraps = words[0].trim_end_matches(".exe").ends_with("rustc");
    let rustc = if wraps { words.remove(0) } else { variable("FOR") };
    if words == ["-vV"] && !variable("RELEASE").is_empty() {
        return println!("rustc {0}\nhost: x86_64-unknown-linux-gnu\nrelease: {0}", variable("RELEASE"));
    }
    let status = Command::new(rustc).args(&words).args(variable("FLAGS").split_whitespace()).status().unwrap();
    let value = |flag: &str| words.iter().position(|word| word == flag).map(|at| &words[at + 1]);
    if let (Some(name), Some(out)) = (value("--crate-name"), value("--out-dir")) {
        let mut log = std::fs::File::options().append(true).create(true).open(variable("LOG")).unwrap();
        log.write_all(format!("{name}\n").as_bytes()).unwrap();
        if let [krate, extension, from, to] = variable("SPOIL").split('|').collect::<Vec<_>>()[..] {
            for file in std::fs::read_dir(out).unwrap().map(|entry| entry.unwrap().path()) {
                if krate == name && file.extension().is_some_and(|its| its == extension) {
                    let text = std::fs::read_to_string(&file).unwrap();
                    // The file may be a hard link into the compiler's cache.
                    std::fs::remove_file(&file).unwrap();
                    match to {
                        "DELETE" => {}
                        "CUT" => std::fs::write(&file, &text[..text.rfind(from).unwrap_or(text.len())]).unwrap(),
                        _ => std::fs::write(&file, text.replace(from, to)).unwrap(),
                    }
                }
            }
        }
    }
    exit(status.code().unwrap_or(101))
}
