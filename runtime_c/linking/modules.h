/* Readability and exports (JVMS 5.3.6). Both only ever grow. These take the metadata lock. */
#pragma once
#include "classes.h"

Package *find_package(Loader *loader, const char *name); /* null if there is none */

/* A null module stands for every unnamed module. */
void add_read(Module *reader, const Module *other);
void add_export(Package *package, const Module *user);
void export_to_everyone(Package *package);

bool module_reads(const Module *reader, const Module *other);
bool is_exported_to(const Package *package, const Module *user);
