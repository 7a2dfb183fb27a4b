// The tables, and the numbered migrations that make them.
#pragma once

#include "storage/connection.h"

namespace lanewise::storage {

// Whether the database needs no migration. Fails for one that this program must not write to.
bool CheckSchema(Connection& db);

void Migrate(Connection& db);

}  // namespace lanewise::storage
