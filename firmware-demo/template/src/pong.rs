//! The game: what its state is, and one step. Both boards run it.

use foretick::{
    ClientConfig, Error, Game, MILLISECOND, Player, Schema, ServerConfig, Vec2, World, record,
};

/// Half of the court's width and height.
pub const COURT: Vec2 = Vec2::new(8.0, 4.0);
pub const PADDLE_X: f32 = 7.0;
pub const PADDLE_REACH: f32 = 1.0;
const PADDLE_SPEED: f32 = 6.0;
const BALL_SPEED: f32 = 6.0;

// A range and a precision make a field's first copy small. After that, only changes are sent.
record! {
    pub struct Command {
        pub steer: i8 = integer(-1, 1),
        pub serve: bool = button(),
    }
    pub struct Paddle {
        pub y: f32 = real().range(-4.0, 4.0).precision(1.0 / 64.0),
    }
    pub struct Ball {
        pub pos: Vec2 = vec2().range(-8.0, 8.0).precision(1.0 / 64.0),
        pub vel: Vec2 = vec2().range(-8.0, 8.0).precision(1.0 / 16.0),
        pub score: [u8; 2] = integer(0, 9).array(2),
    }
}

/// A singleton always exists, and everybody predicts it.
pub const SCHEMA: Schema = Schema::new(30, Command::SHAPE)
    .entities(&[Paddle::SHAPE.capacity(2)])
    .singletons(&[Ball::SHAPE]);

/// An nRF24 radio's payload.
pub const PACKET: usize = 32;
const ROUND_TRIP: i64 = 200 * MILLISECOND;
pub const CLIENT: ClientConfig = ClientConfig::small(&SCHEMA, ROUND_TRIP).packet_limit(PACKET);
pub const SERVER: ServerConfig = ServerConfig::small(&SCHEMA, 2, ROUND_TRIP).packet_limit(PACKET);

/// -1 for the player on the left, and 1 for the other.
pub fn side(player: Option<Player>) -> f32 {
    if player == Some(Player(0)) { -1.0 } else { 1.0 }
}

pub struct Pong;

impl Game for Pong {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.spawn_for(player, &Paddle::default()).map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        let mut serve = None;
        world.controlled(|world, id, paddle: &mut Paddle, command: &Command| {
            let limit = COURT.y - PADDLE_REACH;
            paddle.y = (paddle.y + f32::from(command.steer) * PADDLE_SPEED * world.dt())
                .clamp(-limit, limit);
            if command.serve {
                serve = Some(Vec2::new(
                    -side(world.owner(id)) * BALL_SPEED,
                    BALL_SPEED / 2.0,
                ));
            }
            Ok(())
        })?;
        world.each(|world, id, ball: &mut Ball| {
            if ball.vel == Vec2::ZERO {
                ball.vel = serve.unwrap_or_default();
            }
            fly(world, ball)?;
            // A client sees the other paddle a little in the past, so it leaves goals to the server.
            if world.is_server() && ball.pos.x.abs() == COURT.x {
                let points = &mut ball.score[usize::from(ball.pos.x < 0.0)];
                *points = (*points + 1) % 10;
                ball.pos = Vec2::ZERO;
                ball.vel = Vec2::ZERO;
                world.teleport(id)?;
            }
            Ok(())
        })
    }
}

fn fly(world: &World, ball: &mut Ball) -> Result<(), Error> {
    let was_inside = ball.pos.x.abs() < PADDLE_X;
    ball.pos += ball.vel * world.dt();
    ball.pos.x = ball.pos.x.clamp(-COURT.x, COURT.x);
    if ball.pos.y.abs() >= COURT.y {
        ball.vel.y = ball.vel.y.abs().copysign(-ball.pos.y);
    }
    for (id, paddle) in world.all::<Paddle>()? {
        let offset = ball.pos.y - paddle.y;
        if was_inside
            && ball.pos.x * side(world.owner(id)) >= PADDLE_X
            && offset.abs() <= PADDLE_REACH
        {
            ball.vel = Vec2::new(-ball.vel.x, offset * BALL_SPEED / 2.0);
        }
    }
    Ok(())
}
