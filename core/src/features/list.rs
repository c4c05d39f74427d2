//! Each side's features, in the order in which their hooks are called and packets have their lanes.
//!
//! Nothing else refers to a feature's hooks. The lists are inlined where a side is made, so with a
//! `const` schema the compiler sees which entries are dead, and the linker drops all that they lead
//! to.
//!
//! A feature sees what those before it have done: `watched` follows `attachment`, and so reports
//! poses as they are drawn.

use super::{
    attachment, big_messages, blending, checker, effects, instant, interest, levels, lists,
    long_history, messages, nearby_prediction, predicted_spawns, quaternions, relayed_inputs,
    rewind, shaped_smoothing, silence, teams, time_scale, unreliable, watched,
};
use crate::client::ClientConfig;
use crate::client::hooks::{ClientHookList, MAX_CLIENT_HOOKS};
use crate::schema::{Sizes, Uses};
use crate::server::ServerConfig;
use crate::server::hooks::{MAX_SERVER_HOOKS, ServerHookList};

/// Declares a function that lists the hooks in use, and one that adds up the words of storage that
/// they take. A feature that takes any is marked `stored`, and its hooks have a `const fn words`.
macro_rules! list {
    ($hooks:ident -> $list:ty [$most:ident], $words:ident($config:ty): $($flag:ident => $feature:path $(as $stored:ident)?,)+) => {
        // So no push below can fail.
        const _: () = assert!([$(Uses::$flag),+].len() <= $most, concat!("raise ", stringify!($most)));

        #[inline(always)]
        pub(crate) fn $hooks(uses: Uses) -> $list {
            let mut list = <$list>::new();
            $(if uses.has(Uses::$flag) {
                _ = list.push(const { &(&$feature as _) });
            })+
            list
        }

        #[inline(always)]
        pub(crate) const fn $words(uses: Uses, sizes: &Sizes, config: &$config) -> u64 {
            let mut words = 0;
            $(if uses.has(Uses::$flag) {
                words += list!(@words $($stored)? $feature, sizes, config);
            })+
            words
        }
    };
    (@words stored $feature:path, $sizes:ident, $config:ident) => { <$feature>::words($sizes, $config) };
    (@words $feature:path, $sizes:ident, $config:ident) => { 0 };
}

list! {
    client_hooks -> ClientHookList [MAX_CLIENT_HOOKS], client_words(ClientConfig):
    LISTS => lists::OnClient,
    BLENDING => blending::OnClient,
    QUATERNIONS => quaternions::OnClient,
    SHAPED_SMOOTHING => shaped_smoothing::OnClient,
    LONG_HISTORY => long_history::OnClient,
    INSTANT => instant::OnClient as stored,
    PREDICTED_SPAWNS => predicted_spawns::OnClient as stored,
    REWIND => rewind::OnClient as stored,
    RELAYED_INPUTS => relayed_inputs::OnClient as stored,
    ATTACHMENT => attachment::OnClient as stored,
    WATCHED => watched::OnClient as stored,
    EFFECTS => effects::OnClient as stored,
    MESSAGES => messages::OnClient as stored,
    BIG_MESSAGES => big_messages::OnClient as stored,
    UNRELIABLE => unreliable::OnClient as stored,
    SILENCE => silence::OnClient,
    TIME_SCALE => time_scale::OnClient,
    CHECKER => checker::OnClient as stored,
}

list! {
    server_hooks -> ServerHookList [MAX_SERVER_HOOKS], server_words(ServerConfig):
    LISTS => lists::OnServer,
    BLENDING => blending::OnServer,
    QUATERNIONS => quaternions::OnServer,
    LEVELS => levels::OnServer as stored,
    PREDICTED_SPAWNS => predicted_spawns::OnServer as stored,
    REWIND => rewind::OnServer as stored,
    RELAYED_INPUTS => relayed_inputs::OnServer,
    INTEREST => interest::OnServer as stored,
    ATTACHMENT => attachment::OnServer as stored,
    NEARBY_PREDICTION => nearby_prediction::OnServer as stored,
    TEAMS => teams::OnServer as stored,
    EFFECTS => effects::OnServer as stored,
    MESSAGES => messages::OnServer as stored,
    BIG_MESSAGES => big_messages::OnServer as stored,
    UNRELIABLE => unreliable::OnServer as stored,
    CHECKER => checker::OnServer as stored,
}
