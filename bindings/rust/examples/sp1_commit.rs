//! From two chips' events to their traces, a commitment and an opening. The traces never leave the
//! device.
use kiln_compute::commit::{Layout, Stage, Tree};
use kiln_compute::trace::{Chip, Generator, Part};
use kiln_compute::{Buffer, Context, Result};

fn main() -> Result<()> {
    let context = Context::new()?;
    // SP1 orders the chips by name. An event is given here as its words.
    let sums: Vec<u32> = (0..1000).flat_map(|i| [2 * i + 1, i, i + 1]).collect();
    let permutations: Vec<u32> = (0..100 * 32).collect();
    let chips = [
        (Chip::BaseAlu, 1000, sums),
        (Chip::Poseidon2Wide, 100, permutations),
    ];

    let mut layout = Layout::new(Stage::SHRINK, &[]);
    for (chip, count, _) in &chips {
        layout
            .tables
            .push(Generator::new(&context, *chip, Part::Main).shape_for(*count)?);
    }
    let cells = layout
        .tables
        .iter()
        .map(|shape| shape.width * shape.height)
        .sum();
    let dense = Buffer::zeros(&context, cells)?;

    let mut offset = 0;
    for (chip, _, events) in &chips {
        let shape =
            Generator::new(&context, *chip, Part::Main).generate_into(events, &dense, offset)?;
        offset += shape.width * shape.height;
    }
    let tree = Tree::commit(&context, &layout, &dense)?;
    let commitment = tree.commitment();
    let opening = tree.open(&[5, 1_000_000])?;

    // The verifier needs only the layout, the commitment and the opening.
    layout.verify(&commitment, &opening)?;
    println!("{commitment:08x?}");
    println!("rows {:?} hold {:08x?}", opening.rows, opening.values);
    Ok(())
}
