//! A client's prediction runs ahead of the server, so it reaches a change before it hears of that.

use super::plan::Schedule;
use crate::client::Client;
use crate::client::hooks::ClientHooks;
use crate::time::{Micros, Pause, duration_of};
use crate::wire::{DownHeader, FULL_SPEED, Welcome};

pub(crate) struct OnClient;

impl ClientHooks for OnClient {
    fn begin_session(&self, client: &mut Client, _: &Welcome) {
        client.world.pause = Pause::default();
        client.features.time_scale = None;
        client.clock.is_changing_speed = false;
    }

    fn receive(&self, client: &mut Client, header: &DownHeader, follows: i64) {
        let Some(words) = header
            .status
            .and_then(|it| it.plan)
            .filter(|_| follows >= 0)
        else {
            return;
        };
        let tick = client.world.send_interval.tick_of(header.snapshot);
        let Schedule { change, pause } = Schedule::from_words(words, tick);
        client.world.pause = pause;
        if change.at > tick {
            client.features.time_scale = Some(change);
        }
    }

    fn begin_frame(&self, client: &mut Client) {
        let Some(change) = client.features.time_scale else {
            return;
        };
        let (world, clock) = (&client.world, &mut client.clock);
        let rate = world.layout.tick_rate;
        let heard = world.send_interval.tick_of(world.history.newest);
        // By then the server has echoed an input that left after the change.
        if heard > change.at + 1 {
            client.features.time_scale = None;
            clock.is_changing_speed = false;
            return;
        }
        let ticks_to_go = (change.at - client.prediction.tick - 1).min(1 << 16);
        // Half a tick of the prediction's lead is the same at any speed, and the rest follows it.
        let margin = duration_of(1, rate) / 2;
        let to_go = (duration_of(ticks_to_go, rate) + clock.pace.until_next() + margin).max(0);
        let [old, new, full] = [clock.speed.max(1), change.speed, FULL_SPEED].map(Micros::from);
        let after = clock.elapsed.min(1 << 40) - to_go * full / old;
        if after > 0 {
            clock.pace_frame(to_go + after * new / full);
            if !core::mem::replace(&mut clock.is_changing_speed, true) {
                // The inputs that arrive at the change leave only a frame from now.
                clock.pace.slip(clock.frame * (new - old) / full);
            }
        }
    }
}
