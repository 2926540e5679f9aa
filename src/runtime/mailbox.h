/* mailbox.h: asks the recorder something, and waits for its answer. */
#pragma once

#include "runtime/process.h"

enum {
	MAILBOX_SIZE = CHUNK_SIZE - CHUNK_START,
	MAILBOX_BODY_SIZE = MAILBOX_SIZE - sizeof(struct request),
};

/* Private memory, as the stack may be small and other processes can write the shared kind. */
struct letter {
	char *body; /* MAILBOX_BODY_SIZE bytes */
	char *answer;
	size_t answer_size;
	struct lane *lane;
	struct request *request;
};

bool letter_open(struct letter *letter);
void letter_close(struct letter *letter);

#define AUTO_LETTER __attribute__((cleanup(letter_close))) struct letter

/* False if there is no answer that can be trusted. */
bool letter_send(struct letter *letter, enum request_type type, size_t body_size);
