//! Quicker routines in place of those that the compiler calls for `f32`, since the chip has no FPU.
//!
//! The boot ROM's are quick too, but do not give the same bits as other machines. These do.

mod common;

unsafe extern "C" {
    safe fn __mulsf3(a: u32, b: u32) -> u32;
    safe fn __addsf3(a: u32, b: u32) -> u32;
}

macro_rules! routines {
    ($($name:ident($($argument:ident),*) = $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        #[inline(never)]
        extern "C" fn $name($($argument: u32),*) -> u32 {
            $body
        }
    )*};
}

routines! {
    __aeabi_fmul(a, b) = common::multiply(a, b).unwrap_or_else(|| __mulsf3(a, b));
    __aeabi_fadd(a, b) = common::add(a, b).unwrap_or_else(|| __addsf3(a, b));
    __aeabi_fsub(a, b) = __aeabi_fadd(a, b ^ 1 << 31);
    __aeabi_i2f(a) = common::from_integer(a as i32);
    __aeabi_fcmpeq(a, b) = matches!(common::ranks(a, b), Some((a, b)) if a == b).into();
    __aeabi_fcmplt(a, b) = matches!(common::ranks(a, b), Some((a, b)) if a < b).into();
    __aeabi_fcmple(a, b) = matches!(common::ranks(a, b), Some((a, b)) if a <= b).into();
    __aeabi_fcmpgt(a, b) = matches!(common::ranks(a, b), Some((a, b)) if a > b).into();
    __aeabi_fcmpge(a, b) = matches!(common::ranks(a, b), Some((a, b)) if a >= b).into();
    __aeabi_fcmpun(a, b) = common::ranks(a, b).is_none().into();
}
