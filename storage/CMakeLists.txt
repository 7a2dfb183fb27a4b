lanewise_layer(storage
  SOURCES blob.cc connection.cc database.cc eviction.cc results.cc runs.cc schema.cc sources.cc
  USES lanewise_proto
  PRIVATE_USES ${SQLITECPP_ARCHIVE} third_party_sqlite third_party_zstd)
