lanewise_layer(queue
  SOURCES local_queue.cc
  USES lanewise_proto)
