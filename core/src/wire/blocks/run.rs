use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::wire::{Baseline, Op, Presence};

/// Neighbouring slots of one kind, and the operation that a packet has for them. It can live in
/// plain storage.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Run {
    presence: Presence,
    lived: u32,
    start: u16,
    len: u16,
    baseline: Baseline,
    pub kind: u8,
    code: u8,
    padding: u16,
}

impl Run {
    const MOVED: u8 = 0;
    const STILL: u8 = 1;
    const WHOLE: u8 = 2;
    const GONE: u8 = 3;

    /// None for an operation that says nothing of its slots.
    pub fn new(kind: usize, indices: Range<usize>, op: Op) -> Option<Self> {
        let run = Self {
            start: indices.start as u16,
            len: indices.len() as u16,
            kind: kind as u8,
            ..Self::default()
        };
        match op {
            Op::Moved(baseline) => Some(Self {
                code: Self::MOVED,
                baseline,
                ..run
            }),
            // What is still needs only the newer snapshot.
            Op::Still(baseline) => Some(Self {
                code: Self::STILL,
                baseline: Baseline { gap: 0, ..baseline },
                ..run
            }),
            Op::Whole(presence, lived) => Some(Self {
                code: Self::WHOLE,
                lived,
                presence,
                ..run
            }),
            Op::Gone(presence) => Some(Self {
                code: Self::GONE,
                presence,
                ..run
            }),
            Op::Skip | Op::End => None,
        }
    }

    pub fn op(&self) -> Op {
        match self.code {
            Self::MOVED => Op::Moved(self.baseline),
            Self::STILL => Op::Still(self.baseline),
            Self::WHOLE => Op::Whole(self.presence, self.lived),
            _ => Op::Gone(self.presence),
        }
    }

    /// The baseline, if its slots have errors in the block's columns.
    pub fn moved(&self) -> Option<Baseline> {
        (self.code == Self::MOVED && self.baseline != Baseline::NONE).then_some(self.baseline)
    }

    pub fn indices(&self) -> Range<usize> {
        usize::from(self.start)..usize::from(self.start) + usize::from(self.len)
    }
}
