#include "runtime/job/main.h"

#include <stdio.h>

#include "runtime/job/job.h"
#include "runtime/job/report.h"

/* Before any statement has an effect. */
static bool fits_cpu(const RtScript *script)
{
    for (uint32_t i = 0; i < script->statement_count; i++) {
        const weir_program *program = script->statements[i].program;
        const char *problem = program && program->check_cpu ? program->check_cpu() : NULL;
        if (problem) {
            rt_report("%s", problem);
            return false;
        }
    }
    return true;
}

static int take_flag(RtJobFlags *flags, int argc, char *const *argv)
{
    if (strcmp(argv[0], "--no-cache") == 0) /* nothing is cached anyway */
        return 1;
    int words = rt_job_take_flag(flags, argc, argv);
    words = words ? words : rt_job_take_setting(flags, argc, argv);
    if (words)
        return words;
    rt_report("'%.*s' is no flag here; see --help", (int)strcspn(argv[0], "="), argv[0]);
    return -1;
}

int rt_job_main(int argc, char *const *argv, const RtScript *script)
{
    RtJobFlags flags = {0};
    for (int i = 1; i < argc;) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            printf("Runs a script that weir " WEIR_VERSION " compiled.\n\nusage: %s [FLAG...]\n"
                   "  --set KEY=VALUE   overrule a setting of checkpoints, savepoints or state\n"
                   "  --config FILE     take those from a flink-conf.yaml or a config.yaml\n%s",
                   argv[0], rt_job_flags_help);
            return RT_EXIT_OK;
        }
        int words = take_flag(&flags, argc - i, argv + i);
        if (words < 0)
            return RT_EXIT_REFUSED;
        i += words;
    }
    return fits_cpu(script) ? rt_job_run(script, &flags) : RT_EXIT_REFUSED;
}
