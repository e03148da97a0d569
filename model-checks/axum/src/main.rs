// Each `//>` comment is a route, with its effects. There are no others.
#![allow(unused)]
use std::convert::Infallible;
use std::sync::mpsc;
use std::task::{Context, Poll};

use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, any, delete, get, on, post};
use axum::Router;
use tower_service::Service;

async fn plain() {}
async fn reads() { std::fs::read("a").ok(); }
async fn runs() { std::process::Command::new("true").status().ok(); }
async fn calls() { std::net::TcpStream::connect("pay.example.com:443").ok(); }
async fn body(text: String) -> String { text } //= body: pure

async fn auth(request: Request, next: Next) -> Response { std::env::var("KEY").ok(); next.run(request).await } //= auth: Env
async fn passes(request: Request, next: Next) -> Response { next.run(request).await } //= passes: pure

#[derive(Clone)]
struct Timing;
#[derive(Clone)]
struct Timed<S>(S);
impl<S> tower_layer::Layer<S> for Timing {
    type Service = Timed<S>;
    fn layer(&self, inner: S) -> Timed<S> { Timed(inner) }
}
impl<S: Service<Request>> Service<Request> for Timed<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = S::Future;
    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> { self.0.poll_ready(cx) }
    fn call(&mut self, request: Request) -> S::Future { std::time::Instant::now(); self.0.call(request) } //= Timed::call: Clock
}

struct Page;
impl IntoResponse for Page {
    fn into_response(self) -> Response { std::fs::read("page.html").ok(); ().into_response() }
}

fn health() -> Router { Router::new().route("/live", get(|| async { "ok" })) } //= health: pure
//> GET /live

fn methods() -> Router {
    Router::new()
        .route("/a", get(plain).post(reads)) //> GET /a
        //> POST /a Fs
        .route("/a", delete(runs)) //> DELETE /a Exec
        .route("/any", any(plain)) //> ANY /any
        .route("/either", on(MethodFilter::PUT.or(MethodFilter::PATCH), reads)) //> PUT /either Fs
        //> PATCH /either Fs
        .route("/page", get(|| async { Page })) //> GET /page Fs
        .route("/body", post(body)) //> POST /body
        .route("/one", get(plain.layer(from_fn(auth))).post(plain)) //> GET /one Env
    //> POST /one
}

fn layered() -> Router {
    Router::new()
        .route("/private", get(plain)) //> GET /private Env Clock
        .route_layer(from_fn(auth))
        .route("/public", get(plain)) //> GET /public Clock
        .layer(Timing)
        .layer(from_fn(passes))
}

const VERSION: &str = "v1";
fn users() -> Router { Router::new().route("/", get(plain)).route("/all", get(calls)) }
fn nested() -> Router {
    let users = users();
    Router::new()
        .nest(&format!("/api/{VERSION}"), Router::new().nest("/users", users.clone())) //> GET /api/v1/users
        //> GET /api/v1/users/all Net
        .nest_service("/old", users) //> GET /old
    //> GET /old/all Net
}

fn reassigned(is_open: bool) -> Router {
    let mut app = Router::new().route("/first", get(plain)); //> GET /steps/first Env
    if !is_open {
        app = app.layer(from_fn(auth));
    }
    app = app.route("/second", get(plain)); //> GET /steps/second
    for path in ["/x", "/y"] {
        app = app.route(path, get(reads)); //> GET /steps/x Fs
        //> GET /steps/y Fs
    }
    app = Router::new().nest("/steps", app);
    app
}

fn add<H: Handler<T, ()>, T: 'static>(router: Router, path: &str, handler: H) -> Router { router.route(path, get(handler)) }
fn extend(router: &mut Router) { *router = std::mem::take(router).route("/extended", get(plain)); } //> GET /helped/extended
fn helped() -> Router {
    let mut router = add(add(Router::new(), "/quiet", plain), "/loud", runs); //> GET /helped/quiet
    //> GET /helped/loud Exec
    extend(&mut router);
    Router::new().nest("/helped", router)
}

struct Parts { open: Router, closed: Router }
async fn parts() -> Result<Parts, ()> {
    std::future::ready(()).await;
    let open = Router::new().route("/open", get(plain)); //> GET /one-part/open
    Ok(Parts { open, closed: Router::new().route("/closed", get(plain)) }) //> GET /other-part/closed Env
}

macro_rules! table {
    ($($path:literal => $handler:path),*) => { Router::new()$(.route($path, get($handler)))* };
}
mod first { pub async fn list() { std::fs::read("a").ok(); } }
mod second { pub async fn list() {} }
fn from_macro() -> Router { table!("/first" => first::list, "/second" => second::list) } //> GET /first Fs
//> GET /second

fn folded() -> Router {
    let mut all = Vec::new();
    all.push(Router::new().route("/pushed", get(plain))); //> GET /folded/pushed
    Router::new().nest("/folded", all.into_iter().fold(Router::new(), |sum, one| sum.merge(one)))
}

fn from_settings(base: &str) -> Router {
    Router::new().nest(base, Router::new().route("/inner", get(reads))) //> GET {?}/inner Fs
}

struct Job;
async fn orders(State(jobs): State<mpsc::Sender<Job>>) { jobs.send(Job).ok(); } //= orders: pure
async fn counts(State(counts): State<mpsc::Sender<u8>>) { counts.send(1).ok(); }
fn work(jobs: mpsc::Receiver<Job>) {
    std::env::var("BEFORE").ok();
    while let Ok(Job) = jobs.recv() {
        std::process::Command::new("mail").status().ok();
    }
}
fn triggering() -> Router {
    let (jobs, queue) = mpsc::channel();
    std::thread::spawn(|| work(queue));
    let counted = Router::new().route("/counts", post(counts)).with_state(mpsc::channel().0); //> POST /counts
    Router::new().route("/orders", post(orders)).with_state(jobs).merge(counted) //> POST /orders Exec
}

struct Api(Router);
impl Api {
    fn add(&mut self, path: &str, methods: MethodRouter) -> &mut Self {
        self.0 = std::mem::take(&mut self.0).route(path, methods);
        self
    }
}
fn listed() -> Router { Router::new().route("/listed", get(plain)) }
static LIST: &[fn() -> Router] = &[listed];
fn collected() -> Router {
    let mut api = Api(Router::new());
    api.add("/first", get(plain)).add("/second", get(plain)); //> GET /all/first Env
    //> GET /all/second Env
    let mut all = api.0;
    for part in vec![Router::new().route("/looped", get(plain))] { all = all.merge(part); } //> GET /all/looped Env
    for part in LIST { all = all.merge(part()); } //> GET /all/listed Env
    let wrap: Box<dyn Fn(Router) -> Router> = Box::new(|router| router.layer(from_fn(auth)));
    Router::new().nest("/all", wrap(all))
}

struct Placed;
struct Paid;
fn relayed() -> Router {
    let ((placed, first), (paid, second)) = (mpsc::channel(), mpsc::channel());
    std::thread::spawn(move || for Placed in first { paid.send(Paid).ok(); });
    std::thread::spawn(move || for Paid in second { std::fs::write("paid", "").ok(); });
    Router::new().route("/relay", post(move || async move { placed.send(Placed).ok(); })) //> POST /relay Fs
}

struct Hit(u8);
fn drain(hits: &mpsc::Receiver<Hit>) -> Vec<u8> {
    let mut all = Vec::new();
    while let Ok(hit) = hits.try_recv() { all.push(hit.0) }
    all
}
fn batched() -> Router {
    let (hits, queue) = mpsc::channel();
    std::thread::spawn(move || loop { std::fs::write("hits", drain(&queue)).ok(); });
    Router::new().route("/hit", post(move || async move { hits.send(Hit(1)).ok(); })) //> POST /hit Fs
}

struct Audited;
async fn each<T>(queue: mpsc::Receiver<T>, mut work: impl FnMut(T)) { for message in queue { work(message) } }
async fn audit(queue: mpsc::Receiver<Audited>) { each(queue, |_| _ = std::fs::write("audit", "")).await }
struct Stop;
struct Tick;
async fn next_tick(ticks: &mpsc::Receiver<Tick>) -> bool { ticks.recv().is_ok() }
async fn count(ticks: mpsc::Receiver<Tick>) { while next_tick(&ticks).await { std::env::var("A").ok(); } }
fn spawn(future: impl std::future::Future) { let _ = std::pin::pin!(future).poll(&mut Context::from_waker(std::task::Waker::noop())); }
fn audited() -> Router {
    let ((entries, queue), (ticks, counted)) = (mpsc::channel(), mpsc::channel());
    spawn(audit(queue));
    spawn(count(counted));
    let (stops, stopping) = mpsc::channel::<Stop>();
    std::thread::spawn(move || stopping.recv().map(|_| std::time::Instant::now()));
    std::process::Command::new("warm-up").status().ok();
    Router::new()
        .route("/stop", post(move || async move { stops.send(Stop).ok(); })) //> POST /stop Clock
        .route("/audited", post(move || async move { entries.send(Audited).ok(); })) //> POST /audited Fs
        .route("/tick", post(move || async move { ticks.send(Tick).ok(); })) //> POST /tick Env
}

fn never_used() -> Router { Router::new().route("/dead", get(runs)) }

async fn app() -> Result<Router, ()> {
    let Parts { open, closed } = parts().await?;
    let merged = health().merge(methods()).merge(layered()).merge(nested()).merge(helped()).merge(from_macro());
    Ok(merged
        .merge(reassigned(std::env::args().len() > 1))
        .merge(folded())
        .merge(triggering())
        .merge(collected())
        .merge(relayed())
        .merge(batched())
        .merge(audited())
        .merge(from_settings(&std::env::var("BASE").unwrap()))
        .nest("/one-part", open)
        .nest("/other-part", closed.layer(from_fn(auth)))
        .fallback(plain)) //> ANY /{*rest}
}

async fn serve(mut app: Router, request: Request) { app.call(request).await.ok(); } //= serve: Clock Env Exec Fs Net

fn main() {
    let served = async { serve(app().await.unwrap(), Request::default()).await };
    let _ = std::pin::pin!(served).poll(&mut Context::from_waker(std::task::Waker::noop()));
}
