/* The host's sending of the sample signal to one of its own threads. */
#pragma once

/* Returns the kernel's answer. */
long send_to_thread(int pid, int tid, int number);
