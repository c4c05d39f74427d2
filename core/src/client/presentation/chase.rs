//! The ways to draw a remote entity that need only its newest state and its velocity.

use bytemuck::{Pod, Zeroable};

use super::Draw;
use super::interpolation::Moment;
use super::smoothing::{DrawnKind, Fade};
use crate::math::Blendable;
use crate::parts::lead;
use crate::schema::{Blend, TELEPORTS};
use crate::time::Micros;
use crate::world::{Sample, World, for_blended};

/// The progress of one entity's glide to its newest state.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Glide {
    /// The low bits of that state's snapshot number.
    target: u32,
    /// The seconds since it came.
    elapsed: f32,
}

/// What chasing needs to know of the frame.
pub(crate) struct Chase<'c> {
    pub world: &'c World<'c>,
    pub moment: &'c Moment<'c>,
    pub dt: f32,
    pub rtt: Option<Micros>,
}

pub(crate) fn chase(
    frame: &Chase,
    drawn: &mut DrawnKind,
    index: usize,
    how: Draw,
    glide: &mut Glide,
) {
    let Chase {
        world,
        moment,
        dt,
        rtt,
    } = *frame;
    let history = &world.history;
    let kind = drawn.kind;
    let have = history.have[kind.history.slot(index)];
    if have == 0 {
        Moment {
            fade: Fade::ALL,
            ..*moment
        }
        .interpolate(drawn, &(index..index + 1), &moment.samples(kind, 0));
        return;
    }
    let age = have.trailing_zeros();
    let newest = history.rows(kind, age);
    let earlier = history.between_teleports(kind, index, newest.get(TELEPORTS, index)) >> age >> 1;
    let gap = if earlier == 0 {
        0
    } else {
        earlier.trailing_zeros() + 1
    };
    let per_second = world.layout.tick_rate as f32
        / (i64::from(gap.max(1)) * world.send_interval.ticks()) as f32;

    let snapshot = (history.newest - i64::from(age)).0 as u32;
    let is_new_target = core::mem::replace(&mut glide.target, snapshot) != snapshot;
    glide.elapsed = if is_new_target { 0.0 } else { glide.elapsed } + dt;

    if drawn.drop_offset_if_teleported(&newest, index) || how == Draw::Snap {
        return drawn.draw(&Sample::at_rest(newest), &(index..index + 1), Fade::ALL);
    }
    let furthest = history.max_ahead * world.send_interval.ticks() as f32 * world.dt();
    for (at, cell) in drawn.cells.iter().enumerate() {
        if cell.blends(Blend::Step) || cell.is_guarded() {
            drawn.words[kind.table.word(at, index)] = cell.word(newest.get(at, index));
        } else if cell.begins_blended() {
            for_blended!(cell, T => {
                            let target = newest.blended::<T>(drawn.cells, at, index);
                            let current = drawn.drawn::<T>(at, index);
                            let velocity = target.minus(history.rows(kind, age + gap).blended(drawn.cells, at, index)) * per_second;
                            let value = match how {
                                // Both ends move on with the entity, so that only a change of its course is eased.
            Draw::Lead { speed } => {
                let since = glide.elapsed - dt;
                let moved_on = velocity * if since <= furthest { dt } else { 0.0 };
                let target = target.plus(velocity * since.min(furthest));
                lead(current.plus(moved_on), target, velocity, rtt, dt, speed)
            }
                                Draw::Target { mode, window } => {
                                    // The offset holds where the glide began.
                                    let start = if is_new_target { current.minus(target) } else { drawn.offset::<T>(at, index) };
                                    drawn.set_offset::<T>(at, index, start);
                                    let longest = window + furthest;
                                    let from = target.plus(drawn.offset::<T>(at, index));
                                    mode.value(from, target, velocity, glide.elapsed.min(longest), window)
                                }
                                Draw::Interpolate | Draw::Snap => target,
                            };
                            drawn.set_drawn(at, index, value);
                        });
        }
    }
}
