use std::{fs, panic, process};

use kiln_compute::commit::{Cells, Columns, Encoder, Layout, Permutation, Stage, Tree};
use kiln_compute::optim::{self, Array, Bfloat16, Clipping, Group, OnNonfinite, Optimizer, Tensor};
use kiln_compute::scan::{Match, Options, Rules, Session, Span};
use kiln_compute::trace::{self, Chip, Part};
use kiln_compute::{post, postdata, providers, Api, Buffer, Context, Control, ErrorKind, Result};

fn contexts() -> [Context; 2] {
    [Context::new().unwrap(), Context::on_host().unwrap()]
}

fn kind<T: std::fmt::Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind()
}

#[test]
fn providers_end_with_the_host() -> Result<()> {
    let all = providers()?;
    assert_eq!(all.last().unwrap().api, Api::Host);
    let error = Context::on_provider(all.len() as u32).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownProvider);
    assert!(error.to_string().contains("the valid ids are"));
    assert_eq!(
        Context::by_name("host")?.provider_id()?,
        all.last().unwrap().id
    );
    assert_eq!(kind(Context::by_name("tpu")), ErrorKind::UnknownProvider);
    Context::on_host()?.self_test()
}

#[test]
fn a_buffer_checks_its_bounds_and_outlives_its_context() -> Result<()> {
    for buffer in contexts().map(|context| Buffer::from_slice(&context, &[1u32, 2, 3])) {
        let buffer = buffer?;
        std::thread::scope(|scope| scope.spawn(|| buffer.write(1, &[7])).join().unwrap())?;
        assert_eq!(buffer.to_vec()?, [1, 7, 3]);
        assert_eq!(kind(buffer.write(2, &[1, 2])), ErrorKind::InvalidArgument);
        assert_eq!(
            kind(buffer.read(usize::MAX, &mut [0])),
            ErrorKind::InvalidArgument
        );
    }
    Ok(())
}

#[test]
fn labels() -> Result<()> {
    for context in contexts() {
        let mut generator = post::Generator::new(&context, [0; 32]);
        // gpu-post's.
        assert_eq!(
            generator.labels(0..=1)?[..16],
            0x8c7b34d495266b23799ddaddc2a1836b_u128.to_be_bytes()
        );
        generator.n = 16;
        generator.label_bits = 256;
        let hashes = generator.labels(10..=59)?;
        assert_eq!(
            generator.labels_at(&[12, 10])?,
            [&hashes[64..96], &hashes[..32]].concat()
        );
        let (hash, position) = hashes.chunks(32).zip(10..).min().unwrap();
        let solution = generator
            .search(10..=59, [255; 32], post::Wanted::Smallest)?
            .unwrap();
        assert_eq!((solution.position, &solution.hash[..]), (position, hash));

        assert_eq!(
            kind(generator.write_labels(0..=1, &mut [0; 63])),
            ErrorKind::InvalidArgument
        );
        assert_eq!(kind(generator.labels(0..=u64::MAX)), ErrorKind::OutOfMemory);
        let control = Control::new()?;
        generator.control = Some(control.clone());
        let stopper = std::thread::spawn(move || control.cancel());
        assert_eq!(
            kind(generator.search(0..=u64::MAX, [0; 32], post::Wanted::First)),
            ErrorKind::Cancelled
        );
        stopper.join().unwrap();
    }
    Ok(())
}

#[test]
fn a_directory_survives_a_panic_and_shows_its_damage() -> Result<()> {
    fn options<'a>() -> postdata::Options<'a> {
        postdata::Options {
            commitment_atx_id: Some([1; 32]),
            units: 2,
            labels_per_unit: 512,
            n: 16,
            ..Default::default()
        }
    }
    let directory = std::env::temp_dir().join(format!("kiln-rust-{}", process::id()));
    let panicked = panic::catch_unwind(|| {
        postdata::init(
            &directory,
            postdata::Options {
                progress: Some(&mut |_, _| panic!("in a callback")),
                ..options()
            },
        )
    });
    assert!(panicked.is_err());
    postdata::init(&directory, options())?;
    let state = postdata::inspect(&directory)?;
    assert!(state.is_complete && state.stored_labels == 1024);
    assert_eq!(postdata::verify(&directory, 100.0, 1, options())?, []);

    let file = directory.join("postdata_0.bin");
    let mut bytes = fs::read(&file).unwrap();
    bytes[165] ^= 1;
    fs::write(&file, bytes).unwrap();
    assert_eq!(
        postdata::verify(&directory, 100.0, 1, options())?[0].offset,
        160
    );
    let other = postdata::Options {
        commitment_atx_id: Some([2; 32]),
        ..options()
    };
    assert_eq!(kind(postdata::init(&directory, other)), ErrorKind::Mismatch);
    fs::remove_dir_all(directory).unwrap();
    Ok(())
}

#[test]
fn adamw_counts_each_tensors_steps() -> Result<()> {
    for context in contexts() {
        let state = Buffer::<f32>::zeros(&context, 12)?;
        let part = |start| Array::part(&state, start..start + 2);
        let mut optimizer = Optimizer::new(
            &context,
            &[0, 2].map(|at| Tensor::new(part(at), part(at + 4), part(at + 8))),
        )?;
        let floats = Buffer::from_slice(&context, &[3.0f32, -4.0])?;
        let ones = Buffer::from_slice(&context, &[Bfloat16(0x3f80); 2])?;
        let groups = [Group {
            lr: 0.1,
            weight_decay: 0.0,
            ..Group::default()
        }];
        optimizer.step(
            &[Some((&floats).into()), None],
            &groups,
            Some(Clipping::to(10.0)),
        )?;
        assert_eq!(optimizer.last_norm()?, 5.0);
        optimizer.step(
            &[Some((&floats).into()), Some((&ones).into())],
            &groups,
            None,
        )?;
        assert_eq!(optimizer.steps()?, [2, 1]);
        for (value, expected) in state.to_vec()?.into_iter().zip([-0.2, 0.2, -0.1, -0.1]) {
            assert!((value - expected).abs() < 1e-6, "{value} is not {expected}");
        }
        optimizer.set_steps(&[7, 9])?;
        assert_eq!(optimizer.steps()?, [7, 9]);
        assert_eq!(
            kind(optimizer.step(&[None], &groups, None)),
            ErrorKind::InvalidArgument
        );

        assert_eq!(
            optim::clip(&context, &[(&floats).into()], Clipping::to(1.0))?,
            5.0
        );
        assert!((floats.to_vec()?[0] - 0.6).abs() < 1e-6);
        floats.write(0, &[f32::NAN])?;
        let strict = Clipping {
            on_nonfinite: OnNonfinite::Fail,
            ..Clipping::to(1.0)
        };
        assert_eq!(
            kind(optim::clip(&context, &[(&floats).into()], strict)),
            ErrorKind::NotFinite
        );
    }
    Ok(())
}

#[test]
fn scanning() -> Result<()> {
    let mut patterns: Vec<_> = (0..40).map(|number| format!("<{number}>")).collect();
    patterns.push("(".into());
    assert!(Rules::new(&patterns)
        .unwrap_err()
        .to_string()
        .contains("40"));
    let rules = Rules::with_options(
        &patterns,
        Options {
            skip_refused: true,
            ..Options::default()
        },
    )?;
    assert_eq!(rules.skipped()[0].pattern, 40);
    for context in contexts() {
        let session = Session::new(&context, &rules)?;
        let found = session.scan(b"<1><2<35><3>", &[0, 5, 5])?;
        let expected = [(0, 1), (2, 3), (2, 35)].map(|(region, pattern)| Match { region, pattern });
        assert!(found.matches().eq(expected));
        assert_eq!(found.rows().last().unwrap(), [8, 8]);
        assert_eq!(session.scan(b"", &[])?.rows().count(), 0);
        assert_eq!(
            kind(session.scan(b"a", &[0, 2])),
            ErrorKind::InvalidArgument
        );

        let spans = session.find(b"<1><1>-<2>", &[0, 6])?;
        let expected = [(0, 1, 0..3), (0, 1, 3..6), (1, 2, 1..4)];
        assert_eq!(
            spans,
            expected.map(|(region, pattern, range)| Span {
                region,
                pattern,
                range
            })
        );
        let replaced = session.replace(b"<1><1>-<2>", &[0, 6], &["*"])?;
        assert!(replaced.iter().eq([b"**", b"-*"]));
        assert_eq!(
            kind(session.replace(b"", &[], &["a", "b"])),
            ErrorKind::InvalidArgument
        );

        let mut stream = session.stream()?;
        drop(session);
        stream.write(b"<3")?;
        stream.write(b"9>")?;
        assert!(stream.finish()?.matches().eq([Match {
            region: 0,
            pattern: 39
        }]));
    }
    Ok(())
}

#[test]
fn traces() -> Result<()> {
    for context in contexts() {
        let mut alu = trace::Generator::new(&context, Chip::BaseAlu, Part::Main);
        let events = [5u32, 2, 3, 30, 10, 20];
        let matrix = alu.generate(&events)?;
        assert_eq!(matrix.column(1)[..3], [2, 10, 0]);
        let buffer = Buffer::zeros(&context, 100)?;
        assert_eq!(alu.generate_into(&events, &buffer, 4)?, matrix.shape);
        assert_eq!(buffer.to_vec()?[4..], matrix.words);

        assert_eq!(
            kind(alu.generate_into(&events, &buffer, 5)),
            ErrorKind::InvalidArgument
        );
        assert_eq!(kind(alu.generate(&events[..4])), ErrorKind::InvalidArgument);
        alu.check = true;
        assert_eq!(
            kind(alu.generate(&[u32::MAX; 3])),
            ErrorKind::InvalidArgument
        );
    }
    Ok(())
}

#[test]
fn a_send_and_its_receive_cancel_in_the_global_chip() -> Result<()> {
    for context in contexts() {
        let global = trace::Generator::new(&context, Chip::Global, Part::Main);
        let events = [[1u32, 2, 3, 4, 5, 6, 7, 8, 0], [1, 2, 3, 4, 5, 6, 7, 8, 1]].concat();
        let (matrix, summary) = global.generate_with_summary(&events)?;
        assert_eq!(summary.digest[..2], [0x01414213, 0x05623730]);
        assert_eq!(summary.bins.iter().sum::<u32>(), 10);

        let buffer = Buffer::zeros(&context, matrix.words.len())?;
        let (shape, queued) = global.generate_into_with_summary(&events, &buffer, 0)?;
        assert_eq!((shape, queued.bins), (matrix.shape, summary.bins));
        assert_eq!(buffer.to_vec()?, matrix.words);
    }
    Ok(())
}

#[test]
fn commitments() -> Result<()> {
    for context in contexts() {
        // This is `one_cell` of test/data/commit.json.
        let stage = Stage {
            log_stacking_height: 0,
            log_blowup: 1,
            log_max_rows: 0,
        };
        let mut layout = Layout::new(
            stage,
            &[trace::Shape {
                width: 1,
                height: 1,
            }],
        );
        let cells = vec![0x67c17fe0];
        let tree = Tree::commit(&context, &layout, &cells)?;
        assert_eq!(
            (tree.root()[0], tree.inner()[0], tree.commitment()[7]),
            (0x0583e3e0, 0x24547249, 0x155b3e4c)
        );
        let mut opening = tree.open(&[1, 0])?;
        layout.verify(&tree.commitment(), &opening)?;

        let buffer = Buffer::from_slice(&context, &[0, 0, cells[0]])?;
        let kept = Tree::commit_keeping_codeword(&context, &layout, Cells::Buffer(&buffer, 2))?;
        let columns = Columns {
            log_height: 0,
            width: 1,
        };
        let encoder = Encoder {
            context: context.clone(),
            columns,
            log_blowup: 1,
        };
        encoder.encode_into(&cells, &buffer, 0)?;
        assert_eq!(encoder.encode(&cells)?, opening.values);
        let bare = Tree::build(&context, tree.columns(), Permutation::Sp1, &buffer)?;
        buffer.write(2, &[1])?;
        assert_eq!(kept.open(&[1, 0])?, opening);
        assert_eq!(bare.open(&[1, 0])?, opening);
        opening.verify_root(tree.columns(), Permutation::Sp1, &bare.root())?;

        opening.siblings[1][7] ^= 1;
        assert_eq!(
            kind(layout.verify(&tree.commitment(), &opening)),
            ErrorKind::Mismatch
        );
        assert_eq!(kind(encoder.encode(&[][..])), ErrorKind::InvalidArgument);
        layout.tables.clear();
        assert_eq!(
            kind(Tree::commit(&context, &layout, &cells)),
            ErrorKind::InvalidArgument
        );
    }
    Ok(())
}
