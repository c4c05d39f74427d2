use crate::testing::*;

record! { struct Chat { line: Bytes<200> = bytes(200) } struct Bang { number: u32 = uint32() } }
const SCHEMA: Schema = BARE.messages(&[Chat::SHAPE]).effects(&[Bang::SHAPE]);

#[test]
fn a_packet_that_is_cut_short_changes_no_lane() {
    let mut pair = Pair::new(&SCHEMA);
    pair.client.send(&Chat::default()).unwrap();
    pair.client.update(pair.now + 2 * TICK, &mut idle).unwrap();
    let mut buffer = [0; DEFAULT_PACKET_LIMIT];
    let packet = pair.client.poll_packet(&mut buffer).unwrap().unwrap();
    let has_message = |server: &Server| {
        server.seats.all[0]
            .lanes
            .iter()
            .any(|lane| lane.header(0).is_some())
    };
    for len in 0..packet.len() {
        pair.server
            .receive(pair.now, Peer(1), &packet[..len])
            .unwrap();
    }
    assert!(!has_message(&pair.server));
    pair.server.receive(pair.now, Peer(1), packet).unwrap();
    assert!(has_message(&pair.server));
}

#[test]
fn a_flood_in_one_lane_leaves_room_for_the_next() {
    let mut pair = Pair::with(
        &SCHEMA,
        ServerConfig::new().packet_limit(200).budget(200),
        ClientConfig::new(),
    );
    for number in 0..250 {
        pair.world().effect(Entity::NONE, &Bang { number }).unwrap();
    }
    pair.world().send(To::All, &Chat::default()).unwrap();
    let are_messages = pair.events(90, |event| match event {
        Event::Message { .. } => Some(true),
        Event::Effect { .. } => Some(false),
        _ => None,
    });
    assert_eq!(are_messages.len(), 251);
    assert!(are_messages[..100].contains(&true));
}

#[test]
fn a_side_that_closes_sends_its_last_message_again_against_loss() {
    let mut pair = Pair::new(&SCHEMA);
    pair.world().send(To::All, &Chat::default()).unwrap();
    pair.server.close().unwrap();
    pair.to_lose = [0, 3];
    let heard = pair.events(5, |event| match event {
        Event::Message { .. } => Some(None),
        Event::Disconnected(reason) => Some(Some(reason)),
        _ => None,
    });
    assert_eq!(heard, [None, Some(Disconnect::ServerClosed)]);
}
