use super::{Holds, Value};

/// A key, for a [`trigger`](crate::field::trigger) field. Give the input `Trigger::from(is_down)` each frame.
///
/// A tap that is shorter than a tick is `pressed` and `released` in one step, and not `held`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Trigger {
    /// It is down at the end of this tick.
    pub held: bool,
    /// It went down in this tick.
    pub pressed: bool,
    /// It came up in this tick.
    pub released: bool,
}

impl From<bool> for Trigger {
    fn from(held: bool) -> Self {
        Self { held, ..Self::EMPTY }
    }
}

impl Value for Trigger {
    const HOLDS: Holds = Holds::Trigger;
    const EMPTY: Self = Self { held: false, pressed: false, released: false };

    fn read(next: &mut impl FnMut() -> i32) -> Self {
        let [held, pressed, released] = Value::read(next);
        Self { held, pressed, released }
    }

    fn write(&self, put: &mut impl FnMut(i32)) {
        [self.held, self.pressed, self.released].write(put);
    }
}
