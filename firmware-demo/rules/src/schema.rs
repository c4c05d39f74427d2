//! Written by `foretick schema`. Change the schema's document, not this.

#![allow(dead_code, missing_docs)]
#![allow(clippy::approx_constant, clippy::enum_variant_names)]

foretick::record! {
    pub struct Command {
        pub thrust: foretick::Vec2 = vec2().range(-1.0, 1.0).precision(0.015625),
        pub aim: f32 = angle().precision(0.01).latched(),
        pub fire: bool = button(),
        pub beam: bool = button(),
        pub dash: bool = button(),
    }

    pub struct Ship {
        pub pos: foretick::Vec2 = vec2().watch_precision(0.01).position(),
        pub vel: foretick::Vec2 = vec2().watch_precision(0.1),
        pub aim: f32 = angle().precision(0.01),
        pub hp: u8 = integer(0, 3).watched(),
        pub kills: u16 = integer(0, 9999),
        pub wait: u8 = integer(0, 255).audience(foretick::Audience::Owner),
        pub dash: foretick::RootMotion = root_motion().audience(foretick::Audience::Owner),
    }

    pub struct Shot {
        pub pos: foretick::Vec2 = vec2().watch_precision(0.01).position(),
        pub heading: f32 = angle().precision(0.01),
        pub ship: foretick::Entity = entity(),
    }

    pub struct Ball {
        pub pos: foretick::Vec2 = vec2().position(),
        pub vel: foretick::Vec2 = vec2(),
    }

    pub struct Score {
        pub goals: [u16; 2] = integer(0, 9999).watched().array(2),
        pub mirrored: bool = boolean(),
    }

    pub struct Kill {
        pub by: foretick::Entity = entity(),
        pub victim: foretick::Entity = entity(),
    }

    pub struct Level {
        pub number: u16 = integer(1, 9999),
    }

    pub struct Pause {
        pub on: bool = boolean(),
    }

    pub struct Beam {
        pub from: foretick::Vec2 = vec2().precision(0.015625),
        pub to: foretick::Vec2 = vec2().precision(0.015625),
    }

    pub struct Spark {
        pub at: foretick::Vec2 = vec2().precision(0.015625),
    }
}

#[rustfmt::skip]
pub const SCHEMA: foretick::Schema = foretick::Schema::new(30, Command::SHAPE)
    .entities(&[
        Ship::SHAPE.capacity(8),
        Shot::SHAPE.capacity(22),
        Ball::SHAPE.capacity(1).predict(foretick::Predict::Everyone),
    ])
    .singletons(&[
        Score::SHAPE.predict(foretick::Predict::Nobody),
    ])
    .messages(&[
        Kill::SHAPE,
        Level::SHAPE,
        Pause::SHAPE,
    ])
    .effects(&[
        Beam::SHAPE,
        Spark::SHAPE,
    ]);
