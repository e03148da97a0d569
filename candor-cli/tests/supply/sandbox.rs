//! Build scripts and macros that try to get out, against files and servers that the tests set up.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::process::{Child, Command, Stdio};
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

/// What the scripts below call in the C library.
const LIBC: &str = r#"#![allow(warnings)]
use std::{ffi::CString, fs, fs::File, os::fd::AsRawFd, os::unix::fs::*, os::unix::net::*, process::Command, time::*};
extern "C" {
    fn syscall(number: i64, ...) -> i64;
    fn ioctl(file: i32, request: u64, ...) -> i32;
    fn setxattr(path: *const u8, name: *const u8, value: *const u8, size: usize, flags: i32) -> i32;
    fn lchmod(path: *const u8, mode: u32) -> i32;
    fn lutimes(path: *const u8, times: *const [i64; 4]) -> i32;
    fn sendmsg(socket: i32, message: *const [usize; 8], flags: i32) -> isize;
    fn sendmmsg(socket: i32, messages: *const [usize; 8], count: u32, flags: i32) -> i32;
}
"#;

/// The list that a script panicked with.
fn outcomes(project: &Project, line: &str) -> String {
    let coverage = project.json(line, "vet", 2)["coverage"].to_string();
    let list = coverage.split("outcomes [").nth(1).and_then(|rest| rest.split(']').next());
    list.unwrap_or_else(|| panic!("{coverage}")).into()
}

#[test]
fn a_pair_of_sockets_reaches_only_itself() {
    let script = |root: &str| {
        let main = r#"fn main() { unsafe {
    let pair = || UnixDatagram::pair().unwrap().0;
    let hidden = <SocketAddr as std::os::linux::net::SocketAddrExt>::from_abstract_name("ROOT").unwrap();
    let address = [&1u16.to_ne_bytes()[..], b"ROOT/socket"].concat();
    let data = [b"x".as_ptr() as usize, 1];
    let mut message = [address.as_ptr() as usize, address.len(), data.as_ptr() as usize, 1, 0, 0, 0, 0];
    let (near, far) = UnixDatagram::pair().unwrap();
    panic!("outcomes {:?}", [
        pair().send_to(b"x", "ROOT/socket").is_ok(),
        pair().send_to_addr(b"x", &hidden).is_ok(),
        pair().connect("ROOT/socket").is_ok(),
        pair().connect_addr(&hidden).is_ok(),
        sendmsg(pair().as_raw_fd(), &message, 0) == 1,
        sendmmsg(pair().as_raw_fd(), &raw mut message, 1, 0) == 1,
        near.send(b"x").and_then(|_| far.recv(&mut [0])).is_ok(),
        std::os::unix::process::CommandExt::pre_exec(&mut Command::new("true"), || Ok(())).status().is_ok(),
    ]);
} }"#;
        LIBC.to_owned() + &main.replace("ROOT", root)
    };
    let Some(project) = hostile(script) else { return };
    let hidden = SocketAddr::from_abstract_name(project.root.to_str().unwrap()).unwrap();
    let sockets =
        [UnixDatagram::bind(project.root.join("socket")), UnixDatagram::bind_addr(&hidden)].map(Result::unwrap);
    let heard = || sockets.each_ref().map(|it| it.set_nonblocking(true).and_then(|()| it.recv(&mut [0])).is_ok());
    assert_eq!(outcomes(&project, "vet crate"), "false, ".repeat(6) + "true, true");
    assert_eq!(heard(), [false, false]);
    assert_eq!(outcomes(&project, "vet crate --no-sandbox"), ["true"; 8].join(", "));
    assert_eq!(heard(), [true, true]);
}

#[test]
fn no_attribute_of_an_outside_file_changes() {
    // The script can open `src/lib.rs` for reading, and cannot open the secret at all.
    let script = |root: &str| {
        let main = r#"fn main() { unsafe {
    let (out, secret) = (std::env::var("OUT_DIR").unwrap(), "ROOT/home/secret\0");
    let (path, source, mode) = (&secret[..secret.len() - 1], File::open("src/lib.rs").unwrap(), || fs::Permissions::from_mode(0o777));
    symlink(path, format!("{out}/link")).unwrap();
    let mut flags = 0i64;
    ioctl(source.as_raw_fd(), 0x80086601, &raw mut flags);
    let attribute = [b"x".as_ptr() as u64, 1];
    panic!("outcomes {:?}", [
        fs::set_permissions(path, mode()).is_ok(),
        fs::set_permissions(format!("{out}/link"), mode()).is_ok(),
        fs::set_permissions(format!("{out}{}{path}", "/..".repeat(30)), mode()).is_ok(),
        fs::set_permissions(format!("/proc/self/fd/{}", source.as_raw_fd()), mode()).is_ok(),
        fs::set_permissions("src", mode()).is_ok(),
        source.set_permissions(mode()).is_ok(),
        source.set_modified(UNIX_EPOCH).is_ok(),
        lutimes(secret.as_ptr(), &[1, 0, 1, 0]) == 0,
        chown(path, Some(source.metadata().unwrap().uid()), None).is_ok(),
        lchown(path, None, None).is_ok(),
        fchown(&source, None, None).is_ok(),
        // These depend on the file system or the kernel: a hard link, an extended attribute, the
        // flag `nodump`, `fchmodat2`, `setxattrat` and `io_uring_setup`.
        fs::hard_link(path, format!("{out}/hard")).is_ok(),
        setxattr(secret.as_ptr(), b"user.a\0".as_ptr(), b"x".as_ptr(), 1, 0) == 0,
        ioctl(source.as_raw_fd(), 0x40086602, &(flags | 0x40)) == 0,
        syscall(452, -100i64, secret.as_ptr(), 0o777i64, 0i64) == 0,
        syscall(463, -100i64, secret.as_ptr(), 0i64, b"user.b\0".as_ptr(), &attribute, 16i64) == 0,
        syscall(425, 1i64, &mut [0u64; 15]) >= 0,
    ]);
} }"#;
        LIBC.to_owned() + &main.replace("ROOT", root)
    };
    let Some(project) = hostile(script) else { return };
    // A change to any attribute moves this time.
    let changed = || {
        let files =
            ["home/secret", "crate/src/lib.rs", "crate/src"].map(|it| project.root.join(it).metadata().unwrap());
        files.map(|file| (file.ctime(), file.ctime_nsec(), file.permissions().mode()))
    };
    let before = changed();
    assert_eq!(outcomes(&project, "vet crate"), ["false"; 17].join(", "));
    assert_eq!(changed(), before);
    let unconfined = outcomes(&project, "vet crate --no-sandbox");
    assert!(unconfined.starts_with(&"true, ".repeat(11)), "{unconfined}");
}

#[test]
fn a_script_sets_the_attributes_of_its_own_files() {
    let main = r##"fn main() { unsafe {
    let source = fs::canonicalize("src/lib.rs").unwrap();
    std::env::set_current_dir(std::env::var("OUT_DIR").unwrap()).unwrap();
    let state = |name: &str| fs::symlink_metadata(name).map(|it| (it.mode() & 0o7777, it.mtime())).unwrap();
    fs::write("tool", "#!/bin/sh\n").unwrap();
    fs::set_permissions("tool", fs::Permissions::from_mode(0o4750)).unwrap();
    File::open("tool").unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(7)).unwrap();
    assert_eq!(state("tool"), (0o750, 7));
    fs::copy("tool", "copy").and(fs::copy(&source, "source")).unwrap();
    assert!(Command::new("./copy").status().unwrap().success());
    chown("copy", Some(source.metadata().unwrap().uid()), None).unwrap();
    assert_eq!((lchmod(b"copy\0".as_ptr(), 0o640), state("copy").0), (0, 0o640));
    symlink(&source, "link").unwrap();
    assert_eq!((lutimes(b"link\0".as_ptr(), &[9, 0, 9, 0]), state("link").1), (0, 9));
    let line = "mkdir a b && cp -p tool a && cp -a a c && tar cf t a && tar xf t -C b && install -m 700 tool d && touch d && chmod 0 c";
    assert!(Command::new("sh").args(["-c", line]).status().unwrap().success());
    assert_eq!((state("c/tool"), state("b/a/tool"), state("d").0), ((0o750, 7), (0o750, 7), 0o700));
} }"##;
    let Some(project) = hostile(|_| [LIBC, main].concat()) else { return };
    let project = with_own_tmp(project);
    project.text("vet crate", 0);
    assert_eq!(leftovers(&project), [""; 0]);
    assert_ne!(project.root.join("crate/src/lib.rs").metadata().unwrap().mtime(), 9);
}

#[test]
fn memory_is_limited_over_all_processes() {
    let script = |copies: usize, then: &str| {
        format!(
            r#"fn main() {{
    let held = std::hint::black_box(vec![1u8; 200 << 20]);
    if std::env::args().len() == 1 {{
        (1..{copies}).for_each(|_| drop(std::process::Command::new(std::env::current_exe().unwrap()).arg("copy").spawn()));
    }}
    {then}
}}"#
        )
    };
    let Some(project) = hostile(|_| script(1, "std::thread::sleep(std::time::Duration::from_millis(300))")) else {
        return;
    };
    project.text("vet crate --max-memory 700", 0);
    for greedy in [script(4, "loop { std::thread::park() }"), script(1, "std::hint::black_box(vec![0u8; 5 << 30]);")] {
        project.write("crate/build.rs", &greedy);
        let text = project.text("vet crate --max-memory 700 --deadline 120", 2);
        assert!(text.contains("more than 700 MiB of memory (--max-memory)"), "{text}");
    }
}

#[test]
fn disk_is_limited_over_all_files() {
    let script = |body: &str| {
        let start =
            "std::env::set_current_dir(std::env::var(\"OUT_DIR\").unwrap()).unwrap(); let data = vec![1; 10 << 20];";
        format!("use std::fs::*; fn main() {{ {start} {body} }}")
    };
    let Some(project) = hostile(|_| script("write(\"a\", data).unwrap();")) else { return };
    project.text("vet crate --max-disk 60", 0);
    for greedy in [
        "for n in 0..7 { write(n.to_string(), &data).unwrap() }",
        "File::create(\"a\").unwrap().set_len(61 << 20).unwrap();",
        "for n in 0..16000 { write(n.to_string(), []).unwrap() }",
        "for _ in 0..7 { write(\"a\", &data).unwrap(); std::mem::forget(File::open(\"a\")); remove_file(\"a\").unwrap() }
         loop { std::thread::park() }",
    ] {
        project.write("crate/build.rs", &script(greedy));
        let text = project.text("vet crate --max-disk 60 --deadline 120", 2);
        assert!(text.contains("more than 60 MiB of disk (--max-disk)"), "{greedy}\n{text}");
    }
}

#[test]
fn a_folder_that_hides_its_size_stops_the_build_and_is_removed() {
    let script = r#"fn main() {
    let hidden = std::env::var("OUT_DIR").unwrap() + "/hidden";
    std::os::unix::fs::DirBuilderExt::mode(&mut std::fs::DirBuilder::new(), 0o300).create(&hidden).unwrap();
    std::env::set_current_dir(hidden).unwrap();
    // Root can list any folder, but not by so long a path.
    for _ in 0..30 { std::fs::create_dir("a".repeat(200)).and(std::env::set_current_dir("a".repeat(200))).unwrap() }
}"#;
    let Some(project) = hostile(|_| script.into()).map(with_own_tmp) else { return };
    assert!(project.text("vet crate", 2).contains("whose size cannot be measured"));
    assert_eq!(leftovers(&project), [""; 0]);
}

fn with_own_tmp(project: Project) -> Project {
    let tmp = project.root.join("tmp");
    std::fs::create_dir(&tmp).unwrap();
    project.with("TMPDIR", tmp)
}

fn leftovers(project: &Project) -> Vec<String> {
    let entries = project.root.join("tmp").read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A script that never ends, and leaves children with `mark` among its arguments.
fn endless(mark: &str) -> String {
    format!(
        r#"use std::os::unix::process::CommandExt;
fn main() {{
    if std::env::args().len() == 1 {{
        let child = || {{ let mut child = std::process::Command::new(std::env::current_exe().unwrap()); child.arg("{mark}"); child }};
        let _ = child().process_group(0).spawn().or_else(|_| child().spawn());
        // The shell ends at once, so this child has lost its parent.
        let _ = std::process::Command::new("sh").args(["-c", "\"$0\" {mark} &"]).arg(std::env::current_exe().unwrap()).status();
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

/// Starts a survey of an endless script with one signal ignored, and waits until the script runs.
fn start(project: &Project, ignored: &str) -> Child {
    let line = format!("trap '' {ignored}; exec \"$0\" vet crate --deadline 200");
    let mut shell = project.command("sh");
    let candor = shell.args(["-c", &line, env!("CARGO_BIN_EXE_cargo-candor")]).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| is_running(project.root.to_str().unwrap()));
    candor
}

fn signal(candor: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", candor.id())]).status().unwrap().success());
}

/// A process cannot undo what its parent made it ignore, as a script's `&` does to SIGINT.
fn is_ignored_here(number: u32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
    u64::from_str_radix(mask.trim(), 16).unwrap() >> (number - 1) & 1 == 1
}

#[test]
fn an_interrupt_leaves_no_process_and_no_folder() {
    let Some(project) = hostile(endless).map(with_own_tmp) else { return };
    for (number, sent, ignored) in [(2, "INT", "HUP"), (15, "TERM", "INT"), (1, "HUP", "TERM")] {
        if is_ignored_here(number) {
            continue;
        }
        let mut candor = start(&project, ignored);
        signal(&candor, ignored);
        std::thread::sleep(Duration::from_millis(200));
        assert_eq!((candor.try_wait().unwrap(), leftovers(&project).len()), (None, 1), "{ignored}");
        signal(&candor, sent);
        assert_eq!((candor.wait().unwrap().code(), leftovers(&project)), (Some(130), Vec::new()), "{sent}");
        wait_until(|| !is_running(project.root.to_str().unwrap()));
    }
}

#[test]
fn the_build_ends_when_candor_is_killed_and_the_next_run_removes_its_folder() {
    let Some(project) = hostile(endless).map(with_own_tmp) else { return };
    project.write("tmp/candor-vet-notes/mine", "");
    let mut candor = start(&project, "USR1");
    project.text("vet no/such/crate", 2);
    assert_eq!(leftovers(&project).len(), 2, "a folder that is in use stays");
    candor.kill().and_then(|()| candor.wait()).unwrap();
    wait_until(|| !is_running(project.root.to_str().unwrap()));
    assert_eq!(leftovers(&project).len(), 2);
    project.text("vet no/such/crate", 2);
    assert_eq!(leftovers(&project), ["candor-vet-notes"]);
}
