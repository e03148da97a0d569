//! Every type is concrete, so none is Unknown.

// expect: pure
pub mod g_afit_pure {
    use crate::fixture::*;
    trait Repo {
        async fn save(&self);
        async fn twice(&self) {
            self.save().await;
            self.save().await
        }
    }
    struct D;
    impl Repo for D {
        async fn save(&self) {
            touch()
        }
    }
    struct M;
    impl Repo for M {
        async fn save(&self) {}
    }
    pub fn other() {
        block_on(D.twice())
    }
    pub struct g_afit_pure<T>(T);
    impl<T> g_afit_pure<T> {
        pub fn case() {
            block_on(M.twice());
        }
    }
}

// expect: Fs
pub mod g_gat {
    use crate::fixture::*;
    trait Lend {
        type It<'a>: Read
        where
            Self: 'a;
        fn get(&self) -> Self::It<'_>;
    }
    struct D(File);
    impl Lend for D {
        type It<'a> = &'a File;
        fn get(&self) -> &File {
            &self.0
        }
    }
    fn first<L: Lend>(l: &L) {
        l.get().read(&mut [0]);
    }
    pub struct g_gat<T>(T);
    impl<T> g_gat<T> {
        pub fn case() {
            first(&D(file()));
        }
    }
}
