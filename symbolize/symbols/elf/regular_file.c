#include "symbols/elf/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int regular_file_open(const char *path, struct stat *status)
{
	/* stat first: merely opening a device can have effects, and a FIFO would block. */
	if (stat(path, status))
		return -1;
	if (S_ISREG(status->st_mode)) {
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0 || (!fstat(fd, status) && S_ISREG(status->st_mode)))
			return fd;
		close(fd);
	}
	errno = ENOEXEC;
	return -1;
}

bool regular_file_map(const char *path, struct byte_span *content)
{
	struct stat status;
	int fd = regular_file_open(path, &status);
	if (fd < 0)
		return false;
	size_t size = (size_t)status.st_size;
	void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
	close(fd);
	if (data == MAP_FAILED)
		return false;
	*content = (struct byte_span){data, size};
	return true;
}

void regular_file_unmap(struct byte_span content)
{
	if (content.size)
		munmap((void *)content.data, content.size);
}
