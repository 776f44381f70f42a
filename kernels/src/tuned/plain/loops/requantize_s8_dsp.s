// One channel at a time, and two pixels. Every multiplier shifts right.
//
// r0, r1      the channel's first sum and output
// r2, r3      the next multiplier, and the channels that are left
// r4, r5      the next sums and outputs
// r6, r7      values
// r8, r9      twice the fraction, and the right shift less one
// r10         twice the zero point, plus one
// r11         the pitch
// r12         the pixels that are left
use_dsp

    enter
    field r10, .Lzero_point
    field r11, .Lpitch
    add r10, r10
    add r10, #1
1:  // Each channel.
    field r12, .Lpixels
    ldr r9, [r2, #4]
    ldr r8, [r2], #.Lchannel_bytes
    mvn r9, r9
    add r8, r8
    mov r4, r0
    mov r5, r1
    lsrs r12, #1
    bcc 2f
    ldr r6, [r4], #.Lpixel_bytes
    finish r6, r8, r9, r10
    strb r6, [r5]
    add r5, r11
    cmp r12, #0
    beq 3f
2:  ldr r7, [r4, #.Lpixel_bytes]
    ldr r6, [r4], #2 * .Lpixel_bytes
    finish r6, r8, r9, r10
    finish r7, r8, r9, r10
    strb r6, [r5]
    strb r7, [r5, r11]
    add r5, r5, r11, lsl #1
    subs r12, #1
    bne 2b
3:  adds r0, #4
    adds r1, #1
    subs r3, #1
    bne 1b
    leave

.purgem finish
