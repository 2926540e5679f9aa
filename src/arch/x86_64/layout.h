/* layout.h: the numbers that probes.S and its C callers must agree on. */
#pragma once

/* Each thunk lies exactly BANKS * BANK_SIZE before its slot, so each can find the other. */
#define SLOT_SIZE 32
#ifdef IN_LIBRARY
#define BANK_SLOTS (1 << 15)
#else
#define BANK_SLOTS (1 << 19)
#endif
#define BANK_SIZE (BANK_SLOTS * SLOT_SIZE)
#define BANKS 2
#define THUNK_TO_SLOT (BANKS * BANK_SIZE)

#define SLOT_RETURN 0
#define SLOT_TARGET 8
#define SLOT_TAG 16
#define SLOT_PROBE 20
#define SLOT_NEXT 24

/* Nearby call sites share pages of the index, so a short-lived process touches few. */
#define SLOT_BUCKETS (1 << 20)
#define SLOT_HASH_SHIFT 3

#define CURSOR_CHUNK 0
#define CURSOR_GENERATION 8

#define SIGNAL_GATES 256
#define SIGNAL_GATE_SIZE 16

#define CALIBRATION_PROBE 1

#define RED_ZONE 128
#define USDT_NOP_SIZE 7
