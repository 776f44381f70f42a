// The registers are those of `gemm_s8_products.s`. The stack holds what a pair of channels needs:
//
// sp          the next outputs
// sp + 4      twice the fraction and the right shift less one, of each
// sp + 20     twice the zero point, plus one
// sp + 24     the biases

    enter
    sub sp, #36
    .set .Lcall, .Lcall + 36
    field r2, .Linput_pitch
    field r3, .Ldepth
7:  // Each pair of channels.
    field r0, .Lchannels
    field r1, .Loutput
    field r8, .Lzero_point
    ldr r4, [r0, #.Lmultiplier]
    ldr r5, [r0, #.Lmultiplier + 4]
    ldr r6, [r0, #.Lchannel_bytes + .Lmultiplier]
    ldr r7, [r0, #.Lchannel_bytes + .Lmultiplier + 4]
    ldr r9, [r0, #.Lbias]
    ldr r10, [r0, #.Lchannel_bytes + .Lbias]
    adds r0, #2 * .Lchannel_bytes
    keep r0, .Lchannels
    adds r4, r4
    mvns r5, r5
    adds r6, r6
    mvns r7, r7
    add r8, r8
    add r8, #1
    stm sp, {{r1, r4-r10}}
    adds r1, #2
    keep r1, .Loutput
    field r0, .Linputs
1:  // Each pair of pixels.
    field r4, .Ldepth
    field r1, .Lweights
    ldr r8, [sp, #24]
    ldr r9, [sp, #28]
    mov r10, r8
    mov r11, r9
    bic r4, #3
    quads
    field r6, .Ldepth
    singles
    ldm sp, {{r1, r4-r7, r12}}
    finish r8, r4, r5, r12
    finish r9, r6, r7, r12
    finish r10, r4, r5, r12
    finish r11, r6, r7, r12
    field r4, .Loutput_pitch
    field r5, .Ldepth
    field r6, .Linputs_end
    strb r8, [r1]
    strb r9, [r1, #1]
    add r1, r4
    subs r0, r5
    strb r10, [r1]
    strb r11, [r1, #1]
    add r1, r4
    str r1, [sp]
    add r0, r0, r2, lsl #1
    cmp r0, r6
    bne 1b
    field r1, .Lweights
    field r4, .Lcount
    add r1, r1, r3, lsl #1
    subs r4, #2
    keep r1, .Lweights
    keep r4, .Lcount
    bne 7b
    add sp, #36
    leave

purge_products
.purgem purge_products
.purgem finish
