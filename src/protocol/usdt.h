/* usdt.h: how a plan tells the runtime where a USDT probe's arguments are. */
#pragma once

#include <probewire/abi.h>

/* Registers go by their DWARF numbers. The program counter is the address after the probe's nop. */
enum {
	NO_REGISTER = UINT8_MAX
};

enum operand_kind {
	OPERAND_VALUE,  /* base + index * scale + offset */
	OPERAND_MEMORY, /* what lies at that address, which may be a bad one */
	OPERAND_STATIC, /* the same, on the stack or in the module */
};

struct operand {
	int64_t offset;
	uint8_t kind;
	uint8_t base, index, scale;
	uint8_t shift; /* in bits, of a value that does not start at the register's lowest */
	uint8_t size;
	uint8_t is_signed;
};

/* It lies in the stub area. */
struct usdt_record {
	uint64_t return_address; /* first. Just after the nop, as if that were a call */
	uint32_t id;             /* of the event's type */
	uint8_t count;
	uint8_t has_strings, wants_stack;
	uint8_t types[PWIRE_MAX_FIELDS];
	struct operand operands[];
};
