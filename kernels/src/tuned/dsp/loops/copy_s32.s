// r0, r1          the next word, and its place
// r2              words left, less those of the next pass
// r3 to r9, r12   words

    push {{r4-r9, lr}}
    subs r2, #32
    blo 3f
2:
    .rept 4
        ldm r0!, {{r3-r9, r12}}
        stm r1!, {{r3-r9, r12}}
    .endr
    subs r2, #32
    bhs 2b
3:
    adds r2, #28
    bcc 5f
4:
    ldm r0!, {{r3-r6}}
    stm r1!, {{r3-r6}}
    subs r2, #4
    bhs 4b
5:
    // The two low bits are those of the count: carry is bit 1, and the sign bit 0.
    lsls r2, r2, #31
    itt cs
    ldmcs r0!, {{r3, r4}}
    stmcs r1!, {{r3, r4}}
    itt mi
    ldrmi r3, [r0]
    strmi r3, [r1]
    pop {{r4-r9, pc}}
