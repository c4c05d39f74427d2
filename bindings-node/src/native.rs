//! The napi wrapper. A call takes only numbers: passing an object makes it several times as dear.

use std::cell::RefCell;

use napi::bindgen_prelude::{External, Float64Array};
use napi_derive::napi;

use crate::Unit;

thread_local! {
    static UNITS: RefCell<Vec<Option<Unit>>> = const { RefCell::new(Vec::new()) };
}

/// Owns a unit and its memory, and frees both when JavaScript collects it.
pub struct Owner {
    handle: usize,
    _memory: Float64Array,
}

impl Drop for Owner {
    fn drop(&mut self) {
        // As a thread ends, its units may be gone already.
        UNITS.try_with(|units| units.borrow_mut()[self.handle] = None).ok();
    }
}

/// Makes a unit in `memory`, and leaves its handle in the first number there.
#[napi(catch_unwind)]
pub fn open(mut memory: Float64Array) -> napi::Result<External<Owner>> {
    // SAFETY: the owner holds the array for as long as the unit lives, and the TypeScript never lets
    // its buffer out, so nobody can detach it. JavaScript touches it only between calls.
    let words =
        unsafe { std::slice::from_raw_parts_mut(memory.as_mut().as_mut_ptr().cast::<u64>(), memory.len()) };
    let origin = words.as_ptr() as usize;
    let mut unit =
        Unit::new(words, origin).ok_or_else(|| napi::Error::from_reason("the memory is too small"))?;
    UNITS.with_borrow_mut(|units| {
        let handle = units.iter().position(Option::is_none).unwrap_or(units.len());
        units.resize_with(units.len().max(handle + 1), || None);
        unit.io.give(&[handle as f64]);
        units[handle] = Some(unit);
        Ok(External::new(Owner { handle, _memory: memory }))
    })
}

#[napi(catch_unwind)]
pub fn call(handle: u32, call: u32, a: f64, b: f64, c: f64) -> f64 {
    UNITS.with_borrow_mut(|units| {
        units[handle as usize].as_mut().expect("its owner is alive").call(call, [a, b, c])
    })
}
