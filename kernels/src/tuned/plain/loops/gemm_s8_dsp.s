// The registers are those of `gemm_s8_products.s`.

    enter
    sub sp, #4
    .set .Lcall, .Lcall + 4
    field r3, .Lrows
    .if .Lpixels == 2
        field r2, .Linput_pitch
    .else
        field r2, .Lrows+4
        field r12, .Lrows+8
        sub r12, r2
        add r2, r1
    .endif
1:  // Each pair of pixels.
    field r4, .Lsums
    field r6, .Ldepth
    field r1, .Lweights
    .if .Lpixels == 2
        ldr r8, [r4]
        ldr r9, [r4, #4]
        ldr r10, [r4, #.Lpixel_bytes]
        ldr r11, [r4, #.Lpixel_bytes + 4]
    .else
        ldm r4, {{r8-r11}}
    .endif
    bic r4, r6, #3
    quads
    field r6, .Ldepth
    singles
    field r6, .Ldepth
    field r4, .Lsums
    .if .Lpixels == 2
        field r5, .Lsums_end
        subs r0, r6
        add r0, r0, r2, lsl #1
        str r9, [r4, #4]
        str r10, [r4, #.Lpixel_bytes]
        str r11, [r4, #.Lpixel_bytes + 4]
        str r8, [r4], #2 * .Lpixel_bytes
        keep r4, .Lsums
        cmp r4, r5
        bne 1b
    .else
        stm r4, {{r8-r11}}
    .endif
    add sp, #4
    leave

purge_products
.purgem purge_products
