#include "runtime/formats/options.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

int rt_option_find(const weir_table *table, const char *key)
{
    int option = (int)table->option_count - 1;
    while (option >= 0 && strcmp(table->options[option].key, key) != 0)
        option--;
    return option;
}

const char *rt_option_text(const weir_table *table, const char *key)
{
    int option = rt_option_find(table, key);
    return option < 0 ? NULL : table->options[option].value;
}

bool rt_option_boolean(const weir_table *table, const char *key, bool *value,
                       RtOptionProblem *problem)
{
    const char *text = rt_option_text(table, key);
    if (!text)
        return true;
    if (strcasecmp(text, "true") != 0 && strcasecmp(text, "false") != 0)
        return rt_refuse_value(problem, rt_option_find(table, key),
                               "'%s' must be 'true' or 'false'", key);
    *value = strcasecmp(text, "true") == 0;
    return true;
}

/* The code that the text spells, or -1. */
static long character_code(const char *text)
{
    static const char letters[] = "btnfr\\'\"", codes[] = "\b\t\n\f\r\\'\"";
    size_t size = strlen(text);
    if (size == 1)
        return (unsigned char)text[0];
    if (size == 2 && text[0] == '\\' && strchr(letters, text[1]))
        return codes[strchr(letters, text[1]) - letters];
    if (size == 6 && strncmp(text, "\\u", 2) == 0 &&
        strspn(text + 2, "0123456789abcdefABCDEF") == 4)
        return strtol(text + 2, NULL, 16);
    return -1;
}

bool rt_option_character(const weir_table *table, const char *key, char *value,
                         RtOptionProblem *problem)
{
    const char *text = rt_option_text(table, key);
    if (!text)
        return true;
    long code = character_code(text);
    if (code < 1 || code > 127) {
        rt_refuse_value(problem, rt_option_find(table, key), "'%s' must be one ASCII character",
                        key);
        return rt_problem_help(problem, "write it as it is, or as an escape: '\\t', '\\u0001'");
    }
    *value = (char)code;
    return true;
}

bool rt_is_listed(const char *const *list, const char *word)
{
    while (*list && strcmp(*list, word) != 0)
        list++;
    return *list;
}

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool rt_option_check_keys(const weir_table *table, const RtOptionKeys *keys,
                          RtOptionProblem *problem)
{
    for (int option = 0; option < (int)table->option_count; option++) {
        const char *key = table->options[option].key;
        if (!begins_with(key, keys->prefix) || (keys->except && begins_with(key, keys->except)) ||
            rt_is_listed(keys->known, key))
            continue;
        for (const char *const *later = keys->later; later && *later; later++)
            if (begins_with(key, *later))
                return rt_refuse_key(problem, option, "weir does not support the option '%s' yet",
                                     key);
        rt_refuse_key(problem, option, "unknown option '%s'", key);
        problem->choices = keys->known;
        return false;
    }
    return true;
}

#define FORMAT_INTO(buffer, format)                           \
    do {                                                      \
        va_list arguments;                                    \
        va_start(arguments, format);                          \
        vsnprintf(buffer, sizeof(buffer), format, arguments); \
        va_end(arguments);                                    \
    } while (0)

bool rt_refuse_table(RtOptionProblem *problem, const char *format, ...)
{
    *problem = (RtOptionProblem){.option = -1};
    FORMAT_INTO(problem->message, format);
    return false;
}

bool rt_refuse_key(RtOptionProblem *problem, int option, const char *format, ...)
{
    *problem = (RtOptionProblem){.option = option};
    FORMAT_INTO(problem->message, format);
    return false;
}

bool rt_refuse_value(RtOptionProblem *problem, int option, const char *format, ...)
{
    *problem = (RtOptionProblem){.option = option, .in_value = true};
    FORMAT_INTO(problem->message, format);
    return false;
}

bool rt_problem_help(RtOptionProblem *problem, const char *format, ...)
{
    FORMAT_INTO(problem->help, format);
    return false;
}
