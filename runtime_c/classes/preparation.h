/* The steps of making a class record, for the loader. */
#pragma once
#include "classes.h"

Class *allocate_class(const ClassTable *table, const LayoutTable *layout);

/* Fills in a record that has its key, name, loader and package. `parents` is the superclass and
 * then the interfaces. False after throwing. */
bool prepare_class(Class *type, Class *const *parents);

/* Adds a class to the journal. Needs the metadata lock. */
void publish_class(Class *type);

/* Null if there is none, or it has been unloaded. */
Class *class_by_key(Key key, uint32_t definition);
