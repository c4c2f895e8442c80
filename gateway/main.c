/* Reads the command line and runs one command. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gateway/console/commands.h"
#include "gateway/console/output.h"
#include "protocol/base/text.h"

#define MAX_OPEN_FILES 65536

/* The short names only tell the options apart, except for -c and -h. */
static const struct option options[] = {
    {"config", required_argument, NULL, 'c'},     {"json", no_argument, NULL, 'j'},
    {"language", required_argument, NULL, 'l'},   {"backend", required_argument, NULL, 'b'},
    {"job-config", required_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},          {0},
};

static const struct command {
    const char *name;
    enum exit_status (*run)(const struct arguments *arguments);
    const char *options;
    int operand_count;
    const char *usage;
    const char *summary;
} commands[] = {
    {"init", command_init, "c", 0, "", "write a commented configuration"},
    {"check", command_check, "cj", 0, " [--json]", "check the configuration"},
    {"run", command_run, "c", 0, "", "take jobs from the Server until SIGTERM"},
    {"judge", command_judge, "cjlbo", 2,
     " PACKAGE SOURCE [--language ID] [--backend NAME] [--job-config FILE] [--json]",
     "judge one file on the backends, without the Server"},
    {"doctor", command_doctor, "cj", 0, " [--json]",
     "try the Server, Redis and every backend, and say what is wrong"},
    {"status", command_status, "cj", 0, " [--json]", "show the running gateway and its backends"},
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

/* `seen` gets the short name of each option. False after one that getopt has complained about. */
static bool read_options(int argc, char **argv, struct arguments *arguments, char *seen)
{
    for (int option; (option = getopt_long(argc, argv, "c:h", options, NULL)) != -1;) {
        if (option == '?')
            return false;
        if (!strchr(seen, option))
            seen[strlen(seen)] = (char)option;
        if (option == 'c')
            arguments->config_path = optarg;
        else if (option == 'l')
            arguments->language = optarg;
        else if (option == 'b')
            arguments->backend = optarg;
        else if (option == 'o')
            arguments->job_config = optarg;
    }
    arguments->json = strchr(seen, 'j');
    return true;
}

static enum exit_status dispatch(int argc, char **argv)
{
    struct arguments arguments = {0};
    char seen[COUNT_OF(options)] = "";

    if (!read_options(argc, argv, &arguments, seen)) {
        output_complaint("see aj-gateway --help");
        return EXIT_USAGE;
    }
    const char *name = argv[optind];
    const struct command *command = find_command(name);

    if (strchr(seen, 'v')) {
        puts("aj-gateway " AJ_VERSION);
        return EXIT_DONE;
    }
    if (strchr(seen, 'h') || text_equal(name, "help")) {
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
    if (argc - optind - 1 != command->operand_count || seen[strspn(seen, command->options)]) {
        output_complaint("usage: aj-gateway %s%s [-c FILE]", command->name, command->usage);
        return EXIT_USAGE;
    }
    for (int i = 0; i < command->operand_count; i++)
        arguments.operands[i] = argv[optind + 1 + i];
    return command->run(&arguments);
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
    prepare_process();
    enum exit_status status = dispatch(argc, argv);

    if (fflush(stdout) != 0) {
        output_complaint("cannot write the output: %s", strerror(errno));
        return EXIT_RUN_TIME;
    }
    return (int)status;
}
