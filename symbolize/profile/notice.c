#include "profile/notice.h"

#include <string.h>

enum { MAX_PER_CODE = 4 };

static void add(struct notices *notices, struct notice notice)
{
	size_t kept = 0;
	for (size_t i = 0; i < notices->count; i++) {
		if (!strcmp(notices->at[i].code, notice.code) && ++kept == MAX_PER_CODE) {
			notices->at[i].repeats++;
			error_free(notice.text);
			return;
		}
	}
	*vector_add(notices) = notice;
}

void notices_warn(struct notices *notices, const char *code, struct error *text)
{
	add(notices, (struct notice){.code = code, .is_warning = true, .text = text});
}

void notices_inform(struct notices *notices, const char *code, struct error *text)
{
	add(notices, (struct notice){.code = code, .text = text});
}

char *notice_message(const struct notice *notice)
{
	if (!notice->repeats)
		return xstrdup(notice->text->message);
	return xformat("%s (and %zu more like it)", notice->text->message, notice->repeats);
}

void notices_free(struct notices *notices)
{
	for (size_t i = 0; i < notices->count; i++)
		error_free(notices->at[i].text);
	vector_free(notices);
	*notices = (struct notices){0};
}
