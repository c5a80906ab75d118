#include "psym/attach/tasks.h"

#include <fcntl.h>
#include <search.h>
#include <unistd.h>

#include "psym/attach/proc.h"

static int by_id(const void *left, const void *right)
{
	return *(const pid_t *)left - *(const pid_t *)right;
}

static void *find(void *const *tree, pid_t id)
{
	void **node = tfind(&id, tree, by_id);
	return node ? *node : NULL;
}

static void insert(void **tree, void *item)
{
	if (!tsearch(item, tree, by_id))
		out_of_memory();
}

struct traced_process *tasks_find_process(const struct tasks *tasks, pid_t pid)
{
	return find(&tasks->process_tree, pid);
}

struct traced_thread *tasks_find_thread(const struct tasks *tasks, pid_t tid)
{
	return find(&tasks->thread_tree, tid);
}

void tasks_update_root(struct traced_process *process)
{
	AUTO_FREE char *path = xformat("/proc/%d/root", process->pid);
	int fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return;
	close(process->root_fd);
	process->root_fd = fd;
}

struct traced_process *tasks_add_process(struct tasks *tasks, pid_t pid, pid_t parent)
{
	struct traced_process *process = xmalloc(sizeof *process);
	*process = (struct traced_process){.pid = pid, .parent = parent, .pid_fd = proc_open(pid)};
	const struct traced_process *known = tasks_find_process(tasks, parent);
	process->root_fd =
		known ? fcntl(known->root_fd, F_DUPFD_CLOEXEC, 0) : open("/", O_PATH | O_CLOEXEC);
	tasks_update_root(process);
	LIST_INSERT_HEAD(&tasks->processes, process, others);
	insert(&tasks->process_tree, process);
	return process;
}

struct traced_thread *tasks_add_thread(struct tasks *tasks, struct traced_process *process,
				       pid_t tid, const char *name, uint64_t time_ns)
{
	struct traced_thread *thread = xmalloc(sizeof *thread);
	*thread = (struct traced_thread){.tid = tid,
					 .process = process,
					 .settled_time_ns = time_ns,
					 .account = time_account_new(time_ns)};
	image_name_thread(&thread->logged, tid, name);
	LIST_INSERT_HEAD(&process->threads, thread, siblings);
	insert(&tasks->thread_tree, thread);
	tasks->thread_count++;
	return thread;
}

void tasks_change_tid(struct tasks *tasks, struct traced_thread *thread, pid_t tid)
{
	tdelete(thread, &tasks->thread_tree, by_id);
	thread->tid = tid;
	insert(&tasks->thread_tree, thread);
}

void tasks_remove_thread(struct tasks *tasks, struct traced_thread *thread)
{
	tdelete(thread, &tasks->thread_tree, by_id);
	LIST_REMOVE(thread, siblings);
	tasks->thread_count--;
	vector_free(&thread->sources);
	free(thread);
}

void tasks_remove_process(struct tasks *tasks, struct traced_process *process)
{
	tdelete(process, &tasks->process_tree, by_id);
	LIST_REMOVE(process, others);
	close(process->root_fd);
	close(process->pid_fd);
	free(process);
}

bool thread_takes_source(struct traced_thread *thread, int cpu, uint64_t event)
{
	for (size_t i = 0; i < thread->sources.count; i++)
		if (thread->sources.at[i].cpu == cpu)
			return thread->sources.at[i].event == event;
	*vector_add(&thread->sources) = (struct sample_source){cpu, event};
	return true;
}
