#include "model/properties.h"

#include <string.h>

static const uw_property unstated[] = {{.kind = UW_PROPERTY_ACCEPT, .name = "accept"},
                                       {.kind = UW_PROPERTY_PROGRESS, .name = "progress"}};

const char *uw_model_property(const uw_model *model, size_t index) {
    return index < model->properties.count ? model->properties.items[index].name : NULL;
}

const uw_property *uw_find_property(const uw_model *model, const char *name) {
    UW_EACH (property, model->properties)
        if (strcmp(property->name, name) == 0)
            return property;
    for (size_t i = 0; i < UW_COUNT(unstated); i++)
        if (strcmp(unstated[i].name, name) == 0)
            return &unstated[i];
    return NULL;
}
