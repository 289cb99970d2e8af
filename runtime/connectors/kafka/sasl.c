/* The protocol, the SASL mechanism, and the user and password of 'sasl.jaas.config':
 *
 *     any.package.PlainLoginModule required username="ada" password="a\"b";
 *
 * No message quotes any part of that option. */
#include <ctype.h>
#include <stdlib.h>

#include "runtime/connectors/kafka/translation.h"

#define JAAS P "sasl.jaas.config"

/* ---- Tokens, as java.io.StreamTokenizer cuts them for Kafka ---- */

enum { END = 0, WORD = 'w', QUOTED = 'q', UNCLOSED = '"' }; /* any other is its character */

typedef struct {
    const char *at;
    char *room; /* for the tokens' texts */
    char kind;
    const char *text;
} Tokens;

static const char *skip_blanks_and_comments(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f");
        if (at[0] != '/')
            return at;
        const char *close = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        at = close ? close + 2 : at + strcspn(at, "\r\n");
    }
}

static bool is_word_part(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c > SCHAR_MAX || (c && strchr("._-$", c));
}

static bool is_octal(char c)
{
    return c >= '0' && c <= '7';
}

/* Takes what follows a backslash. */
static void take_escape(Tokens *tokens)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    char first = *tokens->at++;
    const char *letter = strchr(letters, first);
    if (!is_octal(first)) {
        *tokens->room++ = *(letter ? &meanings[letter - letters] : &first);
        return;
    }
    int code = first - '0';
    for (int more = first <= '3' ? 2 : 1; more && is_octal(*tokens->at); more--)
        code = 8 * code + *tokens->at++ - '0';
    if (code > SCHAR_MAX) /* it is a character, and those are sent as UTF-8 */
        *tokens->room++ = (char)(0xc0 | code >> 6);
    *tokens->room++ = (char)(code > SCHAR_MAX ? 0x80 | (code & 0x3f) : code);
}

static char take_quoted(Tokens *tokens, char quote)
{
    while (*tokens->at) {
        char c = *tokens->at++;
        if (c == quote)
            return QUOTED;
        if (c == '\\' && *tokens->at)
            take_escape(tokens);
        else
            *tokens->room++ = c;
    }
    return UNCLOSED;
}

static char advance(Tokens *tokens)
{
    tokens->at = skip_blanks_and_comments(tokens->at);
    tokens->text = tokens->room;
    char first = *tokens->at;
    tokens->kind = (char)(is_word_part(first) ? WORD : first);
    while (is_word_part(*tokens->at))
        *tokens->room++ = *tokens->at++;
    if (tokens->kind != WORD && tokens->kind != END)
        tokens->at++;
    if (first == '"' || first == '\'')
        tokens->kind = take_quoted(tokens, first);
    *tokens->room++ = '\0';
    return tokens->kind;
}

/* ---- The login ---- */

typedef struct {
    const char *module; /* without its package, which a shaded jar changes */
    const char *user, *password;
    bool is_token;
} Login;

static bool parse_login(Tokens *tokens, Login *login)
{
    static const char *const flags[] = {"required", "requisite", "sufficient", "optional", NULL};
    if (advance(tokens) != WORD)
        return false;
    const char *dot = strrchr(tokens->text, '.'), *const *flag = flags;
    login->module = dot ? dot + 1 : tokens->text;
    advance(tokens);
    while (*flag && strcasecmp(*flag, tokens->text) != 0)
        flag++;
    if (!*flag)
        return false;
    while (advance(tokens) == WORD || tokens->kind == QUOTED) {
        const char *name = tokens->text;
        if (advance(tokens) != '=' || (advance(tokens) != WORD && tokens->kind != QUOTED))
            return false;
        if (strcmp(name, "username") == 0)
            login->user = tokens->text;
        else if (strcmp(name, "password") == 0)
            login->password = tokens->text;
        else if (strcmp(name, "tokenauth") == 0)
            login->is_token = strcasecmp(tokens->text, "true") == 0;
    }
    return tokens->kind == ';' && advance(tokens) == END;
}

static bool set_login(RtTranslation *t, Tokens tokens)
{
    static const char *const modules[] = {"PlainLoginModule", "ScramLoginModule", NULL};
    int option = rt_option_find(t->table, JAAS);
    Login login = {0};
    if (!parse_login(&tokens, &login))
        return rt_refuse_value(t->problem, option,
                               "'" JAAS "' must have the form "
                               "MODULE required username=\"...\" password=\"...\";");
    if (!rt_is_listed(modules, login.module))
        return rt_refuse_value(t->problem, option,
                               "weir does not support any login module but %s and %s yet",
                               modules[0], modules[1]);
    if (login.is_token)
        return rt_refuse_value(t->problem, option, "weir does not support delegation tokens yet");
    if (!login.user || !login.password)
        return rt_refuse_value(t->problem, option, "'" JAAS "' has no %s",
                               login.user ? "password" : "username");
    return rt_property_set(t, JAAS, "sasl.username", login.user) &&
           rt_property_set(t, JAAS, "sasl.password", login.password);
}

static bool translate_login(RtTranslation *t)
{
    const char *text = rt_option_text(t->table, JAAS);
    if (!text)
        return (rt_option_text(t->table, P "sasl.username") &&
                rt_option_text(t->table, P "sasl.password")) ||
               rt_refuse_table(t->problem, "SASL needs '%s', or '%s' and '%s'", JAAS,
                               P "sasl.username", P "sasl.password");
    char *room = malloc(2 * strlen(text) + 2); /* each byte could be a token */
    bool is_set =
        room ? set_login(t, (Tokens){text, room}) : rt_refuse_table(t->problem, "out of memory");
    free(room);
    return is_set;
}

static bool translate_mechanism(RtTranslation *t)
{
    static const char *const built[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", NULL};
    static const char *const later[] = {"GSSAPI", "OAUTHBEARER", "AWS_MSK_IAM", NULL};
    const char *key =
        rt_option_text(t->table, P "sasl.mechanisms") ? P "sasl.mechanisms" : P "sasl.mechanism";
    const char *given = rt_option_text(t->table, key);
    int option = rt_option_find(t->table, key), mechanism = 0;
    if (option < 0 || (given && rt_is_listed(later, given))) {
        rt_refuse_value(t->problem, option, "weir does not support the SASL mechanism %s yet",
                        given ? given : "GSSAPI, which is the default,");
        return rt_problem_help(t->problem, "'%s' may be '%s', '%s' or '%s'", key, built[0],
                               built[1], built[2]);
    }
    return rt_property_choice(t, key, built, &mechanism) &&
           rt_property_set(t, key, "sasl.mechanism", built[mechanism]);
}

bool rt_translate_sasl(RtTranslation *t)
{
    enum { PLAINTEXT, SSL, SASL_PLAINTEXT };
    static const char *const protocols[] = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL", NULL};
    int protocol = PLAINTEXT;
    return rt_property_choice(t, P "security.protocol", protocols, &protocol) &&
           rt_property_set(t, P "security.protocol", "security.protocol", protocols[protocol]) &&
           (protocol < SASL_PLAINTEXT || (translate_mechanism(t) && translate_login(t)));
}
