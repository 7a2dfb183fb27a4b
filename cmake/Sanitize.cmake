# Instruments every target that is added after it.

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -DNDEBUG -D_GLIBCXX_ASSERTIONS")
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -fsanitize=fuzzer-no-link)
add_link_options(${sanitizers})

# LLVM's and Protobuf's allocators poison memory in their headers, and only libraries that were
# built likewise would unpoison it. An engine gets no environment, so the option is linked in.
set(options ${PROJECT_BINARY_DIR}/sanitizer_options.c)
file(CONFIGURE OUTPUT ${options} CONTENT
  [[const char* __asan_default_options(void) { return "allow_user_poisoning=0"; }]])
add_library(sanitizer_options OBJECT ${options})
link_libraries(sanitizer_options)
