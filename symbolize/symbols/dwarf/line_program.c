/* The state machine of DWARF 5, section 6.2, without the registers that names do not need. */
#include <dwarf.h>

#include "symbols/dwarf/dwarf_names.h"

struct row {
	uint64_t elf_addr, file;
	uint32_t line;
};

struct machine {
	struct unit_job *job;
	struct row row, previous;
	bool in_sequence;
	size_t next; /* the first wanted address that is not below previous */
};

static const struct row first_row = {.file = 1, .line = 1};

static void start_sequence(struct machine *machine)
{
	struct unit_job *job = machine->job;
	uint64_t start = machine->row.elf_addr;
	machine->in_sequence = true;
	machine->next = start < job->lowest_code ? job->span.end
						 : batch_lower_bound(job->batch, job->span, start);
}

/* The previous row holds for all addresses up to the new one. */
static inline void emit_row(struct machine *machine)
{
	struct unit_job *job = machine->job;
	struct batch *batch = job->batch;
	if (!machine->in_sequence)
		start_sequence(machine);
	for (; machine->next < job->span.end &&
	       batch->elf_addrs[machine->next] < machine->row.elf_addr;
	     machine->next++) {
		struct address_info *info = &batch->infos[machine->next];
		if (!batch_count_steps(batch, 1))
			break;
		if (info->unit != job->number || info->file)
			continue;
		info->file = line_table_path(&job->lines, machine->previous.file, batch->results);
		info->line = info->file ? machine->previous.line : 0;
	}
	machine->previous = machine->row;
}

static void run_extended(struct machine *machine, struct scanner *in)
{
	struct scanner operation = scanner_at(scan_span(in, scan_uleb(in)), 0);
	uint64_t opcode = scan_fixed(&operation, 1);
	if (opcode == DW_LNE_set_address) {
		machine->row.elf_addr = scan_fixed(&operation, scanner_left(&operation));
		if (machine->row.elf_addr < machine->previous.elf_addr)
			machine->in_sequence = false;
	} else if (opcode == DW_LNE_end_sequence) {
		emit_row(machine);
		*machine = (struct machine){.job = machine->job, .row = first_row};
	}
}

static void run_standard(struct machine *machine, struct scanner *in, uint8_t opcode)
{
	const struct line_table *table = &machine->job->lines;
	struct row *row = &machine->row;
	switch (opcode) {
	case DW_LNS_copy:
		emit_row(machine);
		break;
	case DW_LNS_advance_pc:
		row->elf_addr += scan_uleb(in) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)scan_sleb(in);
		break;
	case DW_LNS_set_file:
		row->file = scan_uleb(in);
		break;
	case DW_LNS_const_add_pc:
		row->elf_addr +=
			(255U - table->opcode_base) / table->line_range * table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->elf_addr += scan_fixed(in, 2);
		break;
	default:
		for (unsigned left = table->operand_counts.data[opcode - 1]; left; left--)
			scan_uleb(in);
	}
}

void find_lines(struct unit_job *job)
{
	const struct line_table *table = &job->lines;
	struct machine machine = {.job = job, .row = first_row};
	for (struct scanner in = scanner_at(table->program, 0); in.at != in.end;) {
		uint8_t opcode = *in.at++;
		if (opcode >= table->opcode_base) {
			uint8_t special = opcode - table->opcode_base;
			machine.row.elf_addr +=
				special / table->line_range * table->instruction_size;
			machine.row.line +=
				(uint32_t)(table->line_base + special % table->line_range);
			emit_row(&machine);
		} else if (opcode) {
			run_standard(&machine, &in, opcode);
		} else {
			run_extended(&machine, &in);
		}
	}
}
