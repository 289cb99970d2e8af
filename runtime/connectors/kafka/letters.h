/* Records that are set aside in a file, a JSON object a line: bad ones, and those of late rows. */
#pragma once

#include "runtime/connectors/kafka/inbox.h"
#include "runtime/connectors/late_file.h"

/* `problem` may be NULL. */
bool rt_add_letter(RtLateFile *file, const RtInbox *inbox, const RtMail *mail, size_t index,
                   const char *problem);
