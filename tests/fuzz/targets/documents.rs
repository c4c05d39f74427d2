//! Schemas' documents: raw bytes, damaged copies, and copies whose values are swapped for others.

use foretick::{Client, ClientConfig, OwnedSchema};

use crate::Script;

const VALID: [&str; 2] = [
    include_str!("../../inventory/schema.json"),
    include_str!("../../inventory/odd.json"),
];

pub fn documents(data: &[u8]) {
    let script = &mut Script(data);
    let mut words: Vec<_> = VALID[usize::from(script.byte()) % VALID.len()]
        .split_inclusive([':', ',', '}'])
        .collect();
    for _ in 0..script.byte() % 4 {
        let [to, from] = [0; 2]
            .map(|_| usize::from(u16::from_le_bytes([script.byte(), script.byte()])) % words.len());
        words[to] = words[from];
    }
    let mut damaged = words.concat().into_bytes();
    script.damage(&mut damaged);
    for bytes in [data, &damaged] {
        let Ok(schema) = OwnedSchema::from_json(&String::from_utf8_lossy(bytes)) else {
            continue;
        };
        assert_eq!(
            OwnedSchema::from_json(&schema.to_json())
                .unwrap()
                .hash()
                .unwrap(),
            schema.hash().unwrap()
        );
        let config = ClientConfig::new()
            .view(2)
            .spawns(1)
            .history(4)
            .prediction(2)
            .message_queue(1)
            .effect_queue(1);
        schema.with(|schema| Client::new(schema, config)).ok();
    }
}
