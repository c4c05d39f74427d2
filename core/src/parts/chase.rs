use crate::math::{Blendable, Vector, share_left};
use crate::time::{MILLISECOND, Micros, seconds};

/// The usual speed at which to chase one's own player.
pub const OWN_SPEED: f32 = 10.0;
/// The usual speed at which to chase other players.
pub const REMOTE_SPEED: f32 = 5.0;
/// What [`lead`] assumes while no round trip is known.
pub const DEFAULT_RTT: Micros = 50 * MILLISECOND;

/// Nearer than this counts as there: a tenth of a millimetre, or 0.006°.
const TINY: f32 = 1e-4;

/// Moves by `clamp(dt × speed, 0, 1)` of what remains, like Unreal's `VInterpTo` and `QInterpTo`.
///
/// A speed of zero or less, or a tiny distance, gives the target. The path depends on the frame
/// rate; [`chase`]'s does not.
///
/// ```
/// use foretick::parts::interp_to;
///
/// assert_eq!(interp_to(0.0, 8.0, 0.025, 10.0), 2.0);
/// assert_eq!(interp_to(0.0, 8.0, 0.025, 0.0), 8.0);
/// ```
pub fn interp_to<T: Blendable>(current: T, target: T, dt: f32, speed: f32) -> T {
    approach(
        current,
        target,
        speed,
        if dt * speed > 0.0 {
            (dt * speed).min(1.0)
        } else {
            0.0
        },
    )
}

/// Like [`interp_to`], but the same at any frame rate: it leaves `exp(−dt × speed)` of what
/// remains.
///
/// ```
/// use foretick::parts::chase;
///
/// let in_two_frames = chase(chase(0.0, 8.0, 0.05, 10.0), 8.0, 0.05, 10.0);
/// assert!((in_two_frames - chase(0.0_f32, 8.0, 0.1, 10.0)).abs() < 1e-5);
/// ```
pub fn chase<T: Blendable>(current: T, target: T, dt: f32, speed: f32) -> T {
    approach(current, target, speed, 1.0 - share_left(dt * speed))
}

/// [`chase`]s where a mover will be in one round trip: `position + velocity × rtt`.
///
/// ```
/// use foretick::{Vec2, parts::lead};
///
/// let (position, velocity) = (Vec2::new(1.0, 0.0), Vec2::new(20.0, 0.0));
/// // With no round trip known it leads by 50 ms. A speed of zero goes straight there.
/// assert_eq!(lead(Vec2::ZERO, position, velocity, None, 0.016, 0.0), Vec2::new(2.0, 0.0));
/// ```
pub fn lead<T: Blendable>(
    current: T,
    position: T,
    velocity: T::Delta,
    rtt: Option<Micros>,
    dt: f32,
    speed: f32,
) -> T {
    chase(
        current,
        position.plus(velocity * seconds(rtt.unwrap_or(DEFAULT_RTT))),
        dt,
        speed,
    )
}

fn approach<T: Blendable>(current: T, target: T, speed: f32, share: f32) -> T {
    if speed > 0.0 && target.minus(current).length_squared() >= TINY * TINY {
        current.lerp(target, share)
    } else {
        target
    }
}
