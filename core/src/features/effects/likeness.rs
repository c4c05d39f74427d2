//! Whether two effects of one type can be one happening, going by their values.

use core::f32::consts::FRAC_PI_2;

use crate::math::{Angle, Blendable};
use crate::schema::{Cell, Class, float};
use crate::{Entity, World};

/// How far apart two rows of words are, or none if they tell of different things.
///
/// Names must be equal: players, entities, choices, booleans and text. Amounts may differ by a
/// quarter of their size, since a prediction may be a little off.
pub(super) fn distance(world: &World, cells: &[Cell], ours: &[i32], theirs: &[i32]) -> Option<f32> {
    let mut sum = 0.0;
    for (cell, (&ours, &theirs)) in cells.iter().zip(ours.iter().zip(theirs)) {
        if ours != theirs {
            sum += share_of_slack(world, cell, [ours, theirs]).filter(|&share| share <= 1.0)?;
        }
    }
    Some(sum)
}

fn share_of_slack(world: &World, cell: &Cell, words: [i32; 2]) -> Option<f32> {
    let [a, b] = words.map(|word| {
        if cell.class == Class::WHOLE {
            word as f32
        } else {
            float(word)
        }
    });
    let quarter = a.abs().max(b.abs()) / 4.0;
    match cell.class {
        Class::WHOLE if cell.is_reference() => {
            let [ours, theirs] = words.map(Entity::from_word);
            world
                .is_same_reference(ours, world.present_handle(theirs))
                .then_some(0.0)
        }
        Class::WHOLE => cell.is_amount().then(|| (a - b).abs() / quarter),
        Class::ANGLE => Some(Angle(a).minus(Angle(b)).abs() / FRAC_PI_2),
        Class::QUAT => Some((a - b).abs() / 2.0),
        // A place near the origin is no more exact than any other.
        _ => Some((a - b).abs() / quarter.max(1.0)),
    }
}
