/* Numbers with units, for settings and for psym's flags alike. */
#pragma once
#include <stdint.h>

enum quantity_kind {
	QUANTITY_COUNT,	  /* 1500, 1.5k, 2M: powers of 1,000 */
	QUANTITY_RATE,	  /* likewise, or with Hz */
	QUANTITY_SIZE,	  /* bytes, from 64M, 64mb, 64Mi: powers of 1,024 */
	QUANTITY_TIME,	  /* nanoseconds, from 1.5 (seconds), 500ms, 30 sec, 1m30s */
	QUANTITY_PERCENT, /* 2.5, 2.5% */
};

/* Returns NULL, or what is wrong with the text. */
const char *quantity_parse(enum quantity_kind kind, const char *text, double *value);

/* Likewise. A time or a size is rounded; a count or a rate must be whole. */
const char *quantity_parse_whole(enum quantity_kind kind, const char *text, uint64_t *value);
