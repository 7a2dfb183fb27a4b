#include "proto/digest.h"

// The EVP interface first loads its providers, which takes longer than hashing a typical batch.
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"

namespace lanewise {

absl::Status CheckModuleSize(size_t bytes) {
  if (bytes <= kMaxModuleBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("the module is over the limit of %d MiB: split it with llvm-split, or use "
                      "bitcode in place of text",
                      kMaxModuleBytes >> 20));
}

std::string Sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &context);
  return digest;
}

std::string ContentDigest(std::string_view content) {
  return absl::BytesToHexString(Sha256(content));
}

}  // namespace lanewise
