use axum::Router;
use axum::extract::{Path, State};
use axum::routing::{get, post};

use crate::domain::Shop;

pub fn router(shop: Shop) -> Router {
    let orders = Router::new().route("/{id}", get(show)).route("/{id}/pay", post(pay));
    Router::new().nest("/orders", orders).route("/live", get(live)).with_state(shop)
}

async fn live() {}

async fn show(State(shop): State<Shop>, Path(id): Path<i64>) -> Result<String, String> {
    shop.total(id).map(|cents| cents.to_string())
}

async fn pay(State(shop): State<Shop>, Path(id): Path<i64>) -> Result<(), String> {
    shop.pay(id)
}
