//! Drops, without IR.

// expect: Fs
pub mod g_bufwriter_field {
    use crate::fixture::*;
    pub struct Sink<X> {
        pub w: BufWriter<File>,
        pub x: X,
    }
    pub struct g_bufwriter_field<T>(T);
    impl<T> g_bufwriter_field<T> {
        pub fn case() {
            let s: Sink<T> = given();
            drop(s);
        }
    }
}

// expect: Fs
pub mod g_iter_last_drops {
    use crate::fixture::*;
    pub struct G;
    impl Drop for G {
        fn drop(&mut self) {
            touch()
        }
    }
    struct It;
    impl Iterator for It {
        type Item = G;
        fn next(&mut self) -> Option<G> {
            keep(None)
        }
    }
    pub struct g_iter_last_drops<T>(T);
    impl<T> g_iter_last_drops<T> {
        pub fn case() {
            keep(It.count());
        }
    }
}

// expect: Fs
pub mod g_assoc_drop {
    use crate::fixture::*;
    trait Db {
        type Tx;
        fn begin(&self) -> Self::Tx;
    }
    struct D;
    struct Tx;
    impl Drop for Tx {
        fn drop(&mut self) {
            touch()
        }
    }
    impl Db for D {
        type Tx = Tx;
        fn begin(&self) -> Tx {
            Tx
        }
    }
    fn run<X: Db>(d: &X) {
        let _t = d.begin();
    }
    pub struct g_assoc_drop<T>(T);
    impl<T> g_assoc_drop<T> {
        pub fn case() {
            run(&D);
        }
    }
}
