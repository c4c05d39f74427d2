//! How two handhelds on a cable agree which one hosts.
//!
//! Each sends a beacon with a random number, and with whether it hosts already. One that hosts goes on doing so, and
//! otherwise the higher number does. Both work that out anew from every beacon, so none matters if it is lost.

use foretick::{MILLISECOND, Micros, Random};

const BEACON_EVERY: Micros = 200 * MILLISECOND;

/// Two zeros, with which no packet of the engine's begins; whether it hosts; and its number.
type Beacon = [u8; 7];

#[derive(Clone, Copy, PartialEq, defmt::Format)]
pub enum Role {
    Host,
    /// Of the handheld with that number, which is another after each of its restarts.
    Guest(u32),
}

pub struct Pairing {
    number: u32,
    next_beacon: Micros,
    pub role: Option<Role>,
}

impl Pairing {
    pub fn new(seed: u64) -> Self {
        Self {
            number: Random::new(seed).next_u64() as u32,
            next_beacon: 0,
            role: None,
        }
    }

    pub fn beacon_if_due(&mut self, now: Micros) -> Option<Beacon> {
        let [a, b, c, d] = self.number.to_le_bytes();
        (now >= self.next_beacon).then(|| {
            self.next_beacon = now + BEACON_EVERY;
            [0, 0, self.hosts().into(), a, b, c, d]
        })
    }

    /// Takes a packet if it is a beacon, and says whether it was.
    pub fn take(&mut self, now: Micros, packet: &[u8]) -> bool {
        let &[0, 0, hosts, a, b, c, d] = packet else {
            return false;
        };
        let number = u32::from_le_bytes([a, b, c, d]);
        if number == self.number {
            // A tie, or its own beacon through a short between the wires. Twins draw alike, but their clocks differ.
            self.number = Random::new(u64::from(number) << 32 ^ now as u64).next_u64() as u32;
        } else {
            let is_host = (self.hosts(), self.number) > (hosts != 0, number);
            self.role = Some(if is_host {
                Role::Host
            } else {
                Role::Guest(number)
            });
        }
        true
    }

    fn hosts(&self) -> bool {
        self.role == Some(Role::Host)
    }
}
