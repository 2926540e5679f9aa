/* call.h: probes on the entry and return of a function. Part of probewire.h. */
#ifndef PROBEWIRE_CALL_H
#define PROBEWIRE_CALL_H

#include <probewire/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The registers that carry a call's arguments, or at its return its result. */
struct pwire_call {
	void *function;
	void *return_address;
	uint64_t integers[6]; /* and pointers */
	double reals[8];
};

typedef void pwire_call_probe(void *data, const struct pwire_call *call);

/* The function must be built with -fpatchable-function-entry=5. Either probe may be NULL. */
PWIRE_API int pwire_probe_function(void *function, pwire_call_probe *on_entry,
                                   pwire_call_probe *on_return, void *data);
PWIRE_API int pwire_unprobe_function(void *function, pwire_call_probe *on_entry,
                                     pwire_call_probe *on_return, void *data);

/* The same for each function with this symbol, in any module, now and whenever one is loaded. */
PWIRE_API int pwire_probe_named(const char *name, pwire_call_probe *on_entry,
                                pwire_call_probe *on_return, void *data);
PWIRE_API int pwire_unprobe_named(const char *name, pwire_call_probe *on_entry,
                                  pwire_call_probe *on_return, void *data);

#ifdef __cplusplus
}
#endif

#endif
