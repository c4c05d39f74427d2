//! Events and findings, as a name and named details.

use core::fmt::Display;

use crate::named::{Named, named};
use crate::reflect::{Item, Listed, Value};
use crate::{Entity, Event, Finding, Payload, Place, Progress};

named! {
    Event<'_> {
        Connected = "connected", Resynced = "resynced", Confirmed = "confirmed", Mispredicted = "mispredicted",
        Spawned = "spawned", Message = "message", Effect = "effect", EffectCancelled = "effect_cancelled",
        Despawned = "despawned", SpawnsComplete = "spawns_complete", Changed = "changed",
        Disconnected = "disconnected", Silent = "silent", HeardAgain = "heard_again",
    }
}

/// The name of each sort of event.
pub const EVENT_TYPES: &[&str] = Event::NAMES;

/// One part of an event. A binding has code for each sort of detail, and none for each event.
pub enum Detail<'d> {
    /// A value, with its name in snake case.
    Plain(&'static str, Value<'d>),
    /// The event's `kind`, and its `entity` as the object that is drawn.
    Subject {
        /// The kind's name.
        kind: &'d str,
        /// Its handle.
        entity: Entity,
    },
    /// The event's `name` and `values`: a message or an effect.
    Payload(Payload<'d>),
    /// The whole event in words.
    Explanation(&'d dyn Display),
}

impl Listed for Progress {
    fn list(&self, visit: &mut dyn FnMut(Item)) {
        visit(Item {
            name: &["name"],
            doc: "",
            value: Value::Text(self.name.as_str()),
        });
        visit(Item {
            name: &["received"],
            doc: "",
            value: Value::Count(self.received as i64),
        });
        visit(Item {
            name: &["total"],
            doc: "",
            value: Value::Count(self.total as i64),
        });
    }
}

fn handle(entity: Entity) -> Value<'static> {
    Value::Count(entity.to_bits().into())
}

fn describe_place(place: &Place, visit: &mut dyn FnMut(Detail)) {
    visit(Detail::Plain("tick", Value::Count(place.tick)));
    visit(Detail::Plain("entity", handle(place.entity)));
    visit(Detail::Plain("kind", Value::Text(place.kind.as_str())));
    visit(Detail::Plain("field", Value::Text(place.field.as_str())));
    visit(Detail::Plain("part", Value::Count(place.part.into())));
    visit(Detail::Plain("path", Value::Text(place.path.as_str())));
}

/// Shows `visit` each detail of an event.
pub fn describe_event(event: &Event, visit: &mut dyn FnMut(Detail)) {
    use Detail::Plain;
    match *event {
        Event::Connected(player) => visit(Plain("player", Value::Count(player.0.into()))),
        Event::Resynced | Event::SpawnsComplete | Event::Silent | Event::HeardAgain => {}
        Event::Confirmed { predicted, entity } => {
            visit(Plain("id", handle(entity)));
            visit(Plain("predicted_id", handle(predicted)));
        }
        Event::Mispredicted(it) => {
            describe_place(&it.place, visit);
            visit(Plain("predicted", Value::Number(it.predicted)));
            visit(Plain("actual", Value::Number(it.actual)));
            visit(Plain("server_had_input", Value::Flag(it.server_had_input)));
            explain(it, visit);
        }
        Event::Spawned { entity, kind } => visit(Detail::Subject {
            kind: kind.as_str(),
            entity,
        }),
        Event::Message { tick, message } => {
            visit(Plain("tick", Value::Count(tick)));
            visit(Detail::Payload(message));
        }
        Event::Effect {
            id,
            tick,
            entity,
            effect,
        }
        | Event::EffectCancelled {
            id,
            tick,
            entity,
            effect,
        } => {
            visit(Plain("id", Value::Count(id.into())));
            visit(Plain(
                "entity",
                Value::MaybeCount((!entity.is_none()).then(|| entity.to_bits().into())),
            ));
            visit(Plain("tick", Value::Count(tick)));
            visit(Detail::Payload(effect));
        }
        Event::Despawned {
            entity,
            kind,
            cause,
        } => {
            visit(Detail::Subject {
                kind: kind.as_str(),
                entity,
            });
            visit(Plain("cause", Value::Word(cause.name())));
        }
        Event::Changed {
            entity,
            kind,
            field,
            path,
        } => {
            visit(Detail::Subject {
                kind: kind.as_str(),
                entity,
            });
            visit(Plain("field", Value::Text(field.as_str())));
            visit(Plain("path", Value::Text(path.as_str())));
        }
        Event::Disconnected(reason) => visit(Plain("reason", Value::Word(reason.name()))),
    }
}

/// Shows `visit` each detail of a finding.
pub fn describe_finding(finding: &Finding, visit: &mut dyn FnMut(Detail)) {
    let (place, numbers) = match *finding {
        Finding::Diverged {
            place,
            first,
            second,
        } => (place, [("first", first), ("second", second)]),
        Finding::Swallowed {
            place,
            change,
            precision,
        } => (
            place,
            [("change", change.into()), ("precision", precision.into())],
        ),
    };
    describe_place(&place, visit);
    numbers
        .into_iter()
        .for_each(|(name, number)| visit(Detail::Plain(name, Value::Number(number))));
    explain(finding, visit);
}

/// Only with `std`: the code that prints floats would be a tenth of a browser's download.
fn explain(what: &impl Display, visit: &mut dyn FnMut(Detail)) {
    if cfg!(feature = "std") {
        visit(Detail::Explanation(what));
    }
}
