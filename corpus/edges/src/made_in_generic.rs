//! A `dyn` value boxed by a helper that only an uninstantiated generic calls.

// expect: Fs
pub mod generic_reg_struct {
    use crate::fixture::*;
    trait Sink: Send {
        fn put(&self);
    }
    struct Null;
    struct Disk(PathBuf);
    impl Sink for Null {
        fn put(&self) {}
    }
    impl Sink for Disk {
        fn put(&self) {
            fs::write(&self.0, "x");
        }
    }
    static Q: Mutex<Vec<Box<dyn Sink>>> = Mutex::new(vec![]);
    fn add(s: impl Sink + 'static) {
        Q.lock().unwrap().push(Box::new(s))
    }
    pub fn with_null() {
        add(Null)
    }
    pub fn with_file(p: impl Into<PathBuf>) {
        add(Disk(p.into()))
    }
    pub fn case() {
        for t in Q.lock().unwrap().iter() {
            t.put()
        }
    }
}

// expect: Fs
pub mod generic_coerce {
    use crate::fixture::*;
    trait Job {
        fn run(&self);
    }
    struct A;
    struct B;
    impl Job for A {
        fn run(&self) {}
    }
    impl Job for B {
        fn run(&self) {
            touch()
        }
    }
    thread_local!(static Q: RefCell<Vec<Box<dyn Job>>> = RefCell::new(vec![]));
    fn add<J: Job + 'static>(j: J) {
        Q.with_borrow_mut(|q| q.push(Box::new(j)))
    }
    pub fn setup() {
        add(A)
    }
    pub fn setup2<X>() {
        add(B)
    }
    pub fn case() {
        Q.with_borrow(|q| q.iter().for_each(|j| j.run()));
    }
}
