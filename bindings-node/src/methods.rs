//! The kinds of part and their methods. JavaScript asks for the names, so it holds no numbers.

macro_rules! named {
    ($list:ident: $($name:ident)+) => {
        #[derive(Clone, Copy)]
        pub enum $list {
            $($name,)+
        }

        impl $list {
            pub const NAMES: &str = stringify!($($name)+);

            pub fn numbered(number: f64) -> Self {
                [$(Self::$name,)+][number as usize]
            }
        }
    };
}

named! {
    Kind: SendTimes Rtt FixedStep Window Offset Targets Snapshots Playout Link Peers SecureClient
}

named! {
    Method: Acknowledge AddSamples Advance Apply Chase Clear Close Confirm Correct Deviation
    Draw DrawnTime Dropped Excuse Fraction Held InterpTo Lead LoseNext Minimum NextArrival
    Observe Outgoing Push QueueDelay Receive Resume Sample Send SetEnabled SetProfile
    SetTarget Smoothed Stats Status UntilNext Update Values
}

/// The TypeScript calls only what the part that it made has.
pub fn lacking() -> ! {
    panic!("a method of another kind of part")
}
