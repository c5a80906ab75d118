#include "psym/push/answer.h"

#include <string.h>

#include "base/memory.h"

/*
 * Pyroscope's /ingest answers 422 to every failure but a rate limit, its own outages included, and
 * a 400 may be a proxy's. Only the message tells them apart. The first row that it holds decides.
 */
static const struct {
	const char *words;
	enum outcome outcome;
} refusals[] = {
	/* Pyroscope: pkg/validation/validate.go and pkg/pprof/pprof.go */
	{"exceeds the size limit", OUTCOME_TOO_LARGE},
	{"exceeds the samples count limit", OUTCOME_TOO_LARGE},
	{"exceeds maximum allowed size", OUTCOME_TOO_LARGE},
	{"labels '", OUTCOME_NEEDS_SETUP},
	{"profile series '", OUTCOME_NEEDS_SETUP},
	{"invalid_argument: ", OUTCOME_INVALID},
	/* Parca: pkg/normalizer/normalizer.go */
	{"invalid profile: ", OUTCOME_INVALID},
	{"failed to parse profile: ", OUTCOME_INVALID},
};

static const char *after(const char *text, const char *words)
{
	const char *at = strstr(text, words);
	return at ? at + strlen(words) : NULL;
}

static enum outcome outcome_of_refusal(const struct http_reply *reply)
{
	/* Pyroscope's dates are in UTC and sort as text. Its window moves on to a later profile. */
	const char *date = after(reply->body, "outside of ingestion window (profile timestamp: ");
	if (date) {
		const char *earliest = after(date, "window starts at ");
		bool is_too_old = earliest && strncmp(date, earliest, strcspn(date, ",")) <= 0;
		return is_too_old ? OUTCOME_INVALID : OUTCOME_TRY_LATER;
	}
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (strstr(reply->body, refusals[i].words))
			return refusals[i].outcome;
	return reply->status == 422 ? OUTCOME_TRY_LATER : OUTCOME_NEEDS_SETUP;
}

static enum outcome outcome_of(const struct http_reply *reply)
{
	long status = reply->status;
	if (status / 100 == 2 && !reply->is_web_page)
		return OUTCOME_ACCEPTED;
	if ((!status && !reply->needs_setup) || status == 408 || status == 429 || status >= 500)
		return OUTCOME_TRY_LATER;
	if (status == 413)
		return OUTCOME_TOO_LARGE;
	return status == 400 || status == 422 ? outcome_of_refusal(reply) : OUTCOME_NEEDS_SETUP;
}

static const char *remedy_for(long status, enum outcome outcome)
{
	if (outcome == OUTCOME_TOO_LARGE)
		return "raise the limit on a profile's size in the store or its proxy";
	if (outcome != OUTCOME_NEEDS_SETUP)
		return NULL;
	switch (status) {
	case 0:
		return "check --to; --ca-file names the certificates to trust";
	case 401:
	case 403:
		return "check PSYM_PUSH_TOKEN, or PSYM_PUSH_USER and PSYM_PUSH_PASSWORD, and "
		       "PSYM_PUSH_TENANT";
	case 422:
		return "use fewer or shorter tags, or raise the store's limits on labels";
	default:
		return "check --to and --store; redirections are not followed";
	}
}

struct answer answer_of(const char *address, const struct http_reply *reply)
{
	struct answer answer = {outcome_of(reply), NULL, reply->retry_after_ns};
	const char *remedy = remedy_for(reply->status, answer.outcome);
	if (!reply->status)
		answer.error =
			error_with_remedy(remedy, "cannot push to %s: %s", address, reply->text);
	else if (answer.outcome != OUTCOME_ACCEPTED)
		answer.error =
			error_with_remedy(remedy, "%s answered %ld%s%s%s", address, reply->status,
					  reply->is_web_page ? " with a web page" : "",
					  *reply->text ? ": " : "", reply->text);
	return answer;
}
