use foretick::{Audience, Entity, Predict, RootMotion, Schema, Vec2, record};

pub const MAX_PLAYERS: usize = 8;
pub const FULL_HP: u8 = 3;
pub const SHIP_RADIUS: f32 = 0.625;
pub const BALL_RADIUS: f32 = 0.75;

record! {
    pub struct Command {
        pub thrust: Vec2 = vec2().range(-1.0, 1.0).precision(1.0 / 64.0),
        pub aim: f32 = angle().precision(0.01).latched(),
        pub fire: bool = button(),
        pub beam: bool = button(),
        pub dash: bool = button(),
    }

    pub struct Ship {
        pub pos: Vec2 = vec2().watch_precision(0.01).position(),
        pub vel: Vec2 = vec2().watch_precision(0.1),
        pub aim: f32 = angle().precision(0.01),
        /// At zero the ship is a wreck, and `wait` counts down to its respawn.
        pub hp: u8 = integer(0, FULL_HP as i32).watched(),
        pub kills: u16 = integer(0, 9999),
        /// Ticks until the next beam or dash.
        pub wait: u8 = integer(0, 255).audience(Audience::Owner),
        pub dash: RootMotion = root_motion().audience(Audience::Owner),
    }

    pub struct Shot {
        pub pos: Vec2 = vec2().watch_precision(0.01).position(),
        pub heading: f32 = angle().precision(0.01),
        pub ship: Entity = entity(),
    }

    pub struct Ball {
        pub pos: Vec2 = vec2().position(),
        pub vel: Vec2 = vec2(),
    }

    /// Goals for the even players, who attack to the right, and for the odd ones.
    pub struct Score {
        pub goals: [u16; 2] = integer(0, 9999).array(2).watched(),
    }

    pub struct Kill {
        pub by: Entity = entity(),
        pub victim: Entity = entity(),
    }

    pub struct Beam {
        pub from: Vec2 = vec2().precision(1.0 / 64.0),
        pub to: Vec2 = vec2().precision(1.0 / 64.0),
    }

    pub struct Spark {
        pub at: Vec2 = vec2().precision(1.0 / 64.0),
    }
}

pub const SCHEMA: Schema = Schema::new(30, Command::SHAPE)
    .entities(&[
        Ship::SHAPE.capacity(MAX_PLAYERS),
        Shot::SHAPE.capacity(22),
        Ball::SHAPE.capacity(1).predict(Predict::Everyone),
    ])
    .singletons(&[Score::SHAPE.predict(Predict::Nobody)])
    .messages(&[Kill::SHAPE])
    .effects(&[Beam::SHAPE, Spark::SHAPE]);
