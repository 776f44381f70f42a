// r0   the next halfword
// r1   halfwords left
// r2   the value, twice
// r3   spare

    bfi r2, r2, #16, #16
    subs r1, #8
    blo 3f
2:
    str r2, [r0, #4]
    str r2, [r0, #8]
    str r2, [r0, #12]
    str r2, [r0], #16
    subs r1, #8
    bhs 2b
3:
    lsls r3, r1, #30
    itt cs
    strcs r2, [r0, #4]
    strcs r2, [r0], #8
    it mi
    strmi r2, [r0], #4
    lsls r3, r1, #31
    it mi
    strhmi r2, [r0]
    bx lr
