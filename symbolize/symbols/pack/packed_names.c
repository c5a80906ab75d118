#include "symbols/pack/packed_names.h"

#include "base/intern.h"

enum { MAX_FRAMES = 2048 };

static void write_string(byte_writer *out, struct string_pool *strings, const char *text)
{
	write_uleb(out, text ? intern_id(strings, text) + 1 : 0);
}

static void write_answer(byte_writer *out, struct string_pool *strings, uint64_t elf_addr,
			 const struct resolved_address *answer)
{
	write_uleb(out, answer->frame_count << 1 | answer->named);
	write_uleb(out, elf_addr - answer->function_start);
	write_uleb(out, answer->function_size);
	for (uint32_t i = 0; i < answer->frame_count; i++) {
		write_string(out, strings, answer->frames[i].function);
		write_string(out, strings, answer->frames[i].mangled);
		write_string(out, strings, answer->frames[i].file);
		write_uleb(out, answer->frames[i].line);
	}
}

void packed_names_write(byte_writer *out, const struct module_request *request)
{
	struct string_pool strings = {0};
	byte_writer body = {0};
	write_string(&body, &strings, request->status->problem);
	write_string(&body, &strings, request->status->remedy);
	write_uleb(&body, request->count);
	for (size_t i = 0; i < request->count; i++) {
		write_uleb(&body, request->elf_addrs[i] - (i ? request->elf_addrs[i - 1] : 0));
		write_answer(&body, &strings, request->elf_addrs[i], &request->out[i]);
	}
	write_uleb(out, strings.strings.count);
	for (size_t i = 0; i < strings.strings.count; i++)
		write_raw(out, strings.strings.at[i].text, strings.strings.at[i].size + 1);
	write_raw(out, body.at, body.count);
	vector_free(&body);
	string_pool_free(&strings);
}

struct unpacker {
	struct scanner in;
	VECTOR(const char *) strings;
	const char *problem, *remedy;
	uint64_t left;
	uint64_t elf_addr;
	struct resolved_address answer;
	struct source_frame frames[MAX_FRAMES];
};

static const char *read_string(struct unpacker *unpacker)
{
	uint64_t number = scan_uleb(&unpacker->in);
	if (number < unpacker->strings.count)
		return unpacker->strings.at[number];
	scanner_fail(&unpacker->in);
	return NULL;
}

static struct unpacker *unpacker_new(struct byte_span data)
{
	struct unpacker *unpacker = xcalloc(1, sizeof *unpacker);
	struct scanner *in = &unpacker->in;
	*in = scanner_at(data, 0);
	*vector_add(&unpacker->strings) = NULL;
	for (uint64_t left = scan_uleb(in); left && !in->failed; left--)
		*vector_add(&unpacker->strings) = scan_string(in);
	unpacker->problem = read_string(unpacker);
	unpacker->remedy = read_string(unpacker);
	unpacker->left = scan_uleb(in);
	return unpacker;
}

static void unpacker_free(struct unpacker *unpacker)
{
	vector_free(&unpacker->strings);
	free(unpacker);
}

static bool read_answer(struct unpacker *unpacker)
{
	struct scanner *in = &unpacker->in;
	if (!unpacker->left--)
		return false;
	unpacker->elf_addr += scan_uleb(in);
	uint64_t shape = scan_uleb(in);
	if (shape >> 1 > MAX_FRAMES)
		scanner_fail(in);
	struct resolved_address *answer = &unpacker->answer;
	*answer = (struct resolved_address){unpacker->frames, (uint32_t)(shape >> 1),
					    .named = shape & 1};
	answer->function_start = unpacker->elf_addr - scan_uleb(in);
	answer->function_size = scan_uleb(in);
	for (uint32_t i = 0; i < answer->frame_count && !in->failed; i++) {
		struct source_frame *frame = &unpacker->frames[i];
		frame->function = read_string(unpacker);
		frame->mangled = read_string(unpacker);
		frame->file = read_string(unpacker);
		frame->line = (uint32_t)scan_uleb(in);
		if (!frame->function)
			scanner_fail(in);
	}
	return !in->failed;
}

bool packed_names_check(struct byte_span data)
{
	struct unpacker *unpacker = unpacker_new(data);
	while (read_answer(unpacker))
		continue;
	bool is_sound = !unpacker->in.failed;
	unpacker_free(unpacker);
	return is_sound;
}

static int detail_level(const struct resolved_address *answer)
{
	return answer->frame_count ? 1 + 2 * answer->named + (answer->frames[0].file != NULL) : 0;
}

bool is_better_answer(const struct resolved_address *a, const struct resolved_address *b)
{
	return detail_level(a) > detail_level(b);
}

static struct resolved_address copy_answer(struct resolved_address answer, bool names_only,
					   struct pool *results)
{
	if (names_only) {
		answer.frames += answer.frame_count - 1;
		answer.frame_count = 1;
	}
	size_t size = answer.frame_count * sizeof *answer.frames;
	struct source_frame *frames = memcpy(pool_alloc(results, size), answer.frames, size);
	if (names_only)
		*frames = (struct source_frame){frames->function, .mangled = frames->mangled};
	answer.frames = frames;
	return answer;
}

void packed_names_read(struct byte_span data, const struct module_request *request, bool names_only,
		       struct pool *results)
{
	struct unpacker *unpacker = unpacker_new(data);
	size_t next = 0;
	while (next < request->count && read_answer(unpacker)) {
		while (next < request->count && request->elf_addrs[next] < unpacker->elf_addr)
			next++;
		if (next == request->count || request->elf_addrs[next] != unpacker->elf_addr)
			continue;
		if (is_better_answer(&unpacker->answer, &request->out[next]))
			request->out[next] = copy_answer(unpacker->answer, names_only, results);
		next++;
	}
	request->status->problem = unpacker->problem;
	request->status->remedy = unpacker->remedy;
	unpacker_free(unpacker);
}
