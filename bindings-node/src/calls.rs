//! Every call, by number. The first gives their names, so the TypeScript holds no copy of the numbers.

use foretick::Error;

use crate::Unit;

pub type Arguments = [f64; 3];
pub type Outcome = Result<f64, Error>;

/// The calls of the full build come last, so that the others have the same numbers without them.
macro_rules! calls {
    (always { $($module:ident: [$($name:ident)+])+ } full { $($full_module:ident: [$($full_name:ident)+])+ }) => {
        pub const TABLE: &[fn(&mut Unit, Arguments) -> Outcome] = &[
            |unit, _| Ok(unit.io.text(stringify!(names locate $($($name)+)+ $($($full_name)+)+))),
            |unit, _| Ok(unit.io.offset(unit.io.numbers)),
            $($(crate::$module::$name,)+)+
            $($(#[cfg(feature = "full")] crate::$full_module::$full_name,)+)+
        ];
    };
}

calls! {
    always {
        setup: [build describe]
        bulk: [read_column write_column]
        world: [
            begin resume list slot require_writable spawn despawn teleport set_owner players input send effect
            rewound random set_focus set_radius take_finding advance_motion
        ]
        client: [
            set_input client_receive client_poll client_send event status client_times client_close reconnect
            shown_slot shown_owner confirmed set_draw set_entity_draw set_prediction set_smoothing client_stats
        ]
    }
    full {
        server: [
            server_receive server_poll server_times peer_player player_peer peer_left keep_seat kick server_close weigh
            server_stats player_stats
        ]
        parts: [make free invoke blend]
        secure: [make_token check_binding]
    }
}
