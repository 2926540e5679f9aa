/* tracepoints.h: switches a tracepoint's site. Call it under the lock of its struct tap_owner. */
#pragma once

#include <probewire/abi.h>
#include <probewire/x86_64.h>
#include <string.h>

#include "patch/patch.h"

static inline void *site_field(const int32_t *distance)
{
	return (char *)distance + *distance;
}

/* The instruction that the site has when it is on, or off. */
static inline void site_instruction(const struct pwire_site *site, bool on,
                                    uint8_t out[ARCH_JUMP_SIZE])
{
	if (on)
		arch_write_jump(out, (uintptr_t)site_field(&site->code),
		                (uintptr_t)site_field(&site->target));
	else
		memcpy(out, (const uint8_t[]){ PWIRE_NOP_BYTES_ }, ARCH_JUMP_SIZE);
}

static inline enum patch_result site_switch(const struct pwire_site *site, bool on)
{
	uint8_t *code = site_field(&site->code), from[ARCH_JUMP_SIZE], to[ARCH_JUMP_SIZE];

	site_instruction(site, !on, from);
	site_instruction(site, on, to);
	/* It may have failed to come on when it was loaded. */
	if (!site->code || memcmp(code, to, sizeof(to)) == 0)
		return PATCH_DONE;
	return patch_switch(code, from, to);
}
