/* Lets a caller of profile_load choose among logs and records, to read a recording in pieces. */
#pragma once
#include "log/record.h"

enum sieve_verdict {
	SIEVE_READ,
	SIEVE_SKIP,	    /* for a sample; definitions must be read */
	SIEVE_SKIP_SEGMENT, /* for a LOG_SEGMENT_START: the records that follow it */
	SIEVE_STOP,	    /* this record and the rest of its log */
};

/*
 * Logs come in the order of profile.processes. sample_count is how many entries profile.samples
 * has by then. What is left out counts as [unattributed], and an event that no log has is no error.
 */
struct sieve {
	bool (*begin_log)(struct sieve *sieve, const struct log_input *file);
	enum sieve_verdict (*judge)(struct sieve *sieve, const struct log_record *record,
				    size_t sample_count);
	void (*end_log)(struct sieve *sieve, size_t sample_count); /* if it could be opened */
};
