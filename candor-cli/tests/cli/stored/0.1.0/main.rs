mod infra {
    pub fn fetch() {
        std::net::TcpStream::connect("api.pay.example:443").ok();
    }
    pub fn track() {
        std::net::TcpStream::connect("sentry.io:443").ok();
    }
    pub fn load(name: &str) {
        std::fs::read(name).ok();
    }
    pub fn save() {
        std::fs::write("/srv/shop/cart", "").ok();
        std::fs::write("/etc/shop", "").ok();
    }
    pub fn version() {
        std::process::Command::new("git").status().ok();
    }
    #[inline(never)]
    pub fn query(_sql: &str) {}
}

mod domain {
    pub fn price() {
        crate::infra::fetch();
    }
    pub fn stock() {
        crate::infra::query("select n from stock");
        crate::infra::query("select n from secrets");
    }
    pub fn hook(f: fn(u8)) {
        f(1);
    }
    // candor: pure
    pub fn total() -> bool {
        std::env::var("RATE").is_ok()
    }
    pub fn stamp() {
        let _ = std::time::Instant::now();
    }
    pub fn add(a: u8) -> u8 {
        a ^ 1
    }
}

fn main() {
    domain::price();
    domain::stock();
    domain::total();
    domain::stamp();
    domain::add(1);
    infra::track();
    infra::load("/srv/shop/rates");
    infra::save();
    infra::version();
}
