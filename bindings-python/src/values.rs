//! Values that are more than plain numbers, to and from their cells.

use foretick::{Curve, RootMotion, Vec3, raw};
use pyo3::prelude::*;

use crate::convert::{row, words};

#[pyfunction]
pub fn pack_bytes(bytes: &[u8], cells: usize) -> Vec<u8> {
    let mut words = vec![0; cells];
    raw::pack_bytes(bytes, &mut words);
    row(&words)
}

#[pyfunction]
pub fn unpack_bytes(cells: &[u8]) -> Vec<u8> {
    raw::unpack_bytes(&words(cells), &mut vec![0; cells.len()]).to_vec()
}

/// The curve, ticks, heading and scale.
type MotionState = (Option<u8>, u16, f32, f32);

fn motion_of(state: MotionState) -> RootMotion {
    let mut it = RootMotion::default();
    (it.curve, it.ticks, it.heading, it.scale) = state;
    it
}

fn state_of(it: RootMotion) -> MotionState {
    (it.curve, it.ticks, it.heading, it.scale)
}

#[pyfunction]
pub fn pack_motion(state: MotionState) -> Vec<u8> {
    row(&raw::pack_motion(motion_of(state)))
}

#[pyfunction]
pub fn unpack_motion(cells: &[u8]) -> MotionState {
    state_of(raw::unpack_motion(&words(cells)))
}

#[pyfunction]
pub fn advance_motion(
    state: MotionState,
    curves: Vec<(f32, Vec<[f32; 3]>)>,
    dt: f32,
) -> (MotionState, [f32; 3]) {
    let points: Vec<Vec<Vec3>> = curves
        .iter()
        .map(|(_, all)| all.iter().map(|&it| it.into()).collect())
        .collect();
    let curves: Vec<_> = curves
        .iter()
        .zip(&points)
        .map(|((duration, _), all)| Curve::new(*duration, all))
        .collect();
    let mut motion = motion_of(state);
    let moved = motion.advance(&curves, dt);
    (state_of(motion), moved.into())
}
