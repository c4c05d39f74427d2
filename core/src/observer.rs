//! A place for something that listens to the engine, such as a recording.

#[cfg(feature = "record")]
type Held<T> = alloc::boxed::Box<T>;
/// No other build has anything that could listen, so the place takes no room, and the compiler drops
/// the telling.
#[cfg(not(feature = "record"))]
type Held<T> = (
    core::convert::Infallible,
    core::marker::PhantomData<&'static mut T>,
);

pub(crate) struct Observed<T: ?Sized + 'static>(pub Option<Held<T>>);

impl<T: ?Sized> Observed<T> {
    pub const NOBODY: Self = Self(None);

    #[inline(always)]
    pub fn get(&mut self) -> Option<&mut T> {
        #[cfg(feature = "record")]
        return self.0.as_deref_mut();
        #[cfg(not(feature = "record"))]
        self.0.as_mut().map(|(never, _)| match *never {})
    }
}
