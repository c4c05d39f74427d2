//! Tells the game when the server has gone silent and when it is heard again, so that it can show
//! "reconnecting". The setting `silent_after` turns this on.

use crate::client::hooks::ClientHooks;
use crate::client::presentation::{Entry, Sort};
use crate::client::{Client, Event};

pub(crate) struct OnClient;

impl ClientHooks for OnClient {
    fn after_drawing(&self, client: &mut Client) {
        let (Some(now), Some(_)) = (client.clock.now, client.player()) else {
            client.features.is_silent = false;
            return;
        };
        let patience = client
            .config
            .silent_after
            .max(client.clock.longest_silence());
        let is_silent = client.connection.silence(now) >= patience;
        let sort = if is_silent {
            Sort::Silent
        } else {
            Sort::HeardAgain
        };
        if is_silent != client.features.is_silent
            && client.presentation.events.push(Entry::of(sort))
        {
            client.features.is_silent = is_silent;
        }
    }

    fn event<'c>(&self, _: &'c Client, entry: &Entry) -> Option<Event<'c>> {
        match entry.sort() {
            Sort::Silent => Some(Event::Silent),
            Sort::HeardAgain => Some(Event::HeardAgain),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn an_outage_is_reported_once_and_so_is_its_end() {
        let mut pair = Pair::new(&BARE);
        let is_silent = |event: Event| match event {
            Event::Silent => Some(true),
            Event::HeardAgain => Some(false),
            _ => None,
        };
        pair.to_lose[1] = 20;
        assert_eq!(pair.events(60, is_silent), []);
        pair.to_lose[1] = usize::MAX;
        assert_eq!(pair.events(90, is_silent), [true]);
        pair.to_lose[1] = 0;
        assert_eq!(pair.events(60, is_silent), [false]);
    }
}
