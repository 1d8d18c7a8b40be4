/* module.h: finding the parts of unweave that are loaded only when they are needed. */
#ifndef UW_MODULE_H
#define UW_MODULE_H

/* As dlopen, for a module that was built or installed with this program or library. */
void *uw_open_module(const char *name, int mode);

#endif
