#include "psym/push/options.h"

#include <ctype.h>
#include <string.h>

#include "abi/typed_text.h"
#include "base/escape.h"
#include "psym/cli/options.h"

#define DIGITS "0123456789"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

/* Pyroscope allows 30 labels, among them its own and those of our samples. */
enum { MAX_TAGS = 20, MAX_NAME_BYTES = 128, MAX_VALUE_BYTES = 2048 };

static bool starts_with(const char *text, const char *start)
{
	return !strncasecmp(text, start, strlen(start));
}

static bool looks_like_host_and_port(const char *text)
{
	const char *port = text + strcspn(text, ":/");
	size_t digits = *port == ':' ? strspn(port + 1, DIGITS) : 0;
	return digits && (!port[1 + digits] || port[1 + digits] == '/');
}

/* No message repeats the URL, which may hold a secret. */
static char *endpoint_of(const char *url, const char *path)
{
	if (!starts_with(url, "http://") && !starts_with(url, "https://"))
		usage_error("--to takes a URL that starts with http:// or https://, or a folder");
	if (strchr(url, '@'))
		usage_error("--to must not hold credentials, which ps would show: set "
			    "PSYM_PUSH_USER and PSYM_PUSH_PASSWORD");
	if (strpbrk(url, "?#"))
		usage_error("--to takes the store's address without a query: psym adds its own");
	const char *host = strstr(url, "://") + strlen("://");
	if (strchr(":/", *host) || strpbrk(host, " \t\r\n"))
		usage_error("the URL of --to has no host, or has a space in it");
	size_t length = strlen(url);
	while (url[length - 1] == '/')
		length--;
	bool has_path =
		length > strlen(path) && !strncmp(url + length - strlen(path), path, strlen(path));
	return xformat("%.*s%s", (int)length, url, has_path ? "" : path);
}

/* Secrets and config maps often end in a newline. */
static char *trimmed(const char *text, size_t length)
{
	for (; length && isspace((unsigned char)*text); length--)
		text++;
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return xstrndup(text, length);
}

/* Env files also leave their quotes. */
static char *unquoted(const char *text)
{
	struct typed_text bare = typed_trimmed(text ?: "");
	return xstrndup(bare.start, (size_t)(bare.end - bare.start));
}

void options_set_destination(struct push_options *options, const char *to, const char *store)
{
	AUTO_FREE char *where = unquoted(to);
	AUTO_FREE char *kind = unquoted(store);
	if (!*where)
		usage_error("--to is required: the store's URL, or a folder");
	if (!strstr(where, "://")) {
		if (looks_like_host_and_port(where))
			usage_error("begin --to with http:// or https://, or with ./ for a folder");
		if (strchr("$~", *where))
			usage_error(
				"--to is '%s', which nothing has expanded; a folder of that name "
				"needs ./ before it",
				where);
		if (store)
			usage_error("--store goes with a URL, and --to names a folder");
		options->store = STORE_FOLDER;
		options->address = xstrdup(where);
	} else if (!store || !strcasecmp(kind, "pyroscope")) {
		options->store = STORE_PYROSCOPE;
		options->address = endpoint_of(where, "/ingest");
	} else if (!strcasecmp(kind, "parca")) {
		options->store = STORE_PARCA;
		options->address = endpoint_of(where, "/api/profiles/writeraw");
	} else {
		usage_error("--store takes pyroscope or parca, not '%s'", store);
	}
}

void options_set_service(struct push_options *options, const char *service)
{
	char *name = unquoted(service);
	if (!*name)
		usage_error("--service is required: the name under which the store lists it");
	if (name[strspn(name, WORD_CHARACTERS "./-")] || strlen(name) > MAX_NAME_BYTES)
		usage_error("--service takes up to %d letters, digits and _ . / -, not '%s'",
			    MAX_NAME_BYTES, name);
	options->service = name;
}

bool options_have_tag(const struct push_options *options, const char *key)
{
	for (size_t i = 0; i < options->tags.count; i++)
		if (!strcmp(options->tags.at[i].key, key))
			return true;
	return false;
}

static void check_key(const struct push_options *options, const char *key)
{
	if (!*key || isdigit((unsigned char)*key) || key[strspn(key, WORD_CHARACTERS ".")] ||
	    strlen(key) > MAX_NAME_BYTES)
		usage_error("a tag's key is up to %d letters, digits, _ and . and starts with no "
			    "digit, unlike '%s'",
			    MAX_NAME_BYTES, key);
	if (starts_with(key, "__") || !strcmp(key, "service_name") || !strcmp(key, "pyroscope_spy"))
		usage_error("the tag %s is reserved by the stores; --service sets the name", key);
	if (options_have_tag(options, key))
		usage_error("the tag %s is given twice", key);
	if (options->tags.count == MAX_TAGS)
		usage_error("there are more than %d tags, which is the limit", MAX_TAGS);
}

void options_add_tag(struct push_options *options, const char *tag)
{
	const char *sign = strchr(tag, '=');
	if (!sign)
		usage_error("--tag takes KEY=VALUE, not '%s'", tag);
	char *key = trimmed(tag, (size_t)(sign - tag));
	check_key(options, key);
	AUTO_FREE char *raw = trimmed(sign + 1, strlen(sign + 1));
	char *value = escaped_text(raw);
	if (!*value || strlen(value) > MAX_VALUE_BYTES)
		usage_error("the tag %s needs a value of 1 to %d bytes", key, MAX_VALUE_BYTES);
	*vector_add(&options->tags) = (struct pprof_label){key, value};
}
