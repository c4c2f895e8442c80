/* Reads the command line and runs one command. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gateway/cli/commands.h"
#include "gateway/cli/output.h"
#include "protocol/base/text.h"

#define MAX_OPEN_FILES 65536
#define MAX_ADDRESSES 1000

/* What getopt returns for the first of `flags`; below it are the short options. */
#define FIRST_FLAG 256

#define SWITCH(name, member) \
    { \
        name, FLAG_SWITCH, offsetof(struct arguments, member) \
    }
#define VALUE(name, member) \
    { \
        name, FLAG_VALUE, offsetof(struct arguments, member) \
    }
#define LIST(name, member) \
    { \
        name, FLAG_LIST, offsetof(struct arguments, member) \
    }

/* The options that only some commands take. A switch sets a bool, a value a string, and a list adds
 * to a string_list. */
static const struct flag {
    const char *name;
    enum {
        FLAG_SWITCH,
        FLAG_VALUE,
        FLAG_LIST
    } kind;
    size_t offset;
} flags[] = {
    SWITCH("json", json),
    VALUE("language", language),
    VALUE("backend", backend),
    VALUE("job-config", job_config),
    VALUE("problem", problem),
    LIST("only", only),
    VALUE("prefix", prefix),
    VALUE("output", output),
    VALUE("packages", packages),
    VALUE("time-limit", time_limit),
    VALUE("memory-limit", memory_limit),
    SWITCH("push", push),
    VALUE("login", login),
    VALUE("password-file", password_file),
    /* No command takes it. Unlisted, it would be short for the one above, and be printed. */
    VALUE("password", password_file),
    VALUE("since", since),
    VALUE("until", until),
    VALUE("verdict", verdict),
    SWITCH("failed", failed),
    SWITCH("csv", csv),
    SWITCH("yes", yes),
    SWITCH("dry-run", dry_run),
    SWITCH("no-jobs", no_jobs),
    VALUE("limit", limit),
    VALUE("reason", reason),
    SWITCH("follow", follow),
    SWITCH("wait", wait),
};

#define SELECTION \
    " [SUBMISSION...] [--failed] [--backend NAME] [--verdict TEXT] [--language ID] " \
    "[--since WHEN] [--until WHEN]"

/* A command takes the flags that its usage names. */
static const struct command {
    const char *name;
    enum exit_status (*run)(const struct arguments *arguments);
    int min_operands, max_operands;
    const char *usage;
    const char *summary;
} commands[] = {
    {"init", command_init, 0, MAX_ADDRESSES, " [SERVER_URL [JUDGE_URL...]]",
     "write a commented configuration, for the Server and the judges at these addresses"},
    {"check", command_check, 0, 0, " [--json]", "check the configuration"},
    {"run", command_run, 0, 0, "", "take jobs from the Server until SIGTERM"},
    {"judge", command_judge, 1, 2,
     " PACKAGE [SOURCE] [--language ID] [--backend NAME] [--job-config FILE] [--json]"
     ", or judge --problem ID --backend NAME --language ID SOURCE",
     "judge one file without the Server; with no file, check the package and its models"},
    {"doctor", command_doctor, 0, 0, " [--backend NAME] [--json]",
     "try the Server, Redis and every backend, or only one, and say what is wrong"},
    {"export", command_export, 1, 1,
     " BACKEND [--only IDS] [--prefix TEXT] [--output FILE | --push --login NAME [--password-file "
     "FILE]] [--json]",
     "create a grader's problems in AlgoJudge, as a bundle to import or through the API"},
    {"import", command_import, 1, INT_MAX,
     " PATH... [--packages DIR] [--prefix TEXT] [--time-limit TIME] [--memory-limit SIZE] "
     "[--output FILE | --push --login NAME [--password-file FILE]] [--json]",
     "convert problems of other systems, and prove them with their own solutions"},
    {"status", command_status, 0, 0, " [--json]",
     "show what is wrong, the pace, the gateways and their backends"},
    {"backends", command_backends, 0, 0, " [--json]", "show each backend's state and load"},
    {"jobs", command_jobs, 0, 1, " [JOB | SUBMISSION] [--limit N] [--json]",
     "list the jobs in flight, or tell the whole history of one, held or ended"},
    {"failures", command_failures, 0, 0, " [--since WHEN] [--until WHEN] [--json]",
     "list what was reported as failed, and whether it needs a rejudge"},
    {"history", command_history, 0, INT_MAX, SELECTION " [--limit N] [--json | --csv]",
     "list the latest results of finished submissions"},
    {"rejudge", command_rejudge, 0, INT_MAX,
     SELECTION " [--dry-run | [--login NAME] [--password-file FILE] [--yes]] [--json]",
     "have the Server rejudge such submissions, as fast as the pool has room"},
    {"dismiss", command_dismiss, 1, INT_MAX, " SUBMISSION... [--reason TEXT] [--json]",
     "say that a failure was dealt with elsewhere, and needs no rejudge"},
    {"forget", command_forget, 1, INT_MAX, " SUBMISSION... [--json]",
     "erase what is kept about these submissions"},
    {"differences", command_differences, 0, 0, " [--since WHEN] [--json]",
     "list where a shadow backend has disagreed with the result that was reported"},
    {"events", command_events, 0, 0,
     " [--follow] [--no-jobs] [--since WHEN] [--until WHEN] [--limit N] [--json]",
     "show what has happened to jobs and backends, and what operators did"},
    {"report", command_report, 0, 0, " [--since WHEN] [--until WHEN] [--output FILE]",
     "write a page of HTML about the load, the waits, the outages and the failures"},
    {"pause", command_pause, 0, 0, " [--wait] [--json]",
     "claim no more jobs; --wait returns once none is held"},
    {"resume", command_resume, 0, 0, " [--json]", "claim jobs again"},
    {"drain", command_drain, 1, INT_MAX,
     " BACKEND... [--until WHEN] [--reason TEXT] [--wait] [--json]",
     "give backends, or groups of them, no more jobs; --wait returns once they are idle"},
    {"enable", command_enable, 1, INT_MAX, " BACKEND... [--json]",
     "give drained backends, or groups of them, jobs again"},
    {"retry", command_retry, 1, 1, " JOB [--json]", "start the judging of a held job afresh"},
    {"fail", command_fail, 1, 1, " JOB [--reason TEXT] [--json]",
     "report a held job as an infrastructure failure"},
    {"reload", command_reload, 0, 0, " [--json]",
     "have every gateway read its configuration again"},
};

struct command_line {
    struct arguments arguments;
    bool has_flag[COUNT_OF(flags)];
    bool wants_help;
    bool wants_version;
};

static void print_help(const struct command *only)
{
    if (!only)
        printf("aj-gateway has AlgoJudge's submissions judged by the judges that you own.\n\n"
               "Usage: aj-gateway COMMAND [-c FILE]\n\n");
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        if (!only || command == only)
            printf("%s%s%s\n      %s\n", only ? "Usage: aj-gateway " : "  ", command->name,
                   command->usage, command->summary);
    printf("\n"
           "  -c, --config FILE  the configuration; by default ./" CONFIG_DEFAULT_PATH ",\n"
           "                     or else " CONFIG_SYSTEM_PATH "\n"
           "  -h, --help         show this help\n"
           "      --version      show the version\n\n"
           "Exit status: 0 success, 1 a failure at run time, 2 wrong usage or configuration.\n");
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(commands[i].name, name))
            return &commands[i];
    return NULL;
}

static void take_flag(struct command_line *line, size_t index)
{
    void *member = (char *)&line->arguments + flags[index].offset;

    line->has_flag[index] = true;
    if (flags[index].kind == FLAG_LIST)
        string_list_add(member, optarg);
    else if (flags[index].kind == FLAG_VALUE)
        *(const char **)member = optarg;
    else
        *(bool *)member = true;
}

/* False after an option that getopt has complained about. */
static bool read_options(int argc, char **argv, struct command_line *line)
{
    struct option options[COUNT_OF(flags) + 4] = {
        [COUNT_OF(flags)] = {"config", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
    };

    for (size_t i = 0; i < COUNT_OF(flags); i++)
        options[i] = (struct option){flags[i].name,
                                     flags[i].kind == FLAG_SWITCH ? no_argument : required_argument,
                                     NULL, FIRST_FLAG + (int)i};
    for (int option; (option = getopt_long(argc, argv, "c:h", options, NULL)) != -1;) {
        if (option >= FIRST_FLAG)
            take_flag(line, (size_t)option - FIRST_FLAG);
        else if (option == 'c')
            line->arguments.config_path = optarg;
        else if (option == 'h')
            line->wants_help = true;
        else if (option == 'v')
            line->wants_version = true;
        else
            return false;
    }
    return true;
}

static bool takes_flag(const struct command *command, const struct flag *flag)
{
    for (const char *name = command->usage; (name = strstr(name, "--"));) {
        name += strlen("--");
        if (strcspn(name, " ]") == strlen(flag->name) &&
            strncmp(name, flag->name, strlen(flag->name)) == 0)
            return true;
    }
    return false;
}

static bool fits_usage(const struct command *command, const struct command_line *line, int operands)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (line->has_flag[i] && !takes_flag(command, &flags[i]))
            return false;
    return operands >= command->min_operands && operands <= command->max_operands;
}

static enum exit_status dispatch(int argc, char **argv, struct command_line *line)
{
    if (!read_options(argc, argv, line)) {
        output_complaint("see aj-gateway --help");
        return EXIT_USAGE;
    }
    const char *name = argv[optind];
    const struct command *command = find_command(name);
    int operand_count = argc - optind - 1;

    if (line->wants_version) {
        puts("aj-gateway " AJ_VERSION);
        return EXIT_DONE;
    }
    if (line->wants_help || text_equal(name, "help")) {
        print_help(command);
        return EXIT_DONE;
    }
    if (!command) {
        if (name)
            output_complaint("there is no command \"%s\"; see aj-gateway --help", name);
        else
            output_complaint("a command is needed; see aj-gateway --help");
        return EXIT_USAGE;
    }
    if (!fits_usage(command, line, operand_count)) {
        output_complaint("usage: aj-gateway %s%s [-c FILE]", command->name, command->usage);
        return EXIT_USAGE;
    }
    line->arguments.operands = argv + optind + 1;
    return command->run(&line->arguments);
}

static void prepare_process(void)
{
    struct rlimit files;
    int fd;

    /* A closed standard stream would hand its number, and our log, to the next file opened. */
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);

    /* Every job in flight has sockets and pipes, and the usual soft limit is only 1024. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < MAX_OPEN_FILES) {
        files.rlim_cur = files.rlim_max < MAX_OPEN_FILES ? files.rlim_max : MAX_OPEN_FILES;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

int main(int argc, char **argv)
{
    struct command_line line = {0};

    prepare_process();
    enum exit_status status = dispatch(argc, argv, &line);

    string_list_clear(&line.arguments.only);
    if (fflush(stdout) != 0) {
        output_complaint("cannot write the output: %s", strerror(errno));
        return EXIT_RUN_TIME;
    }
    /* A write that failed earlier has left nothing to flush, and no errno. */
    if (status == EXIT_DONE && ferror(stdout)) {
        output_complaint("cannot write the output");
        return EXIT_RUN_TIME;
    }
    return (int)status;
}
