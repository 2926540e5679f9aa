/*
 * arch.h: everything that knows the CPU. Portable code includes this header and nothing else here.
 *
 * code.h declares what the planner needs: decoding, moving and emitting instructions.
 * passing.h says where a call's arguments and result are.
 * cpu.h supplies what runs: the clock, system calls, registers and the probes' assembly.
 * pairs.h changes a histogram's count and sum in one step.
 * tracee.h has the registers of a thread in another process.
 */
#pragma once

#include "arch/code.h"
#include "arch/passing.h"
#include "arch/tracee.h"
#include "arch/x86_64/callbacks.h"
#include "arch/x86_64/cpu.h"
#include "arch/x86_64/jump.h"
#include "arch/x86_64/pairs.h"
