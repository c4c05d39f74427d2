//! One logging macro for `log` and for defmt. Without their features it costs nothing.

macro_rules! log {
    ($level:ident, $text:literal $(, $value:expr)*) => {{
        #[cfg(feature = "log")]
        ::log::$level!(target: "foretick", $text $(, $value)*);
        #[cfg(feature = "defmt")]
        defmt::$level!($text $(, $value)*);
        #[cfg(not(any(feature = "log", feature = "defmt")))]
        let _ = || ($($value,)*);
    }};
}
pub(crate) use log;
