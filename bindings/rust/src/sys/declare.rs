//! Macros that declare the C API, and list it for the test that holds it against the headers.

macro_rules! opaque_types {
    ($($name:ident,)*) => {$(
        #[derive(Debug)]
        #[repr(C)]
        pub struct $name([u8; 0]);
    )*};
}

macro_rules! constants {
    ($($name:ident: $type:ty = $value:expr;)*) => {
        $(pub const $name: $type = $value;)*

        #[cfg(test)]
        const CONSTANTS: &[(&str, u64)] = &[$((stringify!($name), $value)),*];
    };
}

/// A field's value in `Default`.
macro_rules! initial {
    (struct_size) => {
        std::mem::size_of::<Self>()
    };
    // SAFETY: zero is a value of every number, pointer, optional callback and struct of those.
    ($field:ident) => {
        unsafe { std::mem::zeroed() }
    };
}

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty,)* })*) => {
        $(
            #[derive(Clone, Copy, Debug)]
            #[repr(C)]
            pub struct $name { $(pub $field: $type,)* }

            impl Default for $name {
                fn default() -> Self {
                    Self { $($field: initial!($field),)* }
                }
            }
        )*

        /// For each field: its struct, its name, its offset and its type.
        #[cfg(test)]
        fn fields() -> Vec<(&'static str, &'static str, usize, &'static str)> {
            let mut fields = Vec::new();
            $(
                let value = $name::default();
                let start = std::ptr::addr_of!(value) as usize;
                $(
                    let offset = std::ptr::addr_of!(value.$field) as usize - start;
                    fields.push((stringify!($name), stringify!($field), offset, stringify!($type)));
                )*
            )*
            fields
        }

        #[cfg(test)]
        const SIZES: &[(&str, usize)] = &[$((stringify!($name), std::mem::size_of::<$name>())),*];
    };
}

macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        extern "C" {
            $(pub fn $name($($argument: $type),*) $(-> $result)?;)*
        }

        /// For each: its name, its arguments' types, and its result's type or nothing.
        #[cfg(test)]
        const FUNCTIONS: &[(&str, &[&str], &str)] =
            &[$((stringify!($name), &[$(stringify!($type)),*], stringify!($($result)?))),*];
    };
}
