/* QingdaoU runs every job as the same Unix user, so the kernel neither keeps one job's signals from
 * another nor counts its processes apart. A thread of the launcher does both: the kernel asks it
 * before each system call that starts a process or is aimed at one. */
#pragma once

/* Binds the calling thread and all that it starts. Each process group may have `most_threads`. */
void guard_start(long most_threads);
