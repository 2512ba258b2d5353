#include "server/upload/multipart.h"

#include <random>

#include <gtest/gtest.h>

#include "tests/support/decoding.h"

namespace weighbridge {
namespace {

// Writes what it is told as <name|filename>content</>.
struct Transcript final : MultipartParser::Sink {
  void begin_part(const std::string& name, const std::optional<std::string>& filename) override {
    text += "<" + name + (filename ? "|" + *filename : "") + ">";
  }
  void content(std::string_view bytes) override { text += bytes; }
  void end_part() override { text += "</>"; }

  std::string text;
};

std::string parse(std::string_view body, std::size_t run_bytes = std::string::npos) {
  Transcript transcript;
  MultipartParser parser("bound", transcript);
  for (; !body.empty(); body.remove_prefix(std::min(run_bytes, body.size()))) {
    parser.push(std::string(body.substr(0, run_bytes)));
  }
  parser.finish();
  return transcript.text;
}

std::string one_part(std::string_view parameters, std::string_view content) {
  return fmt::format("--bound\r\nContent-Disposition: form-data; {}\r\n\r\n{}\r\n--bound--", parameters, content);
}

TEST(Multipart, ReadsTheSameInRunsOfEveryLength) {
  const std::string body =
      "preamble\r\n--bound \t\r\ncontent-disposition: form-data; name=policy\r\n\r\n{}"
      "\r\n--bound\r\nContent-Type: x\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a/b\"\r\n\r\n"
      "\r\r\n--boun\r\n--bounD--bound\r\n"
      "\r\n--bound\r\nContent-Disposition: form-data; name=\"empty\"\r\n\r\n"
      "\r\n--bound--\r\nepilogue";
  for (std::size_t run = 1; run <= body.size(); ++run) {
    EXPECT_EQ(parse(body, run), "<policy>{}</><f|a/b>\r\r\n--boun\r\n--bounD--bound\r\n</><empty></>") << run;
  }
}

TEST(Multipart, KeepsContentThatNearlyHoldsTheBoundary) {
  std::mt19937 random(1);
  const std::string delimiter = "\r\n--bound";
  for (int round = 0; round < 2000; ++round) {
    std::string content;
    for (int piece = 0; piece < 8; ++piece) content += delimiter.substr(0, random() % delimiter.size());
    EXPECT_EQ(parse(one_part("name=a", content), 1 + random() % 40), "<a>" + content + "</>");
  }
}

TEST(Multipart, UnquotesNames) {
  EXPECT_EQ(parse(one_part(R"(filename="a;name=b %22c\"d\e"; NAME = "f")", "")), R"(<f|a;name=b "c"d\e></>)");
}

TEST(Multipart, RefusesEveryPrefixAndSaysWhatIsWrong) {
  const std::string whole = one_part("name=a", "content");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(testing::error_of([&] { parse(whole.substr(0, size)); }).failure(), Failure::BadRequest) << size;
  }
  const std::pair<std::string, std::string> cases[] = {
      {"--bound\r\n\r\n", "no Content-Disposition"},
      {one_part("name=\"a", ""), "no closing quote"},
      {one_part("name=" + std::string(20'000, 'a'), ""), "over 16 KiB"},
      {one_part("name=a", "\r\n--boundless\r\n\r\n"), "inside a part"},
  };
  for (const auto& bad : cases) {
    const std::string message = testing::error_of([&] { parse(bad.first); }).what();
    EXPECT_NE(message.find(bad.second), std::string::npos) << message;
  }
}

TEST(Multipart, FindsTheBoundary) {
  EXPECT_EQ(multipart_boundary("Multipart/Form-Data; charset=utf-8; Boundary=\"a; b\""), "a; b");
  EXPECT_EQ(multipart_boundary("application/json; boundary=a"), std::nullopt);
  EXPECT_THROW(multipart_boundary("multipart/form-data; boundary="), Error);
}

}  // namespace
}  // namespace weighbridge
