// Our JSON must mean what protobuf's own does, for every message of the API.

#include "proto/json.h"

#include <gmock/gmock.h>

#include <array>
#include <memory>
#include <nlohmann/json.hpp>
#include <random>

#include "google/protobuf/util/json_util.h"
#include "lanewise/v1/service.pb.h"

namespace lanewise {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

void Fill(Message& message, std::mt19937& random, int depth) {
  const std::array<std::string, 5> texts = {"", "<a> \"b\" \\ {", "x\n\ty", "é\u2028",
                                            "\x1b\r\x7f"};
  const google::protobuf::Reflection& to = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
#define PUT(Type, value) \
  field->is_repeated() ? to.Add##Type(&message, field, value) : to.Set##Type(&message, field, value)
    for (int times = random() % (field->is_map() ? 2 : 3); times > 0; --times) {
      switch (field->cpp_type()) {
        case FieldDescriptor::CPPTYPE_INT32:
          PUT(Int32, random() % 1000);
          break;
        case FieldDescriptor::CPPTYPE_UINT32:
          PUT(UInt32, random());
          break;
        case FieldDescriptor::CPPTYPE_INT64:
          PUT(Int64, random());
          break;
        case FieldDescriptor::CPPTYPE_UINT64:
          PUT(UInt64, random() * random());
          break;
        case FieldDescriptor::CPPTYPE_BOOL:
          PUT(Bool, random() % 2);
          break;
        case FieldDescriptor::CPPTYPE_FLOAT:
          PUT(Float, random() / 7.0F);
          break;
        case FieldDescriptor::CPPTYPE_DOUBLE:
          PUT(Double, random() / 7.0);
          break;
        case FieldDescriptor::CPPTYPE_ENUM:
          PUT(EnumValue, random() % 6);
          break;
        case FieldDescriptor::CPPTYPE_STRING:
          PUT(String, texts[random() % texts.size()]);
          break;
        case FieldDescriptor::CPPTYPE_MESSAGE:
          if (depth == 0) break;
          Fill(*(field->is_repeated() ? to.AddMessage(&message, field)
                                      : to.MutableMessage(&message, field)),
               random, depth - 1);
      }
    }
#undef PUT
  }
}

TEST(Json, IsProtobufsMapping) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  const auto* service = v1::RunEvent::descriptor()->file()->FindServiceByName("Lanewise");
  for (int seed = 0; seed < 10 * service->method_count(); ++seed) {
    std::mt19937 random(seed);
    const auto* type = service->method(seed % service->method_count())->output_type();
    const std::unique_ptr<Message> message(
        google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
    Fill(*message, random, 5);
    std::string expected;
    ASSERT_TRUE(google::protobuf::util::MessageToJsonString(*message, &expected, options).ok());
    ASSERT_EQ(nlohmann::json::diff(nlohmann::json::parse(ToJson(*message)),
                                   nlohmann::json::parse(expected))
                  .dump(),
              "[]")
        << type->name();
  }
}

}  // namespace
}  // namespace lanewise
