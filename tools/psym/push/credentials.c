#include "psym/push/credentials.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "abi/typed_text.h"
#include "base/memory.h"
#include "psym/push/base64.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const variables[CREDENTIAL_COUNT] = {
	[CREDENTIAL_TOKEN] = "PSYM_PUSH_TOKEN",
	[CREDENTIAL_PASSWORD] = "PSYM_PUSH_PASSWORD",
	[CREDENTIAL_USER] = "PSYM_PUSH_USER",
	[CREDENTIAL_TENANT] = "PSYM_PUSH_TENANT",
};

static const char *given(const char *variable)
{
	const char *value = getenv(variable);
	return value && value[strspn(value, "\r")] ? value : NULL;
}

/* The path stays out of the message: it may be the secret, in the wrong variable. */
static struct error *read_file(const char *variable, const char *typed, char *text, size_t room)
{
	struct typed_text name = typed_trimmed(typed);
	AUTO_FREE char *path = xstrndup(name.start, (size_t)(name.end - name.start));
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, room - 1, file) : 0;
	text[size] = 0;
	struct error *error = NULL;
	if (!file || ferror(file))
		error = error_from_errno(NULL, "cannot read the file of %s", variable);
	else if (strlen(text) < size)
		error = error_with_remedy("save it as UTF-8; PowerShell's > writes UTF-16",
					  "the file of %s holds a zero byte", variable);
	if (file)
		fclose(file);
	return error;
}

/* Only a password may really begin with a blank or be in quotes. */
static struct error *clean(const char *source, const char *text, bool is_password, char **value)
{
	if (strlen(text) > CREDENTIAL_MAX_BYTES)
		return error_new("%s gives more than the limit of 16 KB", source);
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	struct typed_text bare = typed_trimmed(text);
	text = is_password ? text : bare.start;
	size_t length = is_password ? strlen(text) : (size_t)(bare.end - bare.start);
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	if (!length)
		return error_new("%s gives nothing but white space", source);
	for (size_t i = 0; i < length; i++)
		if (iscntrl((unsigned char)text[i]))
			return error_with_remedy("it must be the bare value, on one line",
						 "%s gives a control character", source);
	*value = xstrndup(text, length);
	return NULL;
}

static struct error *read_one(unsigned credential, char **value)
{
	const char *variable = variables[credential];
	bool is_password = credential == CREDENTIAL_PASSWORD;
	AUTO_FREE char *file_variable = xformat("%s_FILE", variable);
	const char *direct = given(variable), *path = given(file_variable);
	if (direct && path)
		return error_with_remedy("unset one", "both %s and %s are set", variable,
					 file_variable);
	if (!path)
		return direct ? clean(variable, direct, is_password, value) : NULL;
	char text[CREDENTIAL_MAX_BYTES + 2] = "";
	struct error *error = read_file(file_variable, path, text, sizeof text);
	return error ? error : clean(file_variable, text, is_password, value);
}

struct error *credentials_read(struct credentials *credentials)
{
	*credentials = (struct credentials){0};
	char **of = credentials->of;
	for (unsigned i = CREDENTIAL_TOKEN; i < CREDENTIAL_COUNT; i++) {
		struct error *error = read_one(i, &of[i]);
		if (error)
			return error;
	}
	const char *token = of[CREDENTIAL_TOKEN], *user = of[CREDENTIAL_USER];
	if (!user != !of[CREDENTIAL_PASSWORD] || (token && user))
		return error_with_remedy(
			"set PSYM_PUSH_TOKEN, or both PSYM_PUSH_USER and PSYM_PUSH_PASSWORD",
			token ? "there is a token, and also a user or password"
			      : "there is only one of user and password");
	if (token) {
		bool has_scheme = !strncasecmp(token, "Bearer ", strlen("Bearer "));
		of[CREDENTIAL_AUTHORIZATION] = xformat("%s%s", has_scheme ? "" : "Bearer ", token);
	} else if (user) {
		AUTO_FREE char *pair = xformat("%s:%s", user, of[CREDENTIAL_PASSWORD]);
		AUTO_FREE char *coded = base64(pair, strlen(pair));
		of[CREDENTIAL_AUTHORIZATION] = xformat("Basic %s", coded);
	}
	return NULL;
}

void credentials_free(struct credentials *credentials)
{
	for (unsigned i = 0; i < CREDENTIAL_COUNT; i++)
		free(credentials->of[i]);
}

void credentials_hide(const struct credentials *credentials, char *text)
{
	for (unsigned i = 0; i < CREDENTIAL_COUNT; i++) {
		const char *secret = credentials->of[i];
		if (secret && i == CREDENTIAL_AUTHORIZATION)
			secret += strcspn(secret, " ") + 1;
		for (char *at = text; secret && (at = strstr(at, secret)); at += strlen(secret))
			memset(at, '*', strlen(secret));
	}
}
