// Each `//>` comment is a route, with its effects. There are no others.
#![allow(unused)]
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::{Request, Response, Status};

include!(concat!(env!("OUT_DIR"), "/shop.v1.Files.rs"));
include!(concat!(env!("OUT_DIR"), "/shop.v1.Admin.rs"));

#[derive(Default)]
pub struct Empty;
impl Codec for Empty {
    type Encode = Empty;
    type Decode = Empty;
    type Encoder = Empty;
    type Decoder = Empty;
    fn encoder(&mut self) -> Empty { Empty }
    fn decoder(&mut self) -> Empty { Empty }
}
impl Encoder for Empty {
    type Item = Empty;
    type Error = Status;
    fn encode(&mut self, _: Empty, _: &mut EncodeBuf<'_>) -> Result<(), Status> { Ok(()) }
}
impl Decoder for Empty {
    type Item = Empty;
    type Error = Status;
    fn decode(&mut self, _: &mut DecodeBuf<'_>) -> Result<Option<Empty>, Status> { Ok(Some(Empty)) }
}

struct Disk;
#[tonic::async_trait]
impl files_server::Files for Disk {
    type WatchStream = tokio_stream::Empty<Result<Empty, Status>>;
    async fn read_one(&self, _: Request<Empty>) -> Result<Response<Empty>, Status> { //> POST /shop.v1.Files/ReadOne Fs
        std::fs::read("a").ok();
        Ok(Response::new(Empty))
    }
    async fn ping(&self, _: Request<Empty>) -> Result<Response<Empty>, Status> { Ok(Response::new(Empty)) } //> POST /shop.v1.Files/Ping
    async fn watch(&self, _: Request<Empty>) -> Result<Response<Self::WatchStream>, Status> { //> POST /shop.v1.Files/Watch Clock
        std::time::Instant::now();
        Ok(Response::new(tokio_stream::empty()))
    }
}

struct Root;
#[tonic::async_trait]
impl admin_server::Admin for Root {
    async fn ping(&self, _: Request<Empty>) -> Result<Response<Empty>, Status> { Ok(Response::new(Empty)) } //> POST /shop.v1.Admin/Ping Env
}

fn check(request: Request<()>) -> Result<Request<()>, Status> { std::env::var("KEY").ok(); Ok(request) } //= check: Env

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let server = tonic::transport::Server::builder()
        .add_service(files_server::FilesServer::new(Disk))
        .add_service(admin_server::AdminServer::with_interceptor(Root, check));
    server.serve("127.0.0.1:0".parse().unwrap()).await.unwrap();
}
