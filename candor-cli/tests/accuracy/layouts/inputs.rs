//- Cargo.toml
package = { name = "demo", edition = "2021" }
dependencies.macros.path = "macros"
workspace.members = ["members/*"]
//- members/first/Cargo.toml
package = { name = "first", edition = "2021" }
//- members/first/src/lib.rs
pub fn first() {}
//- macros/Cargo.toml
package = { name = "macros", edition = "2021" }
lib.proc-macro = true
//- macros/src/lib.rs
#[proc_macro] pub fn body(_: proc_macro::TokenStream) -> proc_macro::TokenStream { "std::env::args()".parse().unwrap() }
//- build.rs
fn main() {
    println!("cargo::rerun-if-changed=script.txt");
    println!("cargo::rerun-if-env-changed=SCRIPT_BODY");
    let body = std::env::var("SCRIPT_BODY").or(std::fs::read_to_string("script.txt")).unwrap();
    let text = format!("pub fn scripted() {{ {body}; }} pub fn by_script() {{ std::env::args(); }}");
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", text).unwrap();
}
//- script.txt
std::env::args()
//- path.txt
/one
//- src/lib.rs
include!(concat!(env!("OUT_DIR"), "/made.rs"));
pub fn edited() { std::env::args(); }
pub fn expanded() { macros::body!(); }
pub fn included() { let _ = std::fs::read(include_str!("../path.txt")); }
pub fn configured() { let _ = std::fs::read(env!("DATA_PATH")); }
