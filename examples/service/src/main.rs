//! A small service to gate. docs/services.md is the guide.

mod api;
mod domain;
mod infra;

use std::sync::{Arc, mpsc};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (receipts, queue) = mpsc::channel();
    std::thread::spawn(|| infra::send_receipts(queue));
    let orders = Arc::new(infra::Sqlite::open("orders.db")?);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:3000").await?;
    Ok(axum::serve(listener, api::router(domain::Shop { orders, receipts })).await?)
}
