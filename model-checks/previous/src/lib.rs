//! The previous major versions of crates whose paths have changed.
#![allow(unused, deprecated)]
use rand::{Rng, SeedableRng};

pub fn ureq_into_string() { let _ = ureq::get("https://a.example/b").call().unwrap().into_string(); } //= Net hosts=a.example
pub fn ureq_send_string() { let _ = ureq::request("GET", "https://a.example/b").send_string(""); } //= Net hosts=a.example
pub fn ureq_call(a: ureq::Agent) { let _ = a.request("GET", "https://a.example/b").call(); } //= Net hosts=a.example
pub fn ureq_set() { let _ = ureq::get("https://a.example/b").set("a", "b"); } //= pure

pub async fn reqwest_send(c: reqwest::Client) { let _ = c.get("https://a.example/b").send().await; } //= Net hosts=a.example
pub fn reqwest_get() { let _ = reqwest::blocking::get("https://a.example/b"); } //= Net hosts=a.example

pub async fn hyper_get(c: hyper::Client<hyper::client::HttpConnector>) { let _ = c.get(hyper::Uri::from_static("https://a.example/b")).await; } //= Net hosts=a.example
pub async fn hyper_to_bytes(b: hyper::Body) { let _ = hyper::body::to_bytes(b).await; } //= Net
pub fn hyper_try_bind(a: &std::net::SocketAddr) { let _ = hyper::Server::try_bind(a); } //= Net
pub fn hyper_empty() { let _ = hyper::Body::empty(); } //= pure

pub fn rand_thread_rng() { let _ = rand::thread_rng(); } //= Rand
pub fn rand_gen_range(mut t: rand::rngs::ThreadRng) { let _ = t.gen_range(0..9); } //= Rand
pub fn rand_gen_bool() { let _ = rand::rngs::OsRng.gen_bool(0.5); } //= Rand
pub fn rand_from_entropy() { let _ = rand::rngs::StdRng::from_entropy(); } //= Rand
pub fn rand_random_range() { let _ = rand09::random_range(0..9); } //= Rand
pub fn rand_random(mut n: rand09::rngs::ThreadRng) { let _ = rand09::Rng::random::<u8>(&mut n); } //= Rand
pub fn rand_getrandom() { let _ = getrandom::getrandom(&mut []); } //= Rand
pub fn rand_gen_range_2() { let _ = rand::rngs::StdRng::seed_from_u64(1).gen_range(0..9); } //= pure

pub fn rustix_stat() { let _ = rustix::fs::stat("/a"); } //= Fs fs=read paths=/a
