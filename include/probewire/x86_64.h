/* x86_64.h: the assembly behind probewire.h. Programs use none of it directly. */
#ifndef PROBEWIRE_X86_64_H
#define PROBEWIRE_X86_64_H

#ifndef __x86_64__
#error "probewire supports x86-64 only; define PWIRE_DISABLE to compile it out"
#endif

/* clang-format off */

/* A five-byte nop, which its last byte tells from any that a compiler makes. */
#define PWIRE_NOP_BYTES_ 0x0f, 0x1f, 0x44, 0x00, 0x70

/* "R" keeps the record under --gc-sections; "?" drops it with a duplicate inline function. */
#define PWIRE_ASM_RECORD_(code, target, is_declared)                                               \
	".pushsection " PWIRE_SITE_SECTION_ ", \"awR?\", @progbits\n"                              \
	".balign 8\n"                                                                              \
	".long " code ", " target ", %c0 - ., " #is_declared "\n"                                  \
	".quad 0\n"                                                                                \
	".popsection"

/* Goes to `label` while the site is on. No label is 0 or 1: in Intel syntax, 1b is a number. */
#define PWIRE_ASM_SITE_(subject, is_declared, label)                                               \
	__asm__ __inline__ goto("4: .byte " PWIRE_STRING_(PWIRE_NOP_BYTES_) "\n"                   \
	                        PWIRE_ASM_RECORD_("4b - .", "%l1 - .", is_declared)                \
	                        : : "i"(subject) : "cc" : label)

#define PWIRE_ASM_NO_SITE_(subject)                                                                \
	__asm__ __volatile__(PWIRE_ASM_RECORD_("0", "0", 0) : : "i"(subject))

/* A probe as SystemTap's version 3 notes describe it. */
#define PWIRE_ASM_USDT_(provider, name, semaphore, arguments, ...)                                 \
	__asm__ __volatile__("4: nop\n"                                                            \
	        ".pushsection .note.stapsdt, \"?\", @note\n"                                       \
	        ".balign 4\n"                                                                      \
	        ".long 8, 3f - 2f, 3\n"                                                            \
	        ".asciz \"stapsdt\"\n"                                                             \
	        "2: .quad 4b, _.stapsdt.base, %c0\n"                                               \
	        ".asciz \"" provider "\", \"" name "\", \"" arguments "\"\n"                       \
	        "3: .balign 4\n"                                                                   \
	        ".popsection\n"                                                                    \
	        ".ifndef _.stapsdt.base\n"                                                         \
	        ".pushsection .stapsdt.base, \"aGR\", @progbits, .stapsdt.base, comdat\n"          \
	        ".weak _.stapsdt.base\n"                                                           \
	        ".hidden _.stapsdt.base\n"                                                         \
	        "_.stapsdt.base: .byte 0\n"                                                        \
	        ".size _.stapsdt.base, 1\n"                                                        \
	        ".popsection\n"                                                                    \
	        ".endif"                                                                           \
	        : : "i"(&(semaphore)) __VA_ARGS__ : "memory")

/* clang-format on */

#endif
