/* The validation layer prints each finding, and notes it in a file by which this process learns of it. */
#include "cli/command.h"
#include "cli/run.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const int watched_signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

/* Gives the child's wait status. A signal from the terminal reaches the child by itself. */
static int wait_and_pass_signals(pid_t child, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t received;
        if (sigwaitinfo(signals, &received) > 0 && received.si_signo != SIGCHLD && received.si_code != SI_KERNEL)
            kill(child, received.si_signo);
    }
    return status;
}

/* Gives the wait status, or -1. */
static int run_in_child(char **arguments, const char *device)
{
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    for (size_t i = 0; i < SL_COUNT(watched_signals); i++)
        sigaddset(&signals, watched_signals[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);
    pid_t child = fork();
    if (child != 0)
        return child < 0 ? -1 : wait_and_pass_signals(child, &signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    exit(sl_run_program(arguments, device));
}

static int end_by_signal(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(number);
    return EXIT_FAILURE;
}

static int run(char **arguments)
{
    const char *device = NULL;
    for (;;) {
        if (sl_take_flag(&arguments, "--ignore-leaks"))
            setenv("SEALEVEL_VALIDATE_LEAKS", "0", true);
        else if (!sl_take_option(&arguments, "--device", &device))
            break;
    }
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sealevel-check-XXXXXX", folder && *folder == '/' ? folder : P_tmpdir);
    int report = mkostemp(path, O_CLOEXEC);
    if (report < 0)
        return sl_complain(EXIT_FAILURE, "cannot create %s: %s", path, strerror(errno));
    setenv("SEALEVEL_VALIDATE", "1", true);
    setenv("SEALEVEL_CHECK_KERNELS", "1", false);
    /* In a pool, an overrun of one allocation would land unseen in the next. */
    setenv("UR_L0_DISABLE_USM_ALLOCATOR", "1", false);
    setenv("SEALEVEL_VALIDATION_REPORT", path, true);

    int status = run_in_child(arguments, device);
    int error = errno;
    bool has_findings = lseek(report, 0, SEEK_END) != 0;
    close(report);
    unlink(path);
    if (status < 0)
        return sl_complain(EXIT_FAILURE, "cannot start a process: %s", strerror(error));
    if (has_findings)
        sl_complain(EXIT_FAILURE, "the program has faults");
    if (WIFSIGNALED(status))
        return end_by_signal(WTERMSIG(status));
    return WEXITSTATUS(status) ? WEXITSTATUS(status) : has_findings;
}

const struct sl_subcommand sl_check_command = {
    .name = "check",
    .synopsis = "[--device cpu|cuda] [--ignore-leaks] -- PROGRAM [ARGUMENT...]",
    .summary = "Runs a program with its calls and its kernels on the CPU checked, and fails if one is at fault.",
    .details = "  --device NAME    offer only the CPU, or only the NVIDIA GPUs\n"
               "  --ignore-leaks   the program may leave its objects to the end of the process\n\n"
               "The exit status is the program's, or 1 if that is 0 and there was a finding.\n",
    .run = run,
};
