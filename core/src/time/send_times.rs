use super::Micros;

/// When each of the last `N` packets was sent, by wrapping sequence number.
///
/// `N` must be a power of two. A round trip must be under 35 minutes.
///
/// ```
/// use foretick::parts::SendTimes;
///
/// let mut times = SendTimes::<64>::new();
/// times.sent(7, 1_000);
/// assert_eq!(times.acknowledge(7, 41_000), Some(40_000));
/// assert_eq!(times.acknowledge(7, 42_000), None); // repeated
/// assert_eq!(times.acknowledge(8, 42_000), None); // unknown
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct SendTimes<const N: usize> {
    /// The sequence number, whether it still waits, and the low half of the time.
    entries: [(u16, bool, i32); N],
}

impl<const N: usize> SendTimes<N> {
    /// No packet sent yet.
    pub const fn new() -> Self {
        const {
            assert!(
                N.is_power_of_two(),
                "SendTimes needs a power of two, or wrapping would skip entries"
            )
        };
        Self {
            entries: [(0, false, 0); N],
        }
    }

    /// Notes a packet, and forgets the one `N` before it.
    pub fn sent(&mut self, sequence: u16, now: Micros) {
        self.entries[usize::from(sequence) % N] = (sequence, true, now as i32);
    }

    /// The packet's round trip, once. A repeated, unknown or overwritten one gives none.
    pub fn acknowledge(&mut self, sequence: u16, now: Micros) -> Option<Micros> {
        let (noted, waiting, sent) = &mut self.entries[usize::from(sequence) % N];
        (*noted == sequence && core::mem::take(waiting))
            .then(|| (now as i32).wrapping_sub(*sent).max(0).into())
    }
}

impl<const N: usize> Default for SendTimes<N> {
    fn default() -> Self {
        Self::new()
    }
}
