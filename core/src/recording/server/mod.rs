//! A match's recording: the state after each tick, all that went into it, and how each connection
//! fared.

pub(crate) mod rerun;

use alloc::boxed::Box;

use super::{Readings, write_lag};
use crate::checkpoint::Plain;
use crate::error::RecordingError;
use crate::features::big_messages::BigMessages;
use crate::features::time_scale::Schedule;
use crate::ids::Owner;
use crate::recording::{
    Gauge, Message, Occupancy, PLAYER_COLUMNS, Sample, Side, Source, Stamp, State, Tag, Tape,
    write_finding,
};
use crate::schema::{Kind, SUBTICKS};
use crate::server::observer::{Happening, ServerObserver};
use crate::server::{Seat, Server, ServerConfig, Stage};
use crate::time::{MILLISECOND, Micros, SECOND, SendInterval};
use crate::wire::Lag;
use crate::world::{MessageHeader, World};
use crate::{Error, Player, Schema};

const SAMPLE_EVERY: Micros = 250 * MILLISECOND;
/// In samples.
const COSTS_EVERY: u32 = 20;
/// Room for what is not state, until the caller takes it.
const SPARE_BYTES: usize = 4 << 20;

pub(crate) struct Journal {
    tape: Tape,
    state: State,
    scratch: Box<[i32]>,
    gauges: Box<[Gauge]>,
    /// A hook or the caller may have changed the world since the last state.
    has_edits: bool,
    slots_version: Option<u32>,
    /// How many of the world's effects, and of the checker's findings, are written.
    effects: usize,
    findings: u64,
    next_sample: Micros,
    samples: u32,
    longest_frame: Micros,
    is_closed: bool,
    plan: Option<Schedule>,
    /// Each player's, from before the step, which may change it.
    standings: Box<[i32]>,
}

impl Server<'_> {
    #[cfg_attr(
        not(feature = "std"),
        allow(dead_code, reason = "only a binding calls it then")
    )]
    pub(crate) fn recorded_as(
        schema: &Schema,
        document: &str,
        config: ServerConfig,
    ) -> Result<Self, Error> {
        let mut server = Self::new(schema, config)?;
        server.record_as(document)?;
        Ok(server)
    }

    /// Has it recorded from now on. It has not run a tick yet.
    pub(crate) fn record_as(&mut self, document: &str) -> Result<(), Error> {
        if self.last_update.is_some() || self.observer.get().is_some() {
            return Err(Error::NotAllowed {
                call: "record",
                why: "twice, or after the first update",
            });
        }
        let server = self;
        let world = &server.world;
        let config = &server.config.start_tick(world.tick.0);
        let state = State::new(&world.layout, config.players).ok_or(RecordingError::TooLarge)?;
        // One update catches up a quarter of a second, at up to four times the speed.
        let states = (world.layout.tick_rate as usize + 4)
            .saturating_mul(state.most_bytes())
            .min(1 << 28);
        let capacity =
            SPARE_BYTES + states + 2 * world.big_outbox().map_or(0, BigMessages::capacity);
        server.observer.0 = Some(Box::new(Journal {
            tape: Tape::new(Side::Server, document, world, config, capacity),
            scratch: state.scratch(),
            state,
            gauges: (0..config.players).map(|_| Gauge::default()).collect(),
            has_edits: true,
            slots_version: None,
            effects: 0,
            findings: 0,
            next_sample: 0,
            samples: 0,
            longest_frame: 0,
            is_closed: false,
            plan: None,
            standings: bytemuck::zeroed_slice_box(config.players),
        }));
        server
            .seats
            .all
            .iter_mut()
            .for_each(|seat| seat.meter = Readings::meter(&world.layout));
        Ok(())
    }

    /// Gives `sink` what is new of the recording: a part about once a second, and after
    /// [`close`](Self::close) the rest. An error ends the recording, and the match goes on. A
    /// server that is not recorded gives nothing.
    pub fn write_recording<E: From<Error>>(
        &mut self,
        sink: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.tape().map_or(Ok(()), |tape| tape.write(sink))
    }

    /// With all on it that is to be written now.
    pub(crate) fn tape(&mut self) -> Option<&mut Tape> {
        let mut observer = self.observer.0.take()?;
        if let Some(journal) =
            Journal::of(&mut *observer).filter(|journal| journal.tape.is_running())
        {
            journal.catch_up(self);
        }
        Some(&mut Journal::of(&mut **self.observer.0.insert(observer))?.tape)
    }
}

impl ServerObserver for Journal {
    fn hear(&mut self, server: &mut Server, happening: Happening) {
        match happening {
            _ if !self.tape.is_running() => {}
            Happening::Update(now) => self.begin_update(server, now),
            Happening::Hook => self.hook(server),
            Happening::BeforeStep => self.before_step(server),
            Happening::AfterStep => self.after_step(server),
            Happening::Delivery => self.messages(server),
            Happening::Closed => self.is_closed = true,
        }
    }
}

impl Journal {
    fn of(observer: &mut dyn ServerObserver) -> Option<&mut Self> {
        (observer as &mut dyn core::any::Any).downcast_mut()
    }

    /// Before the caller's edits are committed.
    pub fn begin_update(&mut self, server: &Server, now: Micros) {
        self.has_edits |= server.world.table.are_slots_dirty || server.world.table.are_words_dirty;
        self.longest_frame = self.longest_frame.max(
            server
                .last_update
                .map_or(0, |last| now.saturating_sub(last)),
        );
    }

    pub fn hook(&mut self, server: &Server) {
        self.has_edits |= !matches!(server.stage, Stage::Relevance(_));
        if let Stage::Message { seat, .. } = server.stage {
            self.write_heard(server, seat);
        }
    }

    fn catch_up(&mut self, server: &mut Server) {
        if self.is_closed {
            self.sample(server, true);
            self.tape.seal();
        }
    }

    /// Before the world's messages go to the seats.
    pub fn messages(&mut self, Server { world, .. }: &Server) {
        let short = world.features.messages.iter();
        let big = world
            .features
            .big_messages
            .iter()
            .map(|outbox| &outbox.waiting);
        self.write_queued(
            world,
            short.chain(big).flat_map(|outbox| outbox.queue.iter()),
        );
    }

    fn write_heard(&mut self, server: &Server, seat: usize) {
        let world = &server.world;
        let Some(payload) = server.message() else {
            return;
        };
        let record = payload.record as u16;
        let player = Owner::of(Player(seat as u16));
        let header = MessageHeader {
            tick: world.tick,
            record,
            player,
            ..MessageHeader::default()
        };
        self.tape.put(Tag::Message, |out| {
            Message::write_payload(out, &world.layout, (header, true), payload)
        });
    }

    fn write_queued<'m>(
        &mut self,
        world: &World,
        messages: impl Iterator<Item = (MessageHeader, &'m [i32])>,
    ) {
        for (header, counts) in messages {
            self.tape.put(Tag::Message, |out| {
                if let Some(outbox) = world
                    .big_outbox()
                    .filter(|_| header.kind(&world.layout).is_big())
                {
                    Message::write_big(out, &world.layout, (header, false), outbox);
                } else {
                    Message::write(
                        out,
                        &world.layout,
                        (header, false),
                        counts.iter().copied(),
                        &[],
                    );
                }
            });
        }
    }

    pub fn before_step(&mut self, server: &Server) {
        if let Some(plan) = server
            .schedule()
            .filter(|&plan| self.plan.replace(plan) != Some(plan))
        {
            self.tape.put(Tag::Plan, |out| plan.write(out));
        }
        for row in server.world.players.present() {
            self.standings[row] = server.world.recorded_player(row)[0];
        }
        if core::mem::take(&mut self.has_edits) {
            self.write_state(&server.world, true);
        }
    }

    pub fn after_step(&mut self, server: &mut Server) {
        let world = &server.world;
        self.write_queued(world, world.raised_effects().skip(self.effects));
        // The world keeps its effects until the next snapshot.
        self.effects = if world.tick.0 % world.send_interval.ticks() == 0 {
            0
        } else {
            world.raised_effects().count()
        };
        self.write_state(world, false);
        for finding in world.findings_since(&mut self.findings) {
            self.tape
                .put(Tag::Finding, |out| write_finding(out, &finding));
        }
        let time = world.tick.due(world.layout.tick_rate);
        self.write_lags(world);
        if time >= self.next_sample {
            self.next_sample = time + SAMPLE_EVERY;
            self.samples += 1;
            self.sample(server, self.samples.is_multiple_of(COSTS_EVERY));
        }
        self.tape.seal_if_due(time);
    }

    /// For each player who has pressed, and once a second for the rest.
    fn write_lags(&mut self, world: &World) {
        let is_due = world.tick.0 % i64::from(world.layout.tick_rate) == 0;
        for row in world.players.present().filter(|&row| world.lag(row) > 0) {
            let mut input = world
                .layout
                .input_cells()
                .iter()
                .zip(world.players.input(row));
            let is_of_press = input.any(|(cell, &count)| cell.is_button() && count != 0);
            if is_of_press || is_due {
                let lag = Lag {
                    player: Player(row as u16),
                    subticks: world.lag(row),
                    is_of_press,
                };
                self.tape
                    .put(Tag::Lag, |out| write_lag(out, world.tick, lag));
            }
        }
    }

    fn write_state(&mut self, world: &World, is_before_step: bool) {
        if self.state.stamp.is_none() {
            // They can change up to the first update, so the settings do not have them.
            self.tape.put(Tag::Seeds, |out| {
                (world.seed, world.secret.key()).write(out)
            });
        }
        let tick = world.tick;
        let viewer = Owner::NOBODY;
        let stamp = Stamp {
            tick,
            interval: SendInterval(1),
            viewer,
            is_before_step,
            begins_session: false,
        };
        let last_version = core::mem::replace(&mut self.slots_version, world.table.slots_version());
        let source = Truth {
            world,
            standings: &self.standings,
            have_slots_changed: is_before_step || last_version != self.slots_version,
        };
        self.state.write(
            &mut self.tape,
            &world.layout,
            stamp,
            &source,
            &mut self.scratch,
        );
    }

    fn sample(&mut self, server: &mut Server, with_costs: bool) {
        let frame = core::mem::take(&mut self.longest_frame);
        let stats = server.stats();
        let world = &server.world;
        for ((seat, gauge), number) in server.seats.all.iter_mut().zip(&mut self.gauges).zip(0..) {
            let is_there = seat.connection.session().is_some();
            let sample = Sample {
                player: number.into(),
                frame,
                jumps: stats.skipped_ticks,
                dropped_effects: stats.dropped_effects,
                clamped_values: stats.clamped_values,
                delay: drawn_delay(world, seat, number),
                ..seat.sample()
            };
            if is_there || gauge.lacks(&sample) {
                gauge.sample(&mut self.tape, server.now, &mut seat.meter, sample);
            }
            if with_costs || !is_there {
                gauge.costs(&mut self.tape, Player(number), &mut seat.meter);
            }
        }
    }
}

/// An input that can be rewound says what its player was drawing. It is for a tick half a round
/// trip later.
fn drawn_delay(world: &World, seat: &Seat, number: u16) -> Micros {
    let Some(round_trip) = seat.downlink.ack_delay.minimum() else {
        return 0;
    };
    let subtick = SECOND / (SUBTICKS * i64::from(world.layout.tick_rate));
    let behind = (world.tick.0 * SUBTICKS - world.sight(number.into()).drawn_time) * subtick;
    let is_told = world.layout.added_input().is_some() && world.players.is_present(number.into());
    let usual = round_trip / 2 + world.send_interval.ticks() * SUBTICKS * subtick;
    if is_told {
        behind - round_trip / 2 - SUBTICKS * subtick
    } else {
        usual
    }
}

impl Seat<'_> {
    fn sample(&self) -> Sample {
        let stats = self.stats();
        let congestion = &self.downlink.congestion;
        Sample {
            bottleneck: if congestion.is_limiting() {
                congestion.rate()
            } else {
                0
            },
            bytes_down: stats.sent.bytes,
            bytes_up: stats.received.bytes,
            due: self.downlink.fates[0].into(),
            delivered: self.downlink.fates[1].into(),
            missed_inputs: stats.missed_inputs,
            skipped_snapshots: stats.skipped_snapshots,
            deferred_updates: stats.deferred_updates,
            past_window: stats.snapshots_past_history,
            view_overflows: stats.view_overflows,
            ..Sample::default()
        }
    }
}

struct Truth<'t> {
    world: &'t World<'t>,
    standings: &'t [i32],
    have_slots_changed: bool,
}

impl Source for Truth<'_> {
    fn used(&self, kind: &Kind) -> usize {
        self.world.table.used(kind).end
    }

    fn occupants(&self, kind: &Kind, out: &mut [Occupancy], is_needed: bool) -> bool {
        let is_wanted = is_needed || self.have_slots_changed;
        for (place, slot) in out
            .iter_mut()
            .zip(&self.world.table.slots()[kind.table.slots()])
            .take_while(|_| is_wanted)
        {
            let id = slot.id;
            let key = slot.key;
            let owner = slot.owner;
            let spawner = slot.spawner;
            *place = Occupancy {
                id,
                key,
                owner,
                spawner,
                flags: slot.flags.into(),
                late: slot.late.into(),
            };
        }
        is_wanted
    }

    fn column<'c>(&'c self, kind: &Kind, at: usize, last: &[i32], _: &'c mut [i32]) -> &'c [i32] {
        self.world.table.count_rows(kind).part(at, &(0..last.len()))
    }

    fn players(&self, column: usize, out: &mut [i32]) {
        let players = &self.world.players;
        for (row, place) in out.iter_mut().enumerate() {
            *place = match column.checked_sub(PLAYER_COLUMNS) {
                _ if !players.is_present(row) => 0,
                Some(cell) => players.input(row)[cell],
                None if column == 0 => self.standings[row],
                None => self.world.recorded_player(row)[column],
            };
        }
    }

    fn predicting(&self) -> &[i32] {
        self.world
            .predicting()
            .map_or(&[], |bits| bytemuck::cast_slice(&bits.words))
    }
}
