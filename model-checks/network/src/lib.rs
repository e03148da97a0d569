//! Network clients and servers.
#![allow(unused, deprecated)]
use http_body_util::BodyExt;
use isahc::{ReadResponseExt, RequestExt};
use lettre::Transport;
type Body = http_body_util::Empty<hyper::body::Bytes>;
type Hyper = hyper_util::client::legacy::Client<hyper_util::client::legacy::connect::HttpConnector, Body>;
type Io = hyper_util::rt::TokioIo<tokio::net::TcpStream>;

pub async fn reqwest_get() { let _ = reqwest::get("https://a.example/b").await; } //= Net hosts=a.example
pub fn reqwest_get_2() { let _ = reqwest::blocking::get("https://a.example/b"); } //= Net hosts=a.example
pub async fn reqwest_text(c: reqwest::Client) { let _ = c.post("https://a.example/b").header("a", "b").send().await.unwrap().text().await; } //= Net hosts=a.example
pub async fn reqwest_params() { let _ = reqwest::get(reqwest::Url::parse_with_params("https://a.example/b", [("c", "d")]).unwrap()).await; } //= Net hosts=a.example
pub async fn reqwest_joined(id: u8) { let _ = reqwest::get(reqwest::Url::parse("https://a.example").unwrap().join(&format!("v1/{id}")).unwrap()).await; } //= Net hosts=a.example
pub async fn reqwest_rejoined() { let _ = reqwest::get(reqwest::Url::parse("https://a.example").unwrap().join("https://b.example/c").unwrap()).await; } //= Net hosts=b.example
pub async fn reqwest_send_generic<T>(c: reqwest::Client) { let _ = c.get("https://a.example/b").send().await; } //= Net hosts=a.example
pub fn reqwest_send(b: reqwest::blocking::Client) { let _ = b.request(reqwest::Method::GET, "https://a.example/b").send(); } //= Net hosts=a.example
pub async fn reqwest_execute(c: reqwest::Client) { let _ = c.execute(c.get("https://a.example/b").build().unwrap()).await; } //= Net hosts=a.example
pub async fn reqwest_execute_2(c: reqwest::Client) { let _ = c.execute(reqwest::Request::new(reqwest::Method::GET, "https://a.example/b".parse().unwrap())).await; } //= Net hosts=a.example
pub fn reqwest_send_2(b: reqwest::blocking::Client) { let _ = b.post("https://api.openai.com/v1").send(); } //= Net Llm hosts=api.openai.com
pub async fn reqwest_read_u8(mut u: reqwest::Upgraded) { let _ = tokio::io::AsyncReadExt::read_u8(&mut u).await; } //= Net
pub fn reqwest_file() { let _ = reqwest::blocking::multipart::Part::file("/a"); } //= Fs fs=read paths=/a
pub fn reqwest_file_2(f: reqwest::blocking::multipart::Form) { let _ = f.file("b", "/a"); } //= Fs fs=read paths=/a
pub fn reqwest_from_env() { let _ = reqwest::NoProxy::from_env(); } //= Env
pub fn reqwest_new() { let _ = reqwest::Client::new(); } //= pure
pub fn reqwest_build(c: reqwest::Client) { let _ = c.get("https://a.example/b").build(); } //= pure

pub fn ureq_read_to_string() { let _ = ureq::get("https://a.example/b").call().unwrap().body_mut().read_to_string(); } //= Net hosts=a.example
pub fn ureq_send(a: ureq::Agent) { let _ = a.post("https://a.example/b").send(""); } //= Net hosts=a.example
pub fn ureq_call_generic<T>() { let _ = ureq::get("https://a.example/b").call(); } //= Net hosts=a.example
pub fn ureq_run() { let _ = ureq::run(ureq::http::Request::get("https://a.example/b").body(()).unwrap()); } //= Net hosts=a.example
pub fn ureq_run_2(a: ureq::Agent) { let _ = a.run(ureq::http::Request::builder().uri("https://a.example/b").body(()).unwrap()); } //= Net hosts=a.example
pub fn ureq_try_from_env() { let _ = ureq::Proxy::try_from_env(); } //= Env
pub fn ureq_agent() { let _ = ureq::agent(); } //= pure
pub fn ureq_get() { let _ = ureq::get("https://a.example/b"); } //= pure

pub async fn hyper_get(c: Hyper) { let _ = c.get(hyper::Uri::from_static("https://a.example/b")).await; } //= Net hosts=a.example
pub async fn hyper_handshake(io: Io) { let _ = hyper::client::conn::http1::handshake::<Io, Body>(io).await; } //= Net
pub async fn hyper_send_request(mut s: hyper::client::conn::http1::SendRequest<Body>, r: hyper::Request<Body>) { let _ = s.send_request(r).await; } //= Net
pub async fn hyper_collect(b: hyper::body::Incoming) { let _ = b.collect().await; } //= Net
pub fn hyper_new() { let _ = hyper::client::conn::http1::Builder::new(); } //= pure
pub fn hyper_clone(c: Hyper) { let _ = c.clone(); } //= pure

pub fn isahc_get() { let _ = isahc::get("https://a.example/b"); } //= Net hosts=a.example
pub async fn isahc_get_async(c: isahc::HttpClient) { let _ = c.get_async("https://a.example/b").await; } //= Net hosts=a.example
pub fn isahc_send() { let _ = isahc::Request::get("https://a.example/b").body(()).unwrap().send(); } //= Net hosts=a.example
pub fn isahc_bytes(mut r: isahc::Response<isahc::Body>) { let _ = r.bytes(); } //= Net
pub fn isahc_copy_to_file(mut r: isahc::Response<isahc::Body>) { let _ = r.copy_to_file("/a"); } //= Net Fs paths=/a incomplete=Net
pub fn isahc_new() { let _ = isahc::HttpClient::new(); } //= pure

pub fn curl_perform(mut e: curl::easy::Easy) { let _ = e.perform(); } //= Net
pub fn curl_perform_2(mut e: curl::easy::Easy) { let _ = e.transfer().perform(); } //= Net
pub fn curl_perform_3(m: curl::multi::Multi) { let _ = m.perform(); } //= Net
pub fn curl_url() { let _ = curl::easy::Easy::new().url("https://a.example/b"); } //= pure
pub fn curl_write_function(mut e: curl::easy::Easy) { let _ = e.write_function(|_| Ok(std::env::args().len())); } //= Env

pub async fn tonic_connect() { let _ = tonic::transport::Endpoint::from_static("https://a.example/b").connect().await; } //= Net hosts=a.example
pub async fn tonic_message(mut s: tonic::Streaming<u8>) { let _ = s.message().await; } //= Net
pub fn tonic_bind(a: std::net::SocketAddr) { let _ = tonic::transport::server::TcpIncoming::bind(a); } //= Net
pub fn tonic_from_static() { let _ = tonic::transport::Endpoint::from_static("https://a.example/b"); } //= pure
pub fn tonic_ok() { let _ = tonic::Status::ok(""); } //= pure

pub fn websocket_connect() { let _ = tungstenite::connect("ws://a.example/b"); } //= Net hosts=a.example
pub async fn websocket_connect_async() { let _ = tokio_tungstenite::connect_async("ws://a.example/b").await; } //= Net hosts=a.example
pub fn websocket_read(mut w: tungstenite::WebSocket<std::net::TcpStream>) { let _ = w.read(); } //= Net
pub fn websocket_read_2(mut m: tungstenite::WebSocket<std::io::Cursor<Vec<u8>>>) { let _ = m.read(); } //= pure

pub fn mail_send(m: &lettre::Message) { let _ = lettre::SmtpTransport::builder_dangerous("a.example").build().send(m); } //= Net hosts=a.example
pub fn mail_build() { let _ = lettre::SmtpTransport::builder_dangerous("a.example").build(); } //= pure
pub fn mail_send_2(m: &lettre::Message) { let _ = lettre::SendmailTransport::new().send(m); } //= Exec

pub async fn dns_lookup_ip(r: hickory_resolver::TokioResolver) { let _ = r.lookup_ip("a.example").await; } //= Net
pub fn dns_lookup_host() { let _ = dns_lookup::lookup_host("a.example"); } //= Net hosts=a.example

pub fn openssl_sha256() { let _ = openssl::sha::sha256(b""); } //= pure
pub fn openssl_hash() { let _ = openssl::hash::hash(openssl::hash::MessageDigest::sha256(), b""); } //= pure
pub fn openssl_sha1() { let _ = openssl::sha::Sha1::new().finish(); } //= pure
pub fn openssl_pbkdf2() { let _ = openssl::pkcs5::pbkdf2_hmac(b"", b"", 1, openssl::hash::MessageDigest::sha256(), &mut []); } //= pure
pub fn openssl_number(r: openssl::rsa::Rsa<openssl::pkey::Public>) { let _ = r.n().num_bits(); } //= pure
pub fn openssl_certificate() { let c = openssl::x509::X509::from_der(b"").unwrap(); let _ = c.issued(&c); } //= pure
pub fn openssl_is_server(s: &openssl::ssl::SslRef) { let _ = s.is_server(); } //= pure
pub fn openssl_rand_bytes() { let _ = openssl::rand::rand_bytes(&mut []); } //= Rand
pub fn openssl_read(mut s: native_tls::TlsStream<std::net::TcpStream>) { let _ = std::io::Read::read(&mut s, &mut []); } //= Net
pub fn openssl_set_ca_file(mut b: openssl::ssl::SslContextBuilder) { let _ = b.set_ca_file("/a"); } //= Fs
pub fn openssl_days_from_now() { let _ = openssl::asn1::Asn1Time::days_from_now(1); } //= Clock

pub async fn tonic_unary(mut g: tonic::client::Grpc<tonic::transport::Channel>, k: Bytes) { let _ = g.unary(tonic::Request::new(1), "/a/b".parse().unwrap(), k).await; } //= Net

pub struct Bytes;
impl tonic::codec::Codec for Bytes {
    type Encode = u8;
    type Decode = u8;
    type Encoder = Self;
    type Decoder = Self;
    fn encoder(&mut self) -> Self { Self }
    fn decoder(&mut self) -> Self { Self }
}
impl tonic::codec::Encoder for Bytes {
    type Item = u8;
    type Error = tonic::Status;
    fn encode(&mut self, _: u8, _: &mut tonic::codec::EncodeBuf<'_>) -> Result<(), tonic::Status> { Ok(()) }
}
impl tonic::codec::Decoder for Bytes {
    type Item = u8;
    type Error = tonic::Status;
    fn decode(&mut self, _: &mut tonic::codec::DecodeBuf<'_>) -> Result<Option<u8>, tonic::Status> { Ok(None) }
}

pub async fn reqwest_collect(b: reqwest::Body) { let _ = b.collect().await; } //= Net
pub fn reqwest_header(c: &reqwest::Client) { let _ = c.post("https://a.example/b").header("a", "b").bearer_auth("a").json(&1).body(vec![1]); } //= pure
pub fn reqwest_builder() { let _ = reqwest::Client::builder().user_agent("a").redirect(reqwest::redirect::Policy::none()).build(); } //= pure
pub fn reqwest_builder_2() { let _ = reqwest::blocking::Client::builder().proxy(reqwest::Proxy::all("http://a.example").unwrap()).build(); } //= Net hosts=a.example
pub fn ureq_proxy() { let _ = ureq::Proxy::new("http://a.example"); } //= Net hosts=a.example
pub fn reqwest_resolve(to: std::net::SocketAddr) { let _ = reqwest::Client::builder().resolve("a.example", to); } //= Net
pub fn reqwest_form(r: reqwest::RequestBuilder, f: reqwest::multipart::Form) { let _ = r.multipart(f.text("a", "b")); } //= pure
pub fn reqwest_status(r: reqwest::Response, b: reqwest::blocking::Response) { let _ = (r.status(), r.content_length(), b.error_for_status()); } //= pure
pub fn reqwest_error(e: reqwest::Error) { let _ = (e.is_timeout(), e.to_string()); } //= pure
pub fn reqwest_try_clone(r: reqwest::Request) { let _ = r.try_clone(); } //= pure

pub fn ureq_next(n: ureq::middleware::MiddlewareNext<'_>, r: ureq::http::Request<ureq::SendBody<'_>>) { let _ = n.handle(r); } //= Net
pub fn ureq_reader(b: ureq::Body) { let _ = std::io::Read::read(&mut b.into_reader(), &mut []); } //= Net
pub fn ureq_config() { let _: ureq::Agent = ureq::Agent::config_builder().https_only(true).build().into(); } //= pure
pub fn ureq_header(a: &ureq::Agent) { let _ = a.get("https://a.example/b").header("a", "b").query("a", "b"); } //= pure
pub fn ureq_status(r: ureq::http::Response<ureq::Body>) { let _ = (r.status(), r.body().mime_type()); } //= pure

pub async fn hyper_boxed(b: axum::body::Body) { let _ = b.collect().await; } //= Net
pub fn hyper_build() { let _: Hyper = hyper_util::client::legacy::Client::builder(hyper_util::rt::TokioExecutor::new()).build_http(); } //= pure
pub fn hyper_status(r: hyper::Response<hyper::body::Incoming>) { let _ = r.status(); } //= pure
pub async fn hyper_serve(io: Io) { let _ = hyper::server::conn::http1::Builder::new().serve_connection(io, hyper::service::service_fn(|_| async { Ok::<_, String>(hyper::Response::new(Body::new())) })).await; } //= Net
pub async fn hyper_serve_2(io: Io) { let _ = hyper::server::conn::http2::Builder::new(hyper_util::rt::TokioExecutor::new()).serve_connection(io, hyper::service::service_fn(|_| async { std::env::args().len(); Ok::<_, String>(hyper::Response::new(Body::new())) })).await; } //= Net Env
pub fn isahc_builder() { let _ = isahc::HttpClient::builder().max_connections(1).build(); } //= pure
pub fn curl_unpause(e: curl::easy::Easy) { let _ = e.unpause_read(); } //= Net
pub fn curl_response_code(mut e: curl::easy::Easy) { let _ = (e.response_code(), curl::multi::Multi::new()); } //= pure
pub async fn tonic_ready(mut g: tonic::client::Grpc<tonic::transport::Channel>) { let _ = g.ready().await; } //= Net
pub fn tonic_lazy(e: tonic::transport::Endpoint) { let _ = tonic::client::Grpc::new(e.connect_lazy()); } //= pure
pub fn tonic_routes() { let _ = tonic::transport::Server::builder().add_routes(tonic::service::Routes::default()); } //= pure
pub fn tonic_request(r: tonic::Request<u8>) { let _ = tonic::Response::new(r.into_inner()); } //= pure
pub fn websocket_request() { let _ = tungstenite::client::IntoClientRequest::into_client_request("ws://a.example/b"); } //= pure
pub fn mail_command(c: &mut lettre::transport::smtp::client::SmtpConnection) { let _ = c.quit(); } //= Net
