use super::TickWindow;
use crate::time::Tick;

/// The last `N` inputs that the server has not acknowledged, by tick.
///
/// ```
/// use foretick::parts::InputRing;
///
/// let mut ring = InputRing::<char, 8>::new();
/// for (tick, input) in [(1, 'a'), (2, 'b'), (3, 'c')] {
///     ring.push(tick, input);
/// }
/// ring.acknowledge(1);
/// assert!(ring.unacknowledged().eq([(2, &'b'), (3, &'c')]));
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct InputRing<T, const N: usize> {
    pub(super) window: TickWindow,
    pub(super) entries: [Option<T>; N],
}

impl<T, const N: usize> InputRing<T, N> {
    /// An empty ring.
    pub const fn new() -> Self {
        const { assert!(N > 0, "an InputRing needs room for an input") };
        Self {
            window: TickWindow::new(N),
            entries: [const { None }; N],
        }
    }

    /// Adds the input for `tick`. A full ring overwrites its oldest, and counts that.
    /// A tick that does not follow the last one starts the ring afresh.
    pub fn push(&mut self, tick: Tick, input: T) {
        self.entries[self.window.push(tick)] = Some(input);
    }

    /// Drops the inputs up to and including `tick`.
    pub fn acknowledge(&mut self, tick: Tick) {
        self.window.confirm(tick);
    }

    /// The input for `tick`, if it is still held.
    pub fn get(&self, tick: Tick) -> Option<&T> {
        self.entries[self.window.position(tick)]
            .as_ref()
            .filter(|_| self.window.ticks().contains(&tick))
    }

    /// The inputs that are held, oldest first.
    pub fn unacknowledged(&self) -> impl Iterator<Item = (Tick, &T)> {
        self.window
            .ticks()
            .filter_map(|tick| Some((tick, self.get(tick)?)))
    }

    /// How many inputs were overwritten before they were acknowledged.
    pub fn overwritten(&self) -> u64 {
        self.window.overwritten()
    }
}

impl<T, const N: usize> Default for InputRing<T, N> {
    fn default() -> Self {
        Self::new()
    }
}
