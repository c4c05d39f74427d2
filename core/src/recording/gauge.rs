//! Turns what a connection's [`Meter`] has counted into entries: how the link was, and what the
//! bytes were for.

use super::{Readings, Tag, Tape};
use crate::Player;
use crate::bits::Reader;
use crate::time::Micros;
use crate::wire::Meter;

macro_rules! sample {
    (levels { $($(#[$level_doc:meta])* $level:ident,)+ } counts { $($(#[$count_doc:meta])* $count:ident,)+ }) => {
        /// How one connection has been since its last sample. A side leaves at zero what it cannot
        /// know.
        #[derive(Clone, Copy, Default)]
        pub(crate) struct Sample {
            $($(#[$level_doc])* pub $level: i64,)+
            $($(#[$count_doc])* pub $count: u64,)+
        }

        impl Sample {
            /// In the order of the file, to which a later release may add.
            pub const NAMES: &'static [&'static str] = &[$(stringify!($level),)+ $(stringify!($count),)+];

            /// Its levels, and by how much its running counts have grown. They start over with each
            /// session.
            fn numbers(&self, last: &Self) -> [u64; Self::NAMES.len()] {
                [
                    $(self.$level.max(0) as u64,)+
                    $(self.$count.checked_sub(last.$count).unwrap_or(self.$count),)+
                ]
            }
        }
    };
}

sample! {
    levels {
        player,
        /// The mean of the round trips that were measured, or zero. This and the next three are
        /// microseconds.
        rtt,
        /// How far behind the server's present the player was drawing others.
        delay,
        /// The longest wait for a packet.
        silence,
        /// The longest time between two updates.
        frame,
        /// What the path from this side is thought to carry, in bytes a second, if that is holding
        /// it back.
        bottleneck,
    }
    counts {
        bytes_down,
        bytes_up,
        /// The server's packets whose fate is known, and those of them that came.
        due,
        delivered,
        missed_inputs,
        skipped_snapshots,
        deferred_updates,
        /// Ticks that the server skipped, or times that the client's jumped.
        jumps,
        /// Ticks or snapshots for which a window was too short.
        past_window,
        oversized_ticks,
        view_overflows,
        dropped_effects,
        clamped_values,
    }
}

#[derive(Default)]
pub(crate) struct Gauge {
    last: Sample,
    /// The server's bytes since the costs were last written.
    bytes_down: u64,
}

impl Gauge {
    /// Whether bytes have been sent that no sample has.
    pub fn lacks(&self, sample: &Sample) -> bool {
        sample.bytes_down != self.last.bytes_down
    }

    /// Writes a sample. Its round trip and silence come from the meter.
    pub fn sample(&mut self, tape: &mut Tape, now: Micros, meter: &mut Meter, mut sample: Sample) {
        let Some(readings) = Readings::of(meter) else {
            return;
        };
        let (sum, count) = core::mem::take(&mut readings.round_trips);
        sample.rtt = sum.checked_div(count).map_or(0, |mean| mean.max(1));
        let waiting = readings.last_heard.map_or(0, |last| now - last);
        sample.silence = core::mem::take(&mut readings.longest_silence).max(waiting);
        let numbers = sample.numbers(&self.last);
        self.bytes_down += sample
            .bytes_down
            .checked_sub(self.last.bytes_down)
            .unwrap_or(sample.bytes_down);
        self.last = sample;
        tape.put(Tag::Sample, |out| {
            out.small(numbers.len() as u32);
            numbers
                .into_iter()
                .for_each(|number| out.small(number.try_into().unwrap_or(u32::MAX)));
        });
    }

    /// Writes what the bytes up to the last sample were for. Call it just after one.
    pub fn costs(&mut self, tape: &mut Tape, player: Player, meter: &mut Meter) {
        let bytes = core::mem::take(&mut self.bytes_down);
        let Some(Readings { counts, .. }) = Readings::of(meter).filter(|_| bytes > 0) else {
            return;
        };
        tape.put(Tag::Costs, |out| {
            out.small(player.0.into());
            out.wide(bytes, 40);
            let mut next = 0;
            for (place, count) in counts
                .iter_mut()
                .enumerate()
                .filter(|(_, count)| **count > 0)
            {
                out.flag(true);
                out.small((place - next) as u32);
                out.sized(core::mem::take(count).try_into().unwrap_or(u32::MAX));
                next = place + 1;
            }
            out.flag(false);
        });
    }
}

pub(crate) fn read_sample(from: &mut Reader) -> Option<[u32; Sample::NAMES.len()]> {
    let mut numbers = [0; Sample::NAMES.len()];
    let given = from.small()? as usize;
    numbers
        .iter_mut()
        .take(given)
        .try_for_each(|number| from.small().map(|read| *number = read))?;
    Some(numbers)
}

/// Shows `add` each place among the [`Readings::counts`] with its count. Returns the player and all
/// of their bytes.
pub(crate) fn read_costs(
    from: &mut Reader,
    mut add: impl FnMut(u16, usize, u32) -> Option<()>,
) -> Option<(u16, u64)> {
    let player = from.below(1 << 16)? as u16;
    let bytes = from.wide(40);
    let mut next = 0_usize;
    while from.flag() {
        let place = next.checked_add(from.small()? as usize)?;
        add(player, place, from.sized())?;
        next = place + 1;
    }
    Some((player, bytes))
}
