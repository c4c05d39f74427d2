//! Walkers on a plain, with the one feature that `FEATURE` names when it is built. It is only
//! measured, never run.

#![no_std]

use core::hint::black_box;

use foretick::heapless::Vec as List;
use foretick::parts::Smoothing;
use foretick::*;
use panic_halt as _;

const FEATURE: &[u8] = match option_env!("FEATURE") {
    Some(name) => name.as_bytes(),
    None => b"",
};

/// `$with` if that is the feature, and else `$without`.
macro_rules! choose {
    ($feature:literal, $without:expr, $it:ident => $with:expr) => {{
        let $it = $without;
        if matches!(FEATURE, $feature) {
            $with
        } else {
            $it
        }
    }};
}

const PLACE: Field = field::vec2().range(-8.0, 8.0).precision(1.0 / 64.0);
const HAS_POSITION: bool = matches!(FEATURE, b"interest" | b"attachment" | b"nearby_prediction");
const POSITION: Field = if HAS_POSITION {
    PLACE.position()
} else {
    PLACE
};

record! {
    pub struct Command {
        pub steer: i8 = integer(-1, 1),
        pub fire: bool = choose!(b"rewind", button(), it => it.latched()),
    }
    pub struct Walker {
        pub pos: Vec2 = POSITION,
        pub health: u8 = choose!(b"watched", integer(0, 9), it => it.watched()),
    }
    struct Chest { coins: List<u8, 4> = integer(0, 9).list(4) }
    struct Turret { aim: f32 = angle() }
    struct Plane { turn: Quat = quat() }
    struct Note { number: u8 = integer(0, 9) }
    struct Letter { words: Text<4096> = text(4096) }
}

const WALKER: Shape = match FEATURE {
    b"attachment" => Walker::SHAPE.attachable(),
    b"relayed_inputs" => Walker::SHAPE.predict(Predict::WithInputs),
    b"nearby_prediction" => Walker::SHAPE.predict(Predict::Everyone).predict_within(2.0),
    _ => Walker::SHAPE,
}
.capacity(4);
const PLAIN: Schema = Schema::new(30, Command::SHAPE).entities(&[WALKER]);
pub const SCHEMA: Schema = match FEATURE {
    b"lists" => PLAIN.singletons(&[Chest::SHAPE]),
    b"blending" => PLAIN.singletons(&[Turret::SHAPE]),
    b"quaternions" => PLAIN.singletons(&[Plane::SHAPE]),
    b"messages" => PLAIN.messages(&[Note::SHAPE]),
    b"big_messages" => PLAIN.messages(&[Letter::SHAPE]),
    b"levels" => PLAIN.messages(&[Note::SHAPE]),
    b"unreliable" => PLAIN.messages(const { &[Note::SHAPE.unreliable()] }),
    b"effects" => PLAIN.effects(&[Note::SHAPE]),
    _ => PLAIN,
};

const ROUND_TRIP: Micros = 200 * MILLISECOND;
const SMALL: ClientConfig = ClientConfig::small(&SCHEMA, ROUND_TRIP).spawns(0);
const CLIENT_CONFIG: ClientConfig = match FEATURE {
    b"predicted_spawns" => SMALL.spawns(4),
    b"checker" => SMALL.check_determinism(true),
    b"silence" => SMALL.silent_after(SECOND),
    b"time_scale" => SMALL.follows_time_scale(true),
    b"instant" => SMALL.instant(true),
    b"long_history" => SMALL.history(256),
    b"shaped_smoothing" => SMALL.smoothing(Smoothing::DEFAULT.limits(1.0, 2.0)),
    _ => SMALL,
};
const SERVER_CONFIG: ServerConfig = ServerConfig::small(&SCHEMA, 2, ROUND_TRIP)
    .check_determinism(matches!(FEATURE, b"checker"))
    .levels(matches!(FEATURE, b"levels"))
    .teams(if matches!(FEATURE, b"teams") { 2 } else { 0 });
pub const CLIENT: Plan<ClientConfig> = foretick::plan!(Client, SCHEMA, CLIENT_CONFIG);
pub const SERVER: Plan<ServerConfig> = foretick::plan!(Server, SCHEMA, SERVER_CONFIG);

/// The main call of a feature that the step has no part in.
pub fn direct(server: &mut Server) -> Result<(), Error> {
    match FEATURE {
        b"time_scale" => server.set_time_scale(black_box(0.0)),
        b"levels" => server.world_mut().begin_level(&Note::default()),
        b"teams" => server.world_mut().set_team(black_box(Player(0)), Some(1)),
        _ => Ok(()),
    }
}

pub struct Walk;

impl Game for Walk {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.spawn_for(player, &Walker::default()).map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(|world, id, walker: &mut Walker, command: &Command| {
            walker.pos.x += f32::from(command.steer) * world.dt();
            if command.fire {
                fire(world, id)
            } else {
                Ok(())
            }
        })
    }
}

/// Makes the feature's main call, so that the call is measured too.
fn fire(world: &mut World, id: Entity) -> Result<(), Error> {
    let player = black_box(Player(0));
    match FEATURE {
        b"attachment" => world.attach(id, black_box(id)),
        b"rewind" => black_box(world.rewind(player)?.get::<Walker>(id)).map(drop),
        b"effects" => world.effect(id, &Note::default()),
        b"messages" | b"unreliable" => world.send(To::All, &Note::default()),
        b"big_messages" => world.send(To::All, &Letter::default()),
        b"predicted_spawns" => world.spawn_for(player, &Walker::default()).map(drop),
        _ => Ok(()),
    }
}
