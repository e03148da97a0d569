//! tokio, the system-call crates, logging, randomness and rusqlite.
#![allow(unused, deprecated)]
use rand::{Rng, RngExt, SeedableRng};
use std::io::{Read, Write};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::{fs, net, process, sync};

pub async fn tokio_fs_read() { let _ = fs::read("/a").await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_read_to_string() { let _ = fs::read_to_string("/a").await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_read_dir() { let _ = fs::read_dir("/a").await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_read_link() { let _ = fs::read_link("/a").await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_metadata() { let _ = fs::metadata("/a").await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_symlink_metadata() { let _ = fs::symlink_metadata("/a").await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_canonicalize() { let _ = fs::canonicalize("/a").await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_try_exists() { let _ = fs::try_exists("/a").await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_read_generic<T>() { let _ = fs::read("/a").await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_read_u8() { let _ = fs::File::open("/a").await.unwrap().read_u8().await; } //= Fs fs=read paths=/a
pub async fn tokio_fs_create_dir() { let _ = fs::create_dir("/a").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_create_dir_all() { let _ = fs::create_dir_all("/a").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_remove_dir() { let _ = fs::remove_dir("/a").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_remove_dir_all() { let _ = fs::remove_dir_all("/a").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_remove_file() { let _ = fs::remove_file("/a").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_create() { let _ = fs::File::create("/a").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_create_new() { let _ = fs::File::create_new("/a").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_write() { let _ = fs::write("/a", "").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_open() { let _ = fs::OpenOptions::new().write(true).open("/a").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_create_2() { let _ = fs::DirBuilder::new().create("/a").await; } //= Fs fs=write paths=/a
pub async fn tokio_fs_rename() { let _ = fs::rename("/a", "/b").await; } //= Fs fs=write paths=/a,/b
pub async fn tokio_fs_hard_link() { let _ = fs::hard_link("/a", "/b").await; } //= Fs fs=write paths=/a,/b
pub async fn tokio_fs_symlink() { let _ = fs::symlink("/a", "/b").await; } //= Fs fs=write paths=/a,/b
pub async fn tokio_fs_copy() { let _ = fs::copy("/a", "/b").await; } //= Fs paths=/a,/b
pub async fn tokio_fs_next_entry(mut d: fs::ReadDir) { let _ = d.next_entry().await; } //= Fs fs=read
pub async fn tokio_fs_metadata_2(mut f: fs::File) { let _ = f.metadata().await; } //= Fs fs=read
pub async fn tokio_fs_read_generic_2<T>(mut f: fs::File) { let _ = f.read(&mut []).await; } //= Fs fs=read
pub async fn tokio_fs_write_all(mut f: fs::File) { let _ = f.write_all(b"").await; } //= Fs fs=write
pub async fn tokio_fs_write_all_generic<T>(mut f: fs::File) { let _ = f.write_all(b"").await; } //= Fs fs=write
pub async fn tokio_fs_sync_all(mut f: fs::File) { let _ = f.sync_all().await; } //= Fs fs=write
pub async fn tokio_fs_set_len(mut f: fs::File) { let _ = f.set_len(0).await; } //= Fs fs=write
pub async fn tokio_fs_rewind(mut f: fs::File) { let _ = tokio::io::AsyncSeekExt::rewind(&mut f).await; } //= Fs
pub fn tokio_fs_read_2() { let _ = fs::File::options().read(true); } //= pure
pub fn tokio_fs_f(mut f: fs::File) { let _ = drop(f); } //= pure
pub async fn tokio_fs_write_u8() { let _ = AsyncWriteExt::write_u8(&mut Vec::new(), 1).await; } //= pure

pub async fn tokio_net_write_all() { let _ = net::TcpStream::connect("a.example:1").await.unwrap().write_all(b"").await; } //= Net hosts=a.example:1
pub async fn tokio_net_lookup_host() { let _ = net::lookup_host("a.example:1").await; } //= Net hosts=a.example:1
pub async fn tokio_net_send_to(u: net::UdpSocket) { let _ = u.send_to(b"", "a.example:1").await; } //= Net hosts=a.example:1
pub async fn tokio_net_connect(u: net::UdpSocket) { let _ = u.connect("a.example:1").await; } //= Net hosts=a.example:1
pub async fn tokio_net_read(mut s: net::TcpStream) { let _ = s.read(&mut []).await; } //= Net
pub async fn tokio_net_read_generic<T>(mut s: net::TcpStream) { let _ = s.read(&mut []).await; } //= Net
pub async fn tokio_net_read_u8_generic<T>(mut s: net::TcpStream) { let _ = tokio::io::BufReader::new(s).read_u8().await; } //= Net
pub async fn tokio_slice_read_u8_generic<T>(s: &[u8]) { let _ = tokio::io::BufReader::new(s).read_u8().await; } //= pure
pub async fn tokio_any_read_u8_generic(s: impl tokio::io::AsyncRead + Unpin) { let _ = tokio::io::BufReader::new(s).read_u8().await; } //= Unknown
pub fn tokio_net_try_write(mut s: net::TcpStream) { let _ = s.try_write(b""); } //= Net
pub async fn tokio_net_write_all_2(mut h: net::tcp::OwnedWriteHalf) { let _ = h.write_all(b"").await; } //= Net
pub async fn tokio_net_accept(l: net::TcpListener) { let _ = l.accept().await; } //= Net
pub async fn tokio_net_bind(a: std::net::SocketAddr) { let _ = net::TcpListener::bind(a).await; } //= Net
pub async fn tokio_net_recv_from(u: net::UdpSocket) { let _ = u.recv_from(&mut []).await; } //= Net
pub async fn tokio_net_connect_2(k: net::TcpSocket, a: std::net::SocketAddr) { let _ = k.connect(a).await; } //= Net
pub fn tokio_net_listen(k: net::TcpSocket) { let _ = k.listen(1); } //= Net
pub fn tokio_net_new_v4() { let _ = net::TcpSocket::new_v4(); } //= pure
pub fn tokio_net_peer_addr(mut s: net::TcpStream) { let _ = s.peer_addr(); } //= pure
pub fn tokio_net_into_split(mut s: net::TcpStream) { let _ = s.into_split(); } //= pure
pub async fn tokio_net_readable(mut s: net::TcpStream) { let _ = s.readable().await; } //= pure
pub fn tokio_net_from_std(z: std::net::TcpStream) { let _ = net::TcpStream::from_std(z); } //= pure

pub async fn tokio_unix_connect() { let _ = net::UnixStream::connect("/a").await; } //= Ipc
pub async fn tokio_unix_connect_generic<T>() { let _ = net::UnixStream::connect("/a").await; } //= Ipc
pub async fn tokio_unix_write_all(mut s: net::UnixStream) { let _ = s.write_all(b"").await; } //= Ipc
pub async fn tokio_unix_read_u8(mut h: net::unix::OwnedReadHalf) { let _ = h.read_u8().await; } //= Ipc
pub async fn tokio_unix_recv(d: net::UnixDatagram) { let _ = d.recv(&mut []).await; } //= Ipc
pub async fn tokio_unix_accept(l: net::UnixListener) { let _ = l.accept().await; } //= Ipc
pub fn tokio_unix_pipe() { let _ = net::unix::pipe::pipe(); } //= Ipc
pub async fn tokio_unix_write_u8(mut p: net::unix::pipe::Sender) { let _ = p.write_u8(1).await; } //= Ipc
pub fn tokio_unix_peer_addr(mut s: net::UnixStream) { let _ = s.peer_addr(); } //= pure

pub async fn tokio_process_output() { let _ = process::Command::new("ls").arg("a").output().await; } //= Exec cmds=ls
pub async fn tokio_process_wait(mut k: process::Child) { let _ = k.wait().await; } //= Exec
pub async fn tokio_process_kill(mut k: process::Child) { let _ = k.kill().await; } //= Exec
pub async fn tokio_process_write_u8(mut k: process::Child) { let _ = k.stdin.unwrap().write_u8(1).await; } //= Exec
pub fn tokio_process_arg(mut c: process::Command) { let _ = c.arg("a"); } //= pure
pub fn tokio_process_id(k: &process::Child) { let _ = k.id(); } //= pure
pub fn tokio_process_drop(k: process::Child) {} //= Exec
pub fn tokio_process_drop_pipe(k: process::ChildStdin) {} //= pure
pub async fn tokio_process_spawn() { let _ = process::Command::new("ls").kill_on_drop(true).spawn().unwrap().wait().await; } //= Exec cmds=ls

pub fn tokio_block_on() { let _ = tokio::runtime::Runtime::new().unwrap().block_on(async {}); } //= pure
pub async fn tokio_sleep() { let _ = tokio::time::sleep(Duration::ZERO).await; } //= pure
pub async fn tokio_ctrl_c() { let _ = tokio::signal::ctrl_c().await; } //= pure
pub async fn tokio_read_u8() { let _ = tokio::io::stdin().read_u8().await; } //= pure
pub async fn tokio_send(s: sync::mpsc::Sender<u8>) { let _ = s.send(1).await; } //= pure
pub fn tokio_now() { let _ = tokio::time::Instant::now(); } //= Clock
pub fn tokio_spawn() { let _ = tokio::spawn(async { std::env::args().len() }); } //= Env
pub fn tokio_spawn_blocking_generic<T>() { let _ = tokio::task::spawn_blocking(|| std::env::args().len()); } //= Env

pub fn rustix_open() { let _ = rustix::fs::open("/a", rustix::fs::OFlags::RDONLY, rustix::fs::Mode::empty()); } //= Fs paths=/a
pub fn rustix_stat() { let _ = rustix::fs::stat("/a"); } //= Fs fs=read paths=/a
pub fn rustix_stat_generic<T>() { let _ = rustix::fs::stat("/a"); } //= Fs fs=read paths=/a
pub fn rustix_unlink() { let _ = rustix::fs::unlink("/a"); } //= Fs fs=write paths=/a
pub fn rustix_rename() { let _ = rustix::fs::rename("/a", "/b"); } //= Fs fs=write paths=/a,/b
pub fn rustix_openat(f: &std::fs::File) { let _ = rustix::fs::openat(f, "a", rustix::fs::OFlags::RDONLY, rustix::fs::Mode::empty()); } //= Fs
pub fn rustix_syncfs(f: &std::fs::File) { let _ = rustix::fs::syncfs(f); } //= Fs
pub fn rustix_statat(f: &std::fs::File) { let _ = rustix::fs::statat(f, "a", rustix::fs::AtFlags::empty()); } //= Fs fs=read
pub fn rustix_fstat(f: &std::fs::File) { let _ = rustix::fs::fstat(f); } //= Fs fs=read
pub fn rustix_next(f: &std::fs::File) { let _ = rustix::fs::Dir::read_from(f).unwrap().next(); } //= Fs fs=read
pub fn rustix_mmap(f: &std::fs::File) { let _ = unsafe { rustix::mm::mmap(std::ptr::null_mut(), 1, rustix::mm::ProtFlags::READ, rustix::mm::MapFlags::SHARED, f, 0) }; } //= Fs fs=read
pub fn rustix_renameat(f: &std::fs::File) { let _ = rustix::fs::renameat(f, "a", f, "b"); } //= Fs fs=write
pub fn rustix_fsync(f: &std::fs::File) { let _ = rustix::fs::fsync(f); } //= Fs fs=write
pub fn rustix_chroot() { let _ = rustix::process::chroot("/a"); } //= Fs fs=write
pub fn rustix_connect(f: &std::fs::File, a: &std::net::SocketAddr) { let _ = rustix::net::connect(f, a); } //= Net
pub fn rustix_socket() { let _ = rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::STREAM, None); } //= Net
pub fn rustix_unix_address() { let _ = rustix::net::SocketAddrUnix::new("/a"); } //= Ipc
pub fn rustix_tell(f: &std::fs::File) { let _ = rustix::fs::tell(f); } //= Fs
pub fn rustix_listen(f: &std::fs::File) { let _ = rustix::net::listen(f, 1); } //= Net
pub fn rustix_pipe() { let _ = rustix::pipe::pipe(); } //= Ipc
pub fn rustix_test_kill_process(p: rustix::process::Pid) { let _ = rustix::process::test_kill_process(p); } //= Exec
pub fn rustix_uname() { let _ = rustix::system::uname(); } //= Env
pub fn rustix_clock_gettime() { let _ = rustix::time::clock_gettime(rustix::time::ClockId::Realtime); } //= Clock
pub fn rustix_getrandom() { let _ = rustix::rand::getrandom(&mut [0u8], rustix::rand::GetRandomFlags::empty()); } //= Rand
pub fn rustix_write(f: &std::fs::File) { let _ = rustix::io::write(f, b""); } //= Unknown
pub fn rustix_major() { let _ = rustix::fs::major(1); } //= pure
pub fn rustix_bits() { let _ = rustix::fs::OFlags::RDONLY.bits(); } //= pure
pub fn rustix_getsockname(f: &std::fs::File) { let _ = rustix::net::getsockname(f); } //= pure
pub fn rustix_tcgetwinsize(f: &std::fs::File) { let _ = rustix::termios::tcgetwinsize(f); } //= pure
pub fn rustix_getpid() { let _ = rustix::process::getpid(); } //= pure

pub fn nix_open() { let _ = nix::fcntl::open("/a", nix::fcntl::OFlag::O_RDONLY, nix::sys::stat::Mode::empty()); } //= Fs paths=/a
pub fn nix_stat() { let _ = nix::sys::stat::stat("/a"); } //= Fs fs=read paths=/a
pub fn nix_unlink() { let _ = nix::unistd::unlink("/a"); } //= Fs fs=write paths=/a
pub fn nix_read_events(i: nix::sys::inotify::Inotify) { let _ = i.read_events(); } //= Fs fs=read
pub fn nix_from_name() { let _ = nix::unistd::User::from_name("a"); } //= Fs fs=read
pub fn nix_execv() { let _ = nix::unistd::execv(c"/bin/ls", &[c"ls"]); } //= Exec
pub fn nix_fork() { let _ = unsafe { nix::unistd::fork() }; } //= Exec
pub fn nix_socket() { use nix::sys::socket::*; let _ = socket(AddressFamily::Inet, SockType::Stream, SockFlag::empty(), None); } //= Net
pub fn nix_unix_address() { let _ = nix::sys::socket::UnixAddr::new("/a"); } //= Ipc
pub fn nix_inet_address() { let _ = nix::sys::socket::SockaddrIn::new(0, 0, 0, 0, 1); } //= pure
pub fn nix_fcntl(f: &std::fs::File, a: nix::fcntl::FcntlArg<'_>) { let _ = nix::fcntl::fcntl(f, a); } //= Unknown
pub fn nix_pipe() { let _ = nix::unistd::pipe(); } //= Ipc
pub fn nix_gethostname() { let _ = nix::unistd::gethostname(); } //= Env
pub fn nix_write(e: nix::sys::eventfd::EventFd) { let _ = e.write(1); } //= pure
pub fn nix_getuid() { let _ = nix::unistd::getuid(); } //= pure

pub fn libc_open() { let _ = unsafe { libc::open(c"/a".as_ptr(), 0) }; } //= Fs paths=/a
pub fn libc_flock() { let _ = unsafe { libc::flock(0, 0) }; } //= Fs
pub fn libc_access() { let _ = unsafe { libc::access(c"/a".as_ptr(), 0) }; } //= Fs fs=read paths=/a
pub fn libc_lseek() { let _ = unsafe { libc::lseek(0, 0, 0) }; } //= Fs
pub fn libc_getpwuid() { let _ = unsafe { libc::getpwuid(0) }; } //= Fs fs=read
pub fn libc_unlink() { let _ = unsafe { libc::unlink(c"/a".as_ptr()) }; } //= Fs fs=write paths=/a
pub fn libc_rename() { let _ = unsafe { libc::rename(c"/a".as_ptr(), c"/b".as_ptr()) }; } //= Fs fs=write paths=/a,/b
pub fn libc_fsync() { let _ = unsafe { libc::fsync(0) }; } //= Fs fs=write
pub fn libc_socket() { let _ = unsafe { libc::socket(libc::AF_INET, 0, 0) }; } //= Net
pub fn libc_socket_unix() { let _ = unsafe { libc::socket(libc::AF_UNIX, 0, 0) }; } //= Ipc
pub fn libc_socket_raw() { let _ = unsafe { libc::socket(libc::AF_PACKET, 0, 0) }; } //= Net
pub fn libc_openat() { let _ = unsafe { libc::openat(0, 0 as _, 0) }; } //= Fs
pub fn libc_fstat() { let _ = unsafe { libc::fstat(0, 0 as _) }; } //= Fs fs=read
pub fn libc_listen() { let _ = unsafe { libc::listen(0, 0) }; } //= Net
pub fn libc_getaddrinfo() { let _ = unsafe { libc::getaddrinfo(0 as _, 0 as _, 0 as _, 0 as _) }; } //= Net
pub fn libc_pipe() { let _ = unsafe { libc::pipe(0 as _) }; } //= Ipc
pub fn libc_execv() { let _ = unsafe { libc::execv(0 as _, 0 as _) }; } //= Exec
pub fn libc_posix_spawn() { let _ = unsafe { libc::posix_spawn(0 as _, 0 as _, 0 as _, 0 as _, 0 as _, 0 as _) }; } //= Exec
pub fn libc_kill() { let _ = unsafe { libc::kill(1, 0) }; } //= Exec
pub fn libc_getenv() { let _ = unsafe { libc::getenv(0 as _) }; } //= Env
pub fn libc_time() { let _ = unsafe { libc::time(0 as _) }; } //= Clock
pub fn libc_getrandom() { let _ = unsafe { libc::getrandom(0 as _, 0, 0) }; } //= Rand
pub fn libc_syslog() { let _ = unsafe { libc::syslog(0, 0 as _) }; } //= Log
pub fn libc_malloc() { let _ = unsafe { libc::malloc(1) }; } //= pure
pub fn libc_ioctl() { let _ = unsafe { libc::ioctl(1, libc::TIOCGWINSZ, 0) }; } //= pure
pub fn libc_getpid() { let _ = unsafe { libc::getpid() }; } //= pure
pub fn libc_fcntl_lock() { let _ = unsafe { libc::fcntl(0, libc::F_SETLKW, 0) }; } //= Fs
pub fn libc_fcntl_flags() { let _ = unsafe { libc::fcntl(0, libc::F_GETFL) }; } //= pure
pub fn libc_fcntl_other() { let _ = unsafe { libc::fcntl(0, 999) }; } //= Unknown
pub fn libc_tee() { let _ = unsafe { libc::tee(0, 1, 1, 0) }; } //= Ipc
pub fn libc_posix_openpt() { let _ = unsafe { libc::posix_openpt(0) }; } //= Ipc
pub fn libc_sysinfo() { let _ = unsafe { libc::sysinfo(0 as _) }; } //= Env
pub fn libc_setsid() { let _ = unsafe { libc::setsid() }; } //= pure
pub fn libc_setreuid() { let _ = unsafe { libc::setreuid(0, 0) }; } //= pure
pub fn libc_memfd_create() { let _ = unsafe { libc::memfd_create(0 as _, 0) }; } //= pure
pub fn libc_timerfd_create() { let _ = unsafe { libc::timerfd_create(0, 0) }; } //= pure
pub fn libc_posix_fadvise() { let _ = unsafe { libc::posix_fadvise(0, 0, 0, 0) }; } //= pure
pub fn libc_spawnattr() { let _ = unsafe { libc::posix_spawnattr_init(0 as _) }; } //= pure
pub fn libc_pthread_self() { let _ = unsafe { libc::pthread_self() }; } //= pure
pub fn libc_sched_yield() { let _ = unsafe { libc::sched_yield() }; } //= pure
pub fn libc_splice(from: &std::fs::File, to: &std::io::PipeWriter) { use std::os::fd::AsRawFd; unsafe { libc::splice(from.as_raw_fd(), 0 as _, to.as_raw_fd(), 0 as _, 1, 0) }; } //= Fs Ipc
pub fn nix_splice(from: &std::process::ChildStdout, to: &std::net::TcpStream) { let _ = nix::fcntl::splice(from, None, to, None, 1, nix::fcntl::SpliceFFlags::empty()); } //= Exec Net
pub fn nix_sendfile(from: &std::fs::File, to: &std::net::TcpStream) { let _ = nix::sys::sendfile::sendfile(to, from, None, 1); } //= Fs Net
pub fn libc_sendfile() { let _ = unsafe { libc::sendfile(0, 1, 0 as _, 1) }; } //= Unknown
pub fn libc_write() { let _ = unsafe { libc::write(3, 0 as _, 0) }; } //= Unknown

pub fn mio_connect(a: std::net::SocketAddr) { let _ = mio::net::TcpStream::connect(a); } //= Net
pub fn mio_read(mut s: mio::net::TcpStream) { let _ = s.read(&mut []); } //= Net
pub fn mio_connect_2(u: mio::net::UdpSocket, a: std::net::SocketAddr) { let _ = u.connect(a); } //= Net
pub fn mio_send_to(u: mio::net::UdpSocket, a: std::net::SocketAddr) { let _ = u.send_to(b"", a); } //= Net
pub fn mio_recv(u: mio::net::UdpSocket) { let _ = u.recv(&mut []); } //= Net
pub fn mio_bind(a: std::net::SocketAddr) { let _ = mio::net::TcpListener::bind(a); } //= Net
pub fn mio_connect_3() { let _ = mio::net::UnixStream::connect("/a"); } //= Ipc
pub fn mio_read_2(mut x: mio::net::UnixStream) { let _ = x.read(&mut []); } //= Ipc
pub fn mio_new() { let _ = mio::unix::pipe::new(); } //= Ipc
pub fn mio_wake(w: mio::Waker) { let _ = w.wake(); } //= pure
pub fn mio_new_2() { let _ = mio::Poll::new(); } //= pure

pub fn socket2_new() { let _ = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None); } //= Net
pub fn socket2_connect(mut s: socket2::Socket, a: &socket2::SockAddr) { let _ = s.connect(a); } //= Net
pub fn socket2_send_to(mut s: socket2::Socket, a: &socket2::SockAddr) { let _ = s.send_to(b"", a); } //= Net
pub fn socket2_bind(mut s: socket2::Socket, a: &socket2::SockAddr) { let _ = s.bind(a); } //= Net
pub fn socket2_read(mut s: socket2::Socket) { let _ = s.read(&mut []); } //= Net
pub fn socket2_unix_address() { let _ = socket2::SockAddr::unix("/a"); } //= Ipc
pub fn socket2_inet_address(a: std::net::SocketAddr) { let _ = socket2::SockAddr::from(a); } //= pure
pub fn socket2_set_nonblocking(s: socket2::Socket) { let _ = s.set_nonblocking(true); } //= pure
pub fn socket2_set_reuse_address(mut s: socket2::Socket) { let _ = s.set_reuse_address(true); } //= pure

pub fn logs_info() { let _ = log::info!("a"); } //= Log
pub fn logs_info_generic<T>() { let _ = log::info!("a"); } //= Log
pub fn logs_log(r: &log::Record<'_>) { let _ = log::logger().log(r); } //= Log
pub fn logs_info_2() { let _ = tracing::info!("a"); } //= Log
pub fn logs_info_generic_2<T>() { let _ = tracing::info!("a"); } //= Log
pub fn logs_info_span() { let _ = tracing::info_span!("a"); } //= Log
pub fn logs_enter(s: tracing::Span) { let _ = s.enter(); } //= Log
pub fn logs_event(d: &tracing::Dispatch, e: &tracing::Event<'_>) { let _ = d.event(e); } //= Log
pub fn logs_info_3() { let _ = log::info!("{}", std::env::args().len()); } //= Log Env
pub fn logs_max_level() { let _ = log::max_level(); } //= pure
pub fn logs_none() { let _ = tracing::Span::none(); } //= pure

pub fn random_rng() { let _ = rand::rng(); } //= Rand
pub fn random_random() { let _ = rand::random::<u8>(); } //= Rand
pub fn random_random_range(mut t: rand::rngs::ThreadRng) { let _ = t.random_range(0..9); } //= Rand
pub fn random_random_generic<T>(mut t: rand::rngs::ThreadRng) { let _ = t.random::<u8>(); } //= Rand
pub fn random_make_rng() { let _ = rand::make_rng::<rand::rngs::StdRng>(); } //= Rand
pub fn random_fill() { let _ = getrandom::fill(&mut []); } //= Rand
pub fn random_u8() { let _ = fastrand::u8(..); } //= Rand
pub fn random_new() { let _ = fastrand::Rng::new(); } //= Rand
pub fn random_default() { let _ = fastrand::Rng::default(); } //= Rand
pub fn random_random_2() { let _ = rand::rngs::StdRng::seed_from_u64(1).random::<u8>(); } //= pure
pub fn random_u64() { let _ = fastrand::Rng::with_seed(1).u64(..9); } //= pure
pub fn random_raw_os_error(e: getrandom::Error) { let _ = e.raw_os_error(); } //= pure

pub fn locks_is_some(m: parking_lot::Mutex<u8>) { let _ = m.try_lock_for(Duration::ZERO).is_some(); } //= pure
pub fn locks_send(s: crossbeam_channel::Sender<u8>) { let _ = s.send(1); } //= pure
pub fn locks_recv_timeout(r: crossbeam_channel::Receiver<u8>) { let _ = r.recv_timeout(Duration::ZERO); } //= pure
pub fn locks_get_or_init(c: once_cell::sync::OnceCell<u8>) { let _ = c.get_or_init(|| 1); } //= pure
pub fn locks_new() { let _ = *once_cell::sync::Lazy::new(|| 1); } //= pure
pub fn locks_get_or_init_2(c: once_cell::sync::OnceCell<u8>) { let _ = c.get_or_init(|| std::env::args().len() as u8); } //= Env

pub fn rusqlite_execute(mut c: rusqlite::Connection) { let _ = c.execute("DELETE FROM users", []); } //= Db tables=users
pub fn rusqlite_execute_generic<T>(mut c: rusqlite::Connection) { let _ = c.execute("DELETE FROM users", []); } //= Db tables=users
pub fn rusqlite_next(mut c: rusqlite::Connection) { let _ = c.prepare("SELECT a FROM users").unwrap().query_map([], |row| row.get::<_, u8>(0)).unwrap().next(); } //= Db tables=users
pub fn rusqlite_open() { let _ = rusqlite::Connection::open("/a"); } //= Db
pub fn rusqlite_commit(mut c: rusqlite::Connection) { let _ = c.transaction().unwrap().commit(); } //= Db
pub fn rusqlite_cache_flush(mut c: rusqlite::Connection) { let _ = c.cache_flush(); } //= Db
pub fn rusqlite_query_row(mut c: rusqlite::Connection) { let _ = c.query_row("SELECT 1", [], |_| Ok(std::env::args().len())); } //= Db Env
pub fn rusqlite_last_insert_rowid(mut c: rusqlite::Connection) { let _ = c.last_insert_rowid(); } //= pure
pub fn rusqlite_get(r: &rusqlite::Row<'_>) { let _ = r.get::<_, u8>(0); } //= pure
pub fn rusqlite_drop_transaction(t: rusqlite::Transaction<'_>) {} //= Db
pub fn rusqlite_drop_savepoint(s: rusqlite::Savepoint<'_>) {} //= Db
pub fn rusqlite_drop_blob(b: rusqlite::blob::Blob<'_>) {} //= Db
pub fn rusqlite_step() { let _ = unsafe { rusqlite::ffi::sqlite3_step(0 as _) }; } //= Db
pub fn rusqlite_drop_connection(c: rusqlite::Connection) {} //= pure
pub fn rusqlite_drop_statement(s: rusqlite::Statement<'_>, c: rusqlite::CachedStatement<'_>, r: rusqlite::Rows<'_>) {} //= pure
pub fn rusqlite_column_count(s: &rusqlite::Statement<'_>) { let _ = s.column_count(); } //= pure
