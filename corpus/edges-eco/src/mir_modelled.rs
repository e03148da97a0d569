//! What comes in through a modelled function's type arguments, and fields' drops, without IR.

// expect: Net Fs
pub mod g_ureq_send_file {
    use crate::fixture::*;
    pub struct g_ureq_send_file<T>(T);
    impl<T> g_ureq_send_file<T> {
        pub fn case() {
            ureq::post("http://example.com/").send(file());
        }
    }
}

// expect: Env
pub mod g_anyhow_display {
    use crate::fixture::*;
    #[derive(Debug)]
    struct E;
    impl fmt::Display for E {
        fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
            write!(f, "{:?}", std::env::current_dir())
        }
    }
    impl std::error::Error for E {}
    pub struct g_anyhow_display<T>(T);
    impl<T> g_anyhow_display<T> {
        pub fn case() {
            keep(anyhow::Error::from(E).to_string());
        }
    }
}
