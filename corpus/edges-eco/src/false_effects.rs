//! Each tempts an effect that the function does not have.

// expect: Net
pub mod g_tokio_split {
    use crate::fixture::*;
    use tokio::io::AsyncWriteExt;
    pub struct g_tokio_split<T>(T);
    impl<T> g_tokio_split<T> {
        pub fn case() {
            block_on(async {
                let s: &mut tokio::io::WriteHalf<tokio::net::TcpStream> = given();
                s.write_all(b"x").await;
            });
        }
    }
}
