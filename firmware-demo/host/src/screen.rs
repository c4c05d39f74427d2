//! Draws the arena, and the state of the link beside it.

use arena_rules::*;
use foretick::{Client, Entity, Event, MILLISECOND, Micros, Vec2};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::canvas::{self, Canvas, Circle, Context, Rectangle};
use ratatui::widgets::{Block as Border, Paragraph, Wrap};

use crate::report::millis;

const FLASH: Micros = 150 * MILLISECOND;
const PANEL_WIDTH: u16 = 27;
const TEAMS: [Color; 2] = [Color::Cyan, Color::LightRed];

#[derive(Clone, Copy, PartialEq)]
pub struct Switches {
    pub prediction: bool,
    pub smoothing: bool,
    pub interpolation: bool,
}

/// A beam, or with both ends the same a spark.
struct Flash {
    id: u32,
    ends: [Vec2; 2],
    until: Micros,
}

pub struct Screen {
    pub switches: Switches,
    link: String,
    help: &'static str,
    flashes: Vec<Flash>,
    news: String,
    last_correction: String,
}

impl Screen {
    pub fn new(link: &str, sees_releases: bool) -> Self {
        Self {
            switches: Switches {
                prediction: true,
                smoothing: true,
                interpolation: true,
            },
            link: link.rsplit(['/', '\\']).next().unwrap_or(link).into(),
            help: if sees_releases {
                "arrows steer"
            } else {
                "arrows steer, x stops"
            },
            flashes: Vec::new(),
            news: String::new(),
            last_correction: String::new(),
        }
    }

    /// Takes the last frame's events.
    pub fn note(&mut self, client: &Client, now: Micros) {
        self.flashes.retain(|flash| flash.until > now);
        for event in client.events() {
            match event {
                Event::Effect { id, effect, .. } => {
                    let beam = effect.read::<Beam>().map(|beam| [beam.from, beam.to]);
                    let ends = beam.or(effect.read::<Spark>().map(|spark| [spark.at; 2]));
                    self.flashes.extend(ends.map(|ends| Flash {
                        id,
                        ends,
                        until: now + FLASH,
                    }));
                }
                Event::EffectCancelled { id, .. } => self.flashes.retain(|flash| flash.id != id),
                Event::Message { message, .. } => {
                    if let Some(kill) = message.read::<Kill>() {
                        self.news = format!(
                            "{} shot {}",
                            name(client, kill.by),
                            name(client, kill.victim)
                        );
                    }
                }
                Event::Mispredicted(wrong) => {
                    let cause = if wrong.server_had_input {
                        ""
                    } else {
                        " (input was late)"
                    };
                    let (place, off) = (wrong.place, (wrong.actual - wrong.predicted).abs());
                    self.last_correction =
                        format!("last: {}.{} by {off:.2}{cause}", place.kind, place.field);
                }
                _ => {}
            }
        }
    }

    pub fn draw(&self, frame: &mut Frame, client: &Client) {
        let [field, panel] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(PANEL_WIDTH)])
                .areas(frame.area());
        let canvas = Canvas::default().x_bounds([-HALF_SIZE.x, HALF_SIZE.x].map(f64::from));
        let canvas = canvas.y_bounds([-HALF_SIZE.y, HALF_SIZE.y].map(f64::from));
        frame.render_widget(
            canvas.paint(|context| self.paint(context, client)),
            undistorted(field),
        );
        let text = Paragraph::new(self.panel(client)).wrap(Wrap { trim: false });
        frame.render_widget(
            text.block(Border::bordered().title(" foretick arena ")),
            panel,
        );
    }

    fn paint(&self, context: &mut Context, client: &Client) {
        for (centre, half) in Walls::of(client.world())
            .blocks()
            .map(|block| (block.centre, block.half))
            .chain([(Vec2::ZERO, HALF_SIZE)])
        {
            let [x, y, width, height] = [
                centre.x - half.x,
                centre.y - half.y,
                2.0 * half.x,
                2.0 * half.y,
            ]
            .map(f64::from);
            context.draw(&Rectangle {
                x,
                y,
                width,
                height,
                color: Color::Gray,
            });
        }
        for (x, color) in [0.5 - HALF_SIZE.x, HALF_SIZE.x - 0.5]
            .into_iter()
            .zip(TEAMS)
        {
            line(
                context,
                [
                    Vec2::new(x, -GOAL_HALF_WIDTH),
                    Vec2::new(x, GOAL_HALF_WIDTH),
                ],
                color,
            );
        }
        for ghost in client
            .mine::<Ship>()
            .filter_map(|(id, _)| client.confirmed::<Ship>(id))
        {
            circle(context, ghost.pos, SHIP_RADIUS, Color::DarkGray);
        }
        client
            .view::<Ball>()
            .for_each(|(_, ball)| circle(context, ball.pos, BALL_RADIUS, Color::White));
        client
            .view::<Shot>()
            .for_each(|(_, shot)| circle(context, shot.pos, 0.12, Color::LightYellow));
        for (id, ship) in client.view::<Ship>().filter(|(_, ship)| ship.hp > 0) {
            let owner = client.owner(id);
            let color = if owner == client.player() {
                Color::LightGreen
            } else {
                TEAMS[owner.map_or(0, |it| usize::from(it.0 % 2))]
            };
            circle(context, ship.pos, SHIP_RADIUS, color);
            line(
                context,
                [ship.pos, ship.pos + Vec2::from_angle(ship.aim) * 1.1],
                color,
            );
        }
        for flash in &self.flashes {
            line(context, flash.ends, Color::LightMagenta);
            circle(context, flash.ends[1], 0.35, Color::LightMagenta);
        }
    }

    fn panel(&self, client: &Client) -> Vec<Line<'_>> {
        let stats = client.stats();
        let row = |name: &str, value: String| Line::from(format!("{name:<15}{value:>10}"));
        let time = |name, time: Micros| row(name, format!("{:.0} ms", millis(time)));
        let switch = |name, on: bool| {
            if on {
                row(name, "on".into()).green()
            } else {
                row(name, "OFF".into()).red().bold()
            }
        };
        let [left, right] = client
            .view::<Score>()
            .next()
            .map_or([0; 2], |(_, score)| score.goals);
        let me = client
            .mine::<Ship>()
            .next()
            .map(|(_, ship)| format!("{} / {}", ship.hp, ship.kills));
        vec![
            row("goals", format!("{left} : {right}")).bold(),
            row("hp / kills", me.unwrap_or("joining".into())),
            Line::from(&*self.news),
            Line::from(format!("link {:>20}", self.link)),
            time("round trip", stats.rtt.unwrap_or(0)),
            time("jitter", stats.jitter),
            row("loss", format!("{:.0} %", 100.0 * stats.loss)),
            time("input lead", stats.input_lead),
            time("drawn delay", stats.drawn_delay),
            row("corrections", stats.corrections.to_string()),
            Line::default(),
            switch("1 prediction", self.switches.prediction),
            switch("2 smoothing", self.switches.smoothing),
            switch("3 interpolation", self.switches.interpolation),
            Line::default(),
            Line::from(self.help),
            Line::from("space fires, b beams"),
            Line::from("v dashes, q quits"),
            Line::from(vec![
                "you".light_green(),
                ", ".into(),
                "server's ghost".dark_gray(),
            ]),
            Line::default(),
            Line::from(&*self.last_correction).dark_gray(),
        ]
    }
}

fn name(client: &Client, ship: Entity) -> String {
    match client.owner(ship) {
        owner if owner == client.player() => "you".into(),
        owner => owner.map_or("someone".into(), |owner| owner.to_string()),
    }
}

/// The largest part of `area` with the arena's proportions. A character is twice as tall as wide.
fn undistorted(area: Rect) -> Rect {
    let columns_per_row = 2.0 * HALF_SIZE.x / HALF_SIZE.y;
    let height = area
        .height
        .min((f32::from(area.width) / columns_per_row) as u16);
    let width = (f32::from(height) * columns_per_row) as u16;
    Rect::new(
        area.x + (area.width - width) / 2,
        area.y + (area.height - height) / 2,
        width,
        height,
    )
}

fn circle(context: &mut Context, at: Vec2, radius: f32, color: Color) {
    context.draw(&Circle {
        x: at.x.into(),
        y: at.y.into(),
        radius: radius.into(),
        color,
    });
}

fn line(context: &mut Context, ends: [Vec2; 2], color: Color) {
    // The canvas leaves out a line with an end beyond its bounds.
    let [from, to] = ends.map(|end| {
        [
            end.x.clamp(-HALF_SIZE.x, HALF_SIZE.x),
            end.y.clamp(-HALF_SIZE.y, HALF_SIZE.y),
        ]
        .map(f64::from)
    });
    context.draw(&canvas::Line::new(from[0], from[1], to[0], to[1], color));
}
