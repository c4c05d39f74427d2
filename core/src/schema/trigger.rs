use super::Holds;
use super::value::value;

/// A key, for a [`trigger`](crate::field::trigger) field. Give the input `Trigger::from(is_down)`
/// each frame.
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
        Self {
            held,
            ..Self::default()
        }
    }
}

value!(
    Trigger,
    Holds::Trigger,
    Trigger::default(),
    |[held, pressed, released]| Trigger {
        held: held != 0,
        pressed: pressed != 0,
        released: released != 0
    },
    |key| [key.held, key.pressed, key.released].map(i32::from)
);
