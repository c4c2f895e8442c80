/* Added by aj-gateway import. It runs the program below as its own system would, in a child
 * process, and gives the answer in AlgoJudge's way. It is both C and C++.
 *
 * A checker's sandbox may have no folder to write in. So fopen(), which C++'s streams use too, is
 * replaced by one that keeps the files of the feedback folder in pipes and in memory. */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* NOLINT: the name is the C library's */
#endif
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct aj_convention {
    /* Words, of which {input}, {output}, {answer} and {feedback} stand for paths. An interactor's
     * {output} is a file that it may write, and 20 and 21 are the solution's output and input. A
     * tab stands for a space within a word. */
    const char *arguments;
    const char *standard_input; /* one of those, {solution} for an interactor's, or empty */
    int accepted;               /* the exit code of a right output */
    const char *wrong;          /* those of a wrong one, or * for all others */

    /* What else it says: "kattis" has files in {feedback}, of which "score" must have a score;
     * "points" and "fraction" come with exit code 7; "sinol" is a verdict, a comment and a
     * percentage; "ratio" may be two lines, the points earned and those to be had; and "comment" is
     * a line. */
    const char *report;
};

struct aj_test {
    const char *name; /* NULL in the last, which is for all the others */
    const char *flags;
    double worth;
};

typedef int (*aj_entry)(int, char **, char **);
int aj_main(int, char **, char **) __asm__("main");
int aj_run(const struct aj_convention *first, const struct aj_convention *second,
           aj_entry second_main, const struct aj_test *tests);
FILE *aj_fopen(const char *path, const char *mode) __asm__("fopen");
FILE *aj_fopen64(const char *path, const char *mode) __asm__("fopen64");

enum {
    AJ_MESSAGE,
    AJ_MULTIPLIER,
    AJ_SCORE,
    AJ_FEEDBACK_FILES
};

static const char *const aj_feedback_names[] = {"teammessage.txt", "score_multiplier.txt",
                                                "score.txt"};
static const char aj_output_path[] = "/interactor-output";

static struct {
    char **arguments, **environment;
    const struct aj_test *test;
    int is_interactive;
    int feedback[AJ_FEEDBACK_FILES][2];
    int output; /* what an interactor writes for a checker; 0 without one */
    char said[4096], comment[256];
    double share;
} aj;

__attribute__((constructor(101))) static void aj_keep_arguments(int count, char **arguments,
                                                                char **environment)
{
    if (count < 4)
        _exit(2);
    aj.arguments = arguments;
    aj.environment = environment;
}

__attribute__((noreturn)) static void aj_fail(const char *why)
{
    fprintf(stderr, "%s\n%s\n", why, aj.said);
    _exit(1);
}

/* The feedback folder is the root, which is always there. */
FILE *aj_fopen(const char *path, const char *mode)
{
    const char *name = path + strspn(path, "/");
    int flags = mode[0] == 'r' ? 0 : O_CREAT | (mode[0] == 'a' ? O_APPEND : O_TRUNC);

    if (aj.output && strcmp(path, aj_output_path) == 0) {
        lseek(aj.output, 0, SEEK_SET);
        return fdopen(dup(aj.output), mode);
    }
    if (mode[0] != 'r' && name > path && !strchr(name, '/')) {
        for (int i = 0; i < AJ_FEEDBACK_FILES; i++)
            if (strcmp(name, aj_feedback_names[i]) == 0)
                return fdopen(dup(aj.feedback[i][1]), "w");
        path = "/dev/null";
    }
    flags |= strchr(mode, '+') ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    int fd = open(path, flags, 0600);

    return fd < 0 ? NULL : fdopen(fd, mode);
}

FILE *aj_fopen64(const char *path, const char *mode)
{
    return aj_fopen(path, mode);
}

static void aj_prepare_files(int has_second)
{
    for (int i = 0; i < AJ_FEEDBACK_FILES; i++)
        if (pipe(aj.feedback[i]) != 0 || fcntl(aj.feedback[i][0], F_SETFL, O_NONBLOCK) != 0 ||
            fcntl(aj.feedback[i][1], F_SETFL, O_NONBLOCK) != 0)
            aj_fail("the checker has no pipes for its feedback");
    if (has_second && (aj.output = (int)syscall(SYS_memfd_create, "output", 0)) < 0)
        aj_fail("the interactor has no room for its output");
}

static const char *aj_expand(const char *word)
{
    if (strcmp(word, "{input}") == 0)
        return aj.arguments[1];
    if (strcmp(word, "{output}") == 0)
        return aj.is_interactive ? aj_output_path : aj.arguments[2];
    if (strcmp(word, "{answer}") == 0)
        return access(aj.arguments[3], R_OK) == 0 ? aj.arguments[3] : "/dev/null";
    return strcmp(word, "{feedback}") == 0 ? "/" : word;
}

static void aj_start(const struct aj_convention *convention, aj_entry entry, int report)
{
    static char words[8192], *arguments[sizeof words / 2 + 2];
    const char *source = convention->standard_input;
    int count = 0;

    snprintf(words, sizeof words, "%s %s", convention->arguments, aj.test->flags);
    arguments[count++] = aj.arguments[0];
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " ")) {
        while (strchr(word, '\t'))
            *strchr(word, '\t') = ' ';
        arguments[count++] = strdup(aj_expand(word));
    }
    if (strcmp(source, "{solution}") != 0) {
        dup2(0, 20);
        dup2(1, 21);
        if (source[0] && dup2(open(aj_expand(source), O_RDONLY), 0) < 0)
            abort();
        dup2(report, 1);
    }
    if (strcmp(convention->report, "sinol") != 0)
        dup2(report, 2);
    exit(entry(count, arguments, aj.environment));
}

/* Gives its exit code, and leaves the start of what it printed in `aj.said`. */
static int aj_call(const struct aj_convention *convention, aj_entry entry)
{
    int ends[2], status;
    char piece[4096];
    size_t kept = 0;
    pid_t child = pipe(ends) == 0 ? fork() : -1;

    if (child < 0)
        aj_fail("the checker could not be started");
    if (child == 0)
        aj_start(convention, entry, ends[1]);
    close(ends[1]);
    if (aj.is_interactive) { /* the solution must see the end when the child closes its own */
        dup2(2, 0);
        dup2(2, 1);
    }
    for (ssize_t length; (length = read(ends[0], piece, sizeof piece)) > 0;)
        for (ssize_t i = 0; i < length && kept < sizeof aj.said - 1; i++)
            aj.said[kept++] = piece[i];
    aj.said[kept] = '\0';
    if (waitpid(child, &status, 0) != child || !WIFEXITED(status))
        aj_fail("the checker crashed");
    return WEXITSTATUS(status);
}

static void aj_set_comment(const char *text)
{
    snprintf(aj.comment, sizeof aj.comment, "%.*s", (int)strcspn(text, "\r\n"), text);
}

/* A number, or one over another. */
static double aj_number(const char *text)
{
    char *end;
    double number = strtod(text, &end);

    if (end == text)
        aj_fail("the checker's score is no number");
    return *end == '/' ? number / strtod(end + 1, NULL) : number;
}

static const char *aj_after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);

    return found ? found + strlen(mark) : "";
}

/* Empty if nothing was written. */
static const char *aj_feedback(int file)
{
    static char text[256];
    ssize_t length = read(aj.feedback[file][0], text, sizeof text - 1);

    text[length > 0 ? length : 0] = '\0';
    return text;
}

static void aj_read_feedback(int is_right, int needs_score)
{
    const char *text;

    aj_set_comment(aj_feedback(AJ_MESSAGE));
    if (!is_right || aj.test->worth <= 0)
        return;
    if (*(text = aj_feedback(AJ_MULTIPLIER)))
        aj.share = aj_number(text);
    else if (*(text = aj_feedback(AJ_SCORE)) || needs_score)
        aj.share = aj_number(text) / aj.test->worth;
}

static int aj_read_sinol(void)
{
    const char *comment = aj_after(aj.said, "\n"), *percentage = aj_after(comment, "\n");
    int is_right = strcspn(aj.said, " \r\n") == 2 && strncmp(aj.said, "OK", 2) == 0;

    aj_set_comment(comment);
    if (is_right && percentage[strspn(percentage, " \r\n")])
        aj.share = aj_number(percentage) / 100;
    return is_right;
}

/* It counts whatever the exit code. */
static int aj_read_ratio(void)
{
    for (const char *line = aj.said; *line; line = aj_after(line, "\n")) {
        char *first_end, *second_end;
        double earned = strtod(line, &first_end), most = strtod(first_end, &second_end);

        if (*first_end == '\n' && (!*second_end || *second_end == '\n') && earned > 0 && most > 0) {
            aj.share = earned / most;
            return 1;
        }
    }
    return 0;
}

static int aj_is_listed(int code, const char *codes)
{
    for (char *end; *codes && *codes != '*'; codes = end)
        if (strtol(codes, &end, 10) == code)
            return 1;
    return *codes == '*';
}

static int aj_judge(const struct aj_convention *convention, aj_entry entry)
{
    const char *report = convention->report;
    int code = aj_call(convention, entry), is_right = code == convention->accepted;

    if (code == 7 && strcmp(report, "points") == 0) {
        if (aj.test->worth > 0)
            aj.share = aj_number(aj_after(aj.said, "points ")) / aj.test->worth;
        return 1;
    }
    if (code == 7 && strcmp(report, "fraction") == 0) {
        aj.share = aj_number(aj_after(aj.said, "partial "));
        return 1;
    }
    if (!is_right && !aj_is_listed(code, convention->wrong))
        aj_fail("the checker's exit code means neither right nor wrong");
    if (strcmp(report, "kattis") == 0 || strcmp(report, "score") == 0)
        aj_read_feedback(is_right, strcmp(report, "score") == 0);
    if (strcmp(report, "comment") == 0)
        aj_set_comment(aj.said);
    if (strcmp(report, "ratio") == 0 && aj_read_ratio())
        return 1;
    return strcmp(report, "sinol") == 0 ? aj_read_sinol() : is_right;
}

/* It is called before main(), once the program's variables have their values, and ends the process.
 * `second` is a checker that follows an interactor, or NULL. */
int aj_run(const struct aj_convention *first, const struct aj_convention *second,
           aj_entry second_main, const struct aj_test *tests)
{
    const char *name = getenv("AJ_TEST");

    for (aj.test = tests; aj.test->name && (!name || strcmp(aj.test->name, name) != 0);)
        aj.test++;
    aj.is_interactive =
        strcmp(first->standard_input, "{solution}") == 0 || strstr(first->arguments, "20 21");
    aj.share = 1;
    signal(SIGPIPE, SIG_IGN);
    aj_prepare_files(second != NULL);
    int is_right = aj_judge(first, aj_main) && (!second || aj_judge(second, second_main));

    if (!(aj.share >= 0 && aj.share <= 1 + 1e-6))
        aj_fail("the checker's score is not between 0 and what the test is worth");
    int percentage = (int)(aj.share * 100 + 0.5);
    FILE *verdict = aj.is_interactive
                        ? fdopen(open(aj.arguments[2], O_WRONLY | O_CREAT | O_TRUNC, 0600), "w")
                        : stdout;

    if (!verdict)
        aj_fail("the verdict could not be written");
    fprintf(verdict, "%s\n%s\n%d\n", is_right ? "OK" : "WRONG", aj.comment,
            !is_right ? 0 : percentage - (percentage == 100 && aj.share < 1 - 1e-6));
    _exit(fflush(verdict) != 0);
}
