//! Whose turn is next in a simulated match. Every language's `Match` asks this.

/// One thing that happens in a match.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Turn {
    /// A packet of that client reaches the server.
    Arrival(usize),
    /// The server updates.
    Tick,
    /// That client runs a frame.
    Frame(usize),
}

/// Moves `now` on to the next turn and returns it, or to `end` if none comes by then. `tick` is
/// when the server is due, if it has run; `arrivals` and `frames` have a time for each client that
/// waits for one.
///
/// Of turns at the same time, packets come first, then the tick, then frames in the clients' order.
/// The times may have any unit, so that no language has to round its own.
pub fn next_turn<T: Copy + PartialOrd>(
    now: &mut T,
    end: T,
    tick: Option<T>,
    arrivals: impl IntoIterator<Item = Option<T>>,
    frames: impl IntoIterator<Item = Option<T>>,
) -> Option<Turn> {
    let arrivals = arrivals
        .into_iter()
        .enumerate()
        .filter_map(|(client, at)| Some((at?, Turn::Arrival(client))));
    let frames = frames
        .into_iter()
        .enumerate()
        .filter_map(|(client, at)| Some((at?, Turn::Frame(client))));
    let turns = arrivals
        .chain([(tick.unwrap_or(*now), Turn::Tick)])
        .chain(frames);
    let first = turns
        .reduce(|first, other| if other.0 < first.0 { other } else { first })
        .filter(|(at, _)| *at <= end);
    let until = first.map_or(end, |(at, _)| at);
    if until > *now {
        *now = until;
    }
    first.map(|(_, turn)| turn)
}
