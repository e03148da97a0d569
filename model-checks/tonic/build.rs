use tonic_build::manual::{Builder, Method, Service};

fn main() {
    let method = |name: &str, route: &str| {
        Method::builder().name(name).route_name(route).input_type("crate::Empty").output_type("crate::Empty").codec_path("crate::Empty")
    };
    let files = Service::builder().name("Files").package("shop.v1")
        .method(method("read_one", "ReadOne").build())
        .method(method("ping", "Ping").build())
        .method(method("watch", "Watch").server_streaming().build());
    let admin = Service::builder().name("Admin").package("shop.v1").method(method("ping", "Ping").build());
    Builder::new().build_client(false).compile(&[files.build(), admin.build()]);
}
