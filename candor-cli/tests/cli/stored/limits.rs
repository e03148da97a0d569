//! Files that are too large, or endless, are refused before they cost memory.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::harness::Scratch;

/// Each kind of file, with a command that reads it.
const READERS: [(&str, &str); 5] = [
    ("p", "policy p --graph g.json"),
    (".candor/config", "audit --graph g.json"),
    ("g.json", "audit --graph g.json"),
    ("r.shop.scan.json", "show main --report r"),
    ("r.shop.scan.callgraph.json", "show main --report r"),
];

/// Has `make` replace each kind of file, and expects a refusal for one of `causes` within 256 MiB.
fn refuses(make: impl Fn(&std::path::Path), causes: &[&str]) {
    for (file, line) in READERS {
        let shop = Scratch::shop();
        shop.run("scan --graph g.json --out r").exits(0);
        shop.write(file, "");
        std::fs::remove_file(shop.path(file)).unwrap();
        make(&shop.path(file));
        let candor = shop.command(line);
        let mut capped = Command::new("sh");
        capped.args(["-c", "ulimit -v 262144 && exec \"$@\"", "sh"]).arg(candor.get_program()).args(candor.get_args());
        let output = capped.env_clear().current_dir(shop.path("")).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{file}: {message}");
        assert!(message.contains(file) && causes.iter().any(|cause| message.contains(cause)), "{file}: {message}");
    }
}

const NOT_TEXT: [&str; 2] = ["line 1 is not UTF-8 text", "line 1: expected an object"];

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    refuses(|path| File::create(path).unwrap().set_len(100 << 30).unwrap(), &["larger than the limit"]);
}

#[test]
fn a_file_of_holes_is_refused_at_its_start() {
    let causes = [NOT_TEXT[0], NOT_TEXT[1], "larger than the limit of 4 MiB"];
    refuses(|path| File::create(path).unwrap().set_len(1 << 30).unwrap(), &causes);
}

#[test]
fn an_endless_device_is_refused_at_its_start() {
    refuses(|path| symlink("/dev/zero", path).unwrap(), &NOT_TEXT);
}
