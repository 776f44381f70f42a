//! The STM32H743's clocks. They take few registers, and a HAL for this chip takes minutes to build.

use stm32_metapac::pwr::vals::Vos;
use stm32_metapac::rcc::vals::{Hpre, Plldiv, Pllm, Plln, Pllrge, Pllsrc, Pllvcosel, Ppre, Sw};
use stm32_metapac::{FLASH, PWR, RCC};

/// The core's clock: the most that every revision of the chip takes.
pub const MHZ: u32 = 400;

/// Runs the core at [`MHZ`] from the internal oscillator, which every board has.
pub fn start() {
    // The voltage cannot change until the supply has been named.
    PWR.cr3().modify(|supply| {
        supply.set_scuen(true);
        supply.set_ldoen(true);
        supply.set_bypass(false);
    });
    while !PWR.csr1().read().actvosrdy() {}
    PWR.d3cr().modify(|voltage| voltage.set_vos(Vos::SCALE1));
    while !PWR.d3cr().read().vosrdy() {}

    // 64 MHz / 10 * 125 / 2
    RCC.pllckselr().modify(|input| {
        input.set_pllsrc(Pllsrc::HSI);
        input.set_divm(0, Pllm::DIV10);
    });
    RCC.pllcfgr().modify(|pll| {
        pll.set_pllrge(0, Pllrge::RANGE4);
        pll.set_pllvcosel(0, Pllvcosel::WIDE_VCO);
        pll.set_divpen(0, true);
    });
    RCC.plldivr(0).modify(|pll| {
        pll.set_plln(Plln::MUL125);
        pll.set_pllp(Plldiv::DIV2);
    });
    RCC.cr().modify(|control| control.set_pllon(0, true));
    while !RCC.cr().read().pllrdy(0) {}

    // The AXI bus and the flash get 200 MHz, and the peripherals 100.
    RCC.d1cfgr().modify(|buses| {
        buses.set_hpre(Hpre::DIV2);
        buses.set_d1ppre(Ppre::DIV2);
    });
    RCC.d2cfgr().modify(|buses| {
        buses.set_d2ppre1(Ppre::DIV2);
        buses.set_d2ppre2(Ppre::DIV2);
    });
    RCC.d3cfgr().modify(|buses| buses.set_d3ppre(Ppre::DIV2));
    while RCC.d1cfgr().read().hpre() != Hpre::DIV2 {}
    FLASH.acr().write(|flash| {
        flash.set_latency(2);
        flash.set_wrhighfreq(2);
    });
    while FLASH.acr().read().latency() != 2 {}

    RCC.cfgr().modify(|clocks| clocks.set_sw(Sw::PLL1_P));
    while RCC.cfgr().read().sws() != Sw::PLL1_P {}
}
