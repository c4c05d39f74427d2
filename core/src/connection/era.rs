//! Tells a client to set its clocks afresh.
//!
//! Ticks and snapshot numbers travel as their low bits, and each side's clock is steered by small
//! steps. Neither works across a stall of the server's, or an outage of minutes. So either begins a
//! new *era*. Each snapshot then names the era and has its whole number, until the client's packets
//! name that era too.

#[derive(Clone, Copy, Default)]
pub(crate) struct Era {
    number: bool,
    is_unheard: bool,
    /// One bit tells only two eras apart, so another has to wait until this one is heard of.
    is_next_owed: bool,
    /// The client is so far behind that each side may misread the other's numbers.
    pub is_far: bool,
}

impl Era {
    pub fn begin(&mut self) {
        if self.is_unheard {
            self.is_next_owed = true;
        } else {
            self.number = !self.number;
            self.is_unheard = true;
        }
    }

    /// Notes that the client has fallen [far](Self::is_far) behind.
    pub fn fall_behind(&mut self) {
        if !core::mem::replace(&mut self.is_far, true) {
            self.begin();
        }
    }

    /// Takes the era that a packet names. Returns whether that is the present one.
    pub fn hear(&mut self, number: bool) -> bool {
        self.is_unheard = number != self.number;
        self.is_far &= self.is_unheard;
        if !self.is_unheard && core::mem::take(&mut self.is_next_owed) {
            self.begin();
        }
        !self.is_unheard
    }

    /// What a snapshot says.
    pub fn notice(&self) -> Option<bool> {
        self.is_unheard.then_some(self.number)
    }
}

crate::checkpoint::kept! {
    struct Era { number, is_unheard, is_next_owed, is_far }
}

#[cfg(test)]
#[test]
fn a_second_era_waits_until_the_first_is_heard_of() {
    let mut era = Era::default();
    era.begin();
    era.begin();
    assert!(!era.hear(false));
    assert_eq!(era.notice(), Some(true));
    assert!(!era.hear(true));
    assert_eq!(era.notice(), Some(false));
    assert!(era.hear(false));
    assert_eq!(era.notice(), None);
}
