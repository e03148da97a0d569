// Compiled by the self-check, never as part of this crate. Each public function's name starts with
// its effects, and each rests on a different thing that we read from the compiler.

use std::io::Write;

trait Source {
    fn quiet(&self) -> usize {
        0
    }
    fn loud(&self) -> usize;
}

struct Arguments;

impl Source for Arguments {
    fn loud(&self) -> usize {
        std::env::args().count()
    }
}

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = std::fs::remove_file("guard");
    }
}

fn sources() -> Vec<Box<dyn Source>> {
    vec![Box::new(Arguments)]
}

fn greet(mut out: impl Write) -> bool {
    writeln!(out, "hello").is_ok()
}

static TABLE: [fn() -> std::time::Instant; 1] = [std::time::Instant::now];

extern "C" {
    fn candor_has_no_row_for_this();
}

pub fn fs_generic_instance(file: std::fs::File) -> bool {
    greet(file)
}

pub fn pure_generic_instance() -> bool {
    greet(Vec::new())
}

pub fn env_virtual_call() -> usize {
    sources()[0].loud()
}

pub fn pure_virtual_call() -> usize {
    sources()[0].quiet()
}

pub fn fs_drop() {
    let _held = (0, Guard);
}

pub fn clock_static_table() -> std::time::Instant {
    TABLE[0]()
}

pub fn exec_thread() {
    std::thread::spawn(|| drop(std::process::Command::new("true")));
}

pub async fn net_async_body() -> bool {
    std::net::TcpStream::connect("localhost:1").is_ok()
}

pub fn env_function_as_value() -> impl Fn() -> std::env::Args {
    std::env::args
}

pub fn fs_never_instantiated<T>(value: T) -> T {
    let _held = Guard;
    value
}

pub fn pure_never_instantiated<T: Clone>(value: &T) -> Vec<T> {
    vec![value.clone()]
}

pub fn unknown_parameter(callback: impl Fn()) {
    callback();
}

pub fn unknown_pointer(callback: fn(u8)) {
    callback(0);
}

pub fn unknown_foreign() {
    unsafe { candor_has_no_row_for_this() }
}
