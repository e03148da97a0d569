use std::sync::Arc;

use crate::{Env, Fs};

pub fn user(_: &Env) -> String {
    std::env::var("USER").unwrap_or_default()
}

pub struct Store {
    _fs: Arc<Fs>,
}

impl Store {
    pub fn new(fs: Arc<Fs>) -> Store {
        Store { _fs: fs }
    }

    pub fn motd(&self) -> Option<String> {
        std::fs::read_to_string("/etc/motd").ok()
    }

    // candor: pure
    pub fn title(&self, user: &str) -> String {
        format!("Welcome, {user}")
    }
}
