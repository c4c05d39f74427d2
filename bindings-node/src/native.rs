//! The napi wrapper. A call's numbers go through shared memory, since each argument would cost as
//! much as the call.

use std::cell::{Cell, RefCell};
use std::panic::catch_unwind;
use std::ptr::{NonNull, null_mut};

use napi::bindgen_prelude::{External, Float64Array, FromNapiValue, Function, Int32Array};
use napi::{Env, sys};
use napi_derive::napi;

use crate::instance::Instance;
use crate::io::Io;

/// An instance, with the arrays that its pointers lead to. They cannot be collected while they are
/// here.
struct Opened {
    instance: Instance,
    /// A call's number and arguments, and then in the first place its result.
    request: NonNull<[f64; 4]>,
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
            INSTANCES
                .try_with(|instances| instances.borrow_mut()[handle] = None)
                .ok();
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

/// Makes an instance with `io` as its memory, which ends with a request, and leaves its handle in
/// the first number there.
#[napi(catch_unwind)]
pub fn open(mut io: Float64Array) -> napi::Result<External<Owner>> {
    // SAFETY: no JavaScript runs during this call, and only a pointer outlives it.
    let (numbers, request) = unsafe { io.as_mut() }
        .split_first_chunk_mut::<{ Io::WORDS }>()
        .and_then(|(numbers, rest)| Some((numbers, NonNull::from(rest.first_chunk_mut()?))))
        .ok_or_else(|| napi::Error::from_reason("the memory is too small"))?;
    let handle = INSTANCES.with_borrow(|instances| {
        instances
            .iter()
            .position(Option::is_none)
            .unwrap_or(instances.len())
    });
    numbers[0] = handle as f64;
    let instance = Instance::new(NonNull::from(numbers).cast());
    INSTANCES.with_borrow_mut(|instances| {
        instances.resize_with(instances.len().max(handle + 1), || None);
        instances[handle] = Some(Box::new(Opened {
            instance,
            request,
            _io: io,
            _tables: None,
        }));
    });
    Ok(External::new(Owner(Cell::new(Some(handle)))))
}

/// Gives a built engine the memory for its tables. While the result lives, the collector counts
/// `bytes` for the rest.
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

/// Gives the function that answers an instance's request. `#[napi]` would make it twice as dear to
/// call.
#[napi(catch_unwind)]
pub fn caller(env: &Env) -> napi::Result<Function<'_, u32, ()>> {
    env.create_function("call", call)
}

unsafe extern "C" fn call(env: sys::napi_env, info: sys::napi_callback_info) -> sys::napi_value {
    let mut count = 1;
    let mut argument = null_mut();
    // SAFETY: Node gives a valid `env` and `info`, and there is room for the one argument.
    let handle = unsafe {
        sys::napi_get_cb_info(env, info, &mut count, &mut argument, null_mut(), null_mut());
        u32::from_napi_value(env, argument)
    };
    // SAFETY: the arrays are held beside the instance, so their memory stays where it is unless it
    // is detached. The one caller, in `ts/node.ts`, checks that neither is just before each call,
    // and makes none after a panic. An array that is not detached belongs to this thread, on which
    // no JavaScript runs until we return.
    let answer = |opened: &mut Opened| unsafe {
        let [call, arguments @ ..] = opened.request.as_mut();
        *call = opened.instance.call(*call as u32, *arguments);
    };
    let outcome = handle.and_then(|handle| {
        catch_unwind(|| with(handle, answer)).map_err(|_| napi::Error::from_reason("it panicked"))
    });
    if let Err(error) = outcome {
        Env::from_raw(env).throw(error).ok();
    }
    null_mut()
}

fn with<T>(handle: u32, then: impl FnOnce(&mut Opened) -> T) -> T {
    INSTANCES.with_borrow_mut(|instances| {
        then(
            instances[handle as usize]
                .as_mut()
                .expect("its owner is alive"),
        )
    })
}
