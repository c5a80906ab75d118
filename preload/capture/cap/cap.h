/*
 * PSAMP_MAX_TOTAL: keeps the folder under its cap. Whoever adds to the folder first claims the room
 * in a ledger that the folder's processes share. When that runs short, the claimant counts the
 * folder anew and removes what is oldest. Without a cap every claim is granted at once.
 */
#pragma once
#include "capture/writer/log_writer.h"

/* Notes a log of one page, which is never refused. Needs the log's lock. */
void cap_claim_new_log(struct log_writer *writer);

/* Whether the log may reach end bytes. Raises cap.log_size, with some to spare. Needs its lock. */
bool cap_claim_log(struct log_writer *writer, uint64_t end);

/* Whether a file of names may grow so. Call it within with_fds, without the log's lock. */
bool cap_claim_file(struct log_writer *writer, uint64_t old_size, uint64_t new_size);

/*
 * Makes room if a claim has found the folder nearly full, so that no later claim has to while
 * other threads wait for the log. Returns whether it did anything.
 */
bool cap_make_room(struct log_writer *writer);
