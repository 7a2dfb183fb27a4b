#include "storage/blob.h"

#include <zstd.h>

#include <memory>
#include <stdexcept>

namespace lanewise::storage {

Blob Blob::Compress(std::string_view plain) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string bytes(ZSTD_compressBound(plain.size()), '\0');
  const size_t size =
      ZSTD_compress2(context.get(), bytes.data(), bytes.size(), plain.data(), plain.size());
  if (ZSTD_isError(size))
    throw std::bad_alloc();  // With room for the worst case, nothing else fails.
  return {bytes.substr(0, size)};
}

std::string Decompress(std::string_view compressed) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  const uint64_t size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (size <= INT32_MAX) {
    std::string plain(size, '\0');
    if (ZSTD_decompressDCtx(context.get(), plain.data(), size, compressed.data(),
                            compressed.size()) == size) {
      return plain;
    }
  }
  throw std::runtime_error("a compressed value is damaged");
}

}  // namespace lanewise::storage
