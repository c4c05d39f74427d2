#![cfg(target_arch = "wasm32")]
#![no_std]

#[unsafe(no_mangle)]
pub extern "C" fn self_test() -> u32 {
    let mut memory = arena_rules::LocalMemory::EMPTY;
    arena_rules::self_test(&mut memory, &mut [0; _], || {}).unwrap()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}
