//! Turns key events into the ship's input.

use arena_rules::Command;
use foretick::Vec2;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind};

/// Most terminals report no key releases. There a direction stays until another key is pressed.
pub struct Keys {
    pub sees_releases: bool,
    /// Right, left, up, down.
    held: [bool; 4],
    next: Command,
}

impl Keys {
    pub fn new(sees_releases: bool) -> Self {
        Self {
            sees_releases,
            held: [false; 4],
            next: Command::default(),
        }
    }

    pub fn take(&mut self, key: KeyEvent) {
        let is_down = key.kind != KeyEventKind::Release;
        let direction = match key.code {
            KeyCode::Right | KeyCode::Char('d') => Some(0),
            KeyCode::Left | KeyCode::Char('a') => Some(1),
            KeyCode::Up | KeyCode::Char('w') => Some(2),
            KeyCode::Down | KeyCode::Char('s') => Some(3),
            _ => None,
        };
        if !self.sees_releases && (direction.is_some() || key.code == KeyCode::Char('x')) {
            self.held = [false; 4];
        }
        match (direction, key.code) {
            (Some(direction), _) => self.held[direction] = is_down,
            (_, KeyCode::Char(' ')) => self.next.fire |= is_down,
            (_, KeyCode::Char('b')) => self.next.beam |= is_down,
            (_, KeyCode::Char('v')) => self.next.dash |= is_down,
            _ => {}
        }
    }

    /// This frame's input. The ship aims the way it was last steered.
    pub fn command(&mut self) -> Command {
        let [right, left, up, down] = self.held.map(f32::from);
        let thrust = Vec2::new(right - left, up - down).normalized();
        let aim = if thrust == Vec2::ZERO {
            self.next.aim
        } else {
            thrust.angle()
        };
        Command {
            thrust,
            aim,
            ..std::mem::replace(
                &mut self.next,
                Command {
                    aim,
                    ..Command::default()
                },
            )
        }
    }
}
