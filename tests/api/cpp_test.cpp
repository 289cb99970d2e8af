// weir.h and the generated headers from C++.
#include <csetjmp>
#include <cstdarg>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "notes.h"

extern "C" {
#include <cmocka.h>
}

namespace
{

using Notes = std::vector<std::string>;

bool keep_notes(void *user, const notes_result_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        static_cast<Notes *>(user)->emplace_back(weir_text_bytes(&rows[i].note), rows[i].note.size);
    return true;
}

void structs_pass_both_ways(void ** /*state*/)
{
    const std::string note = "longer than a weir_text holds";
    Notes notes;
    weir_options options{};
    options.user = &notes;
    weir_query *opened = nullptr;
    assert_int_equal(notes_open(&options, &opened), WEIR_OK);
    const std::unique_ptr<weir_query, decltype(&weir_close)> query(opened, weir_close);

    std::vector<notes_ticks_row> ticks(2);
    ticks[0].note = weir_text_of(note.data(), note.size());
    ticks[1].price = 99;
    ticks[1].ts = 1;
    assert_int_equal(notes_on_result(query.get(), keep_notes), WEIR_OK);
    assert_int_equal(notes_push_ticks(query.get(), ticks.data(), ticks.size()), WEIR_OK);
    assert_int_equal(weir_finish(query.get()), WEIR_OK);
    assert_true(notes == Notes{note});
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {cmocka_unit_test(structs_pass_both_ways)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
