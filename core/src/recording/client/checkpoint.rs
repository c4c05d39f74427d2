//! The whole client between two frames.

use crate::bits::{Reader, Writer};
use crate::checkpoint::Kept;
use crate::client::Client;
use crate::connection::Lanes;
use crate::error::RecordingError;
use crate::features::state::{ClientState, Inboxes, LaneStates, WorldState};
use crate::recording::{read_smoothing, write_smoothing};

/// Lists the parts of a struct that a checkpoint has, and then those that it leaves out. It does
/// not compile if one is in neither list.
macro_rules! parts {
    ($($type:ident { $($part:ident),* } optional { $($optional:ident),* } without { $($left_out:ident),* })+) => {$(
        impl Kept for $type<'_> {
            fn save(&self, out: &mut Writer) {
                let Self { $($part,)* $($optional,)* $($left_out: _,)* } = self;
                $(Kept::save($part, out);)*
                $($optional.iter().for_each(|state| Kept::save(state, out));)*
            }

            fn load(&mut self, from: &mut Reader) -> Option<()> {
                $(Kept::load(&mut self.$part, from)?;)*
                $(self.$optional.iter_mut().try_for_each(|state| Kept::load(state, from))?;)*
                Some(())
            }
        }
    )+};
}

parts! {
    Client {
        connection, uplink, lanes, clock, replica, world, prediction, presentation, features, inboxes,
        has_new_input, owes_hiding, message_packets, farewell, reported, stats
    } optional {} without { config, timeline, hooks, observer, meter, stage, news, ticks_due }
    Lanes { states, farewell_copies } optional {} without { kinds }
    LaneStates {} optional { effects, messages, big_messages, unreliable } without {}
    Inboxes {} optional { big_messages } without {}
    ClientState { is_silent, time_scale } optional { attachment, effects, instant, messages, rewind, watched }
        without { big_messages }
    WorldState {} optional { big_messages, checker, relayed_inputs, rewind }
        without { effects, interest, levels, messages, nearby_prediction, predicted_spawns, teams }
}

impl Client<'_> {
    pub(super) fn write_checkpoint(&self, out: &mut Writer) {
        write_smoothing(out, self.config.smoothing);
        self.save(out);
    }

    pub(super) fn read_checkpoint(&mut self, from: &mut Reader) -> Result<(), RecordingError> {
        let mut read = || {
            self.set_smoothing(read_smoothing(from)?);
            self.load(from)?;
            from.finish()?;
            self.is_sound().then(|| self.world.table.reindex())
        };
        read().ok_or(RecordingError::Malformed)
    }
}
