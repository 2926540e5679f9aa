/* operand.c: reads an operand in AT&T syntax, as a USDT note has it. */
#include <glib.h>
#include <string.h>

#include "arch/code.h"

#define SYMBOL_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.$"

/* By DWARF number, from the widest name to the narrowest. */
static const char *const register_names[ARCH_DWARF_PC + 1][5] = {
	{ "rax", "eax", "ax", "al", "ah" },
	{ "rdx", "edx", "dx", "dl", "dh" },
	{ "rcx", "ecx", "cx", "cl", "ch" },
	{ "rbx", "ebx", "bx", "bl", "bh" },
	{ "rsi", "esi", "si", "sil" },
	{ "rdi", "edi", "di", "dil" },
	{ "rbp", "ebp", "bp", "bpl" },
	{ "rsp", "esp", "sp", "spl" },
	{ "r8", "r8d", "r8w", "r8b" },
	{ "r9", "r9d", "r9w", "r9b" },
	{ "r10", "r10d", "r10w", "r10b" },
	{ "r11", "r11d", "r11w", "r11b" },
	{ "r12", "r12d", "r12w", "r12b" },
	{ "r13", "r13d", "r13w", "r13b" },
	{ "r14", "r14d", "r14w", "r14b" },
	{ "r15", "r15d", "r15w", "r15b" },
	{ "rip" },
};

/* Returns the name's column above, or -1. */
static int take_register(const char **at, uint8_t *number)
{
	size_t length = **at == '%' ? strspn(++*at, SYMBOL_LETTERS) : 0;

	for (size_t i = 0; length && i < G_N_ELEMENTS(register_names); i++) {
		for (int form = 0; form < 5 && register_names[i][form]; form++) {
			if (strlen(register_names[i][form]) == length &&
			    strncmp(*at, register_names[i][form], length) == 0) {
				*at += length;
				*number = i;
				return form;
			}
		}
	}
	return -1;
}

/* A sum of numbers and at most one symbol. */
static bool take_displacement(const char **at, struct operand *operand, struct bytes *symbol)
{
	while (**at && **at != '(') {
		const char *term = *at + (**at == '+');
		size_t length = strspn(term, SYMBOL_LETTERS);
		char *end;

		if (*term == '-' || g_ascii_isdigit(*term)) {
			operand->offset =
				(uint64_t)operand->offset + g_ascii_strtoull(term, &end, 0);
			length = end - term;
		} else if (symbol->at) {
			return false;
		} else {
			*symbol = bytes_of(term, length);
		}
		if (length == 0)
			return false;
		*at = term + length;
	}
	return true;
}

/* (base, index, scale) */
static bool take_address(const char **at, struct operand *operand)
{
	if (*++*at != ',' && take_register(at, &operand->base) != 0)
		return false;
	if (**at == ',' && (++*at, take_register(at, &operand->index) != 0))
		return false;
	if (**at == ',' && (*at)[1] && strchr("1248", (*at)[1])) {
		operand->scale = (*at)[1] - '0';
		*at += 2;
	}
	return *(*at)++ == ')';
}

bool operand_parse(const char *text, struct operand *operand, struct bytes *symbol)
{
	*operand = (struct operand){ .base = NO_REGISTER, .index = NO_REGISTER, .scale = 1 };
	*symbol = (struct bytes){ 0 };
	if (*text == '%') {
		int form = take_register(&text, &operand->base);

		operand->shift = form == 4 ? 8 : 0;
		return form >= 0 && !*text;
	}
	operand->kind = *text == '$' ? OPERAND_VALUE : OPERAND_MEMORY;
	text += *text == '$';
	return *text && take_displacement(&text, operand, symbol) &&
	       (!*text || take_address(&text, operand)) && !*text;
}
