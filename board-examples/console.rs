//! A serial port over USB, so that a board shows its results without a probe.

use core::fmt;

use usb_device::bus::{UsbBus, UsbBusAllocator};
use usb_device::device::{UsbDevice, UsbDeviceBuilder, UsbVidPid};
use usbd_serial::{SerialPort, USB_CLASS_CDC};

/// The identity that hobby serial ports share. A product needs its own.
const IDENTITY: UsbVidPid = UsbVidPid(0x16c0, 0x27dd);

/// Drops what is written while no terminal has the port open.
pub struct Console<'a, B: UsbBus> {
    device: UsbDevice<'a, B>,
    port: SerialPort<'a, B>,
}

impl<'a, B: UsbBus> Console<'a, B> {
    pub fn new(bus: &'a UsbBusAllocator<B>) -> Self {
        let port = SerialPort::new(bus);
        let device = UsbDeviceBuilder::new(bus, IDENTITY).device_class(USB_CLASS_CDC).build();
        Self { device, port }
    }

    /// Answers the computer for a second, by a clock in microseconds. USB uses no interrupt here,
    /// so it takes no time from an inference.
    pub fn pause(&mut self, mut clock: impl FnMut() -> u32) {
        let start = clock();
        while clock().wrapping_sub(start) < 1_000_000 {
            self.device.poll(&mut [&mut self.port]);
        }
    }
}

impl<B: UsbBus> fmt::Write for Console<'_, B> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut rest = text.as_bytes();
        while !rest.is_empty() && self.port.dtr() {
            rest = &rest[self.port.write(rest).unwrap_or(0)..];
            self.device.poll(&mut [&mut self.port]);
        }
        Ok(())
    }
}
