#include "profile/load/command_line.h"

#include <string.h>

void command_line_read(struct builder *builder, struct profile_process *process,
		       const struct log_process *record)
{
	struct string_pool *strings = &builder->profile->strings;
	struct log_bytes shown = record->command;
	if (builder->options->with_arguments) {
		uint32_t id = intern_bytes(strings, shown.text, shown.size);
		process->arguments = strings->strings.at[id];
	} else {
		shown.size = log_program_size(record);
	}
	size_t size = shown.size;
	AUTO_FREE char *command = memcpy(xcalloc(size + 1, 1), shown.text, size);
	while (size && !command[size - 1])
		size--;
	for (size_t i = 0; i < size; i++)
		if (!command[i])
			command[i] = ' ';
	if (size)
		process->command = intern(strings, command);
	process->host = intern(strings, record->host.text);
}

/* The length of the words with which both begin; 0 unless there are two. */
static size_t shared_words_length(const char *a, const char *b)
{
	size_t length = 0, words = 0;
	for (size_t i = 0;; i++) {
		if ((!a[i] || a[i] == ' ') && (!b[i] || b[i] == ' ')) {
			length = i;
			words++;
		}
		if (!a[i] || a[i] != b[i])
			return words >= 2 ? length : 0;
	}
}

/* A title's last words often tell what the process is doing, such as SELECT or idle. */
void command_line_retitle(struct builder *builder, struct profile_process *process,
			  const char *title)
{
	if (!builder->options->with_arguments || !*title)
		return;
	size_t shared = process->title ? shared_words_length(process->title, title) : 0;
	AUTO_FREE char *steady = xstrndup(title, shared ? shared : strlen(title));
	process->title = intern(&builder->profile->strings, steady);
}
