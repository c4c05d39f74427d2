use core::ops::Range;

use crate::checkpoint::kept;
use crate::time::Tick;

/// What an authoritative state for some tick means to a [`TickWindow`].
pub enum Confirmed {
    /// A state at least as new was seen before.
    Stale,
    /// The tick's entry is at this position, and stays there until the next push.
    Held(usize),
    /// The tick was overwritten or never pushed, so there is nothing to compare with.
    Missing,
}

/// Which consecutive ticks a ring holds, and where. The entries themselves live with its owner,
/// as typed values in the parts and as rows sized at run time in the engine.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct TickWindow {
    capacity: usize,
    first: Tick,
    end: Tick,
    /// A tick at position zero, near those held. Counting from it spares a microcontroller a slow
    /// division.
    lap: Tick,
    confirmed: Option<Tick>,
    overwritten: u64,
}

impl TickWindow {
    /// For a ring of `capacity` entries, at least one.
    pub const fn new(capacity: usize) -> Self {
        Self {
            capacity: crate::storage::larger(capacity, 1),
            first: 0,
            end: 0,
            lap: 0,
            confirmed: None,
            overwritten: 0,
        }
    }

    /// Makes room for `tick`, over the oldest entry if need be, and returns its position.
    /// A tick that does not follow the last one starts the window afresh.
    pub fn push(&mut self, tick: Tick) -> usize {
        if tick != self.end {
            self.first = tick;
        }
        self.end = tick.saturating_add(1);
        if self.end - self.first > self.capacity as Tick {
            self.first += 1;
            self.overwritten += 1;
        }
        let position = self.position(tick);
        self.lap = tick.checked_sub(position as Tick).unwrap_or(0);
        position
    }

    /// Drops every entry up to and including `tick`.
    pub fn confirm(&mut self, tick: Tick) -> Confirmed {
        if self.confirmed >= Some(tick) {
            return Confirmed::Stale;
        }
        self.confirmed = Some(tick);
        let held = self.ticks().contains(&tick);
        self.first = tick.saturating_add(1).clamp(self.first, self.end);
        if held {
            Confirmed::Held(self.position(tick))
        } else {
            Confirmed::Missing
        }
    }

    /// How many entries the ring has.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The ticks that are held.
    pub fn ticks(&self) -> Range<Tick> {
        self.first..self.end
    }

    /// Where the entry for `tick` belongs.
    pub fn position(&self, tick: Tick) -> usize {
        match tick
            .checked_sub(self.lap)
            .and_then(|ahead| isize::try_from(ahead).ok())
        {
            Some(ahead) if (ahead as usize) < self.capacity => ahead as usize,
            Some(ahead) if ahead.unsigned_abs() <= self.capacity => {
                self.capacity - ahead.unsigned_abs()
            }
            _ => tick.rem_euclid(self.capacity as Tick) as usize,
        }
    }

    /// How many entries were overwritten before they were confirmed.
    pub fn overwritten(&self) -> u64 {
        self.overwritten
    }
}

kept! {
    struct TickWindow { capacity in 1..=1 << 16, first in SPAN, end in SPAN, lap in SPAN, confirmed in SPAN, overwritten }
        if |it| (0..=it.capacity as Tick).contains(&(it.end - it.first));
}

#[cfg(test)]
#[test]
fn a_position_is_the_remainder_of_its_tick() {
    for capacity in [1, 2, 7, 64] {
        let mut window = TickWindow::new(capacity);
        for pushed in (-70..70).chain([1 << 40, Tick::MIN, Tick::MIN + 1, Tick::MAX, 3]) {
            window.push(pushed);
            for tick in
                (-130..130)
                    .map(|away| pushed.saturating_add(away))
                    .chain([Tick::MIN, 0, Tick::MAX])
            {
                assert_eq!(
                    window.position(tick) as Tick,
                    tick.rem_euclid(capacity as Tick)
                );
            }
        }
    }
}
