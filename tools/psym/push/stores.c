#include "psym/push/stores.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/json.h"
#include "psym/push/base64.h"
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

static void put_parca_series(struct json *json, const struct push_options *options,
			     const struct upload *upload, const struct series *series)
{
	json_begin_object(json, NULL);
	json_begin_object(json, "labels");
	json_begin_array(json, "labels");
	put_parca_label(json, "__name__", upload->type->name);
	put_parca_label(json, "service_name", options->service);
	for (size_t i = 0; i < options->tags.count; i++)
		put_parca_label(json, options->tags.at[i].key, options->tags.at[i].text);
	for (size_t i = 0; i < OWN_LABELS; i++) {
		AUTO_FREE char *text = escaped_text(series->labels.at[i].text);
		if (*text)
			put_parca_label(json, series->labels.at[i].key, text);
	}
	json_end_array(json);
	json_end_object(json);
	json_begin_array(json, "samples");
	json_begin_object(json, NULL);
	AUTO_FREE char *coded = base64(series->pprof, series->size);
	json_string(json, "rawProfile", coded);
	json_end_object(json);
	json_end_array(json);
	json_end_object(json);
}

static void put_parca_body(FILE *out, const struct push_options *options,
			   const struct upload *upload)
{
	struct json json = {.out = out};
	json_begin_object(&json, NULL);
	json_begin_array(&json, "series");
	for (size_t i = 0; i < upload->series.count; i++)
		put_parca_series(&json, options, upload, &upload->series.at[i]);
	json_end_array(&json);
	json_end_object(&json);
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
		.body = is_parca ? text : upload->series.at->pprof,
		.size = is_parca ? size : upload->series.at->size,
		.timeout_ns = options->timeout_ns,
		.ca_file = options->ca_file,
	});
	return answer_of(options->address, &reply);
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
	struct error *error = write_whole_file(options->address, name, upload->series.at->pprof,
					       upload->series.at->size);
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
