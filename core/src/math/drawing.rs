//! Functions that only the picture depends on, and that may therefore be approximate.

#[cfg(feature = "micromath")]
pub(super) fn sin_cos(radians: f32) -> (f32, f32) {
    // The approximation's error is absolute, which would swamp a small turn.
    if radians.abs() < 0.1 {
        (radians, 1.0 - radians * radians / 2.0)
    } else {
        micromath::F32Ext::sin_cos(radians)
    }
}

#[cfg(feature = "micromath")]
pub(super) fn atan2(y: f32, x: f32) -> f32 {
    micromath::F32Ext::atan2(y, x)
}

#[cfg(not(feature = "micromath"))]
pub(super) fn sin_cos(radians: f32) -> (f32, f32) {
    (libm::sinf(radians), libm::cosf(radians))
}

#[cfg(not(feature = "micromath"))]
pub(super) use libm::atan2f as atan2;

/// What is left of 1 after an exponential decay by `exponent`. micromath's is slower than libm's.
pub(crate) fn share_left(exponent: f32) -> f32 {
    if exponent > 0.0 {
        libm::expf(-exponent)
    } else {
        1.0
    }
}
