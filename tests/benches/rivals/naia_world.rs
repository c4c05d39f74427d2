//! naia keeps no entities of its own. This is the quickest store that serves here: a list, with one component each.

use naia_shared::*;

pub type Entity = usize;

#[derive(Default)]
pub struct World(Vec<Option<Box<dyn Replicate>>>);

struct Borrowed<'w, R>(&'w R);

impl<R: Replicate> ReplicaRefTrait<R> for Borrowed<'_, R> {
    fn to_ref(&self) -> &R {
        self.0
    }
}

impl World {
    pub fn all_mut<R: Replicate>(&mut self) -> impl Iterator<Item = &mut R> {
        self.0
            .iter_mut()
            .flatten()
            .filter_map(|it| it.to_any_mut().downcast_mut())
    }
}

impl WorldRefType<Entity> for &mut World {
    fn has_entity(&self, entity: &Entity) -> bool {
        *entity < self.0.len()
    }

    fn entities(&self) -> Vec<Entity> {
        (0..self.0.len()).collect()
    }

    fn has_component<R: ReplicatedComponent>(&self, entity: &Entity) -> bool {
        self.0[*entity].is_some()
    }

    fn has_component_of_kind(&self, entity: &Entity, _: &ComponentKind) -> bool {
        self.0[*entity].is_some()
    }

    fn component<R: ReplicatedComponent>(
        &self,
        entity: &Entity,
    ) -> Option<ReplicaRefWrapper<'_, R>> {
        Some(ReplicaRefWrapper::new(Borrowed(
            self.0[*entity].as_ref()?.to_any().downcast_ref()?,
        )))
    }

    fn component_of_kind(
        &self,
        entity: &Entity,
        _: &ComponentKind,
    ) -> Option<ReplicaDynRefWrapper<'_>> {
        Some(ReplicaDynRefWrapper::new(
            self.0[*entity].as_ref()?.dyn_ref(),
        ))
    }
}

macro_rules! unused {
    ($(fn $name:ident $(<$generic:ident>)? ($($argument:ty),*) $(-> $result:ty)?;)*) => {$(
        fn $name $(<$generic: ReplicatedComponent>)? (&mut self, $(_: $argument),*) $(-> $result)? {
            unreachable!("no entity is despawned, copied or delegated here")
        }
    )*};
}

impl WorldMutType<Entity> for &mut World {
    fn spawn_entity(&mut self) -> Entity {
        self.0.push(None);
        self.0.len() - 1
    }

    fn component_kinds(&mut self, entity: &Entity) -> Vec<ComponentKind> {
        self.0[*entity].iter().map(|it| it.kind()).collect()
    }

    fn component_mut_of_kind(
        &mut self,
        entity: &Entity,
        _: &ComponentKind,
    ) -> Option<ReplicaDynMutWrapper<'_>> {
        Some(ReplicaDynMutWrapper::new(
            self.0[*entity].as_mut()?.dyn_mut(),
        ))
    }

    fn component_apply_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &Entity,
        _: &ComponentKind,
        update: ComponentUpdate,
    ) -> Result<(), SerdeErr> {
        self.0[*entity]
            .as_mut()
            .ok_or(SerdeErr)?
            .read_apply_update(converter, update)
    }

    fn insert_component<R: ReplicatedComponent>(&mut self, entity: &Entity, component: R) {
        self.insert_boxed_component(entity, Box::new(component));
    }

    fn insert_boxed_component(&mut self, entity: &Entity, component: Box<dyn Replicate>) {
        self.0[*entity] = Some(component);
    }

    unused! {
        fn local_duplicate_entity(&Entity) -> Entity;
        fn local_duplicate_components(&Entity, &Entity);
        fn despawn_entity(&Entity);
        fn component_mut<R>(&Entity) -> Option<ReplicaMutWrapper<'_, R>>;
        fn component_apply_field_update(&dyn LocalEntityAndGlobalEntityConverter, &Entity, &ComponentKind, ComponentFieldUpdate) -> Result<(), SerdeErr>;
        fn mirror_entities(&Entity, &Entity);
        fn mirror_components(&Entity, &Entity, &ComponentKind);
        fn remove_component<R>(&Entity) -> Option<R>;
        fn remove_component_of_kind(&Entity, &ComponentKind) -> Option<Box<dyn Replicate>>;
        fn entity_publish(&ComponentKinds, &dyn EntityAndGlobalEntityConverter<Entity>, &dyn GlobalWorldManagerType, &Entity);
        fn component_publish(&ComponentKinds, &dyn EntityAndGlobalEntityConverter<Entity>, &dyn GlobalWorldManagerType, &Entity, &ComponentKind);
        fn entity_unpublish(&Entity);
        fn component_unpublish(&Entity, &ComponentKind);
        fn entity_enable_delegation(&ComponentKinds, &dyn EntityAndGlobalEntityConverter<Entity>, &dyn GlobalWorldManagerType, &Entity);
        fn component_enable_delegation(&ComponentKinds, &dyn EntityAndGlobalEntityConverter<Entity>, &dyn GlobalWorldManagerType, &Entity, &ComponentKind);
        fn entity_disable_delegation(&Entity);
        fn component_disable_delegation(&Entity, &ComponentKind);
    }
}
