/* A judge starts a Java or Kotlin program by a fixed name, and a participant's `main` may be in any
 * class of any package. These make the one lead to the other, and keep every line's number.
 *
 * Each returns NULL or, if the source has no one `main`, the log of a compilation error, which the
 * caller frees. A source whose brackets do not match is left for the compiler to explain. */
#pragma once

#include "protocol/base/buffer.h"

/* Afterwards it compiles as `file_name`, and the class of that name starts it. */
char *jvm_main_settle_java(struct buffer *source, const char *file_name);

/* Afterwards it has a `main` outside any class. */
char *jvm_main_settle_kotlin(struct buffer *source);
