/*
 * A store to the mapped log waits for a frozen file system inside a page fault, where the kernel
 * holds the lock on our address space: each mmap of the host's would wait too, and then each fault.
 */
#pragma once

/* Waits, in a system call that holds no lock, for as long as the recording's folder is frozen. */
void frozen_disk_await_thaw(void);
