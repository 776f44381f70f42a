//! Input that arrives by rows, or that has to be waited for.

use dunnock::pixels::{Camera, Nearest, Rgb888, Scaler};
use dunnock::{Arena, Fault};
use dunnock_tests::case::Case;
use dunnock_tests::run::values;

use crate::generated::noisy;
use crate::inference::example;
use crate::{fused, pair, pair_rows, rows};

fn arena() -> Box<Arena<{ rows::ARENA_BYTES }>> {
    noisy()
}

#[test]
fn rows_give_the_whole_pictures_scores_however_they_come() -> Result<(), Fault> {
    let ((image, scores), mut model, arena) = (example(), rows::Model::new(), &mut arena());
    assert_eq!(model.run(arena, &image)?, &scores);

    let mut inference = model.start_rows(arena)?;
    for (index, row) in image.as_chunks().0.iter().enumerate() {
        assert_eq!(inference.missing_rows(), rows::ROWS - index);
        if index % 2 == 0 {
            inference.push_row(row)?;
        } else {
            *inference.row()? = *row;
            inference.commit_row()?;
        }
        inference = inference.suspend().resume(&mut model, arena)?;
    }
    assert_eq!(inference.finish()?, &scores);
    Ok(())
}

#[test]
fn a_row_too_few_or_too_many_is_a_fault() -> Result<(), Fault> {
    let ((image, scores), mut model, arena) = (example(), rows::Model::new(), &mut arena());
    let (most, last) = image.split_last_chunk().unwrap();
    let mut inference = model.start_rows(arena)?;
    assert_eq!(inference.push_rows(&image[..5]), Err(Fault::Buffer));
    inference.push_rows(most)?;
    assert_eq!(inference.step(usize::MAX), Err(Fault::Sequence));
    inference.push_row(last)?;
    assert_eq!([inference.push_row(last), inference.commit_row()], [Err(Fault::Sequence); 2]);
    assert_eq!(inference.finish()?, &scores);
    assert_eq!(model.start_rows(arena)?.finish(), Err(Fault::Sequence));
    Ok(())
}

#[test]
fn a_scaler_that_has_lost_its_place_is_a_fault() -> Result<(), Fault> {
    let camera = Camera::<Rgb888>::new(32, 32);
    let mut scaler = Scaler::new(camera, Nearest, &rows::INPUT, &[(0.0, 1.0)])?;
    let (mut model, arena) = (rows::Model::new(), &mut arena());
    scaler.push(&[0; 96], &mut model.start_rows(arena)?)?;
    assert_eq!(scaler.push(&[0; 96], &mut model.start_rows(arena)?), Err(Fault::Sequence));
    Ok(())
}

#[test]
fn other_inputs_are_given_before_the_rows() -> Result<(), Fault> {
    let sample = &Case::named("nets/two-inputs-two-outputs").inputs()[0];
    let (x1, x0) =
        (&values(&sample[0]).try_into().unwrap(), &values(&sample[1]).try_into().unwrap());
    let whole = &mut noisy::<{ pair::ARENA_BYTES }>();
    let expected = format!("{:?}", pair::Model::new().run(whole, pair::Inputs { x0, x1 })?);

    let (mut model, arena) = (pair_rows::Model::new(), &mut noisy::<{ pair_rows::ARENA_BYTES }>());
    assert_eq!(format!("{:?}", model.run(arena, pair_rows::Inputs { x0, x1 })?), expected);
    let mut inference = model.start_rows(arena, |others| *others.x1 = *x1)?;
    inference.push_rows(x0)?;
    assert_eq!(format!("{:?}", inference.finish()?), expected);
    Ok(())
}

#[test]
fn a_staged_input_can_be_written_in_parts() -> Result<(), Fault> {
    let ((image, scores), mut model) = (example(), fused::Model::new());
    let arena = &mut noisy::<{ fused::ARENA_BYTES }>();
    let mut staged = model.stage(arena);
    staged.input()?[..100].copy_from_slice(&image[..100]);
    staged.input()?[100..].copy_from_slice(&image[100..]);
    assert_eq!(staged.run()?, &scores);
    Ok(())
}
