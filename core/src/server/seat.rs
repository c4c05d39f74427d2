//! All that the server keeps for one player.

use super::config::ServerConfig;
use super::encoding::{Encoder, Scope};
use super::inputs::{Inputs, Patience};
use super::stats::{Counted, PlayerStats};
use crate::connection::{
    Delivery, Downlink, Dropped, Era, Inbound, Lane, Lanes, Offer, ServerEnd, Session, Standing,
};
use crate::features::state::Inboxes;
use crate::observer::Observed;
use crate::schema::{Layout, Sizes};
use crate::storage::{Storage, stored};
use crate::time::{Micros, TickNumber};
use crate::wire::{LAST_MESSAGES_WITHIN, Lag, Limits, Meter, PlanWords, Reader, Tag, UpHeader};
use crate::world::World;
use crate::{Disconnect, Player};

/// What a seat sends next.
#[derive(Clone, Copy, Default)]
pub(crate) enum Next {
    #[default]
    Nothing,
    /// A packet of the newest snapshot. Those before it spent so many bytes on messages.
    Part { part: usize, message_bytes: usize },
    /// Every message that is unacknowledged, at once.
    Farewell,
}

impl Next {
    pub const SNAPSHOT: Self = Self::Part {
        part: 0,
        message_bytes: 0,
    };
}

stored! {
    /// Room for one player's connection. Give [`Server::new_in`](crate::Server::new_in) default
    /// ones.
    pub struct Seat(sizes: &Sizes, config: &ServerConfig) {
        slices {
            /// One input, while it is read.
            pub(crate) scratch: [i32; sizes.input_cells],
        }
        parts {
            pub(crate) inputs: Inputs(sizes, config.input_ticks(sizes.tick_rate)),
            pub(crate) scope: Scope(sizes),
            pub(crate) encoder: Encoder(sizes),
            pub(crate) downlink: Downlink(sizes, config.snapshots_in_flight(sizes.tick_rate), config.packets_in_flight(sizes.tick_rate)),

        }
        values {
            pub(crate) connection: ServerEnd = ServerEnd::default(),
            pub(crate) era: Era = Era::default(),
            pub(crate) next: Next = Next::Nothing,
            /// A feature may have the newest snapshot tell of this.
            pub(crate) lag: Option<Lag> = None,
            pub(crate) plan: Option<PlanWords> = None,
            /// A feature has the player sent nothing of the world but its singletons.
            pub(crate) is_withheld: bool = false,
            /// Since when no snapshot has held the whole predicted set.
            pub(crate) incomplete_since: Option<Micros> = None,
            pub(crate) lanes: Lanes<'a> = Lanes::default(),
            pub(crate) counted: Counted = Counted::default(),
            pub(crate) meter: Meter = Observed::NOBODY,
        }
    }
}

impl Default for Seat<'_> {
    fn default() -> Self {
        Self::new(
            &Sizes::NONE,
            &ServerConfig::new(),
            &mut Storage::Block(&mut []),
        )
    }
}

/// What a packet that has come is taken with.
pub(crate) struct Arrival<'r, 'a> {
    /// On the caller's clock.
    pub now: Micros,
    /// On the match's.
    pub time: Micros,
    pub world: &'r World<'r>,
    pub config: &'r ServerConfig,
    pub inboxes: &'r mut Inboxes<'a>,
}

impl Seat<'_> {
    /// Takes what follows the tag in a packet of inputs. The first with an offer's tag begins the
    /// session.
    pub(crate) fn receive(
        &mut self,
        arrival: Arrival,
        tag: Tag,
        mut from: Reader,
    ) -> Result<(), Dropped> {
        let Arrival {
            now,
            time,
            world,
            config,
            inboxes,
        } = arrival;
        let offer = self.connection.offer.filter(|offer| offer.tag == tag);
        if offer.is_none()
            && self
                .connection
                .session()
                .is_none_or(|session| session.tag != tag)
        {
            return Err(Dropped::Foreign);
        }
        let layout = &world.layout;
        let header =
            UpHeader::read(&mut from, world.tick, world.send_interval).ok_or(Dropped::Malformed)?;
        self.check(from, layout).ok_or(Dropped::Malformed)?;
        if let Some(offer) = offer {
            self.begin_session(now, offer, world, config);
        }
        self.connection.heard(now);
        self.connection.is_expected = false;
        self.meter.heard(now);
        self.counted.received.count(from.len());
        let latest = world.tick + i64::from(layout.tick_rate / 2);
        let packet = &mut Inbound {
            layout,
            tick: header.tick,
            latest,
            inboxes,
            meter: &mut Observed(None),
        };
        let has_messages = self.lanes.take(&mut from, packet);
        let is_of_this_era = self.era.hear(header.era);
        let delivered = &mut |delivery: Delivery| self.scope.acknowledge(layout, &delivery);
        if !self.era.is_far
            && let Some(sent_at) =
                self.downlink
                    .acknowledge([now, time], &header.acks, world, delivered)
        {
            self.meter
                .round_trip(now - sent_at - header.acks.timing.held);
            self.lanes
                .answered(sent_at, self.downlink.congestion.jitter());
        }
        let is_newest = self
            .inputs
            .take(&mut from, &header, layout, world.tick, &mut self.scratch);
        if is_of_this_era {
            self.inputs.time(
                &header,
                (now, self.counted.received.packets as u8),
                layout.tick_rate,
            );
        }
        if is_newest || has_messages {
            Ok(())
        } else {
            Err(Dropped::Stale)
        }
    }

    /// Reads all that follows a packet's header, to see whether it is well formed.
    fn check(&mut self, mut from: Reader, layout: &Layout) -> Option<()> {
        self.lanes.check(&mut from, layout)?;
        self.inputs.check(&mut from, layout, &mut self.scratch)?;
        from.finish()
    }

    fn begin_session(&mut self, now: Micros, offer: Offer, world: &World, config: &ServerConfig) {
        let theirs = offer.hello.limits;
        let limits = Limits {
            history: theirs.history.min(world.history.depth as u16),
            packet_limit: theirs.packet_limit.min(config.packet_limit as u16),
            ..theirs
        };
        self.connection.begin(
            Session {
                tag: offer.tag,
                limits,
                last_heard: offer.arrived,
                parting: None,
            },
            config.hold_seat > 0 || self.connection.is_expected,
        );
        self.counted = Counted::default();
        self.meter.begin_session();
        self.era = Era::default();
        self.next = Next::Nothing;
        self.incomplete_since = None;
        self.inputs.reset(&world.layout);
        self.scope.reset(limits.view.into());
        self.encoder.reset();
        self.downlink
            .reset(now, now - offer.first_arrived, world, limits);
        if !(self.connection.is_expected && self.connection.is_playing()) {
            self.lanes.forget_outgoing();
        }
        self.lanes.restart(world.tick);
    }

    /// Gives the step this player's input for its tick. If a press acts, returns the tick at
    /// which that was due.
    pub(crate) fn give_input(
        &mut self,
        world: &mut World,
        player: Player,
        config: &ServerConfig,
    ) -> Option<TickNumber> {
        let row = player.index();
        if self.connection.is_bot {
            self.inputs.repeat(world.tick);
        }
        world.players.rows[row].is_guess = (!self.inputs.has(world.tick)).into();
        let patience = Patience {
            is_paused: world.is_paused(),
            ..config.patience(world.layout.tick_rate)
        };
        let pressed = self.inputs.apply(
            world.tick,
            &world.layout,
            patience,
            world.players.input_mut(row),
        );
        let pressed = pressed.map(|due| {
            if self.connection.is_bot {
                world.tick
            } else {
                due
            }
        });
        world.date_input(row, pressed.unwrap_or(world.tick));
        if world.layout.input().has_players() {
            self.scratch.copy_from_slice(world.players.input(row));
            world
                .players
                .forget_absent(world.layout.input_cells(), &mut self.scratch);
            world.players.input_mut(row).copy_from_slice(&self.scratch);
        }
        pressed
    }

    /// Lets a player go who has said goodbye, once their last messages have come or have stopped
    /// coming.
    pub(crate) fn finish_parting(&mut self, now: Micros) {
        if let Some(&Session {
            parting: Some(ends),
            last_heard,
            ..
        }) = self.connection.session()
            && (self.lanes.has_all_before(ends) || now - last_heard >= LAST_MESSAGES_WITHIN)
        {
            self.connection.lose(Disconnect::Left);
        }
    }

    /// Ends the session in the way that `end` does it.
    pub(crate) fn end_with(&mut self, end: impl FnOnce(&mut ServerEnd)) {
        let was_joining = matches!(self.connection.state, Standing::Joining(_));
        end(&mut self.connection);
        if was_joining && self.connection.session().is_none() {
            // The game never knew this player, and must not take their messages for an earlier
            // one's.
            self.lanes.clear();
        }
    }

    pub(crate) fn stats(&self) -> PlayerStats {
        PlayerStats {
            ack_delay: self.downlink.ack_delay.smoothed(),
            bandwidth: self.downlink.congestion.rate() as u64,
            packet_size: self.downlink.packet_size.known(),
            backlog: self.lanes.iter().map(Lane::queued).sum(),
            missed_inputs: self.inputs.missed,
            early_inputs: self.inputs.too_early,
            presses: self.inputs.presses,
            visible: self.scope.visible,
            view_overflows: self.scope.overflows,
            deferred_updates: self.encoder.deferred,
            sent: self.counted.sent,
            received: self.counted.received,
            skipped_snapshots: self.counted.skipped_snapshots,
            snapshots_past_history: self.counted.snapshots_past_history,
        }
    }
}
