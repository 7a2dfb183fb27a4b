lanewise_layer(analysis
  SOURCES function_analysis.cc sites.cc
  USES lanewise_proto third_party_llvm)
