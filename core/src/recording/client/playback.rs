//! Shows recorded states through a client that has no connection and predicts nothing.

use super::side::Standpoint;
use alloc::boxed::Box;

use super::side::MOST_LAG;
use crate::bits::Writer;
use crate::client::{Client, ClientConfig};
use crate::error::RecordingError;
use crate::features::big_messages::BigMessages;
use crate::ids::Owner;
use crate::parts::{Playout, Smoothing};
use crate::recording::{Cursor, Entry, Message, PLAYER_COLUMNS, Stamp, State, Tag};
use crate::schema::{Group, Kind};
use crate::time::{Micros, SnapshotNumber, TickNumber};
use crate::wire::PressTimeout;
use crate::{AnyRecord, Error, Player, Recording, Schema};

/// A seek begins so many snapshots early, for curves and for messages that came before their state.
const RUN_UP: i64 = 4;

/// Shows a match's or a client's recording without the game's rules, through the usual view and
/// events.
///
/// ```
/// # #[cfg(feature = "std")]
/// # fn watch(schema: &foretick::Schema, draw: impl Fn(&foretick::Client)) -> std::io::Result<()> {
/// use foretick::{Playback, Recording, SECOND};
///
/// let mut playback = Playback::new(schema, Recording::read("match.rec")?)?;
/// playback.seek(90 * SECOND)?;
/// while playback.time() < playback.duration() {
///     playback.advance(SECOND / 60 / 4)?; // at a quarter of the speed
///     draw(playback.client());
/// }
/// # Ok(()) }
/// ```
pub struct Playback {
    client: Client<'static>,
    projector: Projector,
}

impl Playback {
    /// Its first frame will be at its start, and from the side of the client that recorded it, or
    /// else of player 0. With the feature `std`, a recording of an earlier schema is
    /// [converted](Schema::changes_since).
    pub fn new(schema: &Schema, recording: Recording) -> Result<Self, Error> {
        #[cfg(feature = "std")]
        let recording = recording.for_schema(schema)?;
        Projector::new(schema, recording).map(|(client, projector)| Self { client, projector })
    }

    /// What a [`recorded`](Client::recorded) client has kept, from so long before now. Its own
    /// match goes on.
    pub fn kill_cam(schema: &Schema, client: &mut Client, duration: Micros) -> Result<Self, Error> {
        let mut playback = Self::new(schema, Recording::new(client.recording()?)?)?;
        playback.projector.cue(duration);
        Ok(playback)
    }

    /// The client to draw and to read events from.
    pub fn client(&self) -> &Client<'static> {
        &self.client
    }

    /// Runs a frame that is `elapsed` later, with all events on the way. Zero is a pause, and below
    /// that it seeks.
    pub fn advance(&mut self, elapsed: Micros) -> Result<(), Error> {
        self.projector.advance(&mut self.client, elapsed)
    }

    /// Runs a frame at that time from the start. Every entity is reported as despawned, and then as
    /// spawned.
    pub fn seek(&mut self, time: Micros) -> Result<(), Error> {
        self.projector.seek(&mut self.client, time)
    }

    /// Shows it from that player's side: what is theirs is [`mine`](Client::mine), and their
    /// messages come. If the input has a latched field, all that they did not predict is drawn as far
    /// in the past as they saw it. It seeks.
    pub fn set_player(&mut self, player: Player) -> Result<(), Error> {
        self.projector.set_player(&mut self.client, player)
    }

    /// The time of the last frame, from zero to the [`duration`](Self::duration).
    pub fn time(&self) -> Micros {
        self.projector.time
    }

    /// As [`Recording::duration`].
    pub fn duration(&self) -> Micros {
        self.projector.duration()
    }

    /// In a match's recording, the input of a player who is in the tick that is being drawn.
    pub fn input<I: AnyRecord>(&self, player: Player) -> Option<I> {
        self.client.world.layout.find::<I>(Group::Input).ok()?;
        let mut words = self.projector.input(&self.client, player)?;
        Some(I::read_fields(&mut || words.next().unwrap_or(0), &[]))
    }
}

/// A [`Playback`] apart from its client.
pub struct Projector {
    recording: Recording,
    /// None before the first frame.
    cursor: Option<Cursor>,
    state: State,
    /// The tick of the last state that the client was given.
    shown: TickNumber,
    player: Option<Player>,
    /// Room to bring a big message into the form in which a client receives it.
    row: Box<[i32]>,
    packed: Box<[u8]>,
    /// As [`Playback::time`].
    pub time: Micros,
}

impl Projector {
    /// It, and the client to give it.
    pub fn new(schema: &Schema, recording: Recording) -> Result<(Client<'static>, Self), Error> {
        let client = Self::client_for(schema, &recording)?;
        let state = recording.state(&client.world.layout)?;
        let row = super::any_row(&client.world.layout);
        let packed = bytemuck::zeroed_slice_box(
            client
                .inboxes
                .big_messages
                .as_ref()
                .map_or(0, BigMessages::largest),
        );
        Ok((
            client,
            Self {
                recording,
                cursor: None,
                state,
                shown: TickNumber::MIN,
                player: None,
                row,
                packed,
                time: 0,
            },
        ))
    }

    /// One that has room for all that the recording can hold.
    pub(crate) fn client_for(
        schema: &Schema,
        recording: &Recording,
    ) -> Result<Client<'static>, Error> {
        recording.require_schema(schema)?;
        let config = ClientConfig::new()
            .history(64)
            .prediction(2)
            .predicted_values(0)
            .spawns(0)
            .silent_after(0)
            .packet_limit(16_384);
        let config = config
            .remote_smoothing(Smoothing::OFF)
            .message_limit(recording.count("message_limit", 32 << 20));
        Client::new(schema, config)
    }

    /// Has the first frame be so long before the end, and from the side of the client that recorded it.
    pub fn cue(&mut self, before_end: Micros) {
        self.time = self.duration() - before_end.clamp(0, self.duration());
        let last = self.recording.keyframe(self.recording.first_tick(), 0);
        self.player = last.and_then(|(stamp, _)| stamp.viewer.player());
    }

    /// As [`Playback::duration`].
    pub fn duration(&self) -> Micros {
        self.recording.duration()
    }

    /// As [`Playback::advance`].
    pub fn advance(&mut self, client: &mut Client, elapsed: Micros) -> Result<(), Error> {
        let time = self.time.saturating_add(elapsed).clamp(0, self.duration());
        if time < self.time || self.cursor.is_none() {
            return self.seek(client, time);
        }
        client.forget_last_frame();
        self.show(client, time, false)
    }

    /// As [`Playback::seek`].
    pub fn seek(&mut self, client: &mut Client, time: Micros) -> Result<(), Error> {
        self.time = time.clamp(0, self.duration());
        let tick = TickNumber::at(self.server_time(self.time), client.world.layout.tick_rate).0;
        let run_up = RUN_UP
            + if side(&self.recording, self.player).is_known() {
                MOST_LAG
            } else {
                0
            };
        let Some((first, cursor)) = self.recording.keyframe(tick, run_up) else {
            return Ok(());
        };
        self.cursor = Some(cursor);
        self.shown = first.tick - 1;
        client.forget_last_frame();
        client.blank_out();
        client.begin_showing(
            first,
            self.player.or(first.viewer.player()).unwrap_or(Player(0)),
        );
        self.show(client, self.time, self.time > 0)
    }

    /// As [`Playback::set_player`].
    pub fn set_player(&mut self, client: &mut Client, player: Player) -> Result<(), Error> {
        Error::require(player.0 < u16::MAX, "a player", "below 65,535")?;
        self.player = Some(player);
        self.seek(client, self.time)
    }

    /// The words of [`Playback::input`].
    pub fn input<'p>(
        &'p self,
        client: &'p Client,
        player: Player,
    ) -> Option<impl Iterator<Item = i32> + 'p> {
        let row = Some(player.index())
            .filter(|&row| row < self.state.players && self.state.player(row, 0) != 0)?;
        let cells = client
            .world
            .layout
            .declared_input()
            .iter()
            .zip(PLAYER_COLUMNS..);
        Some(cells.map(move |(cell, at)| cell.word(cell.within_range(self.state.player(row, at)))))
    }

    /// Rounded up, so that the start is not just before the first tick.
    fn server_time(&self, time: Micros) -> Micros {
        self.recording.match_time(time) + 2
    }

    /// Gives the client all up to the first state at or after `time`, and runs its frame. If it
    /// `skips`, what happened before is not reported.
    fn show(&mut self, client: &mut Client, time: Micros, skips: bool) -> Result<(), Error> {
        let rate = client.world.layout.tick_rate;
        let present = self.server_time(time);
        let side = side(&self.recording, self.player);
        let interval = client.world.send_interval;
        let drawn = (present - side.lag(present, rate, interval)).max(self.server_time(0));
        while self.shown.due(rate) + 4 < present
            && let Some(Entry { tag, mut body }) = self
                .cursor
                .as_mut()
                .and_then(|cursor| self.recording.next(cursor))
        {
            if tag == Tag::Message {
                let (message, &kind) = Message::read(&mut body, &client.world.layout)
                    .ok_or(RecordingError::Malformed)?;
                let is_for_viewer = kind.is(Group::Effect)
                    || [Owner::NOBODY, client.world.me].contains(&message.header.player);
                // The player saw at once what their own entities raised, and what came of their press.
                let is_ahead = kind.is(Group::Effect)
                    && side.is_known()
                    && (message.header.player == client.world.me
                        || side.has_pressed(message.header.tick, interval));
                let shown_at = if is_ahead { present } else { drawn };
                let has_passed = skips && message.header.tick <= TickNumber::at(shown_at, rate).0;
                if is_for_viewer && !message.is_from_player && !has_passed {
                    if is_ahead {
                        client.show_effect_ahead(&message, &kind);
                    } else if kind.is_big() {
                        client.show_big_message(&message, &kind, &mut self.row, &mut self.packed);
                    } else {
                        client.show_message(&message, &kind);
                    }
                }
            } else if tag == Tag::State || tag == Tag::Keyframe {
                let stamp = self
                    .state
                    .read(&mut body, &client.world.layout, tag == Tag::Keyframe);
                let stamp = stamp.ok_or(RecordingError::Malformed)?;
                if !stamp.is_before_step {
                    self.shown = stamp.tick;
                    client.world.pause = self.recording.paces.pause_at(stamp.tick);
                    client.show_state(&self.state, side, stamp.tick);
                }
            }
        }
        client.clock.paced = present - self.server_time(self.time);
        client.show_frame(
            side.is_known().then_some(present),
            drawn,
            time - core::mem::replace(&mut self.time, time),
        );
        Ok(())
    }
}

/// Until a player is chosen, all is shown at one moment.
fn side(recording: &Recording, player: Option<Player>) -> Standpoint<'_> {
    Standpoint(player.map_or(&[][..], |player| recording.lags(player)))
}

/// The stages of a frame, as far as they serve without a connection.
impl Client<'_> {
    /// Takes everything off the screen.
    fn blank_out(&mut self) {
        let Self { world, replica, .. } = self;
        replica.reset(&mut world.history, SnapshotNumber(0));
        self.lanes.clear();
        self.inboxes
            .big_messages
            .iter_mut()
            .for_each(|inbox| inbox.keep_only([].into_iter()));
        // A recording's states come just when they are to be drawn.
        self.clock.playout = Playout::new(0);
        self.features
            .effects
            .iter_mut()
            .for_each(|effects| effects.log.truncate(0));
        self.prediction
            .reset(&mut self.world, TickNumber(0), PressTimeout(0));
        self.show_frame(None, 0, 0);
        self.clock.playout = Playout::new(0);
    }

    fn begin_showing(&mut self, first: Stamp, player: Player) {
        let interval = first.interval;
        self.connection.pose_as(player);
        self.world.me = Owner::of(player);
        self.world.send_interval = interval;
        self.world.history.space_by(interval);
        self.replica.reset(
            &mut self.world.history,
            interval.last_snapshot(first.tick) - 1,
        );
    }

    fn show_state(&mut self, state: &State, side: Standpoint, tick: TickNumber) {
        let world = &mut self.world;
        world.tick = tick;
        self.replica.take_recorded(
            (state, side, world.me),
            world.send_interval.last_snapshot(tick),
            &world.layout,
            &mut world.history,
        );
    }

    /// One that finds no room is dropped.
    fn show_big_message(
        &mut self,
        message: &Message,
        kind: &Kind,
        row: &mut [i32],
        packed: &mut [u8],
    ) {
        let layout = &self.world.layout;
        let long = message.unpack(layout, kind, row);
        let mut out = Writer::new(packed);
        BigMessages::write(&mut out, layout.cells(kind), row, &|put| put(long));
        if out.bits() <= out.capacity()
            && let (Some(lane), Some(inbox)) = (
                &mut self.lanes.states.big_messages,
                &mut self.inboxes.big_messages,
            )
        {
            let len = out.finish();
            lane.receiver
                .take_whole(message.header, &packed[..len], layout, inbox);
        }
    }

    /// One that finds no room is dropped.
    fn show_message(&mut self, message: &Message, kind: &Kind) {
        let layout = &self.world.layout;
        let states = &mut self.lanes.states;
        let lane = if kind.is(Group::Effect) {
            &mut states.effects
        } else {
            &mut states.messages
        };
        if let Some(lane) = lane
            && let Some(counts) = lane.receiver.queue.push(message.header)
        {
            message.unpack(layout, kind, counts);
            lane.receiver
                .queue
                .open(layout, lane.receiver.queue.len() - 1);
        }
    }

    /// One that finds no room is dropped.
    fn show_effect_ahead(&mut self, message: &Message, kind: &Kind) {
        let layout = &self.world.layout;
        if let Some(effects) = &mut self.features.effects
            && let Some(counts) = effects.add(message.header, true)
        {
            message.unpack(layout, kind, counts);
            effects.log.open(layout, effects.log.len() - 1);
        }
    }

    /// Some entities may be shown for a time that is `ahead` of the drawn one.
    fn show_frame(&mut self, ahead: Option<Micros>, drawn_time: Micros, elapsed: Micros) {
        self.clock.now = Some(drawn_time);
        self.clock.elapsed = elapsed;
        self.clock.playout.observe(drawn_time, drawn_time);
        if let Some(lane) = &mut self.lanes.states.effects {
            lane.heard_through = self.world.tick + 1;
        }
        self.take_news();
        if let Some(time) = ahead {
            self.pose_ahead(time);
        }
        self.present();
        self.presentation.events.sort();
    }
}
