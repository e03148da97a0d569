//! What std's generics call, without IR.

// expect: Fs
pub mod g_fmt_write_macro {
    use crate::fixture::*;
    use std::fmt::Write as _;
    struct W(File);
    impl fmt::Write for W {
        fn write_str(&mut self, s: &str) -> fmt::Result {
            self.0.write_all(s.as_bytes()).map_err(|_| fmt::Error)
        }
    }
    pub struct g_fmt_write_macro<T>(T);
    impl<T> g_fmt_write_macro<T> {
        pub fn case() {
            write!(W(file()), "{}", keep(1));
        }
    }
}

// expect: Fs
pub mod g_fmt_write_dyn {
    use crate::fixture::*;
    struct W(File);
    impl fmt::Write for W {
        fn write_str(&mut self, s: &str) -> fmt::Result {
            self.0.write_all(s.as_bytes()).map_err(|_| fmt::Error)
        }
    }
    fn emit(w: &mut impl fmt::Write) {
        write!(w, "{}", keep(1));
    }
    pub struct g_fmt_write_dyn<T>(T);
    impl<T> g_fmt_write_dyn<T> {
        pub fn case() {
            emit(&mut W(file()));
        }
    }
}

// expect: Fs
pub mod g_nth_override {
    use crate::fixture::*;
    struct It;
    impl Iterator for It {
        type Item = u8;
        fn next(&mut self) -> Option<u8> {
            None
        }
        fn nth(&mut self, _: usize) -> Option<u8> {
            touch();
            None
        }
    }
    pub struct g_nth_override<T>(T);
    impl<T> g_nth_override<T> {
        pub fn case() {
            for x in It.skip(3) {
                keep(x);
            }
        }
    }
}

// expect: Fs
pub mod g_size_hint_override {
    use crate::fixture::*;
    struct It;
    impl Iterator for It {
        type Item = u8;
        fn next(&mut self) -> Option<u8> {
            keep(Some(1))
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (file().metadata().unwrap().len() as usize, None)
        }
    }
    pub struct g_size_hint_override<T>(T);
    impl<T> g_size_hint_override<T> {
        pub fn case() {
            keep(It.collect::<Vec<_>>());
        }
    }
}

// expect: Clock
pub mod g_get_or_insert_default {
    use crate::fixture::*;
    struct E(Instant);
    impl Default for E {
        fn default() -> E {
            E(Instant::now())
        }
    }
    pub struct g_get_or_insert_default<T>(T);
    impl<T> g_get_or_insert_default<T> {
        pub fn case() {
            let mut v: Option<E> = None;
            v.get_or_insert_default();
        }
    }
}
