//! The crate's safe calls while the shim holds the device's work back. Each call fails, its memory is
//! freed, and only then does the work run.
use kiln_compute::scan::{Rules, Session};
use kiln_compute::trace::{self, Chip, Part};
use kiln_compute::{post, Buffer, Context, ErrorKind, Result};

extern "C" {
    fn shim_hold_work_back(transfers: bool);
    fn shim_run_late_work() -> u64;
}

/// Freeing this much unmaps it.
const LARGE: usize = 40 << 20;

/// `call` is made once on a sound device, and once on a late one.
fn times_out<T>(transfers: bool, mut call: impl FnMut() -> Result<T>) {
    std::env::remove_var("KILN_DEVICE_TIMEOUT");
    call().unwrap();
    std::env::set_var("KILN_DEVICE_TIMEOUT", "1");
    // SAFETY: the shim takes no pointer.
    unsafe { shim_hold_work_back(transfers) };
    assert_eq!(call().err().unwrap().kind(), ErrorKind::Device);
    drop(call);
    // SAFETY: as above.
    assert_ne!(unsafe { shim_run_late_work() }, 0);
}

fn main() -> Result<()> {
    let device = || Context::on_provider(0);
    let session = || Session::new(&device()?, &Rules::new(&["ab+c"])?);

    let scanner = session()?;
    times_out(false, move || scanner.scan(&vec![b'a'; LARGE], &[0]));
    let mut stream = session()?.stream()?;
    times_out(false, move || stream.write(&vec![b'a'; LARGE]));

    let buffer = Buffer::<u8>::zeros(&device()?, LARGE)?;
    times_out(true, move || {
        buffer.write(0, &vec![1; LARGE])?;
        buffer.to_vec()
    });

    let alu = trace::Generator::new(&device()?, Chip::BaseAlu, Part::Main);
    times_out(false, move || alu.generate(&vec![1u32; LARGE / 12 * 3]));

    let mut labels = post::Generator::new(&device()?, [0; 32]);
    labels.n = 4;
    times_out(false, move || labels.labels(0..=999));
    Ok(())
}
