/* An error says what failed, why, and what to do. NULL means success. Only tools/ prints one. */
#pragma once

struct error {
	char *message;
	char *remedy; /* may be NULL */
};

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

PRINTF_LIKE(1, 2) struct error *error_new(const char *format, ...);

PRINTF_LIKE(2, 3) struct error *error_with_remedy(const char *remedy, const char *format, ...);

/* As error_with_remedy, with ": " and the text of errno appended. remedy may be NULL. */
PRINTF_LIKE(2, 3) struct error *error_from_errno(const char *remedy, const char *format, ...);

void error_free(struct error *error);
