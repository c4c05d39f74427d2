//! A place for something that listens to the engine, such as a recording.

/// Whether this build has anything that could listen. In any other, the compiler drops the telling.
const IS_POSSIBLE: bool = cfg!(feature = "record");

#[cfg(feature = "record")]
type Held<T> = alloc::boxed::Box<T>;
#[cfg(not(feature = "record"))]
type Held<T> = &'static mut T;

pub(crate) struct Observed<T: ?Sized + 'static>(pub Option<Held<T>>);

impl<T: ?Sized> Observed<T> {
    pub const NOBODY: Self = Self(None);

    #[inline(always)]
    pub fn get(&mut self) -> Option<&mut T> {
        self.0.as_deref_mut().filter(|_| IS_POSSIBLE)
    }
}
