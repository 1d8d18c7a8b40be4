#include "machine/fault.h"

#include <inttypes.h>

uw_verdict uw_fault_verdict(uw_fault_kind kind) {
    if (kind == UW_FAULT_ASSERTION)
        return UW_ASSERTION;
    if (kind == UW_FAULT_UNMATCHED_EVENT || kind == UW_FAULT_AMBIGUOUS_EVENT ||
        kind == UW_FAULT_FORBIDDEN_EVENTS)
        return UW_CLAIM;
    return uw_fault_is_error(kind) ? UW_RUNTIME : UW_INCOMPLETE;
}

uw_limit uw_fault_limit(uw_fault_kind kind) {
    return kind == UW_FAULT_STATE_SIZE    ? UW_LIMIT_STATE_SIZE
           : kind == UW_FAULT_INTERRUPTED ? UW_LIMIT_CANCELLED
                                          : UW_LIMIT_MEMORY;
}

static const char *index_message(uw_arena *arena, const uw_expr *element, int64_t index) {
    const uw_expr *array = element->left;
    return uw_format(arena, "index %" PRId64 " is outside '%s', whose indexes are 0 to %" PRIu32, index,
                     array->variable->name, array->type->length - 1);
}

const char *uw_fault_message(uw_arena *arena, const uw_model *model, const uw_fault *fault) {
    switch (fault->kind) {
    case UW_FAULT_ASSERTION: return "assertion failed";
    case UW_FAULT_UNMATCHED_EVENT: return "the trace does not allow this message here";
    case UW_FAULT_AMBIGUOUS_EVENT:
        return uw_format(arena, "this message matches two options of the %s, which must be deterministic",
                         model->monitor->name);
    case UW_FAULT_FORBIDDEN_EVENTS: return "this message completes the sequence that the notrace forbids";
    case UW_FAULT_INDEX: return index_message(arena, fault->site->expr, fault->value);
    case UW_FAULT_DIVISION: return "division by zero";
    case UW_FAULT_OVERFLOW: return "the result does not fit in 64 bits";
    case UW_FAULT_EMPTY_CHOICE: return "there is no value to choose: the range is empty";
    case UW_FAULT_FREE_LOCK: return "this lock is not held";
    case UW_FAULT_NO_CHANNEL:
        return fault->value ? "this channel no longer exists: its process has ended"
                            : "this channel variable has not been given a channel";
    case UW_FAULT_FIELD_COUNT:
        return uw_format(arena, "wrong number of fields: this channel's messages have %" PRId64,
                         fault->value);
    case UW_FAULT_POLLED_RENDEZVOUS: return "a rendezvous channel holds no message to look at";
    case UW_FAULT_INNER_RENDEZVOUS: return "a rendezvous cannot be sent from inside a d_step";
    case UW_FAULT_INNER_BLOCK: return "a d_step blocks after its first statement";
    case UW_FAULT_INNER_LOOP: return "a d_step loops for ever";
    case UW_FAULT_SEVERAL_OPTIONS: return "a D_proctype has more than one executable option";
    case UW_FAULT_TOO_MANY_PROCESSES:
        return uw_format(arena, "too many processes: the most is %" PRIu32, model->most_processes);
    case UW_FAULT_TOO_MANY_CHANNELS:
        return uw_format(arena, "too many channels: the most is %" PRIu32, model->most_channels);
    case UW_FAULT_TOO_MANY_CALLS:
        return uw_format(arena, "calls are nested more than %" PRIu32 " deep", model->most_calls);
    case UW_FAULT_FORK_IN_ATOMIC: return "threads cannot be started inside 'atomic'";
    case UW_FAULT_PRIORITY:
        return uw_format(arena, "a priority must be from 1 to 255, not %" PRId64, fault->value);
    case UW_FAULT_CIRCULAR_ENABLED: return "the value of 'enabled' depends on itself";
    default: return NULL;
    }
}
