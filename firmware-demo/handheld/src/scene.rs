//! What is on the screen in one frame.

use core::fmt::{Arguments, Write};

use arena_rules::{
    BALL_RADIUS, Ball, Beam, GOAL_HALF_WIDTH, HALF_SIZE, SHIP_RADIUS, Score, Ship, Shot, Spark,
    Walls,
};
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::{Point, RgbColor};
use embedded_graphics::primitives::Rectangle;
use foretick::{Client, Disconnect, Event, MILLISECOND, Micros, SECOND, Vec2};
use heapless::{String, Vec};
use micromath::F32Ext;

use crate::pairing::Role;
use crate::screen::{SIDE, Shape, Sprite, Sprites};
use crate::session::{Place, State};

const PIXELS_PER_METRE: f32 = 7.5;
const CENTRE: Point = Point::new(SIDE / 2, SIDE / 2);
const FLOOR: Rgb565 = Rgb565::new(2, 5, 5);
const GREY: Rgb565 = Rgb565::new(13, 26, 13);
const OWN: Rgb565 = Rgb565::GREEN;
const TEAMS: [Rgb565; 2] = [Rgb565::new(0, 44, 31), Rgb565::new(31, 36, 0)];
const EFFECT_LASTS: Micros = 150 * MILLISECOND;

pub struct Scene {
    pub is_predicting: bool,
    walls: Walls,
    ground: Vec<Sprite, 8>,
    effects: Vec<(Micros, Sprite), 8>,
    /// The round trip in milliseconds and the corrections, which are read less often than drawn.
    figures: (Micros, u64),
    next_figures: Micros,
}

fn pixel(pos: Vec2) -> Point {
    CENTRE
        + Point::new(
            (pos.x * PIXELS_PER_METRE) as i32,
            (pos.y * -PIXELS_PER_METRE) as i32,
        )
}

fn block(centre: Vec2, half: Vec2, colour: Rgb565) -> Sprite {
    Sprite::new(
        Shape::Block(Rectangle::with_corners(
            pixel(centre - half),
            pixel(centre + half),
        )),
        colour,
    )
}

fn disc(centre: Point, radius: f32, colour: Rgb565) -> Sprite {
    Sprite::new(
        Shape::Disc {
            centre,
            diameter: (2.0 * PIXELS_PER_METRE * radius) as u8,
        },
        colour,
    )
}

pub fn text(y: i32, is_large: bool, colour: Rgb565, words: Arguments) -> Sprite {
    let mut line = String::new();
    line.write_fmt(words).ok();
    Sprite::new(Shape::Text { y, is_large, line }, colour)
}

fn ground(walls: Walls) -> Vec<Sprite, 8> {
    let goal = |side: f32, team: usize| {
        block(
            Vec2::new(side * HALF_SIZE.x, 0.0),
            Vec2::new(0.3, GOAL_HALF_WIDTH),
            TEAMS[team],
        )
    };
    let ground = [
        block(Vec2::ZERO, HALF_SIZE, FLOOR),
        goal(-1.0, 0),
        goal(1.0, 1),
    ];
    let blocks = walls.blocks().map(|it| block(it.centre, it.half, GREY));
    ground.into_iter().chain(blocks).collect()
}

impl Scene {
    pub fn new() -> Self {
        Self {
            is_predicting: true,
            walls: Walls::default(),
            ground: ground(Walls::default()),
            effects: Vec::new(),
            figures: (0, 0),
            next_figures: 0,
        }
    }

    /// Adds the frame's sprites, the lowest first. There is room for all.
    pub fn compose(
        &mut self,
        now: Micros,
        client: &Client,
        place: Place,
        state: State,
        sprites: &mut Sprites,
    ) {
        let mut notice = |colour, headline: &str, detail: &str| {
            sprites.extend([
                text(100, true, colour, format_args!("{headline}")),
                text(128, false, Rgb565::WHITE, format_args!("{detail}")),
            ]);
        };
        match state {
            State::Connecting => notice(Rgb565::YELLOW, "connecting", "waiting for the server"),
            State::LinkLost if place != Place::Bridge => {
                notice(Rgb565::RED, "link lost", "check the cable")
            }
            State::LinkLost => notice(Rgb565::RED, "link lost", "trying again"),
            State::Refused(Disconnect::ServerFull) => {
                notice(Rgb565::RED, "refused", "the server is full")
            }
            State::Refused(Disconnect::ServerClosed) => {
                notice(Rgb565::RED, "link lost", "the server closed")
            }
            State::Refused(
                Disconnect::VersionMismatch { .. } | Disconnect::SchemaMismatch { .. },
            ) => {
                notice(Rgb565::RED, "refused", "the server has another version");
            }
            State::Refused(_) => notice(Rgb565::RED, "link lost", "the server ended the session"),
            State::Solo | State::Online => {
                let walls = Walls::of(client.world());
                if core::mem::replace(&mut self.walls, walls) != walls {
                    self.ground = ground(walls);
                }
                sprites.extend(self.ground.iter().cloned());
                bodies(client, sprites);
                self.flashes(now, client, sprites);
                self.captions(now, client, place, sprites);
            }
        }
    }

    fn flashes(&mut self, now: Micros, client: &Client, sprites: &mut Sprites) {
        self.effects.retain(|(until, _)| *until > now);
        for event in client.events() {
            let Event::Effect { effect, .. } = event else {
                continue;
            };
            let beam = effect.read().map(|Beam { from, to }| {
                Sprite::new(Shape::Line(pixel(from), pixel(to)), Rgb565::MAGENTA)
            });
            let spark = effect
                .read()
                .map(|Spark { at }| disc(pixel(at), 0.5, Rgb565::RED));
            beam.or(spark)
                .and_then(|sprite| self.effects.push((now + EFFECT_LASTS, sprite)).ok());
        }
        sprites.extend(self.effects.iter().map(|(_, sprite)| sprite.clone()));
    }

    fn captions(&mut self, now: Micros, client: &Client, place: Place, sprites: &mut Sprites) {
        if now >= self.next_figures {
            let stats = client.stats();
            (self.figures, self.next_figures) = (
                (stats.rtt.unwrap_or(0) / MILLISECOND, stats.corrections),
                now + SECOND,
            );
        }
        let [left, right] = client
            .view::<Score>()
            .next()
            .map_or([0; 2], |(_, score)| score.goals);
        let (hp, kills) = client
            .mine::<Ship>()
            .next()
            .map_or((0, 0), |(_, ship)| (ship.hp, ship.kills));
        let place = match place {
            Place::Solo => "solo",
            Place::Bridge => "online",
            Place::Cable(Role::Host) => "host",
            Place::Cable(Role::Guest(_)) => "guest",
        };
        let (colour, switch) = if self.is_predicting {
            (GREY, "on")
        } else {
            (Rgb565::RED, "off")
        };
        let (rtt, corrections) = (self.figures.0 as u32, self.figures.1 as u32);
        sprites.extend([
            text(4, true, Rgb565::WHITE, format_args!("{left} : {right}")),
            text(
                28,
                false,
                Rgb565::WHITE,
                format_args!("{place}   hp {hp}   kills {kills}"),
            ),
            text(
                204,
                false,
                Rgb565::WHITE,
                format_args!("RTT {rtt} ms   corrections {corrections}"),
            ),
            text(
                224,
                false,
                colour,
                format_args!("A fire B beam X dash Y prediction {switch}"),
            ),
        ]);
    }
}

fn bodies(client: &Client, sprites: &mut Sprites) {
    sprites.extend(
        client
            .view::<Ball>()
            .map(|(_, ball)| disc(pixel(ball.pos), BALL_RADIUS, Rgb565::WHITE)),
    );
    sprites.extend(
        client
            .view::<Shot>()
            .map(|(_, shot)| disc(pixel(shot.pos), 0.2, Rgb565::YELLOW)),
    );
    for (id, ship) in client.view::<Ship>() {
        let (owner, centre) = (client.owner(id), pixel(ship.pos));
        let team = TEAMS[owner.map_or(0, |player| usize::from(player.0 % 2))];
        let colour = match ship.hp {
            0 => GREY,
            _ if owner == client.player() => OWN,
            _ => team,
        };
        // micromath's sine is quicker than libm's, and only the picture depends on it.
        let (sin, cos) = F32Ext::sin_cos(ship.aim);
        let gun = Shape::Line(
            centre,
            centre + Point::new((cos * 7.0) as i32, (sin * -7.0) as i32),
        );
        sprites.extend([disc(centre, SHIP_RADIUS, colour), Sprite::new(gun, team)]);
    }
}
