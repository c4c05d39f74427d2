use foretick::{Vec2, World};

use crate::state::Score;

pub const HALF_SIZE: Vec2 = Vec2::new(16.0, 10.0);
/// The goals are the middle of the left and the right wall.
pub const GOAL_HALF_WIDTH: f32 = 3.0;

pub struct Block {
    pub centre: Vec2,
    pub half: Vec2,
}

const BLOCKS: [Block; 4] = [
    Block {
        centre: Vec2::new(-8.0, 4.5),
        half: Vec2::new(0.5, 2.0),
    },
    Block {
        centre: Vec2::new(8.0, -4.5),
        half: Vec2::new(0.5, 2.0),
    },
    Block {
        centre: Vec2::new(5.0, 5.5),
        half: Vec2::new(2.0, 0.5),
    },
    Block {
        centre: Vec2::new(-5.0, -5.5),
        half: Vec2::new(2.0, 0.5),
    },
];

/// One level's. Every other level has the blocks mirrored.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Walls {
    is_mirrored: bool,
}

impl Walls {
    pub fn of(world: &World) -> Self {
        let score = world
            .singleton::<Score>()
            .and_then(|id| world.get::<Score>(id));
        Self {
            is_mirrored: score.is_ok_and(|score| score.mirrored),
        }
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        BLOCKS.iter().map(move |&Block { centre, half }| Block {
            centre: Vec2::new(
                centre.x,
                if self.is_mirrored {
                    -centre.y
                } else {
                    centre.y
                },
            ),
            half,
        })
    }

    /// The move that takes a body out of the walls. It is along an axis, so the body slides.
    pub(crate) fn way_out(self, pos: Vec2, radius: f32) -> Vec2 {
        let (x, y) = (HALF_SIZE.x - radius, HALF_SIZE.y - radius);
        let mut out = Vec2::new(pos.x.clamp(-x, x), pos.y.clamp(-y, y)) - pos;
        for block in self.blocks() {
            let apart = pos - block.centre;
            let (x, y) = (
                block.half.x + radius - apart.x.abs(),
                block.half.y + radius - apart.y.abs(),
            );
            if x > 0.0 && y > 0.0 {
                out += if x < y {
                    Vec2::new(x.copysign(apart.x), 0.0)
                } else {
                    Vec2::new(0.0, y.copysign(apart.y))
                };
            }
        }
        out
    }
}
