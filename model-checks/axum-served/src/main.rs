// axum 0.7 boxes the future of its server, and that of each extractor. No route may have another's effects.
use axum::{Router, http::HeaderMap, routing::get};

async fn echo(_: HeaderMap, body: String) -> String { body } //> GET /echo
async fn save(body: String) { std::fs::write("notes", body).ok(); } //> POST /echo Fs
async fn home() { std::env::var("HOME").ok(); } //> GET /home Env

async fn serve() { //= serve: Env Fs Net
    let app = Router::new().route("/echo", get(echo).post(save)).route("/home", get(home));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    axum::serve(listener, app).with_graceful_shutdown(async {}).await.unwrap();
}

fn main() { tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap().block_on(serve()) }
