/* What a compiler or a solution may not do. Jobe gives it the launcher's own Unix user and nothing
 * more, so these need no privilege. Both bind the calling process and all that it starts. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether the kernel has Landlock. Without it, confine_files() does nothing. */
bool confine_files_works(void);

/* Leaves the current folder to write in, and the system's own folders to read. */
void confine_files(void);

/* Takes away the network, what outlives a process, and the ways out of the process group and its
 * accounts. A call that is aimed at the launcher ends the caller with SIGSYS. */
void confine_calls(pid_t launcher, pid_t launcher_group);

/* Makes every change of a file's mode by its path a success without effect. Landlock lets those
 * through, and on QingdaoU another job's files have the same owner. Not for a build: linkers do it.
 */
void confine_modes(void);
