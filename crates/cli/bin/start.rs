//! A quicker start for the programs that hooks run, on Linux with glibc.
//!
//! Before it calls `main`, Rust's runtime reads `/proc/self/maps` and sets up a second stack, only
//! so that it can word a stack overflow. That costs a fifth of a whole call of ours. So each program
//! turns the runtime off with `no_main`, and this module does the two things of it that we rely on.
//! With glibc, `std::env::args` works without the runtime.
#![cfg(all(target_os = "linux", target_env = "gnu"))]
#![expect(unsafe_code, reason = "this is the program's entry point, as the C library calls it")]

use std::ffi::c_int;
use std::process::ExitCode;

// The unwinder is linked in, since loading its shared twin, `libgcc_s`, slows every start.
#[cfg(not(target_feature = "crt-static"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

#[unsafe(export_name = "main")]
extern "C" fn start() -> c_int {
    fill_closed_streams();
    // A write to a closed pipe should be an error that we can handle, and not a death.
    // SAFETY: no other thread runs yet, and no handler is installed.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };

    // An `ExitCode` does not give its number.
    let exit = crate::main();
    (0..=u8::MAX).find(|&number| ExitCode::from(number) == exit).unwrap_or(3).into()
}

/// If stdout were closed, the first file that we opened would take its number and get our output.
fn fill_closed_streams() {
    for stream in [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO] {
        // SAFETY: the first call only asks, and the second is given a string that ends in a NUL.
        // It takes the lowest free number, which is `stream`.
        let is_open = unsafe {
            libc::fcntl(stream, libc::F_GETFD) != -1
                || std::io::Error::last_os_error().raw_os_error() != Some(libc::EBADF)
                || libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) == stream
        };
        if !is_open {
            std::process::abort();
        }
    }
}
