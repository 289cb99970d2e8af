/* Settles a statement's settings as a run starts, from those that were compiled and the flags. */
#pragma once

#include "runtime/job/config.h"
#include "runtime/job/job.h"
#include "runtime/job/settings.h"

/* Gives the statement a new list, with every variable read. False after printing why not. */
bool rt_settle_settings(RtArena *arena, RtStatement *statement, const RtConfig *config,
                        const RtJobFlags *flags);

/* Of a statement whose list is settled. */
RtJobSettings rt_settings_of(const RtStatement *statement);
