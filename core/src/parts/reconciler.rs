use super::{Confirmed, InputRing};
use crate::time::Tick;

/// What [`Reconciler::reconcile`] did.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Reconciled {
    /// Nothing: a state at least as new was seen before.
    Stale,
    /// Nothing: the prediction was within tolerance.
    Agreed,
    /// It took the state, and replayed this many inputs.
    Replayed(usize),
}

/// Predicts a state `S` from inputs `I`, up to `N` ticks ahead, and mends it when the server
/// disagrees.
///
/// ```
/// use foretick::parts::{Reconciled, Reconciler};
///
/// let step = |x: &mut f32, dx: &f32| *x += dx;
/// let close = |a: &f32, b: &f32| (a - b).abs() < 0.01;
/// let mut player = Reconciler::<f32, f32, 32>::new(0.0);
/// for tick in 1..=3 {
///     player.predict(tick, 1.0, step);
/// }
/// assert_eq!(player.reconcile(1, 1.0, close, step), Reconciled::Agreed);
/// assert_eq!(player.reconcile(2, 1.5, close, step), Reconciled::Replayed(1));
/// assert_eq!(*player.state(), 2.5);
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Reconciler<S, I, const N: usize> {
    state: S,
    /// Each input with the state that it led to.
    ring: InputRing<(I, S), N>,
}

impl<S: Clone, I, const N: usize> Reconciler<S, I, N> {
    /// Starts from `state`.
    pub const fn new(state: S) -> Self {
        Self {
            state,
            ring: InputRing::new(),
        }
    }

    /// The predicted state.
    pub fn state(&self) -> &S {
        &self.state
    }

    /// Steps the state with the input for `tick`, and remembers both.
    pub fn predict(&mut self, tick: Tick, input: I, step: impl FnOnce(&mut S, &I)) {
        step(&mut self.state, &input);
        self.ring.push(tick, (input, self.state.clone()));
    }

    /// Takes the server's state after `tick`. Unless `close(predicted, actual)`, it replays from
    /// there.
    pub fn reconcile(
        &mut self,
        tick: Tick,
        actual: S,
        close: impl FnOnce(&S, &S) -> bool,
        mut step: impl FnMut(&mut S, &I),
    ) -> Reconciled {
        let InputRing { window, entries } = &mut self.ring;
        match window.confirm(tick) {
            Confirmed::Stale => return Reconciled::Stale,
            Confirmed::Held(at)
                if entries[at]
                    .as_ref()
                    .is_some_and(|(_, state)| close(state, &actual)) =>
            {
                return Reconciled::Agreed;
            }
            _ => self.state = actual,
        }
        for tick in window.ticks() {
            if let Some((input, result)) = &mut entries[window.position(tick)] {
                step(&mut self.state, input);
                result.clone_from(&self.state);
            }
        }
        Reconciled::Replayed(window.ticks().count())
    }

    /// The inputs to send, oldest first.
    pub fn unacknowledged(&self) -> impl Iterator<Item = (Tick, &I)> {
        self.ring
            .unacknowledged()
            .map(|(tick, (input, _))| (tick, input))
    }
}
