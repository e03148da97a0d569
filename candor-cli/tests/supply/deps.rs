//! What a project reaches through each dependency.

use crate::{Project, rows};

const STORE: &str = r#"pub fn load() -> bool { disk::read() }
pub fn save() -> bool {
    std::fs::write("a", "").is_ok()
        && std::fs::write("b", "").is_ok()
}
pub fn unused() -> bool { std::net::TcpStream::connect("x:1").is_ok() }
pub fn each(step: impl Fn()) { step() }
"#;

pub const EARLY: &str = r#"extern "C" fn start() { let _ = std::env::var("A"); }
#[used]
#[cfg_attr(target_os = "linux", link_section = ".init_array")]
#[cfg_attr(target_os = "macos", link_section = "__DATA,__mod_init_func")]
#[cfg_attr(windows, link_section = ".CRT$XCU")]
static START: extern "C" fn() = start;
"#;

const SCRIPT: &str = r#"fn main() {
    probe::version();
    println!("cargo:rustc-link-lib=dylib=zed");
    if cfg!(feature = "download") { download() }
}
fn download() { let _ = std::net::TcpStream::connect("x:1"); }
"#;

const MACRO: &str = r#"#[proc_macro]
pub fn stamp(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let _ = std::time::SystemTime::now();
    probe::answer().to_string().parse().unwrap()
}
"#;

const PROBE: &str = r#"pub fn version() { let _ = std::process::Command::new("no-such-program").output(); }
pub fn answer() -> u8 { 1 }
"#;

#[test]
fn each_dependency_is_charged_with_what_is_reached_through_it() {
    let project = Project::new(
        r#"pub fn run() -> bool { store::each(|| drop(std::env::args())); store::load() && store::save() }
        pub fn add() -> u8 { quiet::add(stamp::stamp!()) + near::used() + zed_sys::level() }
//- build.rs
fn main() { let _ = std::env::var("OUT_DIR"); }
//- near/Cargo.toml
package = { name = "near", version = "0.1.0", edition = "2021" }
//- near/src/lib.rs
pub fn used() -> u8 { std::time::Instant::now().elapsed().as_secs() as u8 }
pub fn unused() { let _ = std::fs::read("x"); }"#,
    );
    let needs = "exclude = ['near']\n[dependencies]\nnear.path = 'near'\nstore = '1'\nquiet = '1'\nearly = '1'\nzed-sys = '1'\nstamp = '1'";
    project.append("Cargo.toml", needs);
    project.vendor("disk", "1.0.0", "pub fn read() -> bool { std::fs::read(\"c\").is_ok() }");
    project.vendor("early", "1.0.0", EARLY);
    project.vendor("probe", "1.0.0", PROBE);
    project.publish("store", "1.0.0", "[dependencies]\ndisk = '1'", &[("src/lib.rs", STORE)]);
    project.publish(
        "quiet",
        "1.0.0",
        "",
        &[("src/lib.rs", "pub fn add(a: u8) -> u8 { a }"), ("build.rs", "fn main() {}")],
    );
    let native = "extern \"C\" { fn zed_level() -> u8; }\npub fn level() -> u8 { unsafe { zed_level() } }";
    project.publish(
        "zed-sys",
        "1.0.0",
        "[build-dependencies]\nprobe = '1'",
        &[("src/lib.rs", native), ("build.rs", SCRIPT)],
    );
    project.publish(
        "stamp",
        "1.0.0",
        "[lib]\nproc-macro = true\n[dependencies]\nprobe = '1'",
        &[("src/lib.rs", MACRO)],
    );

    let table = project.json("deps", "deps", 0);
    assert_eq!(
        rows(
            &table["dependencies"],
            &["name", "direct", "called", "beforeMain", "build", "macro", "links", "nativeCalls"]
        ),
        [
            "demo false [] [] [Env] [] []",
            "disk false [Fs] [] [] []",
            "early true [] [Env] [] []",
            "near true [Clock] [] [] []",
            "probe false [] [] [] []",
            "quiet true [] [] [] [] []",
            "stamp true [] [] [Clock] [] []",
            "store true [Fs] [] [] []",
            "zed-sys true [Unknown] [] [Exec] [zed] [zed_level]",
        ]
    );
    let sources = |name: &str| project.json(&format!("deps {name}"), "deps-name", 0)["sources"].take();
    let store = sources("store");
    assert_eq!(
        rows(&store, &["effect", "loc", "api"]),
        [
            "Fs store-1.0.0/src/lib.rs:1 std::fs::read",
            "Fs store-1.0.0/src/lib.rs:3 std::fs::write",
            "Fs store-1.0.0/src/lib.rs:4 std::fs::write"
        ]
    );
    assert_eq!(rows(&store[0]["chain"]["hops"], &["fn"]), ["run", "store::load", "disk::read"]);
    assert_eq!(
        rows(&sources("zed_sys"), &["when", "effect", "loc"]),
        ["build Exec zed-sys-1.0.0/build.rs:2", "called Unknown zed-sys-1.0.0/src/lib.rs:2"]
    );
    assert_eq!(rows(&sources("early"), &["when", "loc"]), ["before-main early-1.0.0/src/lib.rs:1"]);
    assert!(project.text("deps", 0).contains("script: Exec"));
    assert!(project.text("deps store", 0).contains("| && std::fs::write(\"b\", \"\").is_ok()"));
    assert!(project.text("deps stor", 2).contains("did you mean `store`?"));

    // A note that is lost costs one refusal, and is then made again.
    let list = |folder: std::path::PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files = list(project.root.join("target/candor")).flat_map(|build| list(build.join("release/deps")));
    std::fs::write(files.find(|file| file.extension().is_some_and(|it| it == "host")).unwrap(), "").unwrap();
    assert!(project.text("deps", 2).contains("missing or damaged"));
    assert_eq!(project.json("deps", "deps", 0), table);
}
