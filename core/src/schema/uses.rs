//! The features that a game uses.

/// A set of the folders in `features`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Uses(u32);

impl Uses {
    pub const NONE: Self = Self(0);
    pub const ATTACHMENT: Self = Self(1);
    pub const BIG_MESSAGES: Self = Self(1 << 1);
    pub const BLENDING: Self = Self(1 << 2);
    pub const CHECKER: Self = Self(1 << 3);
    pub const EFFECTS: Self = Self(1 << 4);
    pub const INSTANT: Self = Self(1 << 5);
    pub const INTEREST: Self = Self(1 << 6);
    pub const LISTS: Self = Self(1 << 7);
    pub const LONG_HISTORY: Self = Self(1 << 8);
    pub const MESSAGES: Self = Self(1 << 9);
    pub const NEARBY_PREDICTION: Self = Self(1 << 10);
    pub const PREDICTED_SPAWNS: Self = Self(1 << 11);
    pub const QUATERNIONS: Self = Self(1 << 12);
    pub const RELAYED_INPUTS: Self = Self(1 << 13);
    pub const REWIND: Self = Self(1 << 14);
    pub const SHAPED_SMOOTHING: Self = Self(1 << 15);
    pub const WATCHED: Self = Self(1 << 16);
    pub const DEFAULTS: Self = Self(1 << 17);
    pub const LEVELS: Self = Self(1 << 18);
    pub const SILENCE: Self = Self(1 << 19);
    pub const TEAMS: Self = Self(1 << 20);
    pub const TIME_SCALE: Self = Self(1 << 21);
    pub const UNRELIABLE: Self = Self(1 << 22);

    #[inline(always)]
    pub const fn has(self, feature: Self) -> bool {
        self.0 & feature.0 != 0
    }

    #[inline(always)]
    pub const fn with(self, feature: Self, is_used: bool) -> Self {
        if is_used {
            Self(self.0 | feature.0)
        } else {
            self
        }
    }
}
