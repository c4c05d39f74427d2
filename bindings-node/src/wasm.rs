//! The wasm wrapper. Each WebAssembly instance holds one of ours, so an engine's memory never grows
//! once it is built, and is freed whole.

use alloc::boxed::Box;
use core::ptr::NonNull;

use crate::instance::Instance;
use crate::io::Io;

#[cfg(feature = "full")]
type Allocator = rlsf::GlobalTlsf;
/// It cannot grow an allocation in place, which only a recording needs.
#[cfg(not(feature = "full"))]
type Allocator = rlsf::SmallGlobalTlsf;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new();

/// Traps, which `ts/core/instance.ts` turns into a `ForetickError`.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

/// Memory for both languages. It lasts as long as the WebAssembly instance.
#[unsafe(no_mangle)]
extern "C" fn allocate(bytes: usize) -> *mut u64 {
    Box::into_raw(bytemuck::zeroed_slice_box::<u64>(bytes.div_ceil(8))).cast()
}

#[unsafe(no_mangle)]
extern "C" fn open(io: NonNull<[u64; Io::WORDS]>) -> Box<Instance> {
    Box::new(Instance::new(io))
}

#[unsafe(no_mangle)]
extern "C" fn share(instance: &mut Instance, tables: NonNull<i32>, len: usize) {
    instance.share(NonNull::slice_from_raw_parts(tables, len));
}

#[unsafe(no_mangle)]
extern "C" fn call(instance: &mut Instance, call: u32, a: f64, b: f64, c: f64) -> f64 {
    // SAFETY: `ts/core/instance.ts` gave it memory from `allocate`, and makes no call after a trap. The
    // module imports nothing, so no JavaScript runs until we return.
    unsafe { instance.call(call, [a, b, c]) }
}
