//! Values that are more than plain numbers, to and from the words in `io`'s row.

use foretick::{Curve, Error, RootMotion, Vec3, raw};

use crate::context::{Arguments, Context, Outcome};

pub fn pack_bytes(cx: &mut Context, [len, cells, _]: Arguments) -> Outcome {
    raw::pack_bytes(
        &cx.io.bytes[..len as usize],
        &mut cx.io.row[..cells as usize],
    );
    Ok(0.0)
}

/// Returns their length.
pub fn unpack_bytes(cx: &mut Context, [cells, ..]: Arguments) -> Outcome {
    Ok(raw::unpack_bytes(&cx.io.row[..cells as usize], cx.io.bytes).len() as f64)
}

/// The first four numbers are a motion: its curve or -1, its ticks, its heading and its scale.
fn given_motion(numbers: &[f64]) -> RootMotion {
    let mut motion = RootMotion::start(numbers[0] as u8, numbers[2] as f32, numbers[3] as f32);
    motion.curve = motion.curve.filter(|_| numbers[0] >= 0.0);
    motion.ticks = numbers[1] as u16;
    motion
}

fn motion_numbers(motion: RootMotion) -> [f64; 4] {
    [
        motion.curve.map_or(-1.0, f64::from),
        motion.ticks.into(),
        motion.heading.into(),
        motion.scale.into(),
    ]
}

pub fn pack_motion(cx: &mut Context, _: Arguments) -> Outcome {
    cx.io.row[..4].copy_from_slice(&raw::pack_motion(given_motion(cx.io.numbers)));
    Ok(0.0)
}

pub fn unpack_motion(cx: &mut Context, _: Arguments) -> Outcome {
    cx.io.give(&motion_numbers(raw::unpack_motion(cx.io.row)));
    Ok(0.0)
}

/// Plays a tick of a motion on curve 0, whose points follow it. Gives the motion, and then its
/// displacement.
pub fn advance_motion(cx: &mut Context, [dt, duration, count]: Arguments) -> Outcome {
    let mut points = [Vec3::ZERO; 256];
    let points = points.get_mut(..count as usize).ok_or(Error::Setting {
        name: "a curve",
        expected: "at most 256 points",
    })?;
    for (point, axes) in points.iter_mut().zip(cx.io.numbers[4..].chunks(3)) {
        *point = Vec3::new(axes[0] as f32, axes[1] as f32, axes[2] as f32);
    }
    let mut motion = given_motion(cx.io.numbers);
    let moved = motion.advance(&[Curve::new(duration as f32, points)], dt as f32);
    cx.io.give(&motion_numbers(motion));
    cx.io.numbers[4..7].copy_from_slice(&[moved.x.into(), moved.y.into(), moved.z.into()]);
    Ok(0.0)
}
