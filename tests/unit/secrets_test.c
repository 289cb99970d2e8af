/* Which parts of options are secret, and how scripts and messages are masked. */
#include "runtime/connectors/secrets.h"

#include "compiler/support/masking.h"
#include "tests/unit/unit.h"

static void list_secret(void *list, RtBytes secret)
{
    buffer_printf(list, "<%.*s>", (int)secret.size, secret.bytes);
}

static void secrets_are_found(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"password", "a b", "<a b>"},
        {"password", "", ""},
        {"username", "me", ""},
        {"fields.password.length", "8", ""},
        {"path", "/data/password=1/x@y", ""},
        {"properties.ssl.key.PASSWORD", "x", "<x>"},
        {"properties.ssl.keystore.key", "-----BEGIN", "<-----BEGIN>"},
        {"properties.sasl.oauthbearer.client.secret", "x", "<x>"},
        {"value.avro-confluent.bearer-auth.token", "x", "<x>"},
        {"avro-confluent.basic-auth.user-info", "me:x:y", "<x:y>"},
        {"avro-confluent.basic-auth.user-info", "${ALL}", "<${ALL}>"},
        {"avro-confluent.properties", "a:b,basic.auth.user.info:me:x,ssl.key.password:'y,z',c:d",
         "<x><y,z>"},
        {"properties.sasl.jaas.config", "M required username=\"u\" password = \"a\\\" b\";",
         "<a\\\" b>"},
        {"properties.sasl.jaas.config", "M required clientSecret='x' password=y;", "<x><y>"},
        {"properties.sasl.jaas.config", "anything else", "<anything else>"},
        {"url", "jdbc:mysql://h:3306/db?user=a@b", ""},
        {"url", "jdbc:mysql://${H}:${P}/db?user=a@b", ""},
        {"url", "jdbc:mysql://[::1]:3306/db?user=a@b", ""},
        {"url", "jdbc:mysql://h/db?password=a;b&sslpassword=c&d=e", "<a;b><c>"},
        {"url", "jdbc:postgresql:db?password=x", "<x>"},
        {"url", "jdbc:mysql://h/db&password=a;b&c=d", "<a;b>"},
        {"url", "jdbc:mysql://h/db password=x", "<x>"},
        {"url", "jdbc:mysql://me:a@b@h/db", "<a@b>"},
        {"url", "jdbc:mysql://me:a/b?c@h/db", "<a/b?c>"},
        {"avro-confluent.url", "https://me:123@a,https://b:1,https://me:y@c", "<123><y>"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        Buffer found = {.arena = &arena};
        rt_find_secrets((weir_option){cases[i][0], cases[i][1]},
                        (RtSecretVisitor){list_secret, &found});
        assert_string_equal(buffer_text(&found), cases[i][2]);
        arena_free(&arena);
    }
}

static void only_variables_are_not_literal(void **state)
{
    (void)state;
    assert_false(rt_has_literal_secret((weir_option){"password", "${A}${B}"}));
    assert_false(rt_has_literal_secret((weir_option){"url", "jdbc:mysql://me:${A}@h"}));
    assert_true(rt_has_literal_secret((weir_option){"password", "${A}x"}));
    assert_true(rt_has_literal_secret((weir_option){"password", "$${A}"}));
}

static void messages_are_masked(void **state)
{
    (void)state;
    char text[] = "or for xhunter22x or hunter22";
    rt_mask_secret(text, (RtBytes){"hunter22", 8});
    rt_mask_secret(text, (RtBytes){"or", 2});
    assert_string_equal(text, "** for x***x ** ***");
}

static void scripts_are_masked(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"('password' = 'a''b', 'x' = 'y')", "('password' = '****', 'x' = 'y')"},
        {"'a.password'='it's', 'x'", "'a.password'='****', 'x'"},
        {"'password' 'abc'", "'password' '***'"},
        {"'password' = abc, x", "'password' = ***, x"},
        {"(password = 'abc')", "(password = '***')"},
        {"'pasword' = U&'abc'", "'pasword' = U&'***'"},
        {"'ssl.keystore.key' = 'a\nb'", "'ssl.keystore.key' = '*\n*'"},
        {"'password' = 'abc", "'password' = '***"},
        {"\"url\" = \"a://b\", \"password\" = \"abc\"",
         "\"url\" = \"a://b\", \"password\" = \"***\""},
        {"FROM 'http://a:b@c' x", "FROM 'http********' x"},
        {"'jaas.config' = 'password=''a'';'", "'jaas.config' = '***************'"},
        {"'jaas.config' = 'password=''${A}'';'"},
        {"'password' = '${A}'"},
        {"SELECT 'password', password FROM t WHERE token = 'abc'"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        assert_string_equal(with_secrets_masked(&arena, cases[i][0], strlen(cases[i][0])),
                            cases[i][1] ? cases[i][1] : cases[i][0]);
        arena_free(&arena);
    }
}

static void any_text_keeps_its_lines(void **state)
{
    (void)state;
    static const char *const words[] = {
        "'",   "\"", "password", "jaas.config", "properties", "=", ":",  " ", "\n",
        "://", "@",  "${",       "A}",          "\\",         "?", "U&", ",", "jdbc:"};
    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        Arena arena = {0};
        Buffer text = {.arena = &arena};
        for (int i = trial % 24; i >= 0; i--)
            buffer_printf(&text, "%s", words[random_below(&seed, COUNT_OF(words))]);
        char *exact = strdup(buffer_text(&text)); /* so that a sanitizer sees a read past it */
        const char *masked = with_secrets_masked(&arena, exact, text.size);
        for (size_t i = 0; i <= text.size; i++)
            assert_true(masked[i] == exact[i] || (masked[i] == '*' && exact[i] > '\n'));
        rt_has_literal_secret((weir_option){words[trial % 5], exact});
        free(exact);
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_found),
        cmocka_unit_test(only_variables_are_not_literal),
        cmocka_unit_test(messages_are_masked),
        cmocka_unit_test(scripts_are_masked),
        cmocka_unit_test(any_text_keeps_its_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
