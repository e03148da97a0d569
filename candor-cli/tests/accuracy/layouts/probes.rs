//- Cargo.toml
[package]
name = "demo"
version = "0.0.0"
edition = "2021"
rust-version = "1.85"
resolver = "3"

[dependencies]
anyhow = "1"
proc-macro2 = "1"
rustix = { version = "1", default-features = false, features = ["std", "fs"] }
thiserror = "2"
zerocopy = "0.8"

[workspace]
//- src/lib.rs
use zerocopy::{FromBytes, IntoBytes};
#[derive(Debug, thiserror::Error)]
#[error("bad {0}")]
pub struct Bad(u8);
pub fn fails() -> anyhow::Result<u8> { Err(Bad(1))? } //= pure
pub fn reads() -> anyhow::Result<Vec<u8>> { Ok(std::fs::read("/a")?) } //= Fs
pub fn stats() -> bool { rustix::fs::stat("/a").is_ok() } //= Fs
pub fn flags() -> bool { rustix::fs::OFlags::RDONLY.is_empty() } //= pure
pub fn casts(n: u32) -> Option<u16> { u16::read_from_prefix(n.as_bytes()).ok().map(|pair| pair.0) } //= pure
pub fn spacing(a: proc_macro2::Spacing) -> bool { a == proc_macro2::Spacing::Joint } //= pure
