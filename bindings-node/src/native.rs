//! The napi wrapper. Free functions, because a class's methods cost ten times as much to call.

use napi::bindgen_prelude::{External, Float64Array};
use napi_derive::napi;

use crate::Unit;

pub struct Native {
    unit: Unit,
    /// Keeps the unit's memory alive, and is dropped after it.
    _memory: Float64Array,
}

#[napi(catch_unwind)]
pub fn open(mut memory: Float64Array) -> napi::Result<External<Native>> {
    // SAFETY: the array is held for as long as the unit, and the TypeScript never lets its buffer
    // out, so nobody can detach it. JavaScript touches it only between calls.
    let words =
        unsafe { core::slice::from_raw_parts_mut(memory.as_mut().as_mut_ptr().cast::<u64>(), memory.len()) };
    let origin = words.as_ptr() as usize;
    let unit = Unit::new(words, origin).ok_or_else(|| napi::Error::from_reason("the memory is too small"))?;
    Ok(External::new(Native { unit, _memory: memory }))
}

#[napi(catch_unwind)]
pub fn call(native: &mut External<Native>, call: u32, a: f64, b: f64, c: f64) -> f64 {
    native.unit.call(call, [a, b, c])
}
