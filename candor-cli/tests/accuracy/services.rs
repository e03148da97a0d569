//! Ports, their futures, and the libraries that only a service's own binary uses.

use crate::project::Project;

const PORTS: &str = r#"//- src/main.rs
use std::{fs::File, future::Future, io::BufWriter, pin::Pin};
type Boxed<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;
trait Repo { fn save(&self) -> Boxed<'_>; fn load(&self) -> Boxed<'_>; fn rest(&self) -> Boxed<'_>; }
struct Disk;
impl Repo for Disk {
    fn save(&self) -> Boxed<'_> { //= Fs direct=Fs
        Box::pin(async { let _held = BufWriter::new(File::create("x").unwrap()); std::future::ready(()).await })
    }
    fn load(&self) -> Boxed<'_> { Box::pin(async move { std::env::args(); }) } //= Env direct=Env
    fn rest(&self) -> Boxed<'_> { Box::pin(async {}) } //= pure
}
struct Wrapper<F>(Pin<Box<F>>);
impl<F: Future> Future for Wrapper<F> {
    type Output = F::Output;
    fn poll(mut self: Pin<&mut Self>, cx: &mut std::task::Context) -> std::task::Poll<F::Output> { self.0.as_mut().poll(cx) } //= Env
}
async fn saves(repo: &dyn Repo) { repo.save().await } //= Fs direct=
async fn rests(repo: &dyn Repo) { repo.rest().await } //= pure
async fn loads_once(repo: &dyn Repo) { repo.load().await } //= Env direct=
async fn loads_twice(repo: &dyn Repo) { loads_once(repo).await; repo.load().await }
async fn loads_each(repo: &dyn Repo) { for _ in 0..3 { repo.load().await } }
async fn block_once() { async { std::env::args(); }.await }
async fn block_each() { for _ in 0..3 { async { std::env::args(); }.await } }
async fn block_either(fast: bool) { let work = async { std::env::args(); }; if fast { work.await } else { Box::pin(work).await } }
async fn loads_later(repo: &dyn Repo) { let load = repo.load(); async move { load.await }.await } //= Env
async fn runs_later(given: Boxed<'_>) { async move { given.await }.await } //= Fs
async fn loads_wrapped(repo: &dyn Repo) { std::panic::AssertUnwindSafe(repo.load()).await } //= Env
async fn wraps_given(given: Boxed<'_>) { std::panic::AssertUnwindSafe(given).await } //= Env Fs
async fn wraps_swapped(repo: &dyn Repo, other: &mut Vec<Boxed<'static>>) { //= Env Fs
    let mut wrapped = std::panic::AssertUnwindSafe(Box::pin(async {}) as Boxed<'static>);
    std::mem::swap(&mut wrapped.0, &mut other[0]);
    wrapped.await
}
async fn joins(repo: &dyn Repo) { //= Env
    let mut both = (repo.load(), Box::pin(block_once()));
    std::future::poll_fn(|cx| { let _ = both.0.as_mut().poll(cx); both.1.as_mut().poll(cx) }).await
}
async fn wraps() { Wrapper(Box::pin(async { std::env::args(); })).await } //= Env
async fn awaits_given(future: Pin<Box<dyn Future<Output = u8>>>) { future.await; } //= Env
async fn gives() { awaits_given(Box::pin(async { std::env::args(); 1 })).await }
fn cancels(all: &mut Vec<Boxed<'_>>) { all.clear() } //= Fs direct=
fn keeps(out: BufWriter<File>) -> impl Fn() { move || { let _ = &out; } } //= Fs direct=Fs
fn lets_go(out: BufWriter<File>) { keeps(out); } //= Fs direct=
fn run(future: impl Future) {
    let _ = std::pin::pin!(future).poll(&mut std::task::Context::from_waker(std::task::Waker::noop()));
}
fn runs_rest() { run(rests(&Disk)) } //= pure
fn main() {
    run(saves(&Disk)); run(loads_twice(&Disk)); run(loads_each(&Disk)); run(gives()); run(wraps());
    run(loads_wrapped(&Disk)); run(wraps_given(Disk.save())); run(wraps_swapped(&Disk, &mut vec![])); run(joins(&Disk));
    run(loads_later(&Disk)); run(runs_later(Disk.save()));
    run(block_once()); run(block_each()); run(block_either(true)); runs_rest();
}
"#;

#[test]
fn a_ports_future_is_its_adapters_act_and_counts_once() {
    let project = Project::new(PORTS);
    project.check_without_ir(&project.check(&[]), &[]);
    #[rustfmt::skip]
    let limits = [
        ("Disk::load", 1, 0), ("loads_later", 1, 0), ("loads_once", 1, 0), ("loads_twice", 2, 0), ("loads_twice", 1, 1), ("loads_each", 9, 1),
        ("block_once", 1, 0), ("block_either", 1, 0), ("block_each", 9, 1), ("loads_wrapped", 1, 0), ("joins", 2, 0), ("joins", 1, 1),
    ];
    for (function, limit, code) in limits {
        project.write("policy", &format!("limit Env in {function} {limit}"));
        assert_eq!(project.candor(&["policy", "policy"]).status.code(), Some(code), "{function} {limit}");
    }
}

const MEMBERS: &str = r#"//- Cargo.toml
workspace = { members = ["app", "domain"], resolver = "2" }
//- app/Cargo.toml
package = { name = "app", version = "0.1.0", edition = "2021" }
dependencies.domain.path = "../domain"
//- app/src/main.rs
struct Real;
impl domain::Clock for Real { fn now(&self) { std::time::Instant::now(); } }
fn main() { domain::Service { clock: Box::new(Real) }.stamp(); domain::each(|| ()); domain::load("/a") }
//- domain/Cargo.toml
package = { name = "domain", version = "0.1.0", edition = "2021", publish = false }
//- domain/examples/show.rs
fn main() {}
//- domain/src/lib.rs
pub trait Clock { fn now(&self); }
pub trait Unfilled { fn go(&self); }
pub struct Service { pub clock: Box<dyn Clock> }
impl Service { pub fn stamp(&self) { self.clock.now() } } //= Clock
pub fn each(work: impl Fn()) { work() } //= pure
pub fn load(path: &str) { let _ = std::fs::read(path); } //= Fs paths=/a
pub fn uncalled_generic(work: impl Fn()) { work() } //= Unknown
pub struct Page<T>(T);
#[automatically_derived] impl<T: Unfilled> Unfilled for Page<T> { fn go(&self) { self.0.go() } } //= Page::go: pure
pub trait FromRow<R> { fn from_row(row: &R); }
pub struct Order;
#[automatically_derived] impl<R: Unfilled> FromRow<R> for Order { fn from_row(row: &R) { row.go() } } //= Order::from_row: pure
pub struct Written<T>(T);
impl<T: Unfilled> Unfilled for Written<T> { fn go(&self) { self.0.go() } } //= Written::go: Unknown
pub fn uncalled_port(port: &dyn Unfilled) { port.go() } //= Unknown
pub fn uncalled_wrapper(path: &str) { let _ = std::fs::read(path); } //= Fs paths= incomplete=Fs
"#;

#[test]
fn an_unpublished_member_that_a_binary_uses_is_closed() {
    let project = Project::new(MEMBERS);
    project.check(&[]);
    let is_open = |flags: &[&str]| project.scan(flags).effects("stamp").contains(&"Unknown");
    assert!(is_open(&["-p", "domain", "--all-targets"]), "an example is no binary");

    project.write(".candor/config", "library domain open");
    assert!(is_open(&[]));
    assert_eq!(project.scan(&[]).effects("Page::go"), ["Unknown"]);
    assert!(project.scan(&[]).effects("Order::from_row").is_empty());
    project.write(".candor/config", "library domian open");
    assert_eq!(project.candor(&["scan"]).status.code(), Some(2));
    project.write(".candor/config", "");

    let manifest = project.read("domain/Cargo.toml");
    project.append("domain/Cargo.toml", "lib.crate-type = ['cdylib', 'rlib']");
    assert!(is_open(&[]));
    project.write("domain/Cargo.toml", &manifest.replace(", publish = false", ""));
    assert!(is_open(&[]));
    project.write(".candor/config", "library domain closed");
    assert!(!is_open(&[]));
}

#[test]
fn a_services_library_is_closed_unless_it_is_fit_to_publish() {
    let project = Project::new(&MEMBERS.replace(", publish = false", ""));
    project.append("app/Cargo.toml", "dependencies.web = '1'\n");
    project.vendor("web", "1.0.0", "pub fn listen() {}");
    let is_open = || project.scan(&[]).effects("stamp").contains(&"Unknown");
    assert!(is_open(), "nothing says that `web` is a framework");

    project.write(".candor/rules", "serve path web::listen");
    let manifest = project.read("domain/Cargo.toml");
    for (keys, open) in [
        ("", false),
        ("license = 'MIT',", false),
        ("license = 'MIT', description = 'a',", true),
        ("publish = ['own'],", true),
    ] {
        project.write("domain/Cargo.toml", &manifest.replace("edition", &format!("{keys} edition")));
        assert_eq!(is_open(), open, "{keys}");
    }
}

#[test]
fn a_published_library_opens_the_members_under_it() {
    let project = Project::new(MEMBERS);
    project.write("app/src/lib.rs", "pub use domain::*;");
    assert!(project.scan(&[]).effects("stamp").contains(&"Unknown"));
}

#[test]
fn a_method_under_an_attribute_is_placed_at_its_own_line() {
    let project = Project::new(
        r##"//- Cargo.toml
package = { name = "demo", edition = "2021" }
dependencies.mark.path = "mark"
//- mark/Cargo.toml
package = { name = "mark", edition = "2021" }
lib.proc-macro = true
//- mark/src/lib.rs
use proc_macro::{Group, TokenStream, TokenTree};
/// Gives each method a result type, as `async_trait` does.
#[proc_macro_attribute]
pub fn typed(_: TokenStream, item: TokenStream) -> TokenStream {
    let mut item: Vec<_> = item.into_iter().collect();
    let Some(TokenTree::Group(block)) = item.pop() else { panic!() };
    let mut methods = TokenStream::new();
    for token in block.stream() {
        if token.to_string().starts_with('{') { methods.extend("-> ()".parse::<TokenStream>().unwrap()) }
        methods.extend([token]);
    }
    item.into_iter().chain([Group::new(block.delimiter(), methods).into()]).collect()
}
//- src/lib.rs
pub struct A; pub struct B;
impl A { pub fn save() {} }
#[mark::typed]
impl B {
    pub fn load() { std::env::args(); }
    pub fn save() { std::env::args(); }
}
impl B { pub fn default() {} }
#[derive(Default)] pub struct C(Loud);
struct Loud; impl Default for Loud { fn default() -> Self { std::env::args(); Loud } }"##,
    );
    let answers = project.scan(&[]);
    assert_eq!(
        ["B::load", "B::save", "C::default"].map(|name| &answers.entry(name)["loc"]),
        ["src/lib.rs:5:5", "src/lib.rs:6:5", "src/lib.rs:9:10"]
    );
}

#[test]
fn the_closure_of_a_combinator_runs_once() {
    let project = Project::new(
        "fn ask(n: u8) -> Option<u8> { std::env::args(); Some(n) }
         pub fn once(n: Option<u8>) { n.and_then(|n| ask(n)); } //= Env
         pub fn each(all: &[Option<u8>]) { for n in all { n.and_then(|n| ask(n)); } } //= Env
         pub fn mapped(all: &[u8]) { all.iter().map(|n| ask(*n)).count(); } //= Env
         pub fn never(n: Option<u8>) { n.map(|n| n + 1); } //= pure",
    );
    project.check(&[]);
    for (function, code) in [("once", 0), ("each", 1), ("mapped", 1)] {
        project.write("policy", &format!("limit Env in {function} 1"));
        assert_eq!(project.candor(&["policy", "policy"]).status.code(), Some(code), "{function}");
    }
}

#[test]
fn a_framework_of_ones_own_is_described_by_rows() {
    let project = Project::new(
        r#"//- src/main.rs
        fn show() { std::fs::read("a").ok(); }
        fn ping() {}
        fn main() {
            let inner = web::App::new().get("/show", show).get(concat!("/", env!("HOOK")), ping);
            web::App::new().mount("/v1", inner).get("/ping", ping).listen()
        }"#,
    )
    .with("HOOK", "s3cr3t-hook");
    project.append("Cargo.toml", "[dependencies]\nweb = '1'\n");
    project.vendor(
        "web",
        "1.0.0",
        "pub struct App(Vec<Box<dyn Fn()>>);
         impl App {
             pub fn new() -> App { App(Vec::new()) }
             pub fn get(mut self, _: &str, handler: impl Fn() + 'static) -> App { self.0.push(Box::new(handler)); self }
             pub fn mount(mut self, _: &str, other: App) -> App { self.0.extend(other.0); self }
             pub fn listen(self) { self.0.iter().for_each(|handler| handler()) }
         }",
    );
    let routes = |rows: &str| {
        project.write(".candor/rules", rows);
        let output = project.candor(&["routes"]);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), text)
    };
    assert!(routes("").1.contains("No route was found"));
    let (_, text) = routes(
        "route path web::App::new\nroute path web::App::get handler=2 at=1 method=name\n\
         route path web::App::mount routes=2 under=1\nserve path web::App::listen routes=0",
    );
    for row in ["GET /ping  pure  ping", "GET /v1/show  Fs  show", "GET /v1/$HOOK  pure  ping"] {
        assert!(text.contains(row), "{text}");
    }
    let (code, text) = routes("route path web::App::get handlr=2");
    assert!(code == 2 && text.contains("rules:1") && text.contains("`handlr=2` is not one of"), "{text}");
}

#[test]
fn a_socket_has_the_direction_that_it_was_opened_in() {
    let project = Project::new(
        r#"
        use std::io::{BufRead, BufReader, Read, Write};
        use std::net::{TcpListener, TcpStream};
        fn answer(mut peer: TcpStream) { BufReader::new(&peer).read_line(&mut String::new()).ok(); peer.write(b"ok").ok(); }
        pub fn serves(at: &str) { for peer in TcpListener::bind(at).unwrap().incoming() { answer(peer.unwrap()) } } //= Net net=in
        pub fn calls() { TcpStream::connect("pay.example.com:1").unwrap().write(b"x").ok(); } //= Net net=out
        pub fn relays(at: &TcpListener) { let (_, peer) = at.accept().unwrap(); TcpStream::connect(peer).ok(); } //= Net net=in,out
        pub fn given(mut stream: TcpStream) { stream.read(&mut []).ok(); } //= Net net=in,out
        "#,
    );
    project.check(&[]);
    for (function, code) in [("serves", 0), ("calls", 0), ("relays", 1), ("given", 1)] {
        project.write("policy", &format!("allow Net[out] in {function} pay.example.com"));
        assert_eq!(project.candor(&["policy", "policy"]).status.code(), Some(code), "{function}");
    }
    project.write("policy", "allow Net in serves 127.0.0.1");
    assert_eq!(project.candor(&["policy", "policy"]).status.code(), Some(1));
}

#[test]
fn an_impl_of_a_dependencys_trait_that_never_runs_adds_only_its_own_effects() {
    let source = "struct Column; pub struct Shown; struct Noisy;
         impl<T: orm::Value> orm::Compare<T> for Column { fn compare(&self, to: T) { to.value() } } //= Column::compare: pure
         impl<T: orm::Value> orm::Compare<T> for Shown { fn compare(&self, to: T) { to.value() } } //= Shown::compare: Unknown
         impl<T> orm::Compare<T> for Noisy { fn compare(&self, _: T) { std::env::args(); } } //= Noisy::compare: Env
         fn uncalled<T: orm::Value>(given: T) { orm::Compare::compare(&Shown, given) } //= Unknown";
    let project = Project::new(source);
    project.append("Cargo.toml", "[dependencies]\norm = '1'\n");
    project.vendor(
        "orm",
        "1.0.0",
        "pub trait Value { fn value(&self); } pub trait Compare<T> { fn compare(&self, to: T); }",
    );
    project.check(&[]);
}

#[test]
fn a_row_for_the_workspaces_own_function_reads_each_callers_argument() {
    let project = Project::new(
        r#"
        mod db { pub fn run(_: &str) {} }
        fn through(sql: &str) { db::run(sql) }
        pub fn lists() { through("SELECT * FROM orders") } //= Db tables=orders db=read
        pub fn clears() { db::run("DELETE FROM carts") } //= Db tables=carts db=write
        "#,
    );
    project.write(".candor/rules", "Db path demo::db::run arg=0");
    project.check(&[]);
    for (function, code) in [("lists", 0), ("clears", 1)] {
        project.write("policy", &format!("deny Db[write] {function}"));
        assert_eq!(project.candor(&["policy", "policy"]).status.code(), Some(code), "{function}");
    }
}

#[test]
fn a_private_field_has_the_texts_that_it_is_ever_given() {
    Project::new(
        r#"
        use std::net::TcpStream;
        #[derive(Clone)]
        pub struct Pay { host: String }
        impl Pay {
            pub fn new() -> Self { Self { host: "pay.example.com".into() } }
            pub fn charge(&self) { TcpStream::connect(format!("{}:443", self.host)).ok(); } //= Pay::charge: Net hosts=pay.example.com:443
        }
        pub struct Moved { host: String }
        impl Moved {
            pub fn new() -> Self { Self { host: "a.example.com:1".into() } }
            pub fn edit(&mut self) { self.host.insert(0, 'b') }
            pub fn call(&self) { TcpStream::connect(&self.host).ok(); } //= Moved::call: Net hosts= incomplete=Net
        }
        pub struct Given { host: String }
        impl Given {
            pub fn new() -> Self { Self { host: "a.example.com:1".into() } }
            pub fn at(host: String) -> Self { Self { host } }
            pub fn call(&self) { TcpStream::connect(&self.host).ok(); } //= Given::call: Net hosts= incomplete=Net
        }
        "#,
    )
    .check(&[]);
}

#[test]
fn a_field_is_known_through_a_helper_and_a_future_is_told_from_its_namesake() {
    let project = Project::new(
        r#"
        pub struct Bank { base: String }
        impl Bank {
            pub fn new() -> Self { Self { base: "https://bank.example".to_owned() } }
            fn request(&self, path: &str) -> http::Request { http::post(&format!("{}/v2/{path}", self.base)) }
            pub async fn pay(&self) { self.request("pay").json(1).send().json::<u8>().await } //= Net hosts=bank.example incomplete=
        }
        "#,
    );
    project.append("Cargo.toml", "[dependencies]\nhttp = '9'\n");
    let source = "pub struct Request; pub struct Response; pub fn post(_: &str) -> Request { Request }
        impl Request { pub fn json<T>(self, _: T) -> Self { self } pub fn send(self) -> Response { Response } }
        impl Response { pub async fn json<T>(self) {} }";
    project.vendor("http", "9.0.0", source);
    project.write(
        ".candor/rules",
        "Net path http::post arg=0 builds\nNet path http::{Request::send, Response::json} handle",
    );
    project.check(&[]);
}

#[test]
fn an_integer_in_sql_hides_a_table_only_as_part_of_its_name() {
    let project = Project::new(
        r#"
        fn run(_: &str) {}
        pub fn pages(n: u32) { run(&format!("SELECT * FROM a WHERE b > {n} LIMIT {}", n + 1)) } //= Db tables=a db=read
        const YEAR: u16 = 2020;
        pub fn yearly() { run(&format!("SELECT * FROM a_{YEAR}")) } //= Db tables=a_2020
        pub fn shards(n: u32) { run(&format!("SELECT * FROM a_{n}")) } //= Db tables= incomplete=Db
        pub fn splices(n: &str) { run(&format!("SELECT * FROM a LIMIT {n}")) } //= Db tables= incomplete=Db
        "#,
    );
    project.write(".candor/rules", "Db path demo::run arg=0");
    project.check(&[]);
}

#[test]
fn sql_is_read_from_a_string_that_is_added_to() {
    let project = Project::new(
        r#"
        use {db::run, std::fmt::Write};
        pub fn filters(by_city: bool, n: u32) { //= Db tables=a,b db=read
            let mut sql = String::from("SELECT * FROM a");
            if by_city { sql.push_str(" JOIN b USING (id)"); }
            sql += " WHERE true";
            sql.push_str(&format!(" AND x = ${n}"));
            write!(sql, " LIMIT {n}").ok();
            run(&sql)
        }
        fn also_c(sql: &mut String) { sql.push_str("; DELETE FROM c") }
        fn built() -> String { let mut sql = String::new(); sql.push_str("SELECT * FROM a"); also_c(&mut sql); sql }
        pub fn lends() { run(built().as_str()) } //= Db tables=a,c db=read,write
        pub fn splices(by: &str) { let mut sql = "SELECT * FROM a ORDER BY ".to_owned(); sql.push_str(by); run(&sql) } //= Db incomplete=Db
        pub fn inserts() { let mut sql = "SELECT * FROM a".to_owned(); sql.insert_str(0, "DELETE FROM b;"); run(&sql) } //= Db incomplete=Db
        pub fn cuts() { let mut sql = "SELECT * FROM ab".to_owned(); sql.pop(); run(&sql) } //= Db incomplete=Db
        pub fn replaces(other: String) { let mut sql = "SELECT 1".to_owned(); sql.push(' '); *&mut sql = other; run(&sql) } //= Db incomplete=Db
        pub fn boxes() { let mut sql = Box::new("SELECT 1".to_owned()); sql.push_str("; DELETE FROM b"); run(&sql) } //= Db incomplete=Db
        pub fn extends(mut sql: String) { sql.push_str(" LIMIT 1"); run(&sql) } //= Db incomplete=Db
        "#,
    );
    project.append("Cargo.toml", "[dependencies]\ndb = '1'\n");
    project.vendor("db", "1.0.0", "pub fn run(_: &str) {}");
    project.write(".candor/rules", "Db path db::run arg=0");
    project.check(&[]);
}

#[test]
fn risk_keeps_a_parameter_of_which_many_fields_are_used() {
    let each = |text: &str| (0..40).map(|at| text.replace('N', &at.to_string())).collect::<String>();
    let project = Project::new(&format!(
        "pub struct Wide {{ {} }}
         fn pick(wide: &Wide, at: u8) -> &str {{ match at {{ {} _ => \"true\" }} }}
         pub fn run(wide: &Wide, at: u8) {{ std::process::Command::new(pick(wide, at)).status().ok(); }}
         pub fn fixed(_: &Wide) {{ std::process::Command::new(\"true\").status().ok(); }}",
        each("pub fN: String,"),
        each("N => &wide.fN,"),
    ));
    let output = project.candor(&["risk"]);
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains("`wide`") && !text.contains("fixed"), "{text}");
}

#[test]
fn awaiting_a_dependency_runs_it() {
    let project =
        Project::new("pub async fn runs() { store::save().await }\npub fn holds() -> fn() { store::saver() }");
    project.append("Cargo.toml", "[dependencies]\nstore = '1'\n");
    project.vendor(
        "store",
        "1.0.0",
        r#"pub fn save() -> std::pin::Pin<Box<dyn std::future::Future<Output = ()>>> { Box::pin(async { write() }) }
           pub fn saver() -> fn() { write }
           fn write() { std::fs::write("notes", "").ok(); }"#,
    );
    let answer: serde_json::Value = serde_json::from_slice(&project.candor(&["where", "Fs", "--json"]).stdout).unwrap();
    assert_eq!(answer["handedOver"], serde_json::json!(["holds"]), "{answer}");
}
