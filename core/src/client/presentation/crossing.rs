//! An entity's way between the predicted moment and the drawn time, when its owner or its role
//! changes.
//!
//! The gap between the two is a round trip of motion. It is hidden like a correction, but let out
//! at a steady rate over twice that time. So a steady mover slows to half its speed, or speeds up
//! by half, and never goes backwards.

use super::Frame;
use super::interpolation::Moment;
use super::smoothing::{DrawnKind, Fade};
use super::visibility::Details;
use crate::parts::{Decay, Smoothing};
use crate::time::seconds;

/// Begins the crossing of an entity that has just switched. The two moments are `gap` seconds
/// apart.
pub(crate) fn begin(details: &mut Details, gap: f32) {
    if details.news & Details::SWITCHED != 0 {
        details.crossing = 2.0 * gap;
    }
}

/// Lets `dt` pass of the seconds that are `left`, and returns what that does to the entity's
/// offsets, if others do the `usual`.
pub(crate) fn fade(left: &mut f32, usual: Fade, smoothing: &Smoothing, dt: f32) -> Fade {
    if *left == 0.0 {
        return usual;
    }
    let steady = (1.0 - dt / *left).max(0.0);
    *left = (*left - dt).max(0.0);
    match usual {
        _ if smoothing.decay == Decay::Off => usual,
        Fade::Keep(keep) => Fade::Keep(keep.max(steady)),
        Fade::Linear(_) => Fade::Keep(steady),
    }
}

/// Draws a remote entity that has changed hands of late.
#[inline(never)]
pub(crate) fn interpolate(
    frame: &Frame,
    moment: &Moment,
    drawn: &mut DrawnKind,
    index: usize,
    details: &mut Details,
) {
    let dt = seconds(frame.elapsed);
    let reached = moment.reached;
    if details.news & Details::SWITCHED != 0 {
        details.predicted_through =
            frame.world.send_interval.next_snapshot(frame.world.tick).0 as u32;
    }
    // Fields that do not blend would show again what was predicted, so they wait for the drawn time
    // to get there.
    let awaited =
        reached + i64::from(details.predicted_through.wrapping_sub(reached.0 as u32) as i32);
    let slot = drawn.kind.history.slot(index);
    drawn.holds_steps = details.crossing > 0.0
        && !frame
            .replica
            .is_drawn_since(moment.history, slot, awaited, reached);
    if drawn.holds_steps {
        details.crossing = details.crossing.max(2.0 * dt);
    }
    let have = moment.history.have[drawn.kind.history.slot(index)];
    let moment = Moment {
        fade: fade(&mut details.crossing, moment.fade, &moment.smoothing, dt),
        ..*moment
    };
    let samples = moment.samples(drawn.kind, have);
    moment.interpolate(drawn, &(index..index + 1), &samples);

    if details.news & Details::CHANGED_HANDS != 0 {
        drawn.drop_owner_only_offsets(index);
        let now = moment.beside_teleport(drawn.kind, index, &samples.now).now;
        drawn.draw(&now, &(index..index + 1), Fade::Keep(1.0));
    }
}
