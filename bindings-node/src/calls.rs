//! Every call, by number. The first gives their names, so the TypeScript holds no copy of the
//! numbers.

use crate::context::{Arguments, Context, Outcome};

/// The calls of the full build come last, so that the others have the same numbers without them.
macro_rules! calls {
    (always { $($module:ident: [$($name:ident)+])+ } full { server: [$($server:ident)+] recordings: [$($recording:ident)+] saves: [$($save:ident)+] parts: [$($part:ident)+] secure: [$($secure:ident)+] }) => {
        pub const TABLE: &[fn(&mut Context, Arguments) -> Outcome] = &[
            #[cfg(feature = "full")]
            |cx, _| Ok(cx.io.text(stringify!(names $($($name)+)+ $($server)+ $($recording)+ $($save)+ $($part)+ $($secure)+))),
            #[cfg(not(feature = "full"))]
            |cx, _| Ok(cx.io.text(stringify!(names $($($name)+)+))),
            $($(crate::$module::$name,)+)+
            $(#[cfg(feature = "full")] crate::server::$server,)+
            $(#[cfg(feature = "full")] crate::recordings::$recording,)+
            $(#[cfg(feature = "full")] crate::saves::$save,)+
            $(#[cfg(feature = "full")] |cx, given| crate::parts::$part(cx.parts, &mut cx.io, given),)+
            $(#[cfg(feature = "full")] |cx, given| crate::secure::$secure(&mut cx.io, given),)+
        ];
    };
}

calls! {
    always {
        setup: [begin_schema add_record add_field blank schema_hash build describe]
        long: [begin_long give_long take_long]
        logs: [take_logs]
        values: [pack_bytes unpack_bytes pack_motion unpack_motion advance_motion]
        bulk: [read_column write_column]
        world: [
            begin resume list slot require_writable spawn despawn teleport set_owner players input send effect
            rewound random secret_random seed set_focus set_radius take_finding is_guess follow reveal set_predicted set_predict_within attach parent pose round set_team team begin_level is_ready is_paused
        ]
        client: [
            set_input client_receive client_poll client_send event status client_times client_close reconnect
            shown_slot shown_owner confirmed set_draw set_entity_draw set_prediction set_smoothing client_stats
            mispredictions client_progress
        ]
    }
    full {
        server: [
            server_receive server_poll server_times peer_player player_peer peer_left keep_seat kick server_close weigh
            server_stats player_stats add_bot set_bot_input server_progress set_entropy seed_simulation identify set_time_scale send_as_bot
        ]
        recordings: [build_recorded open_recording recorded_page end_recording play played_input replayed rerun_difference]
        saves: [keep_schema changes open_save save restore]
        parts: [part_names make free invoke blend next_turn]
        secure: [make_token check_binding]
    }
}
