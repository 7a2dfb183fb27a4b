// Builds the small messages that every layer adds to a result.
#pragma once

#include <string_view>

#include "lanewise/v1/report.pb.h"
#include "proto/text.h"

namespace lanewise {

inline v1::Note MakeNote(v1::Note::Kind kind, std::string_view message) {
  v1::Note note;
  note.set_kind(kind);
  note.set_message(ValidText(message));
  note.set_not_what_ships(kind == v1::Note::KIND_RETARGETED || kind == v1::Note::KIND_UNOPTIMIZED ||
                          kind == v1::Note::KIND_UNLINKED);
  return note;
}

inline v1::Error MakeError(v1::Error::Kind kind, std::string_view message) {
  v1::Error error;
  error.set_kind(kind);
  error.set_message(ValidText(message));
  return error;
}

}  // namespace lanewise
