"""Prints each kernel's occupancy, through the generated stubs. docs/api.md says how to make them.

    occupancy.py HOST:PORT FILE...
"""

import sys
from pathlib import Path

import grpc
from lanewise.v1 import service_pb2, service_pb2_grpc


def main(address: str, *files: str) -> None:
    modules = [service_pb2.Module(name=file, content=Path(file).read_bytes()) for file in files]
    request = service_pb2.AnalyzeRequest(batch=service_pb2.Batch(modules=modules),
                                         view=service_pb2.VIEW_SUMMARY)
    with grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)]) as channel:
        for event in service_pb2_grpc.LanewiseStub(channel).Analyze(request):
            module = event.finished.module
            if module.HasField("error"):
                print(f"{module.name}: {module.error.message}", file=sys.stderr)
            for function in module.functions:
                if function.metrics.HasField("occupancy"):
                    print(f"{function.demangled_name}: occupancy {function.metrics.occupancy}")


if __name__ == "__main__":
    main(*sys.argv[1:])
