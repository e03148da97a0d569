//! Std supertraits of a workspace `dyn`, blanket impls and `dyn` formatting, without IR.

// expect: Net
pub mod g_supertrait_read {
    use crate::fixture::*;
    trait Conn: Read + Write + Send {}
    impl<X: Read + Write + Send> Conn for X {}
    static Q: Mutex<Option<Box<dyn Conn>>> = Mutex::new(None);
    pub fn setup() {
        *Q.lock().unwrap() = Some(Box::new(tcp()))
    }
    pub struct g_supertrait_read<T>(T);
    impl<T> g_supertrait_read<T> {
        pub fn case() {
            Q.lock().unwrap().as_mut().unwrap().read_exact(&mut [0]);
        }
    }
}

// expect: Fs
pub mod g_dyn_supertrait_write {
    use crate::fixture::*;
    trait Out: Write {}
    impl Out for File {}
    impl Out for Vec<u8> {}
    fn mk(b: bool) -> Box<dyn Out> {
        if b {
            Box::new(file())
        } else {
            Box::new(Vec::new())
        }
    }
    static Q: Mutex<Option<Box<dyn Out + Send>>> = Mutex::new(None);
    pub fn setup() {
        *Q.lock().unwrap() = Some(Box::new(file()))
    }
    pub struct g_dyn_supertrait_write<T>(T);
    impl<T> g_dyn_supertrait_write<T> {
        pub fn case() {
            writeln!(Q.lock().unwrap().as_mut().unwrap(), "x");
        }
    }
}

// expect: Fs
pub mod g_supertrait_fn {
    use crate::fixture::*;
    trait Handler: Fn(u8) + Send {}
    impl<F: Fn(u8) + Send> Handler for F {}
    static Q: Mutex<Option<Box<dyn Handler>>> = Mutex::new(None);
    pub fn setup() {
        *Q.lock().unwrap() = Some(Box::new(|_| touch()))
    }
    pub struct g_supertrait_fn<T>(T);
    impl<T> g_supertrait_fn<T> {
        pub fn case() {
            Q.lock().unwrap().as_ref().unwrap()(1);
        }
    }
}

// expect: Fs
pub mod g_supertrait_future {
    use crate::fixture::*;
    trait Task: Future<Output = ()> + Send {}
    impl<F: Future<Output = ()> + Send> Task for F {}
    static Q: Mutex<Option<Pin<Box<dyn Task>>>> = Mutex::new(None);
    pub fn setup() {
        *Q.lock().unwrap() = Some(Box::pin(async { touch() }))
    }
    pub struct g_supertrait_future<T>(T);
    impl<T> g_supertrait_future<T> {
        pub fn case() {
            block_on(Q.lock().unwrap().take().unwrap());
        }
    }
}

// expect: Fs
pub mod g_plugin_fn_item {
    use crate::fixture::*;
    trait Task {
        fn run(&self);
    }
    impl<F: Fn()> Task for F {
        fn run(&self) {
            self()
        }
    }
    static Q: Mutex<Vec<Box<dyn Task + Send>>> = Mutex::new(vec![]);
    pub fn setup() {
        let mut q = Q.lock().unwrap();
        q.push(Box::new(touch));
    }
    pub struct g_plugin_fn_item<T>(T);
    impl<T> g_plugin_fn_item<T> {
        pub fn case() {
            for t in Q.lock().unwrap().iter() {
                t.run()
            }
        }
    }
}

// expect: Env
pub mod g_dyn_error_display {
    use crate::fixture::*;
    #[derive(Debug)]
    struct E;
    impl fmt::Display for E {
        fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
            write!(f, "{:?}", std::env::current_dir())
        }
    }
    impl std::error::Error for E {}
    static Q: Mutex<Option<Box<dyn std::error::Error + Send>>> = Mutex::new(None);
    pub fn setup() {
        *Q.lock().unwrap() = Some(Box::new(E))
    }
    pub struct g_dyn_error_display<T>(T);
    impl<T> g_dyn_error_display<T> {
        pub fn case() {
            keep(Q.lock().unwrap().as_ref().unwrap().to_string());
        }
    }
}
