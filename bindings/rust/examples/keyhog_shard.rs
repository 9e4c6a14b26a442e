//! The calls that would replace keyhog's resident shard: rules and a haystack that stay on the
//! device, and for each batch of files a bitmap of the detectors that are worth running on them.
use kiln_compute::scan::{Options, Presence, Rules, Session};
use kiln_compute::{Buffer, Context, Result};

struct ResidentShard {
    session: Session,
    haystack: Buffer<u8>,
    /// Kiln cannot admit for these, so they must run on every file.
    always_admitted: Vec<usize>,
}

impl ResidentShard {
    fn new(context: &Context, detectors: &[&str], capacity: usize) -> Result<Self> {
        let rules = Rules::with_options(
            detectors,
            Options {
                utf8: true,
                skip_refused: true,
            },
        )?;
        Ok(Self {
            session: Session::new(context, &rules)?,
            haystack: Buffer::zeros(context, capacity)?,
            always_admitted: rules
                .skipped()
                .iter()
                .map(|refusal| refusal.pattern)
                .collect(),
        })
    }

    /// Each file is a region, and no match crosses from one into the next.
    fn admit(&mut self, files: &[&[u8]]) -> Result<Presence> {
        let mut starts = Vec::new();
        let mut size = 0;
        for file in files {
            starts.push(size as u64);
            size += file.len();
        }
        self.haystack.write(0, &files.concat())?;
        self.session.scan_buffer(&self.haystack, size, &starts)
    }
}

fn main() -> Result<()> {
    let detectors = [r"tok_[0-9a-f]{8}", r"(?i)password\s*=", r"(?<=key=)\w+"];
    let mut shard = ResidentShard::new(&Context::new()?, &detectors, 16 << 20)?;
    println!("always: {:?}", shard.always_admitted);
    for found in shard
        .admit(&[b"tok_0123", b"abcd PASSWORD = tok_0123abcd"])?
        .matches()
    {
        println!("file {}: detector {}", found.region, found.pattern);
    }
    Ok(())
}
