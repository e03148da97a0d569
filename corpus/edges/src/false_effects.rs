//! Each tempts an effect that the function does not have.

// expect: pure
pub mod dyn_read_slice {
    use crate::fixture::*;
    fn parse(r: Box<dyn Read + Sync>) -> usize {
        r.bytes().count()
    }
    pub fn other() -> usize {
        parse(Box::new(file()))
    }
    pub fn case() {
        keep(parse(Box::new(&b"x"[..])));
    }
}

// expect: pure
pub mod wait_timeout_while {
    use crate::fixture::*;
    pub fn case() {
        let m = Mutex::new(false);
        Condvar::new().wait_timeout_while(m.lock().unwrap(), Duration::from_millis(1), |b| !*b);
    }
}

// expect: pure
pub mod g_write_not_flush {
    use crate::fixture::*;
    struct W(Vec<u8>);
    impl Write for W {
        fn write(&mut self, b: &[u8]) -> io::Result<usize> {
            self.0.write(b)
        }
        fn flush(&mut self) -> io::Result<()> {
            fs::write("a", &self.0)
        }
    }
    pub struct g_write_not_flush<T>(T);
    impl<T> g_write_not_flush<T> {
        pub fn case() {
            writeln!(W(vec![]), "x");
        }
    }
}

// expect: pure
pub mod g_lines_made_only {
    use crate::fixture::*;
    pub struct g_lines_made_only<T>(T);
    impl<T> g_lines_made_only<T> {
        pub fn case() {
            keep(BufReader::new(file()).lines());
        }
    }
}
