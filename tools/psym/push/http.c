#include "psym/push/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "psym/push/credentials.h"
#include "psym/version.h"

/* Enough that a credential which begins in the part we show is whole, and so can be hidden. */
enum { KEPT_REPLY_BYTES = 4 * CREDENTIAL_MAX_BYTES };

enum { LONGEST_RETRY_AFTER_S = 600 };

struct reply_body {
	size_t size;
	char text[KEPT_REPLY_BYTES + 1];
};

/* Loaded on demand: it brings some thirty more libraries, which would slow every other command. */
static struct {
	__typeof__(curl_easy_init) *easy_init;
	__typeof__(curl_easy_setopt) *easy_setopt;
	__typeof__(curl_easy_perform) *easy_perform;
	__typeof__(curl_easy_getinfo) *easy_getinfo;
	__typeof__(curl_easy_strerror) *easy_strerror;
	__typeof__(curl_slist_append) *slist_append;
	__typeof__(curl_slist_free_all) *slist_free_all;
} curl;

/* One for all requests, so that they share a connection. */
static CURL *client;
static char explanation[CURL_ERROR_SIZE];

#define LOAD(library, name) (curl.name = dlsym(library, "curl_" #name))

static size_t keep_reply(const char *bytes, size_t size, size_t count, void *context)
{
	struct reply_body *body = context;
	size_t kept = MIN(size * count, KEPT_REPLY_BYTES - body->size);
	memcpy(body->text + body->size, bytes, kept);
	body->size += kept;
	return size * count;
}

struct error *http_start(void)
{
	void *library = dlopen("libcurl.so.4", RTLD_LAZY);
	if (!library || !LOAD(library, easy_init) || !LOAD(library, easy_setopt) ||
	    !LOAD(library, easy_perform) || !LOAD(library, easy_getinfo) ||
	    !LOAD(library, easy_strerror) || !LOAD(library, slist_append) ||
	    !LOAD(library, slist_free_all) || !(client = curl.easy_init()))
		return error_with_remedy(
			"install libcurl4; in the dist folder, keep push/ beside psym",
			"cannot load libcurl.so.4, which pushing to a URL needs");
	curl.easy_setopt(client, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(client, CURLOPT_USERAGENT, "psym/" PSAMP_VERSION);
	curl.easy_setopt(client, CURLOPT_WRITEFUNCTION, keep_reply);
	curl.easy_setopt(client, CURLOPT_ERRORBUFFER, explanation);
	struct credentials credentials;
	struct error *error = credentials_read(&credentials);
	credentials_free(&credentials);
	return error;
}

static void add_header(struct curl_slist **headers, const char *name, const char *value)
{
	if (!value)
		return;
	AUTO_FREE char *line = xformat("%s: %s", name, value);
	*headers = curl.slist_append(*headers, line);
	if (!*headers)
		out_of_memory();
}

static CURLcode perform(const struct http_request *request, const struct credentials *credentials,
			struct reply_body *body)
{
	struct curl_slist *headers = NULL;
	add_header(&headers, "Content-Type", request->content_type);
	add_header(&headers, "Expect", ""); /* removes it: some proxies never answer it */
	add_header(&headers, "Authorization", credentials->of[CREDENTIAL_AUTHORIZATION]);
	add_header(&headers, "X-Scope-OrgID", credentials->of[CREDENTIAL_TENANT]);
	curl.easy_setopt(client, CURLOPT_HTTPHEADER, headers);
	curl.easy_setopt(client, CURLOPT_URL, request->url);
	curl.easy_setopt(client, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
	curl.easy_setopt(client, CURLOPT_POSTFIELDS, request->body);
	curl.easy_setopt(client, CURLOPT_TIMEOUT_MS, (long)(request->timeout_ns / 1000000));
	curl.easy_setopt(client, CURLOPT_WRITEDATA, body);
	if (request->ca_file)
		curl.easy_setopt(client, CURLOPT_CAINFO, request->ca_file);
	*explanation = 0;
	CURLcode code = curl.easy_perform(client);
	curl.slist_free_all(headers);
	return code;
}

static void read_head(struct http_reply *reply)
{
	const char *type = NULL;
	curl_off_t seconds = 0;
	curl.easy_getinfo(client, CURLINFO_RESPONSE_CODE, &reply->status);
	curl.easy_getinfo(client, CURLINFO_CONTENT_TYPE, &type);
	curl.easy_getinfo(client, CURLINFO_RETRY_AFTER, &seconds);
	reply->is_web_page = type && strcasestr(type, "text/html");
	reply->retry_after_ns = (uint64_t)MIN(MAX(seconds, 0), LONGEST_RETRY_AFTER_S) * SECOND_NS;
}

static void set_text(struct http_reply *reply, const char *text)
{
	snprintf(reply->text, sizeof reply->text, "%.*s", (int)strcspn(text, "\r\n"), text);
}

static void exchange(const struct http_request *request, const struct credentials *credentials,
		     struct http_reply *reply)
{
	static struct reply_body body;
	body.size = 0;
	CURLcode code = perform(request, credentials, &body);
	if (code == CURLE_OK) {
		read_head(reply);
		body.text[body.size] = 0;
		credentials_hide(credentials, body.text);
		reply->body = reply->is_web_page ? "" : body.text;
		set_text(reply, reply->body);
		return;
	}
	reply->needs_setup = code == CURLE_PEER_FAILED_VERIFICATION ||
			     code == CURLE_SSL_CACERT_BADFILE || code == CURLE_URL_MALFORMAT;
	set_text(reply, *explanation ? explanation : curl.easy_strerror(code));
}

struct http_reply http_post(const struct http_request *request)
{
	struct http_reply reply = {0};
	struct credentials credentials;
	struct error *error = credentials_read(&credentials);
	if (error) {
		reply.needs_setup = true;
		set_text(&reply, error->message);
	} else {
		exchange(request, &credentials, &reply);
	}
	error_free(error);
	credentials_free(&credentials);
	return reply;
}
