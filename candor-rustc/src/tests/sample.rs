// Added to the self-check's crate, to put more kinds of syntax before the readers.

pub struct Grid<'a, const N: usize, const ON: bool, const C: char, T = u8>(pub &'a [T; N]);

impl<const N: usize, const ON: bool, const C: char, T: Clone> Grid<'_, N, ON, C, T> {
    pub fn größe<const K: i8>(&self, each: for<'x> unsafe extern "C" fn(&'x T) -> *const u8) -> Vec<T> {
        self.0.iter().inspect(|item| drop(unsafe { each(item) })).cloned().collect()
    }
}

pub fn grid(each: unsafe extern "C" fn(&u8) -> *const u8) -> Vec<u8> {
    Grid::<2, true, 'é'>(&[1, 2]).größe::<-3>(each)
}

pub fn boxed(root: &str) -> Box<dyn Iterator<Item = (u8, ())> + Send + '_> {
    let _ = std::fs::read(std::path::Path::new("/a, \"b\"").join(format!("{root}/{}", '(')));
    Box::new(root.bytes().map(|byte| (byte, ())))
}

pub async fn waits<F: std::future::Future>(future: F, calls: &mut dyn FnMut(&str) -> bool) {
    while calls("x") {}
    future.await;
}
