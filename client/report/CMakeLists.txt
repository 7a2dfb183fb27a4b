lanewise_layer(report
  SOURCES analysis_text.cc comparison_text.cc comparison_words.cc csv.cc explanation.cc
          history_text.cc junit.cc markdown.cc sarif.cc style.cc table.cc text_report.cc
  USES lanewise_proto)
lanewise_precompile(report)
