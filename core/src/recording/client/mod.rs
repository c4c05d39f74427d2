//! A client's recording: each call that it was given, to replay; and what it was sent and suffered,
//! to inspect.

mod checkpoint;
pub(crate) mod playback;
mod received;
pub(crate) mod replay;
mod side;
pub(crate) mod soundness;
mod states;

use alloc::boxed::Box;
use alloc::vec::Vec;

use received::Received;

use super::{Readings, write_lag};
use crate::bits::{Writer, zigzag};
use crate::checkpoint::Plain;
use crate::client::observer::{ClientObserver, Happening};
use crate::client::prediction::records::was_misguessed;
use crate::client::{Client, ClientConfig, Event};
use crate::connection::Status;
use crate::error::RecordingError;
use crate::features::big_messages::BigMessages;
use crate::features::time_scale::Schedule;
use crate::recording::{
    Clock, Correction, Drawn, Gauge, Message, Sample, Side, Tag, Tape, write_finding, write_row,
    write_smoothing,
};
use crate::schema::{Layout, float};
use crate::time::{MILLISECOND, Micros, SECOND, TickNumber};
use crate::wire::Relation;
use crate::world::MessageHeader;
use crate::{Error, Misprediction, Player, Schema};

const SAMPLE_EVERY: Micros = 100 * MILLISECOND;
/// In samples.
const COSTS_EVERY: u32 = 50;
/// What is kept may average this many bytes a second. A busier client keeps a shorter time.
const BYTES_A_SECOND: usize = 128 << 10;
const SPARE_BYTES: usize = 4 << 20;
/// After a correction that a late input does not explain, the step is run twice for so many ticks,
/// to see whether it is deterministic. It then rests for so many.
const CHECKED_TICKS: i64 = 240;
const UNCHECKED_TICKS: i64 = 480;

pub(crate) struct Journal {
    tape: Tape,
    clock: Clock,
    received: Received,
    gauge: Gauge,
    /// The server's snapshots that were due, those that came, and those that it left out.
    snapshots: Sample,
    next_sample: Micros,
    samples: u32,
    longest_frame: Micros,
    findings: u64,
    checked_until: TickNumber,
    /// The player of the last session.
    player: Player,
    has_ended: bool,
}

impl Client<'_> {
    #[cfg_attr(
        not(feature = "std"),
        allow(dead_code, reason = "only a binding calls it then")
    )]
    pub(crate) fn recorded_as(
        schema: &Schema,
        document: &str,
        config: ClientConfig,
        keep_last: Micros,
    ) -> Result<Self, Error> {
        Error::require(
            (0..=3600 * SECOND).contains(&keep_last),
            "keep_last",
            "from 0 to an hour",
        )?;
        let mut client = Self::with_checker(schema, config)?;
        let received = Received::new(&client.world.layout).ok_or(RecordingError::TooLarge)?;
        let checkpoints = if keep_last > 0 {
            32 * Self::words(schema, &client.config)
        } else {
            0
        };
        let kept = (keep_last / SECOND) as usize * BYTES_A_SECOND;
        let capacity = SPARE_BYTES
            + 4 * received.most_bytes()
            + 2 * client
                .inboxes
                .big_messages
                .as_ref()
                .map_or(0, BigMessages::capacity)
            + kept;
        let capacity = capacity.saturating_add(checkpoints).min(1 << 29);
        client.meter = Readings::meter(&client.world.layout);
        client.observer.0 = Some(Box::new(Journal {
            tape: Tape::new(
                Side::Client,
                document,
                &client.world,
                &client.config,
                capacity,
            )
            .keeping(keep_last),
            clock: Clock::default(),
            received,
            gauge: Gauge::default(),
            snapshots: Sample::default(),
            next_sample: Micros::MIN,
            samples: 0,
            longest_frame: 0,
            findings: 0,
            checked_until: TickNumber::MIN,
            player: Player(0),
            has_ended: false,
        }));
        Ok(client)
    }

    /// With room for the determinism checker, whether or not it is on.
    fn with_checker(schema: &Schema, config: ClientConfig) -> Result<Self, Error> {
        let mut client = Self::new(schema, config.check_determinism(true))?;
        client.config.check_determinism = config.check_determinism;
        client.world.check_steps(config.check_determinism);
        Ok(client)
    }

    /// Gives `sink` what is new of the recording: a part about once a second, and once the client
    /// is disconnected all that there is. An error ends the writing, and the match goes on. A
    /// client that is not recorded gives nothing.
    pub fn write_recording<E: From<Error>>(
        &mut self,
        sink: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.tape().map_or(Ok(()), |tape| tape.write(sink))
    }

    /// With all on it that is to be written now.
    pub(crate) fn tape(&mut self) -> Option<&mut Tape> {
        self.tape_after(self.has_ended())
    }

    /// With `catches_up`, it also has what would otherwise wait for more to come.
    fn tape_after(&mut self, catches_up: bool) -> Option<&mut Tape> {
        let mut observer = self.observer.0.take()?;
        if let Some(journal) =
            Journal::of(&mut *observer).filter(|journal| catches_up && journal.tape.is_running())
        {
            journal.catch_up(self);
        }
        Some(&mut Journal::of(&mut **self.observer.0.insert(observer))?.tape)
    }

    /// The last stretch of a [`recorded`](Self::recorded) client's time, as a file: that of
    /// `keep_last`, and up to a quarter more.
    pub fn recording(&mut self) -> Result<Vec<u8>, Error> {
        Ok(self.kept()?.collect::<Vec<_>>().concat())
    }

    pub(crate) fn kept(&mut self) -> Result<impl Iterator<Item = &[u8]>, Error> {
        self.require_idle("recording")?;
        let kept = self.tape_after(true).and_then(|tape| tape.kept());
        kept.ok_or(Error::NotAllowed {
            call: "recording",
            why: "unless the client was made with keep_last",
        })
    }

    /// A number that depends on all that is drawn, but for local entities, which the game may
    /// change between frames.
    fn frame_hash(&self) -> u32 {
        let mut hash = 0_u32;
        for kind in self.world.layout.kinds() {
            let used = self.world.table.used(kind);
            let rows = self.presentation.rows(kind);
            let ids = &self.presentation.visible.ids[kind.table.slots()];
            for at in 0..kind.table.cells() {
                let sum = rows
                    .part(at, &used)
                    .iter()
                    .zip(ids)
                    .fold(0_u32, |sum, (&word, id)| {
                        let factor = if id.is_none() || id.is_local() {
                            0
                        } else {
                            id.to_bits() << 1 | 1
                        };
                        sum.wrapping_add((word as u32 ^ 0x85eb_ca6b).wrapping_mul(factor))
                    });
                hash = (hash ^ sum).wrapping_mul(0x9e37_79b1).rotate_left(15);
            }
        }
        hash
    }
}

impl ClientObserver for Journal {
    fn hear(&mut self, client: &mut Client, happening: Happening) {
        let tape = &mut self.tape;
        match happening {
            _ if !tape.is_running() => {}
            Happening::Receive(now, packet) => {
                // One that is too long is dropped whatever its length.
                let packet = &packet[..packet.len().min(client.config.packet_limit + 1)];
                self.put_timed(Tag::Receive, now, |out| out.bytes(packet));
            }
            Happening::Polled(packet) => tape.put(Tag::Poll, |out| out.bytes(packet)),
            Happening::Input => {
                let given = client.prediction.inputs.scratch.iter().copied();
                tape.put(Tag::Input, |out| {
                    write_row(out, client.world.layout.declared_input(), given)
                });
            }
            Happening::Sent(header) => self.write_sent(client, header),
            Happening::KindDraw(kind, draw) => {
                tape.put(Tag::KindDraw, |out| (kind as u32, draw).write(out))
            }
            Happening::EntityDraw(entity, draw) => {
                tape.put(Tag::EntityDraw, |out| (entity, draw).write(out))
            }
            Happening::ShowPrediction(on) => tape.put(Tag::Prediction, |out| on.write(out)),
            Happening::Smoothing => tape.put(Tag::Smoothing, |out| {
                write_smoothing(out, client.config.smoothing)
            }),
            Happening::Close => tape.put(Tag::Close, |_| {}),
            Happening::Reconnect => tape.put(Tag::Reconnect, |_| {}),
            Happening::KeepWaiting(now) => self.put_timed(Tag::KeepWaiting, now, |_| {}),
            Happening::Update(now) => self.begin_update(client, now),
            Happening::Session(player) => self.begin_session(player),
            Happening::Snapshot { follows, status } => {
                if let Some(words) = status.and_then(|it| it.plan) {
                    let world = &client.world;
                    let plan = Schedule::from_words(
                        words,
                        world.send_interval.tick_of(world.history.newest),
                    );
                    tape.put(Tag::Plan, |out| plan.write(out));
                }
                self.snapshot(client, follows, status);
            }
            Happening::Frame => self.end_frame(client),
        }
        self.note_ending(client);
    }
}

/// The calls that the client was given.
impl Journal {
    fn of(observer: &mut dyn ClientObserver) -> Option<&mut Self> {
        (observer as &mut dyn core::any::Any).downcast_mut()
    }

    fn put_timed(&mut self, tag: Tag, now: Micros, rest: impl FnOnce(&mut Writer)) {
        let step = self.clock.step_to(now, &mut self.tape);
        self.tape.put(tag, |out| {
            out.sized(zigzag(step));
            rest(out);
        });
    }

    /// Just after a message was queued.
    fn write_sent(&mut self, Client { world, lanes, .. }: &Client, header: MessageHeader) {
        let layout = &world.layout;
        let big = lanes
            .states
            .big_messages
            .as_ref()
            .zip(world.big_outbox())
            .filter(|_| header.kind(layout).is_big());
        let queue = if header.kind(layout).is_unreliable() {
            lanes.states.unreliable.as_ref().map(|lane| &lane.outgoing)
        } else {
            lanes
                .states
                .messages
                .as_ref()
                .map(|lane| &lane.sender.queue)
        };
        if let Some((lane, outbox)) = big {
            let header = MessageHeader {
                alias: lane.sender.serials().last().unwrap_or(0),
                ..header
            };
            self.tape.put(Tag::Send, |out| {
                Message::write_big(out, layout, (header, true), outbox)
            });
        } else if let Some((_, counts)) = queue.and_then(|queue| queue.get(queue.len() - 1)) {
            self.tape.put(Tag::Send, |out| {
                Message::write(out, layout, (header, true), counts.iter().copied(), &[])
            });
        }
    }

    pub fn begin_update(&mut self, client: &mut Client, now: Micros) {
        if self.tape.needs_stretch(now) {
            self.sample(client, true);
            self.tape
                .begin_stretch(now, |out| client.write_checkpoint(out));
            self.clock = Clock::default();
            self.received.begin_stretch();
        }
        self.put_timed(Tag::Update, now, |_| {});
    }
}

/// What came of them.
impl Journal {
    pub fn begin_session(&mut self, player: Player) {
        self.player = player;
        self.checked_until = TickNumber::MIN;
        self.received.begin_session();
    }

    /// A packet has come, of a snapshot that `follows` the newest by so many.
    pub fn snapshot(&mut self, client: &Client, follows: i64, status: Option<crate::wire::Status>) {
        self.snapshots.delivered += u64::from(status.is_some());
        if let Some(lag) = status
            .and_then(|status| status.lag)
            .filter(|_| follows >= 0)
        {
            let tick = client
                .world
                .send_interval
                .tick_of(client.world.history.newest);
            self.tape.put(Tag::Lag, |out| write_lag(out, tick, lag));
        }
        if follows > 0 {
            let skipped = status.map_or(0, |status| status.skipped);
            // The first of a session follows nothing.
            let follows = if client.reported == Status::Connecting {
                1
            } else {
                follows
            };
            // Those that were lost are taken to have been spaced like this one.
            let spacing = i64::from(skipped) + 1;
            self.snapshots.due += ((follows + spacing / 2) / spacing).max(1) as u64;
            self.snapshots.skipped_snapshots += u64::from(skipped);
        }
    }

    pub fn end_frame(&mut self, client: &mut Client) {
        self.tape
            .put(Tag::Frame, |out| client.frame_hash().write(out));
        self.received.write(&mut self.tape, client, false);
        let wrong = client.events().find_map(|event| {
            if let Event::Mispredicted(it) = event {
                Some(*it)
            } else {
                None
            }
        });
        let is_unexplained =
            wrong.is_some_and(|wrong| !self.write_correction(client, &wrong).was_late);
        self.check_steps(client, is_unexplained);

        let now = client.clock.now.unwrap_or(0);
        self.longest_frame = self.longest_frame.max(client.clock.elapsed);
        if now >= self.next_sample && client.player().is_some() {
            self.next_sample = (self.next_sample + SAMPLE_EVERY).max(now + SAMPLE_EVERY / 2);
            self.samples += 1;
            self.sample(client, self.samples.is_multiple_of(COSTS_EVERY));
            self.tape.put(Tag::Drawn, |out| drawn(client).write(out));
        }
        self.tape.seal_if_due(now);
    }

    fn note_ending(&mut self, client: &Client) {
        let had_ended = core::mem::replace(&mut self.has_ended, client.has_ended());
        if let (Status::Disconnected(reason), false) = (client.status(), had_ended) {
            self.tape.put(Tag::Ended, |out| reason.write(out));
        }
    }

    /// Writes what would otherwise wait.
    fn catch_up(&mut self, client: &mut Client) {
        self.note_ending(client);
        self.received.write(&mut self.tape, client, true);
        self.sample(client, true);
        self.tape.seal();
    }

    fn write_correction(&mut self, client: &Client, first: &Misprediction) -> Correction {
        let Client { world, replica, .. } = client;
        let is_of_field = |it: &Misprediction| {
            (it.place.entity, it.place.field) == (first.place.entity, first.place.field)
        };
        let square = |it: Misprediction| (it.actual - it.predicted) * (it.actual - it.predicted);
        let squares = client
            .mispredictions()
            .take(256)
            .filter(is_of_field)
            .map(square)
            .sum::<f64>();
        let slot = world.find(first.place.entity);
        let owner = slot
            .map(|slot| world.table.slots()[slot].owner)
            .unwrap_or_default();
        let cells = slot.map_or(&[][..], |slot| world.layout.cells(world.kind_at(slot)));
        let correction = Correction {
            size: libm::sqrt(squares.max(square(*first))) as f32,
            owner,
            was_late: !first.server_had_input
                || replica
                    .confirmed
                    .and_then(|state| state.backlog)
                    .is_some_and(|backlog| backlog.behind > 0)
                || client.prediction.has_late_press,
            was_misguessed: client
                .prediction
                .compared
                .is_some_and(|tick| was_misguessed(world, first.place.entity, tick) == Some(true)),
            has_hidden: cells.iter().any(|cell| {
                !cell.is_relayed() && !Relation::new(owner == world.me, true).gets(cell)
            }),
        };
        self.tape
            .put(Tag::Correction, |out| correction.write(out, &first.place));
        correction
    }

    fn check_steps(&mut self, client: &mut Client, is_suspect: bool) {
        let world = &mut client.world;
        for finding in world.findings_since(&mut self.findings) {
            self.tape
                .put(Tag::Finding, |out| write_finding(out, &finding));
        }
        if client.config.check_determinism {
            return;
        }
        // The game did not ask for them.
        world
            .features
            .checker
            .iter_mut()
            .for_each(|checker| checker.forget_findings());
        world.tallies.findings = 0;
        self.findings = 0;
        if is_suspect && world.tick > self.checked_until + UNCHECKED_TICKS {
            self.checked_until = world.tick + CHECKED_TICKS;
        }
        let on = world.tick < self.checked_until;
        if world.check_steps(on) != on {
            self.tape.put(Tag::Check, |out| on.write(out));
        }
    }

    fn sample(&mut self, client: &mut Client, with_costs: bool) {
        let stats = client.stats();
        let congestion = &client.uplink.congestion;
        let sample = Sample {
            player: self.player.0.into(),
            delay: stats.drawn_delay,
            frame: core::mem::take(&mut self.longest_frame),
            bottleneck: if congestion.is_limiting() {
                congestion.rate()
            } else {
                0
            },
            bytes_down: stats.received.bytes,
            bytes_up: stats.sent.bytes,
            missed_inputs: stats.missed_inputs,
            deferred_updates: self.received.stale,
            jumps: stats.resyncs,
            past_window: stats.overwritten_ticks,
            oversized_ticks: stats.oversized_ticks,
            dropped_effects: stats.dropped_effects,
            clamped_values: stats.clamped_values,
            ..self.snapshots
        };
        if client.player().is_some() || self.gauge.lacks(&sample) {
            self.gauge.sample(
                &mut self.tape,
                client.clock.now.unwrap_or(0),
                &mut client.meter,
                sample,
            );
        }
        if with_costs {
            self.gauge
                .costs(&mut self.tape, self.player, &mut client.meter);
        }
    }
}

/// Room for the cells of any one record.
fn any_row(layout: &Layout) -> Box<[i32]> {
    bytemuck::zeroed_slice_box(
        layout
            .records()
            .iter()
            .map(|kind| kind.table.cells())
            .max()
            .unwrap_or(0),
    )
}

/// As many entities as an entry holds.
fn drawn(
    Client {
        world,
        presentation,
        connection,
        ..
    }: &Client,
) -> Drawn {
    let mut places = heapless::Vec::new();
    for rank in 0..3 {
        for kind in world
            .layout
            .kinds()
            .iter()
            .filter(|kind| !world.layout.place(kind).is_empty())
        {
            let rank_of = |index| Drawn::rank(presentation.owner(kind.table.slot(index)), world.me);
            let shown = presentation
                .shown(world, kind)
                .filter(|&(index, id)| !id.is_client_made() && rank_of(index) == rank);
            for (index, id) in shown.take((Drawn::MOST - places.len()).min(Drawn::MOST / 2)) {
                let mut place = [0.0; 3];
                for (axis, at) in place.iter_mut().zip(world.layout.place(kind)) {
                    *axis = float(presentation.rows(kind).get(at, index));
                }
                _ = places.push((id, place));
            }
        }
    }
    Drawn {
        clock_offset: connection.clock_offset.unwrap_or(0),
        places,
    }
}
