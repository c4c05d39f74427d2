//! The napi wrapper. A call takes only numbers: passing an object makes it several times as dear.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use napi::bindgen_prelude::{External, Float64Array, Int32Array};
use napi_derive::napi;

use crate::instance::Instance;
use crate::io::Io;

/// An instance, with the arrays that its pointers lead to. They cannot be collected while they are here.
struct Opened {
    instance: Instance,
    _io: Float64Array,
    _tables: Option<Int32Array>,
}

thread_local! {
    static INSTANCES: RefCell<Vec<Option<Box<Opened>>>> = const { RefCell::new(Vec::new()) };
}

/// Frees an instance when it is closed, or when JavaScript collects it.
pub struct Owner(Cell<Option<usize>>);

impl Owner {
    fn free(&self) {
        if let Some(handle) = self.0.take() {
            // As a thread ends, its instances may be gone already.
            INSTANCES.try_with(|instances| instances.borrow_mut()[handle] = None).ok();
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.free();
    }
}

/// The collector tells of what it has taken only once the event loop turns.
#[napi(catch_unwind)]
pub fn close(owner: &External<Owner>) {
    owner.free();
}

/// Makes an instance with `io` as its memory, and leaves its handle in the first number there.
#[napi(catch_unwind)]
pub fn open(mut io: Float64Array) -> napi::Result<External<Owner>> {
    // SAFETY: no JavaScript runs during this call, and only a pointer outlives it.
    let numbers: &mut [f64; Io::WORDS] = unsafe { io.as_mut() }
        .try_into()
        .map_err(|_| napi::Error::from_reason("the memory has the wrong size"))?;
    let handle = INSTANCES
        .with_borrow(|instances| instances.iter().position(Option::is_none).unwrap_or(instances.len()));
    numbers[0] = handle as f64;
    let instance = Instance::new(NonNull::from(numbers).cast());
    INSTANCES.with_borrow_mut(|instances| {
        instances.resize_with(instances.len().max(handle + 1), || None);
        instances[handle] = Some(Box::new(Opened { instance, _io: io, _tables: None }));
    });
    Ok(External::new(Owner(Cell::new(Some(handle)))))
}

/// Gives a built engine the memory for its tables. While the result lives, the collector counts `bytes` for the rest.
#[napi(catch_unwind)]
pub fn share(handle: u32, mut tables: Int32Array, bytes: u32) -> External<()> {
    // SAFETY: as in `open`.
    let memory = NonNull::from(unsafe { tables.as_mut() });
    with(handle, |opened| {
        opened.instance.share(memory);
        opened._tables = Some(tables);
    });
    External::new_with_size_hint((), bytes as usize)
}

#[napi(catch_unwind)]
pub fn call(handle: u32, call: u32, a: f64, b: f64, c: f64) -> f64 {
    // SAFETY: the arrays are held beside the instance, so their memory stays where it is unless it is detached.
    // The one caller, in `ts/node.ts`, checks that neither is just before each call, and makes none after a
    // panic. An array that is not detached belongs to this thread, on which no JavaScript runs until we return.
    with(handle, |opened| unsafe { opened.instance.call(call, [a, b, c]) })
}

fn with<T>(handle: u32, then: impl FnOnce(&mut Opened) -> T) -> T {
    INSTANCES
        .with_borrow_mut(|instances| then(instances[handle as usize].as_mut().expect("its owner is alive")))
}
