#include "profile/load/redact.h"

#include <string.h>

#include "abi/varint.h"
#include "base/intern.h"
#include "log/reader.h"

/* Each costs a search of the whole log. */
enum { MOST_BODIES = 64 };

/* Fewer bytes may occur by chance. */
enum { SHORTEST_COPY = 8 };

static bool is_private(const struct log_record *record)
{
	if (record->kind == LOG_TITLE)
		return record->title.size;
	return record->kind == LOG_PROCESS &&
	       record->process.command.size > log_program_size(&record->process) + 1;
}

static uint8_t *put_bytes(uint8_t *at, const char *text, size_t size)
{
	return mempcpy(varint_put(at, size), text, size);
}

/* Readers ignore what follows the fields that they know, so zeros can fill the record. */
static void rewrite(uint8_t *bytes, const struct log_record *record)
{
	const struct log_process *process = &record->process;
	uint8_t *at = bytes + record->offset + sizeof(uint16_t);
	memset(at, 0, record->size - sizeof(uint16_t));
	if (record->kind == LOG_TITLE)
		return;
	at = put_bytes(at, process->command.text, log_program_size(process));
	put_bytes(at, process->host.text, process->host.size);
}

/* A further copy may lie where no reader looks: behind damage, or in a segment being cleared. */
static void erase_copies(uint8_t *bytes, size_t size, struct interned body)
{
	for (uint8_t *at = bytes;
	     (at = memmem(at, size - (size_t)(at - bytes), body.text, body.size));)
		memset(at, 0, body.size);
}

struct error *redact_arguments(const struct log_input *file, uint8_t *bytes)
{
	struct log_reader *reader;
	struct error *error = log_reader_open(file, &reader);
	if (error)
		return error;
	struct string_pool bodies = {0};
	for (struct log_record record; log_next(reader, &record);) {
		if (!is_private(&record))
			continue;
		if (bodies.strings.count < MOST_BODIES && record.size > SHORTEST_COPY)
			intern_bytes(&bodies, bytes + record.offset + sizeof(uint16_t),
				     record.size - sizeof(uint16_t));
		rewrite(bytes, &record);
	}
	log_reader_close(reader);
	for (size_t i = 0; i < bodies.strings.count; i++)
		erase_copies(bytes, file->size, bodies.strings.at[i]);
	string_pool_free(&bodies);
	return NULL;
}
