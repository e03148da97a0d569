//! Every type is concrete, so none is Unknown.

// expect: pure
pub mod g_serde_pure {
    use crate::fixture::*;
    #[derive(serde::Serialize, serde::Deserialize)]
    struct S {
        a: u8,
    }
    pub struct g_serde_pure<T>(T);
    impl<T> g_serde_pure<T> {
        pub fn case() {
            serde_json::to_string(&serde_json::from_str::<S>("{}").unwrap());
        }
    }
}

// expect: Net; allow: Clock Env
pub mod minreq_get {
    use crate::fixture::*;
    pub fn case() {
        minreq::get("http://example.com/").send();
    }
}
