// Each `//>` comment is a route, with its effects. There are no others.
use utoipa_axum::{router::OpenApiRouter, routes};
use utoipa_swagger_ui::SwaggerUi;

#[utoipa::path(get, path = "/")] //> GET /api/users
async fn list() {}
#[utoipa::path(post, path = "/")] //> POST /api/users Fs
async fn create() { std::fs::write("users", "").ok(); }
#[utoipa::path(method(put, patch), path = "/{id}")] //> PUT /api/users/{id} Env
async fn change() { std::env::var("A").ok(); } //> PATCH /api/users/{id} Env

mod health {
    #[utoipa::path(get, path = "/live")] //> GET /live
    pub async fn list() {} //= health::list: pure
}

fn users() -> OpenApiRouter { OpenApiRouter::new().routes(routes!(list, create)).routes(routes!(change)) }

fn main() {
    let (router, described) = OpenApiRouter::new().nest("/api/users", users()).routes(routes!(health::list)).split_for_parts();
    let pages = SwaggerUi::new("/docs") //> ANY /docs/{*rest}
        .url("/api.json", described); //> ANY /api.json
    let _ = router.merge(pages).into_make_service();
}
