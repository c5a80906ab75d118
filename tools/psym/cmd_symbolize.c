/* psym symbolize: the symbolizer alone, from addresses to functions and lines. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/intern.h"
#include "psym/cli/options.h"
#include "psym/ui/terminal.h"

#define SEPARATORS " \t\r\n,;\"'"
#define BYTE_ORDER_MARK "\ufeff"

struct request {
	uint64_t elf_addr;
	char *bad_word; /* NULL if it was an address */
};

typedef VECTOR(struct request) request_list;
typedef VECTOR(uint64_t) address_list;

static const char *file_path;
static bool as_json;

static void add_requests(request_list *list, char *text)
{
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	for (char *word, *end; (word = strtok_r(text, SEPARATORS, &text));) {
		errno = 0;
		uint64_t elf_addr = strtoull(word, &end, 16);
		/* objdump ends its addresses with a colon. */
		bool is_bad = errno || end[*end == ':'] || !isxdigit((unsigned char)*word);
		*vector_add(list) = (struct request){elf_addr, is_bad ? xstrndup(word, 40) : NULL};
	}
}

static request_list read_requests(const struct arguments *arguments)
{
	request_list list = {0};
	for (size_t i = 0; i < arguments->operand_count; i++)
		add_requests(&list, arguments->operands[i]);
	if (arguments->operand_count)
		return list;
	if (isatty(STDIN_FILENO))
		note("reading addresses until Ctrl-D");
	AUTO_FREE char *line = NULL;
	for (size_t room = 0; getline(&line, &room, stdin) >= 0;)
		add_requests(&list, line);
	if (ferror(stdin))
		fail(error_from_errno(NULL, "cannot read standard input"));
	return list;
}

static address_list distinct_and_sorted(const request_list *given)
{
	address_list list = {0};
	for (size_t i = 0; i < given->count; i++)
		if (!given->at[i].bad_word)
			*vector_add(&list) = given->at[i].elf_addr;
	list.count = sort_addresses(list.at, list.count);
	return list;
}

/* Deep inlining repeats a few long names, and escaping them anew would take most of the time. */
static void print_name(const char *before, const char *raw)
{
	static struct intmap by_address;
	static VECTOR(struct interned) spellings;
	uint32_t *index = intmap_slot(&by_address, (uintptr_t)raw);
	if (*index == INTMAP_NONE) {
		*index = (uint32_t)spellings.count;
		struct interned *spelling = vector_add(&spellings);
		FILE *stream = open_memstream(&spelling->text, &spelling->size);
		if (!stream)
			fail(error_from_errno(NULL, "cannot buffer the output"));
		(as_json ? put_json_string : put_text)(stream, raw);
		fclose(stream);
	}
	fputs_unlocked(before, stdout);
	fwrite_unlocked(spellings.at[*index].text, 1, spellings.at[*index].size, stdout);
}

static void print_json(uint64_t elf_addr, const struct resolved_address *answer)
{
	printf("{\"address\":\"0x%" PRIx64 "\",\"frames\":[", elf_addr);
	for (uint32_t i = 0; i < answer->frame_count; i++) {
		const struct source_frame *frame = &answer->frames[i];
		print_name(i ? ",{\"function\":" : "{\"function\":", frame->function);
		if (frame->mangled)
			print_name(",\"mangled\":", frame->mangled);
		if (frame->file)
			print_name(",\"file\":", frame->file);
		else
			fputs_unlocked(",\"file\":null", stdout);
		printf(",\"line\":%" PRIu32 "}", frame->line);
	}
	puts("]}");
}

static void print_text(uint64_t elf_addr, const struct resolved_address *answer)
{
	printf("0x%" PRIx64 " %s", elf_addr, answer->frame_count ? "" : "[unknown]");
	for (uint32_t i = 0; i < answer->frame_count; i++) {
		const struct source_frame *frame = &answer->frames[i];
		print_name(i ? "\n    inlined into " : "", frame->function);
		if (frame->file)
			print_name(" at ", frame->file);
		if (frame->file && frame->line)
			printf(":%" PRIu32, frame->line);
	}
	putchar_unlocked('\n');
}

/* It keeps its place, so that the answers stay in step with the questions. */
static void print_bad_word(const char *word)
{
	fputs_unlocked(as_json ? "{\"address\":null,\"input\":" : "", stdout);
	(as_json ? put_json_string : put_text)(stdout, word);
	puts(as_json ? ",\"frames\":[]}" : " [not an address]");
}

/* Returns an error if there were bad words. */
static struct error *print_answers(const request_list *given, const address_list *sorted,
				   const struct resolved_address *answers)
{
	static char buffer[1 << 16];
	setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
	const char *first_bad = NULL;
	size_t bad_count = 0;
	for (const struct request *each = given->at; each < given->at + given->count; each++) {
		if (each->bad_word) {
			print_bad_word(each->bad_word);
			first_bad = bad_count++ ? first_bad : each->bad_word;
			continue;
		}
		size_t index = find_address(sorted->at, sorted->count, each->elf_addr);
		(as_json ? print_json : print_text)(each->elf_addr, &answers[index]);
	}
	if (!bad_count)
		return NULL;
	fflush(stdout);
	AUTO_FREE char *others = xformat(", nor are %zu more", bad_count - 1);
	return error_with_remedy("give addresses in hexadecimal, such as 0x1139",
				 "\"%s\" is not an address%s", first_bad,
				 bad_count > 1 ? others : "");
}

static int run_symbolize(const struct arguments *arguments)
{
	if (!file_path)
		usage_error("name the file that holds the addresses with -e FILE");
	struct symbol_search search = arguments->options.search;
	search.keeps_dwarf_names = true;
	struct symbolizer *symbolizer = symbolizer_new(&search);
	struct module_identity module;
	check(symbolizer_identify(symbolizer, file_path, &module));

	request_list given = read_requests(arguments);
	address_list sorted = distinct_and_sorted(&given);
	AUTO_FREE struct resolved_address *answers = xcalloc(sorted.count, sizeof *answers);
	struct module_status status;
	symbolizer_resolve(symbolizer, &module, sorted.at, sorted.count, answers, &status);
	if (status.problem)
		warning(error_with_remedy(status.remedy, "%s", status.problem));

	check(print_answers(&given, &sorted, answers));
	vector_free(&given);
	vector_free(&sorted);
	symbolizer_free(symbolizer);
	return EXIT_SUCCESS;
}

const struct command symbolize_command = {
	.name = "symbolize",
	.operands = "-e FILE [ADDRESS...]",
	.summary = "turn addresses in a file into functions and lines",
	.details =
		"Addresses are hexadecimal, as nm and objdump show them. Without any, they are\n"
		"read from standard input up to its end. Inlined functions come innermost first.\n",
	.examples = "psym symbolize -e ./app 0x1139\n"
		    "psym symbolize -e libc.so.6 --json <addresses.txt\n",
	.flags =
		(const struct flag[]){
			{"exe", 'e', FLAG_STRING, &file_path, "FILE",
			 "the program, library or debug file"},
			{"json", 0, FLAG_SWITCH, &as_json, NULL,
			 "print one JSON object per address"},
			{0},
		},
	.traits = TAKES_SYMBOLS,
	.run = run_symbolize,
};
