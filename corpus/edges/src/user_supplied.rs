//! A library's user can supply the value, so each is Unknown.

// expect: Unknown
pub mod pub_oncelock {
    use crate::fixture::*;
    pub trait Sink: Send + Sync {
        fn put(&self);
    }
    struct Null;
    impl Sink for Null {
        fn put(&self) {}
    }
    pub static SINK: OnceLock<Box<dyn Sink>> = OnceLock::new();
    pub fn case() {
        SINK.get_or_init(|| Box::new(Null)).put()
    }
}

// expect: Unknown
pub mod accessor_hook {
    use crate::fixture::*;
    static H: Mutex<Vec<Box<dyn Fn(u32, u32) + Send>>> = Mutex::new(Vec::new());
    pub fn hooks() -> MutexGuard<'static, Vec<Box<dyn Fn(u32, u32) + Send>>> {
        H.lock().unwrap()
    }
    pub fn defaults() {
        hooks().push(Box::new(|_, _| {}))
    }
    pub fn case() {
        for h in hooks().iter() {
            h(1, 2)
        }
    }
}

// expect: Unknown
pub mod factory_hook {
    use crate::fixture::*;
    pub trait Sink: Send + Sync {
        fn put(&self);
    }
    struct Null;
    impl Sink for Null {
        fn put(&self) {}
    }
    static SINK: OnceLock<Box<dyn Sink>> = OnceLock::new();
    pub fn init(f: impl FnOnce() -> Box<dyn Sink>) {
        SINK.get_or_init(f);
    }
    pub fn case() {
        SINK.get_or_init(|| Box::new(Null)).put()
    }
}

// expect: Unknown
pub mod edit_hook {
    use crate::fixture::*;
    pub trait Sink: Send + Sync {
        fn put(&self);
    }
    struct Null;
    impl Sink for Null {
        fn put(&self) {}
    }
    static H: Mutex<Vec<Box<dyn Sink>>> = Mutex::new(Vec::new());
    pub fn defaults() {
        H.lock().unwrap().push(Box::new(Null))
    }
    pub fn edit(f: impl FnOnce(&mut Vec<Box<dyn Sink>>)) {
        f(&mut H.lock().unwrap())
    }
    pub fn case() {
        for h in H.lock().unwrap().iter() {
            h.put()
        }
    }
}
