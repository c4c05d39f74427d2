//! What a save holds. Stored files depend on the order and the type of every field here.

use alloc::vec;
use alloc::vec::Vec;

use crate::Disconnect;
use crate::bits::{Reader, Writer, unzigzag, zigzag};
use crate::checkpoint::kept;
use crate::features::time_scale::{Change, FASTEST};
use crate::migration::Values;
use crate::recording::{BLOCK, read_block, write_block};
use crate::time::{Pause, TickNumber};

/// All but the entities.
pub(super) struct Match {
    pub tick: TickNumber,
    pub seed: u32,
    pub secret: Option<[u64; 2]>,
    /// How many secret numbers the hooks have drawn.
    pub secrets_drawn: u64,
    /// A bit for each kind that the game steps with its owners' inputs.
    pub controlled_kinds: u64,
    pub pause: Pause,
    pub pace: Option<Pace>,
    /// Each message once, with its record. All else names them by their place here.
    pub messages: Vec<(u16, Values)>,
    /// The one that announces the level.
    pub level: Option<u32>,
    pub players: Vec<SavedPlayer>,
}

pub(super) struct Pace {
    /// The speed at which the match runs, and that which the game has last asked for.
    pub speed: u16,
    pub wanted: u16,
    pub change: Change,
}

pub(super) struct SavedPlayer {
    pub number: u16,
    pub key: Option<[u64; 2]>,
    pub is_bot: bool,
    /// The game has heard of them.
    pub has_joined: bool,
    /// It has yet to hear that they are gone.
    pub leaving: Option<Disconnect>,
    pub team: Option<u8>,
    pub is_ready: bool,
    /// The last step's input, and then what the server holds for the next ones.
    pub inputs: Vec<Vec<i32>>,
    pub view: Option<View>,
    pub predict_within: Option<f32>,
    /// The messages that they have not acknowledged, and those of theirs that the game has not heard.
    pub outgoing: Vec<u32>,
    pub incoming: Vec<u32>,
}

pub(super) struct View {
    pub focus: Option<[f32; 3]>,
    pub follows: u32,
    pub radius: f32,
    pub revealed: Vec<u32>,
}

kept! {
    struct Match { tick, seed, secret, secrets_drawn, controlled_kinds, pause, pace, messages, level, players }
        if |it| it.tick.0.unsigned_abs() < 1 << 40 && it.players.is_sorted_by(|a, b| a.number < b.number);
    struct Pace { speed in 1..=FASTEST as i64, wanted in 0..=FASTEST as i64, change }
    struct SavedPlayer {
        number, key, is_bot, has_joined, leaving, team, is_ready, inputs, view, predict_within, outgoing, incoming,
    }
    struct View { focus, follows, radius, revealed }
}

/// Before a kind's cells come so many columns that say who is in each slot: its generation, the tick of
/// the spawn, the key of a predicted spawn, the owner and the spawner, and the flags and lateness.
pub(super) const SLOT_COLUMNS: usize = 5;

pub(super) fn write_column(out: &mut Writer, numbers: impl Iterator<Item = i32>) {
    let mut block = heapless::Vec::<u32, BLOCK>::new();
    let mut last = 0;
    let mut numbers = numbers.peekable();
    while numbers.peek().is_some() {
        block.clear();
        for number in numbers.by_ref().take(BLOCK) {
            _ = block.push(zigzag(
                number.wrapping_sub(core::mem::replace(&mut last, number)),
            ));
        }
        write_block(out, &block);
    }
}

pub(super) fn read_column(from: &mut Reader, len: usize) -> Option<Vec<i32>> {
    let mut steps = vec![0; len];
    steps
        .chunks_mut(BLOCK)
        .try_for_each(|block| read_block(from, block))?;
    let numbers = steps.into_iter().scan(0_i32, |last, step| {
        *last = last.wrapping_add(unzigzag(step));
        Some(*last)
    });
    (!from.is_overrun()).then(|| numbers.collect())
}

/// The bytes that `write` gives, however many.
pub(super) fn written(guess: usize, write: impl Fn(&mut Writer)) -> Vec<u8> {
    let mut bytes = vec![0; guess + 1024];
    loop {
        let mut out = Writer::new(&mut bytes);
        write(&mut out);
        let needed = out.bits() / 8 + 16;
        if out.bits() < out.capacity() {
            let len = out.finish();
            bytes.truncate(len);
            return bytes;
        }
        bytes.resize(needed.max(2 * bytes.len()), 0);
    }
}
