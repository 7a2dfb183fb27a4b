lanewise_layer(report
  SOURCES analysis_text.cc explanation.cc style.cc table.cc text_report.cc
  USES lanewise_proto)
