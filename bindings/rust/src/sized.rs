/// Gives structs of the C API a `Default` of zeros with `struct_size` set, as that API expects. Code
/// that fills one with `..Default::default()` stays right when a release appends fields.
macro_rules! sized_defaults {
    ($($name:ident),*) => {$(
        impl Default for $name {
            fn default() -> Self {
                Self {
                    struct_size: std::mem::size_of::<Self>(),
                    // SAFETY: zero is a value of every number, pointer and optional callback.
                    ..unsafe { std::mem::zeroed() }
                }
            }
        }
    )*};
}
