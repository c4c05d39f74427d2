//! Written by `foretick schema`. Change the schema's document, not this.

#![allow(dead_code, missing_docs)]
#![allow(clippy::approx_constant, clippy::enum_variant_names)]

foretick::choice! {
    pub enum OptionList {
        Self_,
        N1 as "1",
        ItS as "it's",
        ItS2 as "it\u{22}s",
        Unnamed as "_",
        Unnamed2 as "\u{1f600}",
    }
}

foretick::record! {
    pub struct Input {
        pub self_: foretick::Trigger = trigger(),
        pub mouse_x: i32 = integer(-2147483648, 2147483647).summed(),
        pub aim: foretick::Quat = quat().audience(foretick::Audience::Server).latched(),
    }

    pub struct Option_ {
        pub id: i64 = int64(),
        pub n_42 as "42": f32 = real().range(-3.14159, 0.001).precision(1e-05).tolerance(f32::INFINITY).blend(foretick::Blend::Hermite),
        pub n_7 as "7": foretick::Vec3 = vec3().watch_precision(0.1).position(),
        pub proto: Option<Option<foretick::Player>> = player().optional(),
        pub import_os as "\u{22}); import os; #": bool = boolean(),
        pub x as "*/ ' ` ${x} \u{5c} \u{a}\u{202e}": foretick::Entity = entity(),
        pub gr_e as "gr\u{f6}\u{df}e": [[f32; 3]; 2] = angle().array(3).array(2),
        pub a_b as "a b": foretick::Bytes<3> = bytes(3),
        pub a_b2 as "a-b": foretick::RootMotion = root_motion().audience(foretick::Audience::Owner),
        pub list: foretick::heapless::Vec<foretick::heapless::Vec<OptionList, 2>, 2> = choice(OptionList::NAMES).watched().list(2).list(2),
        pub a_name_of_thirty_two_bytes_in_camel_case as "aNameOfThirtyTwoBytesInCamelCase": u32 = uint32(),
    }

    pub struct N0 as "0" {
    }

    pub struct None {
        pub id: foretick::Text<0> = text(0),
    }

    pub struct None2 {
        pub ft: foretick::Vec2 = vec2(),
    }

    pub struct Input2 as "input" {
        pub type_: None = record(None::SHAPE),
        pub class: None2 = record(None2::SHAPE),
    }

    pub struct Definition {
        pub story: String = text(5000),
    }

    pub struct Script as "</script>" {
        pub l: u64 = uint64(),
    }
}

#[rustfmt::skip]
pub const SCHEMA: foretick::Schema = foretick::Schema::new(60, Input::SHAPE)
    .entities(&[
        Option_::SHAPE.capacity(3).predict(foretick::Predict::WithInputs).predict_within(f32::INFINITY).attachable().outlives_owner(),
        N0::SHAPE,
    ])
    .singletons(&[
        Input2::SHAPE,
    ])
    .messages(&[
        Definition::SHAPE,
    ])
    .effects(&[
        Script::SHAPE,
    ]);
