/* CSV in messages, each of which is one row. */
#pragma once

#include "runtime/formats/messages.h"

extern const RtMessageKind rt_csv_messages;
