//! A client's effects: those that it predicts, and those that come from the server.

use super::lane::{LANE, carriage};
use super::predicted::Predicted;
use super::raising::{InWorld, Raised};
use crate::client::hooks::ClientHooks;
use crate::client::presentation::{Entry, Shown, Sort};
use crate::client::{Client, ClientConfig, Event};
use crate::connection::Reliable;
use crate::schema::Sizes;
use crate::storage::Storage;
use crate::time::{SnapshotNumber, TickNumber};
use crate::wire::{DownHeader, Welcome};
use crate::world::MessageHeader;

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, config: &ClientConfig) -> u64 {
        Predicted::size(sizes, config.effect_queue)
            + Raised::size(sizes, config.effect_queue)
            + Reliable::size(carriage(sizes, config.backlog()))
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let config = &client.config;
        client.features.effects = Some(Predicted::new(sizes, config.effect_queue, storage));
        client.world.features.effects = Some(Raised::new(sizes, config.effect_queue, storage));
        client.world.add_hooks(const { &(&InWorld as _) });
        client.lanes.states.effects =
            Some(Reliable::new(carriage(sizes, config.backlog()), storage));
        client.lanes.add(&LANE);
    }

    fn begin_session(&self, client: &mut Client, _: &Welcome) {
        if let Some(predicted) = &mut client.features.effects {
            predicted.reset();
        }
    }

    fn receive(&self, client: &mut Client, header: &DownHeader, follows: i64) {
        let Some(predicted) = &mut client.features.effects else {
            return;
        };
        let is_in_doubt = match header.status {
            Some(status) => {
                !status.had_input
                    || status.backlog.is_some_and(|backlog| backlog.behind > 0)
                    || client.prediction.has_late_press
                    || follows != i64::from(status.skipped) + 1
            }
            None => follows > 0,
        };
        if is_in_doubt {
            predicted.doubted_through = client
                .world
                .send_interval
                .tick_of(client.world.history.newest);
        }
    }

    fn begin_frame(&self, client: &mut Client) {
        let (Some(predicted), Some(lane)) = (
            &mut client.features.effects,
            &mut client.lanes.states.effects,
        ) else {
            return;
        };
        predicted.delivery.forget_reported(lane);
        predicted.forget_settled();
    }

    fn after_news(&self, client: &mut Client) {
        let (Some(predicted), Some(lane)) = (
            &mut client.features.effects,
            &mut client.lanes.states.effects,
        ) else {
            return;
        };
        predicted.heard_through = lane.heard_through;
        let world = &client.world;
        // One that is lost once or twice takes so many round trips more. A playback has none.
        let fresh_from = client
            .connection
            .rtt
            .minimum()
            .map_or(TickNumber::MIN, |round_trip| {
                let fresh_for = client.config.effect_timeout + 4 * round_trip;
                world.send_interval.tick_of(world.history.newest - 1)
                    - TickNumber::at(fresh_for, world.layout.tick_rate).0.0
            });
        predicted.confirm(world, &mut lane.receiver.queue, fresh_from);
    }

    fn roll_back(&self, client: &mut Client) {
        if let Some(predicted) = &mut client.features.effects {
            predicted.begin_replay(client.prediction.inputs.ticks().start - 1);
        }
    }

    fn after_step(&self, client: &mut Client) {
        let world = &mut client.world;
        let (Some(predicted), Some(mut raised)) =
            (&mut client.features.effects, world.features.effects.take())
        else {
            return;
        };
        if client.presentation.shows_prediction() {
            let confirmed = client.prediction.compared.unwrap_or(TickNumber::MIN);
            world.tallies.dropped_effects +=
                predicted.take_raised(world, &mut raised.queue, confirmed);
        }
        raised.queue.truncate(0);
        world.features.effects = Some(raised);
    }

    fn before_drawing(&self, client: &mut Client) {
        let has_ended = client.has_ended();
        let Client {
            world,
            prediction,
            presentation,
            features,
            ..
        } = client;
        let Some(predicted) = &mut features.effects else {
            return;
        };
        predicted.cancel_dropped(world);
        let held = prediction.holds_newest.then_some(world.tick);
        predicted.report(
            prediction.compared.unwrap_or(TickNumber::MIN),
            |effect, position, is_cancelled| {
                let sort = if is_cancelled {
                    Sort::CancelledEffect
                } else {
                    Sort::PredictedEffect
                };
                Some(effect.tick) != held
                    && (is_cancelled || effect.tick <= world.tick)
                    && presentation
                        .events
                        .push(Entry::queued(sort, effect.tick, position))
            },
        );
        // An entity that has died stays on the screen until its last effects have come.
        presentation.deaths_through = (!has_ended).then_some(predicted.heard_through);
    }

    fn after_drawing(&self, client: &mut Client) {
        let (frame, presentation, features) = client.split();
        let (Some(predicted), Some(lane)) = (&mut features.effects, &frame.lanes.states.effects)
        else {
            return;
        };
        let shown = presentation.shown_state(&frame);
        predicted.delivery.report(
            &shown,
            (lane, Entry::of(Sort::Effect)),
            &mut presentation.events,
            &mut |effect, snapshot| is_entity_drawn(&shown, effect, snapshot),
        );
    }

    fn event<'c>(&self, client: &'c Client, entry: &Entry) -> Option<Event<'c>> {
        let queue = match entry.sort() {
            Sort::Effect => &client.lanes.states.effects.as_ref()?.receiver.queue,
            Sort::PredictedEffect | Sort::CancelledEffect => &client.features.effects.as_ref()?.log,
            _ => return None,
        };
        let (header, _) = queue.get(entry.position())?;
        let effect = queue.payload(&client.world.layout, entry.position())?;
        let id = header.alias;
        let tick = client.world.pause.game_tick(header.tick);
        // An effect may name a predicted spawn that the server has confirmed since.
        let entity = client.world.handle_for_key(header.entity);
        Some(match entry.sort() {
            Sort::CancelledEffect => Event::EffectCancelled {
                id,
                tick,
                entity,
                effect,
            },
            _ => Event::Effect {
                id,
                tick,
                entity,
                effect,
            },
        })
    }
}

/// Whether the effect's entity is drawn as it was in that snapshot, or later.
fn is_entity_drawn(shown: &Shown, effect: &MessageHeader, snapshot: SnapshotNumber) -> bool {
    let world = shown.world;
    let slot = world
        .find(world.handle_for_key(effect.entity))
        .and_then(|slot| {
            let kind = world.kind_at(slot);
            let index = kind.table.index(slot);
            (index < kind.scope.len()).then(|| kind.history.slot(index))
        });
    match slot {
        Some(slot) => shown.is_drawn_since(slot, snapshot),
        None => shown.replica.complete_through >= snapshot,
    }
}
