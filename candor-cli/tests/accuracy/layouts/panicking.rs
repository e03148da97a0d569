// Compiling this crate's unused code fails, although the crate is valid.
struct Wide<T>(T);
impl<T> Wide<T> { const CHECK: () = assert!(size_of::<T>() > 8); }
fn checked<T>() { Wide::<T>::CHECK }
#[inline] fn unused() { checked::<u8>(); std::env::args(); } //= Env
#[inline] fn unused_pure() { checked::<u8>() } //= pure
pub fn used() { std::time::Instant::now(); } //= Clock
