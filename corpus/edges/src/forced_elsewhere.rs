//! A lazy value, a destructor or a waker that is run by a function that did not make it.

// expect: Env
pub mod lazy_self_field {
    use crate::fixture::*;
    struct App {
        home: LazyLock<String>,
    }
    impl App {
        fn new() -> App {
            App { home: LazyLock::new(|| std::env::var("HOME").unwrap()) }
        }
        fn home(&self) -> &str {
            &self.home
        }
    }
    static Q: OnceLock<App> = OnceLock::new();
    pub fn setup() {
        Q.get_or_init(App::new);
    }
    pub fn case() {
        keep(Q.get().unwrap().home());
    }
}

// expect: Env
pub mod lazy_by_ref {
    use crate::fixture::*;
    static A: LazyLock<bool> = LazyLock::new(|| std::env::var("A").is_ok());
    static Q: OnceLock<&LazyLock<bool>> = OnceLock::new();
    pub fn setup() {
        Q.set(&A);
    }
    pub fn case() {
        keep(***Q.get().unwrap());
    }
}

// expect: Fs
pub mod any_drop {
    use crate::fixture::*;
    pub struct G;
    impl Drop for G {
        fn drop(&mut self) {
            touch()
        }
    }
    static M: Mutex<Vec<Box<dyn Any + Send + Sync>>> = Mutex::new(Vec::new());
    pub fn setup() {
        M.lock().unwrap().push(Box::new(G));
    }
    pub fn case() {
        M.lock().unwrap().clear();
    }
}

// expect: Fs
pub mod dyn_send_drop {
    use crate::fixture::*;
    pub struct G;
    impl Drop for G {
        fn drop(&mut self) {
            touch()
        }
    }
    static Q: Mutex<Option<Box<dyn Send>>> = Mutex::new(None);
    pub fn setup() {
        *Q.lock().unwrap() = Some(Box::new(G))
    }
    pub fn case() {
        drop(Q.lock().unwrap().take());
    }
}
