//! Gives a client the calls of its recording again.

use alloc::boxed::Box;

use crate::bits::Reader;
use crate::checkpoint::Plain;
use crate::client::{Client, Draw};
use crate::error::RecordingError;
use crate::recording::{Cursor, Entry, Message, Side, Tag, read_row, read_smoothing};
use crate::schema::{Cell, Group};
use crate::time::Micros;
use crate::world::{Draft, run_all};
use crate::{Error, Game, Recording, Schema};

/// Plays a client's recording through the game's rules, which gives the very frames that the player
/// saw.
pub struct Replay {
    client: Client<'static>,
    replayer: Replayer,
}

impl Replay {
    /// Before the first frame. The recording must be of this very build of the engine.
    pub fn new(schema: &Schema, recording: Recording) -> Result<Self, Error> {
        Replayer::new(schema, recording).map(|(client, replayer)| Self { client, replayer })
    }

    /// Runs the next frame, as [`Client::update`] did. Returns false if there is none.
    pub fn next_frame(&mut self, game: &mut impl Game) -> Result<bool, Error> {
        if !self.replayer.begin_frame(&mut self.client)? {
            return Ok(false);
        }
        let result = run_all(&mut self.client, game);
        self.replayer.end_frame(&self.client);
        result.map(|()| true)
    }

    /// The client, to draw and to read events from.
    pub fn client(&self) -> &Client<'static> {
        &self.client
    }

    /// How many frames have run.
    pub fn frames(&self) -> u64 {
        self.replayer.frames
    }

    /// The first frame, counted from 1, that was drawn otherwise than when it was recorded.
    pub fn first_difference(&self) -> Option<u64> {
        self.replayer.first_difference
    }
}

/// A [`Replay`] apart from its client.
pub struct Replayer {
    recording: Recording,
    cursor: Cursor,
    packet: Box<[u8]>,
    row: Box<[i32]>,
    /// As [`Replay::frames`].
    pub frames: u64,
    /// As [`Replay::first_difference`].
    pub first_difference: Option<u64>,
}

impl Replayer {
    /// It, and the client to give it.
    pub fn new(schema: &Schema, recording: Recording) -> Result<(Client<'static>, Self), Error> {
        let config = recording.settings(Side::Client)?;
        recording.require_this_engine()?;
        recording.require_schema(schema)?;
        let mut client = Client::with_checker(schema, config)?;
        let mut cursor = Cursor::default();
        let mut ahead = Cursor::default();
        let mut opening = core::iter::from_fn(|| recording.next(&mut ahead))
            .take_while(|entry| entry.tag != Tag::Update);
        if let Some(mut checkpoint) = opening.find(|entry| entry.tag == Tag::Checkpoint) {
            client.read_checkpoint(&mut checkpoint.body)?;
            cursor = ahead;
        }
        let row = super::any_row(&client.world.layout);
        let packet = bytemuck::zeroed_slice_box(client.config.packet_limit);
        Ok((
            client,
            Self {
                recording,
                cursor,
                packet,
                row,
                frames: 0,
                first_difference: None,
            },
        ))
    }

    /// Makes the calls up to the next frame, and begins that. Returns false if there is none.
    pub fn begin_frame(&mut self, client: &mut Client) -> Result<bool, Error> {
        client.require_idle("update")?;
        while let Some(Entry { tag, mut body }) = self.recording.next(&mut self.cursor) {
            let now = self.cursor.clock.0.unwrap_or(0);
            if tag == Tag::Update {
                self.frames += 1;
                return client.begin_frame(now).map(|()| true);
            }
            call(
                client,
                (tag, now),
                &mut body,
                &mut self.packet,
                &mut self.row,
            )
            .ok_or(RecordingError::Malformed)?;
        }
        Ok(false)
    }

    /// Compares the frame that has just run with the recording's.
    pub fn end_frame(&mut self, client: &Client) {
        let mut ahead = self.cursor;
        let mut entries = core::iter::from_fn(|| self.recording.next(&mut ahead));
        let recorded = entries.find(|entry| entry.tag == Tag::Frame || entry.tag == Tag::Update);
        if recorded
            .is_some_and(|mut it| it.tag == Tag::Frame && it.body.take(32) != client.frame_hash())
        {
            self.first_difference.get_or_insert(self.frames);
        }
    }
}

/// Makes the call that an entry stands for, if any. It fails only as it did then, which the next
/// frames show.
fn call(
    client: &mut Client,
    (tag, now): (Tag, Micros),
    from: &mut Reader,
    packet: &mut [u8],
    row: &mut [i32],
) -> Option<()> {
    let to_words = |cells: &[Cell], row: &mut [i32]| {
        row.iter_mut()
            .zip(cells)
            .filter(|(_, cell)| !cell.is_summed())
            .for_each(|(count, cell)| *count = cell.word(*count));
    };
    let copy =
        |from: &[i32], to: &mut [i32]| to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
    let layout = &client.world.layout;
    match tag {
        Tag::Receive => client.take_packet(now, from.rest()),
        Tag::Poll => _ = client.poll_packet(packet),
        Tag::Input => {
            let row = &mut row[..layout.declared_input().len()];
            read_row(from, layout.declared_input(), row);
            to_words(layout.declared_input(), row);
            _ = client.set_input_words(|words| copy(row, words));
        }
        Tag::Send => {
            let (message, &kind) =
                Message::read(from, layout).filter(|(_, kind)| kind.is(Group::Message))?;
            let long = message.unpack(layout, &kind, row);
            to_words(layout.cells(&kind), row);
            _ = client.send_draft(Draft {
                kind: &kind,
                fill: &|words| copy(row, words),
                long: &|put| put(long),
                is_shared: false,
            });
        }
        Tag::Close => _ = client.close(),
        Tag::Reconnect => _ = client.reconnect(),
        Tag::KeepWaiting => client.connection.keep_waiting(now),
        Tag::KindDraw => {
            let (kind, draw) = <(u32, Draw)>::read(from)
                .filter(|&(kind, _)| (kind as usize) < layout.kinds().len())?;
            _ = client.set_kind_draw(kind as usize, draw);
        }
        Tag::EntityDraw => {
            _ = Plain::read(from).map(|(entity, draw)| client.set_entity_draw(entity, draw))?
        }
        Tag::Prediction => client.set_prediction(from.flag()),
        Tag::Smoothing => client.set_smoothing(read_smoothing(from)?),
        Tag::Check => _ = client.world.check_steps(from.flag()),
        _ => {}
    }
    Some(())
}
