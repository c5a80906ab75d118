/* From PSYM_PUSH_NAME, or from the file that PSYM_PUSH_NAME_FILE names. */
#pragma once
#include "base/error.h"

enum credential {
	CREDENTIAL_AUTHORIZATION, /* the header's value, made from the next three */
	CREDENTIAL_TOKEN,
	CREDENTIAL_PASSWORD,
	CREDENTIAL_USER,
	CREDENTIAL_TENANT,
	CREDENTIAL_COUNT,
};

enum { CREDENTIAL_MAX_BYTES = 16 << 10 };

struct credentials {
	char *of[CREDENTIAL_COUNT]; /* NULL if not given */
};

/* Cheap, so that each request can pick up a renewed file. Free them after a failure too. */
struct error *credentials_read(struct credentials *credentials);
void credentials_free(struct credentials *credentials);

/* Overwrites each of them in text with asterisks. */
void credentials_hide(const struct credentials *credentials, char *text);
