//- Cargo.toml
[workspace]
members = ["crates/*"]
resolver = "2"
//- crates/c/Cargo.toml
package = { name = "c", edition = "2021" }
lib.crate-type = ["cdylib"]
//- crates/c/src/lib.rs
#[no_mangle] pub extern "C" fn from_c() { std::env::args(); } //= Env
#[no_mangle] pub extern "C" fn from_c_pure() {} //= pure
//- crates/archive/Cargo.toml
package = { name = "archive", edition = "2021" }
lib.crate-type = ["staticlib", "rlib"]
//- crates/archive/src/lib.rs
pub fn from_archive() { std::time::Instant::now(); } //= Clock
//- crates/shared/Cargo.toml
package = { name = "shared", edition = "2021" }
lib.crate-type = ["dylib"]
//- crates/shared/src/lib.rs
pub fn from_shared() { let _ = std::fs::read("/a"); } //= Fs
pub fn from_shared_pure() {} //= pure
//- crates/macros/Cargo.toml
package = { name = "macros", edition = "2021" }
lib.proc-macro = true
//- crates/macros/src/lib.rs
use proc_macro::TokenStream;
#[proc_macro] pub fn define(_: TokenStream) -> TokenStream { "pub fn defined() { std::env::args(); }".parse().unwrap() }
fn at_build_time() { let _ = std::fs::read("/schema"); } //= Fs
//- crates/twin/Cargo.toml
package = { name = "twin", edition = "2021" }
[dependencies]
macros.path = "../macros"
other = { package = "shared", path = "../shared" }
old = { package = "kit", version = "1" }
new = { package = "kit", version = "2" }
//- crates/twin/src/lib.rs
macros::define!(); //= defined: Env
pub fn in_library() { other::from_shared() } //= Fs
pub fn generic_renamed<T>() { other::from_shared() } //= Fs
pub fn old_version() { old::go::<u8>() } //= Net
pub fn new_version() { new::go::<u8>() } //= pure
pub fn generic_old_version<T>() { old::go::<T>() } //= Net
fn helper() {}
pub fn library_helper() { helper() } //= pure
//- crates/twin/src/main.rs
fn helper() { std::time::Instant::now(); }
fn binary_helper() { helper() } //= Clock
fn main() { twin::in_library(); binary_helper() } //= Clock Fs
