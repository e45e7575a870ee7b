#include "base/csv.h"

#include <gmock/gmock.h>

#include "tests/support/scratch.h"

namespace npusim {
namespace {

using ::testing::HasSubstr;

CsvTable table_of(std::string_view text) { return CsvTable::parse(text, "t.csv", {{"name"}, {"time_us", "duration"}}); }

std::optional<double> time_of(const CsvTable& table, std::size_t row) {
  return table.real(row, table.column({"time_us"}), 0, 1e6);
}

std::string error_of(std::string_view text) {
  return testing::input_error_of([&] { time_of(table_of(text), 0); });
}

TEST(Csv, ReadsATableHoweverItWasSaved) {
  for (const char* text : {
           "name,time_us\n\"a,b\",1.5\nc,2\n",
           "\xEF\xBB\xBF\"Name\",\"Time (us)\"\r\n\"a,b\",1.5\r\nc,2",
           "name,time_us\r\"a,b\",1.5\rc,2\r",
           "My 5\" table\n\nsep=;\nNAME ;TIME_US;\n\na,b; 1,5;\n;;\n  \nc;2;\n",
           "time_us\tother\tname\n1.5e0\t\ta,b\n2\tx\tc\n",
       }) {
    const CsvTable table = table_of(text);
    ASSERT_EQ(table.row_count(), 2) << text;
    EXPECT_EQ(table.text(0, table.column({"name"})), "a,b");
    EXPECT_EQ(time_of(table, 0), 1.5);
    EXPECT_EQ(time_of(table, 1), 2);
  }
}

TEST(Csv, RowsKnowTheLineWhereTheyBegin) {
  const CsvTable table = table_of("title\nname,time_us\n\n\"a\n\nb\",1\r\nc,2\n");
  EXPECT_EQ(table.place(0), "t.csv:4");
  EXPECT_EQ(table.place(1), "t.csv:7");
}

TEST(Csv, AbsentCellsAndColumnsAreEmpty) {
  const CsvTable table = table_of("name,time_us\na\nb,N/A\n");
  EXPECT_EQ(time_of(table, 0), std::nullopt);
  EXPECT_EQ(time_of(table, 1), std::nullopt);
  EXPECT_EQ(table.text(0, table.column({"other"})), "");
}

TEST(Csv, ACommaThatMayGroupThousandsIsNotGuessedAt) {
  EXPECT_THAT(error_of("name;time_us\na;1,234\n"), HasSubstr("t.csv:2: 'time_us' is '1,234'"));
  EXPECT_EQ(time_of(table_of("name;time_us\na;1,234\nb;0,5\n"), 0), 1.234);
  EXPECT_THAT(error_of("name;time_us\na;1.234\nb;0,5\n"), HasSubstr("no thousands separators"));
}

TEST(Csv, EachColumnMayHaveItsOwnDecimalMark) {
  EXPECT_EQ(time_of(table_of("name;time_us;other\na;496,85;982.72\n"), 0), 496.85);
  EXPECT_THAT(error_of("name;time_us;x;y\na;1,234;0,5;0.5\n"), HasSubstr("'time_us' is '1,234'"));
}

TEST(Csv, MessagesNameTheCause) {
  EXPECT_THAT(error_of(" \n"), HasSubstr("empty"));
  EXPECT_EQ(error_of("title\nname,time\n"), "t.csv:2: the header has no column 'time_us' or 'duration'");
  EXPECT_THAT(error_of("name,time_us\na,b,1\n"), HasSubstr("t.csv:2: 3 cells under a header of 2"));
  EXPECT_THAT(error_of("name,time_us\n\"a,1\nb,2\n"), HasSubstr("t.csv:2: a quote is not closed"));
  EXPECT_THAT(error_of("name,time_us,Time us\na,1,2\n"), HasSubstr("twice"));
  EXPECT_THAT(error_of("name,time_us\na,-1\n"), HasSubstr("from 0 to"));
  EXPECT_THAT(error_of({"\xFF\xFEn\0a\0", 6}), HasSubstr("UTF-8"));
  EXPECT_THAT(error_of("name,time_us\n" + std::string(max_csv_columns + 1, ',')), HasSubstr("4096 columns"));
}

}  // namespace
}  // namespace npusim
