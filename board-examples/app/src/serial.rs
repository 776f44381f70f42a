//! Classifies digits that arrive over a serial port.
//!
//! A request is a line of 64 numbers from 0 to 1 with commas between them, as in
//! `models/digits_samples.csv`. The reply is a line such as `seven 99% in 412 us`, or one that starts
//! with `error:`. Wait for the reply before sending more: the port is not read during inference.

use core::fmt::{self, Write as _};

use dunnock::fixed::types::I16F16;
use dunnock::heapless::Vec;
use embedded_hal_nb::nb::block;
use embedded_hal_nb::serial::{Read, Write};

use crate::digits::{Arena, INPUT_UNITS, Model, Verdict};

type Line = Vec<u8, 1024>;

/// What times an inference.
#[derive(Clone, Copy)]
pub struct Clock {
    /// Reads a counter that wraps.
    pub cycles: fn() -> u32,
    /// Its rate.
    pub mhz: u32,
}

/// Waits for one request and answers it. It fails only if the reply cannot be sent.
pub fn answer(
    port: &mut (impl Read + Write),
    clock: Clock,
    model: &mut Model,
    arena: &mut Arena,
) -> fmt::Result {
    let verdict = receive(port).and_then(|line| {
        let (image, start) = (parse(&line)?, (clock.cycles)());
        let scores = model.run(arena, &image).map_err(|_| "the model stopped")?;
        let time = (clock.cycles)().wrapping_sub(start) / clock.mhz;
        Ok((Verdict::new(scores), time))
    });
    let port: &mut dyn Write<Error = _> = port;
    match verdict {
        Ok((Verdict { digit, percent }, time)) => {
            write!(port, "{digit} {percent}% in {time} us\r\n")
        }
        Err(reason) => write!(port, "error: {reason}\r\n"),
    }
}

/// The next line that is not blank. It reads to the line's end even after an error, so that the
/// next request starts clean.
fn receive(port: &mut impl Read) -> Result<Line, &'static str> {
    let (mut line, mut error) = (Line::new(), None);
    loop {
        match block!(port.read()) {
            Ok(b'\r' | b'\n') if line.is_empty() => {}
            Ok(b'\r' | b'\n') => return error.map_or(Ok(line), Err),
            Ok(byte) if line.push(byte).is_ok() => {}
            Ok(_) => error = Some("the line is longer than 1024 bytes"),
            Err(_) => error = Some("a byte was lost; send the line again"),
        }
    }
}

fn parse(line: &[u8]) -> Result<[i8; 64], &'static str> {
    const EXPECTED: &str = "expected 64 numbers from 0 to 1, with commas between them";
    let pixel = |field: &[u8]| {
        let real = I16F16::from_ascii(field.trim_ascii()).ok();
        real.filter(|real| (I16F16::ZERO..=I16F16::ONE).contains(real))
            .map(|real| INPUT_UNITS.quantize_fixed(real))
    };
    let (mut fields, mut image) = (line.split(|&byte| byte == b','), [0; 64]);
    for value in &mut image {
        *value = fields.next().and_then(pixel).ok_or(EXPECTED)?;
    }
    if fields.next().is_some() {
        return Err(EXPECTED);
    }
    Ok(image)
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::cell::Cell;
    use std::{format, thread_local};

    use embedded_hal_mock::eh1::serial::{Mock, Transaction};
    use embedded_hal_nb::nb;
    use embedded_hal_nb::serial::ErrorKind;

    use super::*;
    use crate::digits::samples;

    const CSV: &str = include_str!("../../models/digits_samples.csv");

    /// Each reading is 1,200 cycles after the last, and the second has wrapped.
    fn cycles() -> u32 {
        thread_local!(static NOW: Cell<u32> = const { Cell::new(u32::MAX - 1800) });
        NOW.replace(NOW.get().wrapping_add(1200)).wrapping_add(1200)
    }

    /// Plays `request` to the port, and fails unless exactly `reply` comes back.
    fn converse(request: impl Into<std::vec::Vec<Transaction<u8>>>, reply: &str) {
        let mut transactions = request.into();
        transactions.push(Transaction::write_many(reply));
        let mut port = Mock::new(&transactions);
        answer(&mut port, Clock { cycles, mhz: 100 }, &mut Model::new(), &mut Arena::new())
            .unwrap();
        port.done();
    }

    #[test]
    fn a_line_of_text_gets_the_verdict_of_its_quantized_image() {
        let (mut model, mut arena) = (Model::new(), Arena::new());
        for (line, (image, _)) in CSV.lines().zip(samples()) {
            let Verdict { digit, percent } = Verdict::new(model.run(&mut arena, &image).unwrap());
            let request = Transaction::read_many(format!("\n{line}\r"));
            converse([request], &format!("{digit} {percent}% in 12 us\r\n"));
        }
    }

    #[test]
    fn a_malformed_line_is_refused_whole() {
        let zeros = "0,".repeat(63);
        for line in [
            "hello\n".into(),
            format!("{zeros}\n"),
            format!("{zeros}16\n"),
            format!("{zeros}0,0\n"),
        ] {
            let reply = "error: expected 64 numbers from 0 to 1, with commas between them\r\n";
            converse([Transaction::read_many(line)], reply);
        }
        let long = Transaction::read_many(zeros.repeat(9) + "\n");
        converse([long], "error: the line is longer than 1024 bytes\r\n");
    }

    #[test]
    fn a_line_that_lost_a_byte_is_not_classified() {
        let lost = Transaction::read_error(nb::Error::Other(ErrorKind::Overrun));
        let rest = Transaction::read_many("0,".repeat(63) + "0\n");
        converse([lost, rest], "error: a byte was lost; send the line again\r\n");
    }
}
