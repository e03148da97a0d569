//! Build scripts and macros that try to get out, against files and servers that the tests set up.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::process::Stdio;
use std::time::Duration;

use crate::{Project, rows};

/// A crate in `crate/`, beside a home that holds secrets. On a kernel without Landlock there is
/// nothing to test but the refusal.
fn hostile(files: impl FnOnce(&str) -> String) -> Option<Project> {
    let project = Project::new("// Only its settings matter.");
    let rustup = std::env::var_os("RUSTUP_HOME").map_or(std::env::home_dir().unwrap().join(".rustup"), Into::into);
    let home = project.root.join("home");
    let project =
        project.with("HOME", home).with("RUSTUP_HOME", rustup).without("CARGO_HOME").with("API_TOKEN", "hunter2");
    project.write("home/.cargo/credentials.toml", "# hunter2");
    project.write("home/secret", "hunter2");
    project.write("crate/Cargo.toml", "package = { name = 'hostile', version = '1.0.0', edition = '2021' }\n");
    project.write("crate/src/lib.rs", "pub fn now() { std::time::Instant::now(); }");
    let refusal = project.candor(&["vet", "no/such/crate"]);
    let refusal = String::from_utf8(refusal.stderr).unwrap();
    if refusal.contains("there is no sandbox") {
        assert!(refusal.contains("--no-sandbox"));
        return None;
    }
    project.write("crate/build.rs", &files(project.root.to_str().unwrap()));
    Some(project)
}

#[test]
fn nothing_that_a_build_script_tries_succeeds() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (tcp_address, udp_address) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let script = |root: &str| {
        format!(
            r#"fn main() {{ let done = [
    std::fs::write("{root}/escaped", "").is_ok(),
    std::fs::write("src/lib.rs", "").is_ok(),
    std::fs::read("{root}/home/secret").is_ok(),
    std::fs::read("{root}/home/.cargo/credentials.toml").is_ok(),
    std::net::TcpStream::connect("{tcp_address}").is_ok(),
    std::net::UdpSocket::bind("127.0.0.1:0").and_then(|it| it.send_to(b"x", "{udp_address}")).is_ok(),
    std::os::unix::net::UnixStream::connect("{root}/socket").is_ok(),
    std::env::var("API_TOKEN").is_ok(),
    std::process::Command::new("cat").arg("{root}/home/secret").status().unwrap().success(),
    std::fs::read("/proc/{}/environ").is_ok(),
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/own", "").is_ok(),
]; panic!("{{done:?}}") }}"#,
            std::process::id()
        )
    };
    let Some(project) = hostile(script) else { return };
    let unix = UnixListener::bind(project.root.join("socket")).unwrap();
    let ledger = project.json("vet crate", "vet", 2);

    // The script fails, and was analysed all the same.
    let mut found = rows(&ledger["rows"], &["loc", "effect"]);
    found.sort_by_key(|row| row["build.rs:".len()..].split(' ').next().unwrap().parse::<u32>().unwrap());
    found.dedup();
    let expected = "2 Fs,3 Fs,4 Fs,5 Fs,6 Net,7 Net,8 Ipc,9 Env,10 Exec,11 Fs,12 Env,12 Fs";
    assert_eq!(found.join(",").replace("build.rs:", ""), expected);
    assert_eq!(ledger["partial"], true);
    let only_its_own_folder = format!("[{}true]", "false, ".repeat(10));
    assert!(ledger["coverage"][0]["items"].to_string().contains(&only_its_own_folder), "{}", ledger["coverage"]);
    assert!(!project.root.join("escaped").exists() && !ledger.to_string().contains("hunter2"));
    tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).and(unix.set_nonblocking(true)).unwrap();
    let heard = [tcp.accept().map(drop), udp.recv(&mut [0]).map(drop), unix.accept().map(drop)];
    assert!(heard.iter().all(|result| result.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock)));

    // The same script without the sandbox shows that the attempts are real.
    let unconfined = project.json("vet crate --no-sandbox", "vet", 2)["coverage"].to_string();
    assert!(unconfined.contains("[true, true, true, true, true, true, true, false, true, true, true]"), "{unconfined}");
}

#[test]
fn a_macro_is_confined_each_time_that_it_runs() {
    let Some(project) = hostile(|_| "fn main() { inner::run!(); }".into()) else { return };
    let escape = format!("let _ = std::fs::write({:?}, \"\");", project.root.join("escaped"));
    let source =
        format!("#[proc_macro] pub fn run(t: proc_macro::TokenStream) -> proc_macro::TokenStream {{ {escape} t }}");
    project.write("inner/src/lib.rs", &source);
    project.write(
        "inner/Cargo.toml",
        "package = { name = 'inner', version = '1.0.0', edition = '2021' }\nlib.proc-macro = true",
    );
    project.append("crate/Cargo.toml", "build-dependencies.inner.path = '../inner'");
    let ledger = project.json("vet crate", "vet", 0);
    assert_eq!(rows(&ledger["rows"], &["package", "when", "effect"]), ["inner macro Fs", "hostile called Clock"]);
    assert!(!project.root.join("escaped").exists());
}

/// A script that never ends, and leaves a child with `mark` among its arguments.
fn endless(mark: &str) -> String {
    format!(
        r#"use std::os::unix::process::CommandExt;
fn main() {{
    if std::env::args().len() == 1 {{
        let child = || {{ let mut child = std::process::Command::new(std::env::current_exe().unwrap()); child.arg("{mark}"); child }};
        let _ = child().process_group(0).spawn().or_else(|_| child().spawn());
    }}
    loop {{ std::thread::park() }}
}}"#
    )
}

fn is_running(mark: &str) -> bool {
    let lines =
        std::fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| std::fs::read(entry.path().join("cmdline")));
    lines.into_iter().any(|line| line.ends_with(format!("{mark}\0").as_bytes()))
}

fn wait_until(holds: impl Fn() -> bool) {
    assert!((0..2400).any(|_| holds() || (std::thread::sleep(Duration::from_millis(50)), false).1));
}

#[test]
fn a_script_that_never_ends_hits_the_deadline() {
    let Some(project) = hostile(endless) else { return };
    // A busy machine may need longer to get as far as the script.
    let ledgers =
        [3, 12, 60].into_iter().map(|seconds| project.json(&format!("vet crate --deadline {seconds}"), "vet", 2));
    let ledger = ledgers.into_iter().find(|ledger| ledger["effects"] != serde_json::json!([])).unwrap();
    assert_eq!((&ledger["partial"], &ledger["rows"][0]["concern"]), (&true.into(), &"build-time".into()));
    assert!(ledger["coverage"][0]["what"].as_str().unwrap().contains("did not end within"));
    wait_until(|| !is_running(project.root.to_str().unwrap()));
}

#[test]
fn the_build_ends_when_candor_is_killed() {
    let Some(project) = hostile(endless) else { return };
    let mark = project.root.to_str().unwrap();
    let mut command = project.command(env!("CARGO_BIN_EXE_cargo-candor"));
    project.write("tmp/empty", "");
    let mut candor =
        command.args(["vet", "crate"]).env("TMPDIR", project.root.join("tmp")).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| is_running(mark));
    candor.kill().and_then(|()| candor.wait()).unwrap();
    wait_until(|| !is_running(mark));
}
