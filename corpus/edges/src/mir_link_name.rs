//! `#[link_name]` picks the row, without IR.

// expect: Fs
pub mod g_link_name {
    use crate::fixture::*;
    extern "C" {
        #[link_name = "unlink"]
        fn abs(p: *const i8) -> i32;
    }
    pub struct g_link_name<T>(T);
    impl<T> g_link_name<T> {
        pub fn case() {
            unsafe {
                abs(c"a".as_ptr());
            }
        }
    }
}
