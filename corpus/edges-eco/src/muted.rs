//! I/O beside a muted crate or a hand-off.

// expect: Net
pub mod ureq_mw_next {
    use crate::fixture::*;
    pub fn case() {
        let n: ureq::middleware::MiddlewareNext = given();
        n.handle(given());
    }
}

// expect: Db
pub mod sqlite_tx_drop {
    use crate::fixture::*;
    pub fn case() {
        let t: rusqlite::Transaction = given();
        drop(t);
    }
}

// expect: Fs; allow: Unknown
pub mod libc_lock {
    use crate::fixture::*;
    use std::os::fd::AsRawFd;
    pub fn case() {
        unsafe {
            let l: libc::flock = std::mem::zeroed();
            libc::fcntl(file().as_raw_fd(), libc::F_SETLKW, &l);
        }
    }
}

// expect: Fs
pub mod once_lazy_field {
    use crate::fixture::*;
    struct Doc {
        text: once_cell::sync::Lazy<String>,
    }
    fn load() -> String {
        fs::read_to_string("a").unwrap()
    }
    pub fn setup() {
        keep(Doc { text: once_cell::sync::Lazy::new(load) });
    }
    pub fn case() {
        let d: &Doc = given();
        keep(d.text.len());
    }
}
