// How an engine process is connected to the one that starts it.
//
//   lanewise-engine MAX_MIB
#pragma once

#include <atomic>
#include <cstdint>

namespace lanewise {

// An engine's file has an ELF note of this name, which tells it from other programs.
inline constexpr char kEngineNoteName[] = "Lanewise";

// A socket for the messages of engine.proto. It is not standard output, to which input can write.
inline constexpr int kEngineSocketFd = 3;
// A file in memory that holds an `EngineProgress`.
inline constexpr int kEngineProgressFd = 4;

// What is left to read when an engine has died without a word.
struct EngineProgress {
  // One more than the index of the function that it was working on, or 0.
  std::atomic<uint32_t> function;
};

// The exit status of an engine that has reached its memory limit, when it can no longer send.
inline constexpr int kEngineOutOfMemory = 86;
// That of one whose earlier tasks would change the result of this one, which it has not begun.
inline constexpr int kEngineUnsuited = 87;

}  // namespace lanewise
