// Bodies that nothing calls, and that the compiler would leave out if it could.
#[inline(always)] fn inlined() { std::env::args(); } //= Env
#[inline(always)] fn inlined_pure() -> u8 { 1 } //= pure
fn generic<T>(_: T) { let _ = std::fs::read("/a"); } //= Fs
fn generic_pure<T>(t: T) -> T { t } //= pure
async fn asynchronous() { std::time::Instant::now(); } //= Clock
async fn asynchronous_pure() {} //= pure
trait Unused {
    fn provided(&self) { std::process::Command::new("x"); } //= Exec
    fn provided_pure(&self) {} //= pure
}
trait Sink { fn put(&self); }
struct Disk;
impl Sink for Disk { fn put(&self) { let _ = std::fs::write("/a", ""); } }
pub fn virtual_call(sinks: &[u8]) { sinks.iter().map(|_| &Disk as &dyn Sink).for_each(|sink| sink.put()) } //= Fs
