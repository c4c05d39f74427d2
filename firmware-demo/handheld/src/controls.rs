//! From bouncing contacts to the game's input.

use arena_rules::Command;
use foretick::{MILLISECOND, Micros, Vec2};

/// A change counts at once, and that key is then ignored for this long. So debouncing adds no delay.
const BOUNCE: Micros = 10 * MILLISECOND;

#[derive(Clone, Copy)]
pub enum Key {
    Up,
    Down,
    Left,
    Right,
    Stick,
    A,
    B,
    X,
    Y,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Keys(u16);

impl Keys {
    pub fn has(self, key: Key) -> bool {
        self.0 >> key as u16 & 1 != 0
    }
}

impl FromIterator<Key> for Keys {
    fn from_iter<I: IntoIterator<Item = Key>>(keys: I) -> Self {
        Self(keys.into_iter().fold(0, |all, key| all | 1 << key as u16))
    }
}

#[derive(Default)]
pub struct Controls {
    down: Keys,
    settled_at: [Micros; Key::Y as usize + 1],
    aim: f32,
}

impl Controls {
    /// Takes a reading. If anything changed, it returns the keys that have just gone down.
    pub fn sample(&mut self, now: Micros, reading: Keys) -> Option<Keys> {
        let before = self.down;
        if reading == before {
            return None;
        }
        for (bit, settled_at) in self.settled_at.iter_mut().enumerate() {
            if (reading.0 ^ before.0) >> bit & 1 != 0 && now >= *settled_at {
                self.down.0 ^= 1 << bit;
                *settled_at = now + BOUNCE;
            }
        }
        (self.down != before).then_some(Keys(self.down.0 & !before.0))
    }

    /// The ship aims where the joystick last pointed.
    pub fn command(&mut self) -> Command {
        let has = |key| self.down.has(key);
        let axis = |less, more| f32::from(i8::from(has(more)) - i8::from(has(less)));
        let thrust = Vec2::new(axis(Key::Left, Key::Right), axis(Key::Down, Key::Up));
        if thrust != Vec2::ZERO {
            self.aim = thrust.angle();
        }
        Command {
            thrust,
            aim: self.aim,
            fire: has(Key::A),
            beam: has(Key::B),
            dash: has(Key::X),
        }
    }
}
