/* layout.h: the numbers that probes.S and its C callers must agree on. */
#pragma once

/* Each thunk lies exactly BANKS * BANK_SIZE before its slot, so each can find the other. */
#define SLOT_SIZE 32
#ifdef IN_LIBRARY
#define PLAIN_SLOTS (1 << 15)
#define CAPTURING_SLOTS 0
#else
#define PLAIN_SLOTS (1 << 19)
#define CAPTURING_SLOTS (1 << 16)
#endif
#define BANK_SLOTS (PLAIN_SLOTS + CAPTURING_SLOTS)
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

/* What a capturing probe saves. From rdi up, this is where SAVE puts them. */
#define SAVED_XMM 0
#define SAVED_RBP 64
#define SAVED_R9 72
#define SAVED_R8 80
#define SAVED_RDI 96
#define SAVED_RSI 104
#define SAVED_RDX 112
#define SAVED_RCX 120
#define SAVED_RAX 128
#define SAVED_SIZE 144

#define SIGNAL_GATES 256
#define SIGNAL_GATE_SIZE 16

#define CALIBRATION_PROBE 1

#define HEAP_MARK_IN_ALLOCATOR 1

/* As glibc registers it. The kernel looks for it just before where a sequence aborts to. */
#define RSEQ_SIGNATURE 0x53053053

#define RED_ZONE 128
#define USDT_NOP_SIZE 7
