//! Bit streams, least significant bit first.

/// Maps 0, −1, 1, −2 to 0, 1, 2, 3, so that a small number of either sign has few bits.
#[inline]
pub(crate) const fn zigzag(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}

#[inline]
pub(crate) fn unzigzag(value: u32) -> i32 {
    (value >> 1) as i32 ^ -((value & 1) as i32)
}

/// The number nearest to `near` whose `bits` low bits are `low`.
pub(crate) fn nearest(near: i64, low: u32, bits: u32) -> i64 {
    let unused = 64 - bits;
    near + ((i64::from(low).wrapping_sub(near) << unused) >> unused)
}

/// The most bits that are read or written at once. They pass through one machine word, since wider
/// shifts are slow on a microcontroller, and up to 7 of its bits belong to a byte that is partly
/// used.
pub(crate) const WINDOW: u32 = usize::BITS - 8;

/// Whether a hot loop is worth a second copy that is compiled for its usual case. In a firmware
/// and in a download, size matters more.
pub(crate) const FAVOURS_SPEED: bool = cfg!(not(any(target_os = "none", target_family = "wasm")));

/// Writes into a buffer. It counts on past the end without writing, so that a caller can try
/// something, see whether it fitted, and go back to a [`Mark`].
pub(crate) struct Writer<'b> {
    bytes: &'b mut [u8],
    at: Mark,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    flushed: usize,
    pending: usize,
    count: u32,
}

impl<'b> Writer<'b> {
    pub fn new(bytes: &'b mut [u8]) -> Self {
        Self {
            bytes,
            at: Mark::default(),
        }
    }

    /// Writes `value`, which must have no bit set above its `bits` (at most 32).
    #[inline]
    pub fn put(&mut self, value: u32, bits: u32) {
        debug_assert!(u64::from(value) >> bits == 0);
        if WINDOW < 32 && bits > WINDOW {
            self.put(value & 0xffff, 16);
            return self.put(value >> 16, bits - 16);
        }
        let Mark {
            flushed,
            pending,
            count,
        } = self.at;
        let pending = pending | (value as usize) << count;
        let count = count + bits;
        // The word is stored even if no byte is full yet, which is quicker than a branch.
        match self
            .bytes
            .get_mut(flushed..)
            .and_then(|rest| rest.first_chunk_mut())
        {
            Some(place) => *place = pending.to_le_bytes(),
            None => store_tail(self.bytes, flushed, pending),
        }
        self.at = Mark {
            flushed: flushed + count as usize / 8,
            pending: pending >> (count & !7),
            count: count % 8,
        };
    }

    /// Runs `write` on a copy that the compiler can keep in registers.
    #[inline(always)]
    pub fn in_bulk(&mut self, write: impl FnOnce(&mut Writer)) {
        let mut local = Writer {
            bytes: self.bytes,
            at: self.at,
        };
        write(&mut local);
        self.at = local.at;
    }

    /// Writes the low `bits` of `value`, up to 32.
    pub fn low(&mut self, value: u32, bits: u32) {
        self.put(value & u32::MAX.checked_shr(32 - bits).unwrap_or(0), bits);
    }

    /// As [`low`](Self::low), for up to 64 bits.
    pub fn wide(&mut self, value: u64, bits: u32) {
        self.low(value as u32, bits.min(32));
        self.low((value >> 32) as u32, bits.saturating_sub(32));
    }

    /// Writes one bit and returns it.
    #[inline]
    pub fn flag(&mut self, on: bool) -> bool {
        self.put(on.into(), 1);
        on
    }

    /// An exp-Golomb code: 1 bit for 0, 3 for up to 2, 5 for up to 6.
    #[inline]
    pub fn small(&mut self, value: u32) {
        if value < u16::MAX.into() {
            let length = (value + 1).ilog2();
            let rest = value + 1 - (1 << length);
            self.put((rest << 1 | 1) << length, 2 * length + 1);
        } else {
            self.large(value);
        }
    }

    /// The same code, where it has more than 32 bits.
    #[cold]
    fn large(&mut self, value: u32) {
        let (length, rest) = match value.checked_add(1) {
            Some(shifted) => (shifted.ilog2(), shifted - (1 << shifted.ilog2())),
            None => (32, 0),
        };
        [(0, length), (1, 1), (rest, length)]
            .into_iter()
            .for_each(|(value, bits)| self.put(value, bits));
    }

    /// For a value that usually needs about `bits`.
    #[inline]
    pub fn about(&mut self, value: u32, bits: u32) {
        self.small(value >> bits);
        self.low(value, bits);
    }

    pub fn signed(&mut self, value: i32) {
        self.small(zigzag(value));
    }

    /// For a value of any size: its length in 5 bits, then the value.
    #[inline]
    pub fn sized(&mut self, value: u32) {
        let length = (value | 1).ilog2();
        self.put(length, 5);
        self.put(value, length + 1);
    }

    /// Pads to a whole byte, and copies `bytes`.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.put(0, (8 - self.at.count) % 8);
        if let Some(room) = self
            .bytes
            .get_mut(self.at.flushed..self.at.flushed + bytes.len())
        {
            room.copy_from_slice(bytes);
        }
        self.at.flushed += bytes.len();
    }

    /// Writes the first `bits` of what another writer made, with no padding.
    pub fn append(&mut self, bytes: &[u8], bits: usize) {
        let (whole, rest) = bytes.split_at(bits / 32 * 4);
        self.in_bulk(|out| {
            for word in whole.chunks_exact(4) {
                out.put(u32::from_le_bytes([word[0], word[1], word[2], word[3]]), 32);
            }
        });
        let last = rest
            .iter()
            .rfold(0, |word, &byte| word << 8 | u32::from(byte));
        self.low(last, bits as u32 % 32);
    }

    /// Changes two bytes that were written before.
    pub fn overwrite(&mut self, at: usize, bytes: [u8; 2]) {
        if let Some(place) = self.bytes.get_mut(at..at + 2) {
            place.copy_from_slice(&bytes);
        }
    }

    /// Their number, and then the [`bytes`](Self::bytes).
    #[cfg(feature = "record")]
    pub fn counted_bytes(&mut self, bytes: &[u8]) {
        self.small(bytes.len() as u32);
        self.bytes(bytes);
    }

    pub fn bits(&self) -> usize {
        self.at.flushed * 8 + self.at.count as usize
    }

    pub fn capacity(&self) -> usize {
        self.bytes.len() * 8
    }

    pub fn mark(&self) -> Mark {
        self.at
    }

    pub fn rewind(&mut self, mark: Mark) {
        self.at = mark;
    }

    /// Pads to a whole byte, and returns the packet's length.
    pub fn finish(mut self) -> usize {
        debug_assert!(self.bits() <= self.capacity());
        self.put(0, 0);
        self.bits().div_ceil(8)
    }
}

#[cold]
fn store_tail(bytes: &mut [u8], at: usize, pending: usize) {
    bytes
        .iter_mut()
        .skip(at)
        .zip(pending.to_le_bytes())
        .for_each(|(place, byte)| *place = byte);
}

/// Reads from a packet. Past the end it reads zeros, so that one check at the end is enough.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'b> {
    bytes: &'b [u8],
    at: usize,
}

impl<'b> Reader<'b> {
    pub fn new(bytes: &'b [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// The next 24 bits at least.
    #[inline(always)]
    pub fn peek(&self) -> usize {
        let word = match self
            .bytes
            .get(self.at / 8..self.at / 8 + size_of::<usize>())
            .map(TryInto::try_into)
        {
            Some(Ok(chunk)) => usize::from_le_bytes(chunk),
            _ => Self::tail(self.bytes, self.at),
        };
        word >> (self.at % 8)
    }

    #[cold]
    #[inline(never)]
    fn tail(bytes: &[u8], at: usize) -> usize {
        let rest = bytes.get(at / 8..).unwrap_or_default();
        rest.iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | usize::from(byte))
    }

    #[inline]
    pub fn skip(&mut self, bits: u32) {
        self.at += bits as usize;
    }

    /// Up to 32 bits.
    #[inline]
    pub fn take(&mut self, bits: u32) -> u32 {
        if WINDOW < 32 && bits > WINDOW {
            return self.take_halves(bits);
        }
        let value = self.peek() & ((1 << bits) - 1);
        self.skip(bits);
        value as u32
    }

    #[cold]
    #[inline(never)]
    fn take_halves(&mut self, bits: u32) -> u32 {
        self.take(16) | self.take(bits - 16) << 16
    }

    /// Skips `skipped` bits and takes the next `bits`. `peeked` is the last [`peek`](Self::peek),
    /// which spares a second load if it holds them all.
    #[inline(always)]
    pub fn take_behind(&mut self, peeked: usize, skipped: u32, bits: u32) -> u32 {
        if skipped + bits > WINDOW {
            self.skip(skipped);
            return self.take(bits);
        }
        self.skip(skipped + bits);
        (peeked >> skipped & ((1 << bits) - 1)) as u32
    }

    /// Up to 64 bits.
    pub fn wide(&mut self, bits: u32) -> u64 {
        u64::from(self.take(bits.min(32))) | u64::from(self.take(bits.saturating_sub(32))) << 32
    }

    /// The number nearest to `near` that ends in the next `bits`.
    pub fn near(&mut self, near: i64, bits: u32) -> i64 {
        nearest(near, self.take(bits), bits)
    }

    #[inline]
    pub fn flag(&mut self) -> bool {
        let byte = self
            .bytes
            .get(self.at / 8)
            .map_or(0, |&byte| byte >> (self.at % 8));
        self.skip(1);
        byte & 1 != 0
    }

    pub fn small(&mut self) -> Option<u32> {
        let ahead = self.peek();
        let length = ahead.trailing_zeros();
        if length < 16 {
            return Some((1 << length) - 1 + self.take_behind(ahead, length + 1, length));
        }
        let length = (0..=32).find(|_| self.flag())?;
        (u32::MAX >> (32 - length)).checked_add(self.take(length))
    }

    /// A small number that must be below `bound`.
    pub fn below(&mut self, bound: usize) -> Option<usize> {
        self.small()
            .map(|value| value as usize)
            .filter(|&value| value < bound)
    }

    pub fn about(&mut self, bits: u32) -> Option<u32> {
        let high = self.small().filter(|high| high << bits >> bits == *high)?;
        Some(high << bits | self.take(bits))
    }

    pub fn signed(&mut self) -> Option<i32> {
        self.small().map(unzigzag)
    }

    #[inline]
    pub fn sized(&mut self) -> u32 {
        let ahead = self.peek();
        self.take_behind(ahead, 5, ahead as u32 % 32 + 1)
    }

    /// The whole packet's bytes.
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes from the next whole one on.
    pub fn rest(&self) -> &'b [u8] {
        self.bytes.get(self.at.div_ceil(8)..).unwrap_or_default()
    }

    /// So many bytes, from the next whole one on.
    pub fn bytes(&mut self, len: usize) -> Option<&'b [u8]> {
        let bytes = self.rest().get(..len)?;
        self.at = 8 * (self.at.div_ceil(8) + len);
        Some(bytes)
    }

    #[cfg(feature = "record")]
    pub fn counted_bytes(&mut self) -> Option<&'b [u8]> {
        let len = self.small()?;
        self.bytes(len as usize)
    }

    /// How many have been read.
    pub fn bits(&self) -> usize {
        self.at
    }

    pub fn is_overrun(&self) -> bool {
        self.at > self.bytes.len() * 8
    }

    /// Whether the packet was read to its end. Zeros may follow that, since some radios pad.
    pub fn finish(&self) -> Option<()> {
        let is_padding = self.peek() == 0 && self.rest().iter().all(|&byte| byte == 0);
        (is_padding && !self.is_overrun()).then_some(())
    }
}
