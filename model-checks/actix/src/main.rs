// Each `//>` comment is a route, with its effects. There are no others.
#![allow(unused)]
use std::future::{Ready, ready};
use std::pin::Pin;

use actix_web::body::MessageBody;
use actix_web::dev::{Payload, Service, ServiceRequest, ServiceResponse, Transform, forward_ready};
use actix_web::middleware::{Next, NormalizePath, from_fn};
use actix_web::{App, Error, FromRequest, HttpRequest, HttpResponse, HttpServer, Scope, get, guard, post, route, routes, web};

async fn plain() -> &'static str { "" }
async fn reads() -> &'static str { std::fs::read("a").ok(); "" }
async fn runs() -> &'static str { std::process::Command::new("true").status().ok(); "" }
async fn json(sent: web::Json<u8>) -> String { sent.to_string() }

struct User;
impl FromRequest for User {
    type Error = Error;
    type Future = Ready<Result<User, Error>>;
    fn from_request(_: &HttpRequest, _: &mut Payload) -> Self::Future { std::fs::read("sessions").ok(); ready(Ok(User)) }
}

struct Auth;
struct Checking<S> { inner: S }
impl<S, B> Transform<S, ServiceRequest> for Auth
where
    S: Service<ServiceRequest, Response = ServiceResponse<B>, Error = Error, Future: 'static>,
{
    type Response = ServiceResponse<B>;
    type Error = Error;
    type InitError = ();
    type Transform = Checking<S>;
    type Future = Ready<Result<Checking<S>, ()>>;
    fn new_transform(&self, inner: S) -> Self::Future { ready(Ok(Checking { inner })) }
}
impl<S, B> Service<ServiceRequest> for Checking<S>
where
    S: Service<ServiceRequest, Response = ServiceResponse<B>, Error = Error, Future: 'static>,
{
    type Response = ServiceResponse<B>;
    type Error = Error;
    type Future = Pin<Box<dyn Future<Output = Result<ServiceResponse<B>, Error>>>>;
    forward_ready!(inner);
    fn call(&self, request: ServiceRequest) -> Self::Future { //= Checking::call: Env
        let next = self.inner.call(request);
        Box::pin(async { std::env::var("KEY").ok(); next.await })
    }
}

async fn timed(request: ServiceRequest, next: Next<impl MessageBody>) -> Result<ServiceResponse<impl MessageBody>, Error> { //= timed: Clock
    std::time::Instant::now();
    next.call(request).await
}
async fn passes(request: ServiceRequest, next: Next<impl MessageBody>) -> Result<ServiceResponse<impl MessageBody>, Error> { //= passes: pure
    next.call(request).await
}

#[get("/")] //> GET /
async fn index() -> &'static str { "" }
#[post("/me")] //> POST /api/me Fs Env
async fn me(_: User) -> &'static str { "" } //= me: Fs
#[route("/both", method = "PUT", method = "PATCH", wrap = "from_fn(timed)")] //> PUT /both Clock
async fn both() -> &'static str { "" } //> PATCH /both Clock
#[routes]
#[get("/one")] //> GET /one Exec
#[delete("/other")] //> DELETE /other Exec
async fn twice() -> &'static str { runs().await }
#[get("/dead")]
async fn never_added() -> &'static str { "" }

mod orders {
    use super::*;
    pub fn config(cfg: &mut web::ServiceConfig) { //= orders::config: Fs
        cfg.service(web::resource("").route(web::get().to(plain)).route(web::post().to(reads))) //> GET /api/orders Env
            //> POST /api/orders Fs Env
            .route("/{id}", web::delete().to(plain)); //> DELETE /api/orders/{id} Env
    }
}
mod users {
    use super::*;
    pub fn config(cfg: &mut web::ServiceConfig) { //= users::config: pure
        more(cfg);
        cfg.service(web::resource(["/a", "/b"]).get(plain)); //> GET /api/users/a Env
        //> GET /api/users/b Env
    }
    fn more(cfg: &mut web::ServiceConfig) { cfg.route("/more", web::to(plain)); } //> ANY /api/users/more Env
}

fn api() -> impl actix_web::dev::HttpServiceFactory {
    web::scope("/api")
        .service(me)
        .wrap(Auth)
        .service(web::scope("/orders").configure(orders::config))
        .service(web::scope("users").configure(users::config))
}

fn guarded() -> Scope { //= guarded: Fs
    web::scope("/guarded")
        .service(web::resource("/put").guard(guard::Put()).to(plain)) //> PUT /guarded/put
        .service(web::resource("/not").guard(guard::Not(guard::Get())).to(plain)) //> ANY /guarded/not
        .route("/json", web::method(actix_web::http::Method::POST).to(json)) //> POST /guarded/json
        .default_service(web::to(reads)) //> ANY /guarded/{*rest} Fs
}

#[actix_web::main]
async fn main() -> std::io::Result<()> {
    let base = std::env::var("BASE").unwrap();
    let app = move || {
        App::new()
            .wrap(from_fn(passes))
            .wrap(NormalizePath::trim())
            .service((index, both))
            .service(twice)
            .service(api())
            .service(guarded())
            .service(web::scope(&base).route("/inner", web::get().to(plain))) //> GET {?}/inner
            .service(web::redirect("/from", "/to")) //> ANY /from
            .configure(|cfg| _ = cfg.route("/closure", web::get().to(|| async { "" }))) //> GET /closure
            .service(
                web::scope("/timed")
                    .wrap_fn(|request, next| { std::time::Instant::now(); next.call(request) })
                    .route("", web::get().to(plain)), //> GET /timed Clock
            )
    };
    HttpServer::new(app).bind("127.0.0.1:0")?.run().await
}
