#include "runtime/job/given_settings.h"

#include <strings.h>

#include "runtime/job/environment.h"
#include "runtime/job/report.h"

#define MAY_LOSE_STATE "execution.state-recovery.ignore-unclaimed-state"

typedef struct {
    weir_option *items;
    uint32_t count;
} List;

static bool refuse(const RtOptionProblem *problem)
{
    rt_report("%s%s%s", problem->message, problem->help[0] ? "; " : "", problem->help);
    return false;
}

static weir_table as_table(const RtStatement *statement)
{
    return (weir_table){.options = statement->settings, .option_count = statement->setting_count};
}

/* In place of any other spelling of it, whose variables then need not be set. */
static void add(List *list, weir_option setting)
{
    const RtJobSetting *known = rt_job_setting(setting.key);
    uint32_t at = 0;
    while (at < list->count && rt_job_setting(list->items[at].key) != known)
        at++;
    if (!known || !known->has_effect)
        return;
    list->count += at == list->count;
    list->items[at] = setting;
}

/* Unless the compiler was told the same, or was told to overrule its own --config. */
static bool fits_code(const weir_table *compiled, const RtConfig *config,
                      const RtConfigEntry *entry)
{
    weir_option setting = entry->setting;
    int at = rt_option_find(compiled, setting.key);
    if (!rt_setting_is_compiled_in(setting.key) ||
        at > rt_option_find(compiled, RT_END_OF_CONFIG) ||
        (at >= 0 && strcasecmp(compiled->options[at].value, setting.value) == 0))
        return true;
    rt_report("%s:%u: '%s' is compiled in; give this file to 'weir compile' too", config->path,
              entry->line, setting.key);
    return false;
}

static bool add_compiled(List *list, const weir_table *compiled, const RtConfig *config)
{
    for (uint32_t i = 0; i < compiled->option_count; i++) {
        add(list, compiled->options[i]);
        if (strcmp(compiled->options[i].key, RT_END_OF_CONFIG) != 0)
            continue;
        for (const RtConfigEntry *entry = config->first; entry; entry = entry->next) {
            if (!fits_code(compiled, config, entry))
                return false;
            add(list, entry->setting);
        }
    }
    return true;
}

static void add_consent(List *list, const weir_table *compiled)
{
    for (uint32_t i = 0; i < compiled->option_count; i++)
        if (rt_job_setting(compiled->options[i].key) == rt_job_setting(MAY_LOSE_STATE))
            add(list, compiled->options[i]);
}

static bool add_flag(List *list, RtArena *arena, const char *text)
{
    char *key = rt_arena_copy(arena, text, strlen(text) + 1), *value = key;
    if (!key)
        return rt_report_no_memory();
    strsep(&value, "=");
    const RtJobSetting *known = rt_job_setting(key);
    if (!known) {
        rt_report("'%s' is no setting of a run; others are compiled in, by 'weir compile --set'",
                  key);
        return false;
    }
    RtOptionProblem problem;
    add(list, (weir_option){key, value});
    return rt_check_job_setting(known, (weir_option){key, value}, &problem) || refuse(&problem);
}

bool rt_settle_settings(RtArena *arena, RtStatement *statement, const RtConfig *config,
                        const RtJobFlags *flags)
{
    weir_table table = as_table(statement);
    size_t most = table.option_count + config->count + flags->setting_count + 2;
    List list = {rt_arena_allocate(arena, most * sizeof *list.items)};
    if (!list.items)
        return rt_report_no_memory();
    if (!flags->only_previews && !add_compiled(&list, &table, config))
        return false;
    for (size_t i = 0; i < flags->setting_count; i++)
        if (!add_flag(&list, arena, flags->settings[i]))
            return false;
    if (flags->only_previews) /* whose folders' variables need not be set */
        add_consent(&list, &table);
    if (flags->from)
        add(&list, (weir_option){"execution.state-recovery.path", flags->from});
    if (flags->may_lose_state)
        add(&list, (weir_option){MAY_LOSE_STATE, "true"});
    table = (weir_table){.options = list.items, .option_count = list.count};
    if (!rt_expand_options(arena, &table, flags))
        return false;
    statement->settings = table.options;
    statement->setting_count = table.option_count;
    RtOptionProblem problem;
    return rt_read_final_settings(&table, &(RtJobSettings){0}, &problem) || refuse(&problem);
}

RtJobSettings rt_settings_of(const RtStatement *statement)
{
    weir_table table = as_table(statement);
    RtJobSettings settings;
    rt_read_job_settings(&table, &settings, &(RtOptionProblem){0});
    return settings;
}
