#include "front/front.h"
#include "front/pv/pv.h"

void uw_load_pv(uw_model *model, uw_diagnostics *diagnostics) {
    model->arithmetic = UW_CHECK_64;
    model->is_one_tree = true;
    model->most_processes = 1;

    uint32_t errors_before = diagnostics->errors;
    uw_cursor cursor = uw_cursor_new(model, diagnostics);
    uw_node *program = uw_pv_parse(&cursor);
    if (diagnostics->errors == errors_before)
        uw_pv_check_balance(&cursor, program);
    if (diagnostics->errors != errors_before)
        return;
    uw_skeleton *skeleton = uw_pv_find_places(&cursor, program);
    uw_pv_build_graphs(model, skeleton);
    model->skeleton = skeleton;
}
