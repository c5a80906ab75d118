/* POST requests through libcurl, with the user's credentials. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct http_request {
	const char *url, *content_type;
	const void *body;
	size_t size;
	uint64_t timeout_ns;
	const char *ca_file; /* NULL for the system's */
};

struct http_reply {
	long status;	  /* 0 if none came */
	bool needs_setup; /* then: trying again is useless until the user changes something */
	bool is_web_page; /* as a login page or a user interface gives for any path */
	uint64_t retry_after_ns;
	const char *body; /* if a status came; free of credentials, valid until the next request */
	char text[256];	  /* the start of that, or why none came */
};

/* Loads libcurl, and checks the credentials' form. */
struct error *http_start(void);

struct http_reply http_post(const struct http_request *request);
