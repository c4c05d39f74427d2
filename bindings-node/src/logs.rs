//! Keeps the core's log lines until JavaScript takes them, since none of its code may run inside a
//! call.

use core::cell::RefCell;
use core::fmt::Write;

use crate::context::{Arguments, Context, Outcome};

/// Each line is its level, a space and its text. One that finds no room is dropped.
type Lines = RefCell<heapless::String<32_768>>;

#[cfg(not(target_arch = "wasm32"))]
fn with_lines<T>(then: impl FnOnce(&Lines) -> T) -> T {
    thread_local!(static LINES: Lines = const { RefCell::new(heapless::String::new()) });
    LINES.with(then)
}

#[cfg(target_arch = "wasm32")]
fn with_lines<T>(then: impl FnOnce(&Lines) -> T) -> T {
    struct OneThread(Lines);
    // SAFETY: this target is built without threads.
    unsafe impl Sync for OneThread {}
    static LINES: OneThread = OneThread(RefCell::new(heapless::String::new()));
    then(&LINES.0)
}

struct Keeper;

impl log::Log for Keeper {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        with_lines(|lines| {
            let mut lines = lines.borrow_mut();
            let before = lines.len();
            if writeln!(lines, "{} {}", record.level(), record.args()).is_err() {
                lines.truncate(before);
            }
        });
    }

    fn flush(&self) {}
}

/// Gives the lines since the last such call, and returns their length. The first call switches them
/// on.
pub fn take_logs(cx: &mut Context, _: Arguments) -> Outcome {
    if log::set_logger(&Keeper).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
    }
    with_lines(|lines| {
        let len = cx.io.text(&lines.borrow());
        lines.borrow_mut().clear();
        Ok(len)
    })
}
