#include "psym/push/stores.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "psym/push/base64.h"
#include "psym/push/http.h"
#include "psym/push/whole_file.h"

const struct store_limits *store_limits(enum store_kind store)
{
	static const struct store_limits limits[] = {
		/* It takes 4 MiB, but its rate limit never lets more than 2 MiB through at once. */
		[STORE_PYROSCOPE] = {.bytes = 1 << 20,
				     .entries = 16000,
				     .series = 100,
				     .depth = 1000,
				     .bytes_per_second = 4000000,
				     .age_ns = 3600 * SECOND_NS,
				     .ahead_ns = 590 * SECOND_NS},
		[STORE_PARCA] = {.bytes = 16 << 20},
		[STORE_FOLDER] = {.bytes = 16 << 20},
	};
	return &limits[store];
}

struct profile_type profile_type_of(const char *event)
{
	if (!strcmp(event, "cpu"))
		return (struct profile_type){"process_cpu", "cpu", "cpu"};
	if (!strcmp(event, EVENT_ALLOC))
		return (struct profile_type){"memory", "alloc_space", "space"};
	/* Pyroscope refuses a hyphen, and both stores split a type's name at colons. */
	struct profile_type type = {0};
	for (size_t i = 0; event[i] && i + 1 < sizeof type.name; i++)
		type.name[i] = type.sample_type[i] = type.period_type[i] =
			isalnum((unsigned char)event[i]) ? event[i] : '_';
	return type;
}

/* Pyroscope's NAME{KEY=VALUE,...} has no escapes, but it treats the labels of samples alike. */
bool store_puts_tag_in_samples(enum store_kind store, const struct pprof_label *tag)
{
	return store == STORE_FOLDER || (store == STORE_PYROSCOPE && strpbrk(tag->text, ",{}="));
}

static void put_url_coded(FILE *out, const char *text)
{
	for (; *text; text++)
		if (isalnum((unsigned char)*text) || strchr("-._", *text))
			putc(*text, out);
		else
			fprintf(out, "%%%02X", (unsigned char)*text);
}

static void put_pyroscope_url(FILE *out, const struct push_options *options,
			      const struct upload *upload)
{
	fprintf(out, "%s?format=pprof&from=%" PRIu64 "&until=%" PRIu64 "&spyName=psamp&name=",
		options->address, upload->start_ns / SECOND_NS,
		(upload->end_ns + SECOND_NS - 1) / SECOND_NS);
	put_url_coded(out, options->service);
	put_url_coded(out, "{");
	for (size_t i = 0, written = 0; i < options->tags.count; i++) {
		const struct pprof_label *tag = &options->tags.at[i];
		if (store_puts_tag_in_samples(STORE_PYROSCOPE, tag))
			continue;
		AUTO_FREE char *pair =
			xformat("%s%s=%s", written++ ? "," : "", tag->key, tag->text);
		put_url_coded(out, pair);
	}
	put_url_coded(out, "}");
}

static void put_parca_label(struct json *json, const char *name, const char *value)
{
	json_begin_object(json, NULL);
	json_string(json, "name", name);
	json_string(json, "value", value);
	json_end_object(json);
}

static void put_parca_body(FILE *out, const struct push_options *options,
			   const struct upload *upload)
{
	fputs("{\"series\":[{\"labels\":{\"labels\":", out);
	struct json json = {.out = out};
	json_begin_array(&json, NULL);
	put_parca_label(&json, "__name__", upload->type->name);
	put_parca_label(&json, "service_name", options->service);
	for (size_t i = 0; i < options->tags.count; i++)
		put_parca_label(&json, options->tags.at[i].key, options->tags.at[i].text);
	json_end_array(&json);
	AUTO_FREE char *coded = base64(upload->pprof, upload->size);
	fprintf(out, "},\"samples\":[{\"rawProfile\":\"%s\"}]}]}", coded);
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
	return status == 400 || status == 422 ? OUTCOME_REFUSED : OUTCOME_NEEDS_SETUP;
}

static struct error *explain(const char *address, const struct http_reply *reply,
			     enum outcome outcome)
{
	const char *remedy = NULL;
	if (reply->status == 401 || reply->status == 403)
		remedy = "check PSYM_PUSH_TOKEN, or PSYM_PUSH_USER and PSYM_PUSH_PASSWORD, and "
			 "PSYM_PUSH_TENANT";
	else if (outcome == OUTCOME_NEEDS_SETUP)
		remedy = reply->status ? "check --to and --store; redirections are not followed"
				       : "check --to; --ca-file names the certificates to trust";
	if (!reply->status)
		return error_with_remedy(remedy, "cannot push to %s: %s", address, reply->text);
	return error_with_remedy(remedy, "%s answered %ld%s%s%s", address, reply->status,
				 reply->is_web_page ? " with a web page" : "",
				 *reply->text ? ": " : "", reply->text);
}

static struct answer post(const struct push_options *options, const struct upload *upload)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	if (!out)
		out_of_memory();
	bool is_parca = options->store == STORE_PARCA;
	(is_parca ? put_parca_body : put_pyroscope_url)(out, options, upload);
	if (fclose(out))
		out_of_memory();
	struct http_reply reply = http_post(&(struct http_request){
		.url = is_parca ? options->address : text,
		.content_type = is_parca ? "application/json" : "application/octet-stream",
		.body = is_parca ? text : upload->pprof,
		.size = is_parca ? size : upload->size,
		.timeout_ns = options->timeout_ns,
		.ca_file = options->ca_file,
	});
	struct answer answer = {outcome_of(&reply), NULL, reply.retry_after_ns};
	if (answer.outcome != OUTCOME_ACCEPTED)
		answer.error = explain(options->address, &reply, answer.outcome);
	return answer;
}

static struct answer write_to_folder(const struct push_options *options,
				     const struct upload *upload)
{
	char start[32];
	struct tm parts;
	strftime(start, sizeof start, "%Y%m%dT%H%M%SZ",
		 gmtime_r(&(time_t){(time_t)(upload->start_ns / SECOND_NS)}, &parts));
	AUTO_FREE char *name = xformat("%s-%.64s-%s-%016" PRIx64 ".pb.gz", options->service,
				       upload->type->sample_type, start, upload->serial);
	for (char *at = name; *at; at++)
		if (*at == '/' || (*at == '.' && at == name))
			*at = '_';
	struct error *error = write_whole_file(options->address, name, upload->pprof, upload->size);
	return (struct answer){error ? OUTCOME_TRY_LATER : OUTCOME_ACCEPTED, error, 0};
}

struct error *store_start(const struct push_options *options)
{
	return options->store == STORE_FOLDER ? make_folder(options->address, NULL) : http_start();
}

struct answer store_send(const struct push_options *options, const struct upload *upload)
{
	return options->store == STORE_FOLDER ? write_to_folder(options, upload)
					      : post(options, upload);
}
