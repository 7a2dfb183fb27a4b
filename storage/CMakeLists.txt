lanewise_layer(storage
  SOURCES blob.cc catalog.cc connection.cc database.cc eviction.cc maintenance.cc
          query.cc regressions.cc results.cc runs.cc schema.cc sources.cc
          tokens.cc
  USES lanewise_proto
  PRIVATE_USES ${SQLITECPP_ARCHIVE} third_party_re2 third_party_sqlite third_party_zstd)
lanewise_precompile(storage <lanewise/v1/engine.pb.h>)
