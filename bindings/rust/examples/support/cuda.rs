//! What a client's own CUDA layer does. The driver is loaded by name, so this builds without it.
use std::mem::transmute_copy;
use std::os::raw::{c_char, c_int, c_void};
use std::ptr::null_mut;

type Pointer = *mut c_void;

extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> Pointer;
    fn dlsym(library: Pointer, name: *const c_char) -> Pointer;
}

/// # Safety
/// `Function` is the type of the driver's function with this name.
unsafe fn driver<Function>(name: &str) -> Function {
    const RTLD_NOW: c_int = 2;
    let library = dlopen(b"libcuda.so.1\0".as_ptr().cast(), RTLD_NOW);
    assert!(!library.is_null(), "there is no CUDA driver");
    let function = dlsym(library, format!("{name}\0").as_ptr().cast());
    assert!(!function.is_null(), "the driver has no {name}");
    transmute_copy(&function)
}

/// The first card, whose context is current on this thread.
pub struct Card {
    pub stream: Pointer,
}

impl Card {
    pub fn open() -> Self {
        type Create = extern "C" fn(*mut Pointer, c_int) -> c_int;
        let (mut context, mut stream) = (null_mut(), null_mut());
        // SAFETY: these are the types in cuda.h.
        unsafe {
            assert_eq!(driver::<extern "C" fn(c_int) -> c_int>("cuInit")(0), 0);
            assert_eq!(
                driver::<Create>("cuDevicePrimaryCtxRetain")(&mut context, 0),
                0
            );
            assert_eq!(
                driver::<extern "C" fn(Pointer) -> c_int>("cuCtxPushCurrent_v2")(context),
                0
            );
            assert_eq!(driver::<Create>("cuStreamCreate")(&mut stream, 1), 0);
        }
        Self { stream }
    }

    pub fn allocate(&self, bytes: usize) -> Pointer {
        let mut memory = null_mut();
        // SAFETY: this is the type in cuda.h.
        let allocate =
            unsafe { driver::<extern "C" fn(*mut Pointer, usize) -> c_int>("cuMemAlloc_v2") };
        assert_eq!(allocate(&mut memory, bytes), 0);
        memory
    }
}
