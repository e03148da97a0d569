//! The sandbox of a system that has none.

use std::path::PathBuf;
use std::process::{Child, Command};

use super::access::Access;
use crate::vet::limits::Limits;

const WHY: &str = "candor has one only for Linux";

pub fn check() -> Result<(), String> {
    Err(WHY.into())
}

pub fn spawn(_: &mut Command, _: PathBuf) -> Result<std::io::Result<Child>, String> {
    Err(WHY.into())
}

pub fn enter(_: &Access, _: Limits) -> Result<(), String> {
    Err(WHY.into())
}

pub struct Meter;

impl Meter {
    pub fn new(_: Limits, _: &Child, _: PathBuf) -> Meter {
        Meter
    }

    pub fn check(&mut self) -> Option<String> {
        Some(WHY.into())
    }

    pub fn check_disk(&mut self) -> Option<String> {
        Some(WHY.into())
    }
}
