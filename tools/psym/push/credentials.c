#include "psym/push/credentials.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "psym/push/base64.h"

static const char *const variables[CREDENTIAL_COUNT] = {
	[CREDENTIAL_TOKEN] = "PSYM_PUSH_TOKEN",
	[CREDENTIAL_PASSWORD] = "PSYM_PUSH_PASSWORD",
	[CREDENTIAL_USER] = "PSYM_PUSH_USER",
	[CREDENTIAL_TENANT] = "PSYM_PUSH_TENANT",
};

static const char *given(const char *variable)
{
	const char *value = getenv(variable);
	return value && *value ? value : NULL;
}

/* The path stays out of the message: it may be the secret, in the wrong variable. */
static struct error *read_file(const char *variable, const char *path, char *text, size_t room)
{
	FILE *file = fopen(path, "re");
	if (file)
		text[fread(text, 1, room - 1, file)] = 0;
	struct error *error =
		!file || ferror(file)
			? error_from_errno(NULL, "cannot read the file of %s", variable)
			: NULL;
	if (file)
		fclose(file);
	return error;
}

static struct error *clean(const char *source, const char *text, char **value)
{
	size_t length = strlen(text);
	if (length > CREDENTIAL_MAX_BYTES)
		return error_new("%s gives more than the limit of 16 KB", source);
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

static struct error *read_one(const char *variable, char **value)
{
	AUTO_FREE char *file_variable = xformat("%s_FILE", variable);
	const char *direct = given(variable), *path = given(file_variable);
	if (direct && path)
		return error_with_remedy("unset one", "both %s and %s are set", variable,
					 file_variable);
	if (!path)
		return direct ? clean(variable, direct, value) : NULL;
	char text[CREDENTIAL_MAX_BYTES + 2] = "";
	struct error *error = read_file(file_variable, path, text, sizeof text);
	return error ? error : clean(file_variable, text, value);
}

struct error *credentials_read(struct credentials *credentials)
{
	*credentials = (struct credentials){0};
	char **of = credentials->of;
	for (unsigned i = CREDENTIAL_TOKEN; i < CREDENTIAL_COUNT; i++) {
		struct error *error = read_one(variables[i], &of[i]);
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
