//! Written by `foretick schema`. Change the schema's document, not this.

#![allow(dead_code, missing_docs)]
#![allow(clippy::approx_constant, clippy::enum_variant_names)]

foretick::choice! {
    pub enum Sort {
        Sword,
        Shield,
        HealingPotion as "healing potion",
    }
}

foretick::record! {
    pub struct Command {
        pub loot: bool = button(),
        pub polish: bool = button(),
    }

    pub struct Item {
        pub sort: Sort = choice(Sort::NAMES),
        pub count: u16 = integer(1, 999),
        pub label: foretick::Text<12> = text(12),
        pub charge: Option<f32> = real().range(0.0, 100.0).precision(0.25).optional(),
    }

    pub struct Hero {
        pub account: u64 = uint64(),
        pub friend: Option<foretick::Player> = player(),
        pub bag: foretick::heapless::Vec<Item, 200> = record(Item::SHAPE).watched().list(200),
        pub stash: foretick::heapless::Vec<u32, 500> = uint32().list(500),
    }

    pub struct Map {
        pub tiles: Vec<u8> = bytes(1048576),
    }

    pub struct Chat {
        pub from: Option<foretick::Player> = player(),
        pub line: foretick::Text<64> = text(64),
    }
}

#[rustfmt::skip]
pub const SCHEMA: foretick::Schema = foretick::Schema::new(30, Command::SHAPE)
    .entities(&[
        Hero::SHAPE.capacity(4),
    ])
    .messages(&[
        Map::SHAPE,
        Chat::SHAPE,
    ]);
