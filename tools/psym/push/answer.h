/* What a store's reply means for the profile that it was sent. */
#pragma once
#include "psym/push/http.h"

enum outcome {
	OUTCOME_ACCEPTED,
	OUTCOME_TRY_LATER,
	OUTCOME_NEEDS_SETUP, /* the address, the certificate, the credentials or the tags are wrong
			      */
	OUTCOME_TOO_LARGE,
	OUTCOME_INVALID, /* this profile will never be taken, though others may be */
	OUTCOME_TOO_OLD, /* for --max-age, so it was not sent */
};

struct answer {
	enum outcome outcome;
	struct error *error; /* unless accepted */
	uint64_t retry_after_ns;
};

struct answer answer_of(const char *address, const struct http_reply *reply);
