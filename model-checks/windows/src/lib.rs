//! Checked with `--target x86_64-pc-windows-msvc`.
#![allow(unused, deprecated)]
use std::mem::zeroed;
use std::os::windows::fs::*;
use windows_sys::Win32::{Foundation::*, Networking::WinSock::*, Security::Cryptography::*, Storage::FileSystem::*};
use windows_sys::Win32::System::{DataExchange::*, Diagnostics::Debug::*, Environment::*, Memory::*, Pipes::*, SystemInformation::*, Threading::*};

pub fn api_createfilew() { let _ = unsafe { CreateFileW(zeroed(), zeroed(), zeroed(), zeroed(), zeroed(), zeroed(), zeroed()) }; } //= Fs
pub fn api_getfileattributesw() { let _ = unsafe { GetFileAttributesW(zeroed()) }; } //= Fs fs=read
pub fn api_deletefilew() { let _ = unsafe { DeleteFileW(zeroed()) }; } //= Fs fs=write
pub fn api_wsasocketw() { let _ = unsafe { WSASocketW(zeroed(), zeroed(), zeroed(), zeroed(), zeroed(), zeroed()) }; } //= Net
pub fn api_connect() { let _ = unsafe { connect(zeroed(), zeroed(), zeroed()) }; } //= Net
pub fn api_createpipe() { let _ = unsafe { CreatePipe(zeroed(), zeroed(), zeroed(), zeroed()) }; } //= Ipc
pub fn api_terminateprocess() { let _ = unsafe { TerminateProcess(zeroed(), zeroed()) }; } //= Exec
pub fn api_getenvironmentvariablew() { let _ = unsafe { GetEnvironmentVariableW(zeroed(), zeroed(), zeroed()) }; } //= Env
pub fn api_gettickcount64() { let _ = unsafe { GetTickCount64() }; } //= Clock
pub fn api_processprng() { let _ = unsafe { ProcessPrng(zeroed(), zeroed()) }; } //= Rand
pub fn api_outputdebugstringw() { let _ = unsafe { OutputDebugStringW(zeroed()) }; } //= Log
pub fn api_getclipboarddata() { let _ = unsafe { GetClipboardData(zeroed()) }; } //= Clipboard
pub fn api_getprocessheap() { let _ = unsafe { GetProcessHeap() }; } //= pure
pub fn api_closehandle() { let _ = unsafe { CloseHandle(zeroed()) }; } //= pure
pub fn api_writefile() { let _ = unsafe { WriteFile(zeroed(), zeroed(), zeroed(), zeroed(), zeroed()) }; } //= Unknown

pub fn std_symlink_file() { let _ = symlink_file("/a", "/b"); } //= Fs fs=write paths=/a,/b
pub fn std_symlink_dir() { let _ = symlink_dir("/a", "/b"); } //= Fs fs=write paths=/a,/b
pub fn std_seek_read(f: std::fs::File) { let _ = f.seek_read(&mut [], 0); } //= Fs fs=read
pub fn std_seek_write(f: std::fs::File) { let _ = f.seek_write(b"", 0); } //= Fs fs=write
pub fn std_share_mode() { let _ = std::fs::File::options().share_mode(0); } //= pure
pub fn std_raw_arg(mut c: std::process::Command) { let _ = std::os::windows::process::CommandExt::raw_arg(&mut c, "a"); } //= pure
