//! The wasm wrapper. Each instance holds one unit, so an engine's memory never grows once it is
//! built, and is freed whole with the instance.

use alloc::boxed::Box;
use alloc::vec;

use crate::Unit;

#[cfg(feature = "full")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

/// Without the parts, an instance allocates only while it is built, so nothing need ever be freed.
#[cfg(not(feature = "full"))]
mod bump {
    use core::alloc::{GlobalAlloc, Layout};
    use core::arch::wasm32::{memory_grow, memory_size};
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    const PAGE: usize = 65_536;

    struct Bump(AtomicUsize);

    #[global_allocator]
    static ALLOCATOR: Bump = Bump(AtomicUsize::new(0));

    // SAFETY: it hands out each address once, from pages that it added itself. There is one thread.
    unsafe impl GlobalAlloc for Bump {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            let (next, pages) = (self.0.load(Relaxed), memory_size(0));
            let start = if next == 0 { pages * PAGE } else { next }.next_multiple_of(layout.align());
            match start.checked_add(layout.size()) {
                Some(end) if memory_grow(0, end.div_ceil(PAGE).saturating_sub(pages)) != usize::MAX => {
                    self.0.store(end, Relaxed);
                    start as *mut u8
                }
                _ => core::ptr::null_mut(),
            }
        }

        unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    if cfg!(feature = "full") {
        core::arch::wasm32::unreachable()
    }
    // SAFETY: the core does not panic on any input. Saying so drops every bounds check, 4 KB of
    // the download. If it were wrong, the harm stays within this instance, which imports nothing.
    unsafe { core::hint::unreachable_unchecked() }
}

#[unsafe(no_mangle)]
extern "C" fn open(words: usize) -> Option<Box<Unit>> {
    Unit::new(vec![0; words].leak(), 0).map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn call(unit: &mut Unit, call: u32, a: f64, b: f64, c: f64) -> f64 {
    unit.call(call, [a, b, c])
}
