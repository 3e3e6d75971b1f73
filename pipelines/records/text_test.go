package records_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/simjoin/pipelines/records"
)

type options = records.Options

func column(names ...string) options { return options{Columns: names} }

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
	must(t, err)
	return encoded
}

type fileCase struct {
	about, name, content string
	options              options
	want                 string
}

// runCases reads each file whole and in splits and chunks of a few bytes.
func runCases(t *testing.T, cases []fileCase) {
	for _, test := range cases {
		t.Run(test.about, func(t *testing.T) {
			files{test.name: test.content}.enter(t)
			for _, test.options.SplitBytes = range []int64{0, int64(3 + len(test.content)/20)} {
				got, err := read(t, test.options, test.name)
				expect(t, got, err, test.want)
			}
		})
	}
}

func TestLines(t *testing.T) {
	runCases(t, []fileCase{
		{"any line ends", "a.txt", "a\nb\r\nc\rd", options{}, "1:a 2:b 3:c 4:d"},
		{"padding and empty lines", "a.txt", "\uFEFF a \n\n\u00a0b\t\n \n", options{}, "1:a 2: 3:b 4:"},
		{"untrimmed", "a.txt", " a \r\n", options{Untrimmed: true}, "1: a "},
		{"empty", "a.txt", "", options{}, ""},
		{"empty and compressed", "a.txt.gz", "", options{}, ""},
		{"unknown extension", "a.dat.zst", "1 2\n3 4\n", options{}, "1:1 2 2:3 4"},
		{"UTF-16", "a.txt", utf16(t, unicode.BigEndian, "\uFEFFrío\r\nb"), options{Encoding: "latin1"}, "1:río 2:b"},
		{"UTF-16 unmarked", "a.txt", utf16(t, unicode.LittleEndian, "abc\n"), options{}, "error: give --encoding utf-16le"},
		{"Latin-1", "a.txt", "a\nb\nc\nr\xedo\n", options{FlagPrefix: "against_"}, "error: a.txt:4: byte 0xED is not UTF-8: name the file's encoding, as in --against_encoding"},
		{"Latin-1 named", "a.txt", "r\xedo\n", options{Encoding: "Windows-1252"}, "1:río"},
		{"Latin-1 skipped", "a.txt", "a\nr\xedo\n", options{SkipBad: true}, "1:a 2!0"},
		{"unknown encoding", "a.txt", "a", options{Encoding: "klingon"}, `error: --encoding "klingon" is not known`},
		{"unknown format", "a.txt", "a", options{Format: "xml"}, `error: --format "xml" is not one of`},
		{"at the limit", "a.txt", "a\r\n12345678\r\nb", options{MaxRecordBytes: 8}, "1:a 2:12345678 3:b"},
		{"over the limit", "a.txt", "a\nb\n123456789\nb\n", options{MaxRecordBytes: 8}, "error: a.txt:3: the record is longer than 8 bytes: raise --max_record_bytes"},
		{"shown", "a.txt", "a\n", options{Extra: []string{"text"}}, "1:a|a"},
		{"no such column", "a.txt", "a\nb\n", column("name"), `error: no column "name": give --format`},
		{"columns inherited", "a.txt", "a\nb\n", options{Columns: []string{"name"}, FlagPrefix: "against_"}, "1:a 2:b"},
		{"a table after all", "a.txt", "id\tname\n7\ta\n", column("name"), "1:7=a"},
		{"JSON Lines after all", "part-0", `{"text":"a"}`, options{}, "1:a"},
		{"workbook", "a.XLSX", "x", options{}, "error: a.XLSX is a workbook (.xlsx): save the sheet as CSV"},
		{"renamed workbook", "a.csv", "PK\x03\x04rest", options{}, "error: is a workbook or an archive"},
		{"archive", "a.tar.gz", "x", options{}, "error: is an archive"},
		{"renamed gzip", "a.txt", string(pack(t, ".gz", "a\n")), options{}, "error: whose name ends in .gz, or unpack it with gzip -dc"},
	})
}

func TestCSV(t *testing.T) {
	const clean = "1:007=Elm Street 2:7=Oak"
	long := strings.Repeat("x", 200_000)
	runCases(t, []fileCase{
		{"clean", "a.csv", "id,name\n007,Elm Street\n7,Oak\n", options{}, clean},
		{"semicolons", "a.CSV", "ID;Name\r007;Elm Street\r7;Oak", options{}, clean},
		{"bars and padding", "a.csv.gz", " id | name \n007| \"Elm Street\" \n 7 |Oak \n", options{}, clean},
		{"Excel's Unicode text", "a.tsv", utf16(t, unicode.LittleEndian, "\uFEFFid\tname\r\n007\tElm Street\r\n7\tOak\r\n"), options{}, clean},
		{"empty rows", "a.csv", "\nid,name\n\n007,Elm Street\n,\n  \n\"\",\"\"\n7,Oak\n\n", options{}, clean},
		{"trailing delimiters", "a.csv", "id,name,\n007,Elm Street,\n7,Oak,,\n", options{}, clean},
		{"sep line", "a.csv", "sep=:\nid:name\n007:Elm Street\n7:Oak\n", options{}, clean},
		{"title", "a.csv", "Streets, by name\n\nid;name\n007;Elm Street\n7;Oak\n", options{}, clean},
		{"metadata", "a.csv", "Made,today\nBy,us\n,\nid,name\n007,Elm Street\n7,Oak\n", options{}, clean},
		{"title without a known name", "a.csv", "Report,\ncode,name\nx,Elm\ny,Oak\n", column("2"), "1:Elm 2:Oak"},
		{"title of one column", "a.csv", "Report\n\nname\nElm\n", options{}, "1:Elm"},
		{"two header rows", "a.csv", "Who,,Size\nname,city,n\nElm,Rome,1\n", column("name"), "1:Elm"},
		{"id among the data", "a.csv", "word,lang\nhello,en\nhalo,id\n", column("1"), "1:hello 2:halo"},
		{"text among the data", "a.csv", "word\napple\n\ntext\n", options{}, "1:apple 2:text"},
		{"commas in semicolon values", "a.csv", "id;name, given\n1;Elm, Al\n", options{}, "1:1=Elm, Al"},
		{"a comma in the only name", "a.csv", "name, given\nElm, Al\n", column("name, given"), "1:Elm, Al"},
		{"commas in one TSV column", "a.tsv", "who\nElm, Al\nOak, Bo\n", options{}, "1:Elm, Al 2:Oak, Bo"},
		{"two delimiters fit", "a.csv", "a,b;c\nd,e;f\n", column("1"), "error: give --delimiter"},
		{"delimiter given", "a.csv", "a,b;c\nd,e;f\n", options{Columns: []string{"1"}, Delimiter: "semicolon"}, "1:d,e"},
		{"bad delimiter", "a.csv", "a", options{Delimiter: "::"}, "error: --delimiter must be one ASCII character"},
		{"mark, quotes, CRLF and long cells", "a.csv", "\uFEFF\"id\",\"text\"\r\n1,\"a\r\n\"\"b\"\"\"\r\n2,\"" + long + "\"\r\n", options{}, "1:1=a\r\n\"b\" 2:2=" + long},
		{"empty value", "a.csv", "name\nmauve\n\"\"\n", options{}, "1:mauve 2:"},
		{"header only", "a.csv", "id,name\n", options{}, ""},
		{"only empty rows", "a.csv", ",,\n,,\n", options{}, ""},

		{"unclosed quote", "a.csv", "id,name\n1,\"a\nb\"\n2,\"Elm\n3,Oak\n4,\"Ash\"\n", options{}, "error: a.csv:4: a quote opens a cell and never closes"},
		{"unclosed quote skipped", "a.csv", "id,name\n\n1,a\n2,\"Elm\n", options{SkipBad: true}, "1:1=a 2!4"},
		{"unclosed quote in a long file", "a.csv", "id,name\n1,\"a\n" + strings.Repeat("2,b\n", 1e5), options{MaxRecordBytes: 1000}, "error: a.csv:2: the record is longer than 1000 bytes: look for a quote that never closes"},
		{"unclosed quote in the header", "a.csv", "id,\"name\n1,a\n", options{}, "error: a.csv:1: a quote opens a cell"},
		{"long row", "a.csv", "id,name\n1,a\n2,Elm, Al\n", options{}, "error: a.csv:3: the row has 3 cells and the table has 2 columns"},
		{"every row long", "a.csv", "code,name\nx,Elm, Al\ny,Oak, Bo\n", column("2"), "error: a.csv:2: the row has 3 cells"},
		{"short row", "a.csv", "id,name\n1,a\n2\n", options{}, "1:1=a 2:2="},
		{"bad byte within a cell", "a.csv", "id,name\n1,\"a\n\xff\"\n", options{}, "error: a.csv:3: byte 0xFF"},

		{"hashes without a header", "a.csv", "ffaa00112233aabb\n00aa00112233aabb\n", options{}, "error: a.csv:1: the first row looks like data (\"ffaa00112233aabb\"): give --no_header"},
		{"rows without a header", "a.csv", "1,Elm\n2,Oak\n", column("2"), "error: give --no_header"},
		{"no header", "a.csv", "1,Elm\n2,Oak\n", options{NoHeader: true, IDColumn: "1"}, "1:1=Elm 2:2=Oak"},
		{"years in a header", "a.csv", "country,2019\nPeru,5\n", column("country"), "1:Peru"},

		{"text by default", "a.csv", "url,Text\nu,a\n", options{}, "1:a"},
		{"a data frame's index", "a.csv", ",name\n0,a\n", options{}, "1:a"},
		{"no default", "a.csv", "id,a,b\n1,x,y\n", options{}, `error: give --column to choose among its columns: "id", "a", "b"`},
		{"joined", "a.csv", "a,b,c\nx,,z\n", column("C", "b", "1"), "1:z x"},
		{"extra", "a.csv", "id,text,n\n1,a, 10\n", options{Extra: []string{"n", "id"}}, "1:1=a|10|1"},
		{"optional extra", "a.csv", "text\na\n", options{Extra: []string{"n"}, OptionalExtra: true}, "1:a|"},
		{"no such column", "a.csv", "id,a\n1,x\n", column("b"), `error: a.csv has no column "b": its columns are "id", "a"`},
		{"a name twice", "a.csv", "a,a\nx,y\n", column("a"), "error: columns 1 and 2 are both called"},
		{"all columns", "a.csv", "1,b\n2,\xed\n3,x\n", options{AllColumns: true}, "1:|2|bin(\xed) 2:|3|x"},
	})
}

func TestJSON(t *testing.T) {
	const clean = "1:1=río 2:2=b"
	many := strings.Repeat(`{"text":""}`+"\n", 4000)
	runCases(t, []fileCase{
		{"lines", "a.jsonl", "\uFEFF" + `{"id":1,"text":"r\u00edo"}` + "\r\n" + `{ "TEXT" : " b ", "x":[{"text":"}"}], "Id":2 }`, options{}, clean},
		{"lines named .json", "a.json.gz", `{"id":1,"text":"río"}` + "\n" + `{"id":2,"text":"b"}` + "\n", options{}, clean},
		{"array", "a.json", "[\n {\"id\":1,\n\"text\":\"río\"},\n {\"id\":2,\"text\":\"b\"}\n]\n", options{}, clean},
		{"array named .jsonl", "a.jsonl", `[{"id":1,"text":"río"},{"id":2,"text":"b"}]`, options{}, clean},
		{"indented objects", "a.jsonl", "{\n\"id\":1,\"text\":\"río\"\n}\n{\n\"id\":2,\"text\":\"b\"\n}\n", options{}, clean},
		{"empty array", "a.json", "[ ]", options{}, ""},
		{"blank lines keep their numbers", "a.jsonl", "\n{\"a\":\"x\"}\n \n{\"a\":\"y\"}\n", options{}, "2:x 4:y"},
		{"ids as written", "a.jsonl", `{"id":9007199254740992,"text":"a"}` + "\n" + `{"id":9007199254740993,"text":"a"}` + "\n" + `{"id":"007","text":"a"}`, options{},
			"1:9007199254740992=a 2:9007199254740993=a 3:007=a"},
		{"missing values", "a.json", `[{"text":null},{},null,{"text":NaN},{"text":" "}]`, options{}, "1: 2: 3: 4: 5:"},
		{"kinds", "a.json", `[{"v":-1.50},{"v":"s"},{"v":[1, "a"]},{"v":{"x":NaN}},{"v":true}]`, options{}, `1:num(-1.50) 2:s 3:list([1, "a"]) 4:map({"x":NaN}) 5:true`},
		{"bare values", "a.json", `["a", 12345]`, options{}, "1:a 2:num(12345)"},
		{"lines of lists", "a.json", "[1,2]\n[3]\n", options{}, "1:list([1,2]) 2:list([3])"},
		{"whole records", "a.jsonl", `{"x":1,"y":3}`, column("."), `1:map({"x":1,"y":3})`},
		{"nested keys", "a.json", `[{"text":"a","meta":{"date":2020}},{"text":"b","meta.date":2024},{"text":"c","meta":1}]`, options{Extra: []string{"meta.date"}}, "1:a|num(2020) 2:b|num(2024) 3:c|"},
		{"keys that differ in case", "a.json", `[{"a":"x","A":"y"},{"a":"z"}]`, column("A"), "1:y 2:"},
		{"a long first record", "a.jsonl", `{"x":"` + strings.Repeat("y", 1e5) + `","text":"a"}`, options{}, "1:a"},

		{"no such key", "a.jsonl", many, column("body"), `error: a.jsonl has no column "body": its columns are "text"`},
		{"only ids", "a.jsonl", `{"id":1}`, options{}, `error: no column "text"`},
		{"wrapped", "a.json", `{"data": [{"text":"a"},{"text":"b"}]}`, options{}, `error: holds its records under "data"`},
		{"bad line", "a.jsonl", "{\"a\":1}\n\n{\"a\":2} x\n", options{}, "error: a.jsonl:3: invalid JSON: found 'x' where the end of the line should be"},
		{"bad first line", "a.jsonl", "{\"a\":\n{\"a\":1}\n{\"a\":2}\n", options{}, "error: a.jsonl:1: the JSON ends in the middle of a value"},
		{"bad escape", "a.jsonl", `{"a":"\q"}`, options{}, "error: is not an escape"},
		{"not an object", "a.jsonl", "{\"a\":\"x\"}\n5\n", options{SkipBad: true}, "1:x 2!0"},
		{"truncated array", "a.json", "[{\"a\":1},\n{\"a\":2}", options{SkipBad: true}, "error: a.json:2: the JSON ends in the middle"},
		{"text after the array", "a.json", "[{\"a\":1}]\n[{\"a\":2}]", options{}, "error: a.json:2: invalid JSON: found '['"},
	})

	t.Run("a key that comes late", func(t *testing.T) {
		files{"a.jsonl": many + `{"body":"x"}`}.enter(t)
		got, err := read(t, column("body"), "a.jsonl")
		must(t, err)
		expect(t, got[3999:], nil, "4000: 4001:x")
	})
	t.Run("a file whose records all lack the text", func(t *testing.T) {
		files{"a.jsonl": `{"id":1,"lang":"en"}`, "b.jsonl": `{"id":2,"text":"b","lang":"en"}`}.enter(t)
		got, err := read(t, options{}, ".")
		expect(t, got, err, "1:1= 1:2=b")
	})
}

func TestMembersAreJoinedAndOtherBytesRefused(t *testing.T) {
	for name, codec := range map[string]string{"a.txt.gz": "gzip", "a.txt.zst": "zstd"} {
		member := string(pack(t, name, "a\nb"))
		flipped := []byte(member)
		flipped[len(flipped)-5] ^= 1
		for stored, want := range map[string]string{
			member + member:               "1:a 2:ba 3:b",
			member + "some trailing text": "error: " + name + ": the file is not " + codec + " data, or other bytes follow",
			"never compressed\n":          "error: " + name + ": the file is not " + codec + " data",
			string(flipped):               "error: " + name + ": the " + codec + " data is damaged",
		} {
			files{}.enter(t)
			must(t, os.WriteFile(name, []byte(stored), 0o600))
			got, err := read(t, options{SkipBad: true}, name)
			expect(t, got, err, want)
		}
	}
}

func TestTruncatedArchiveIsAnErrorEvenWhenSkipping(t *testing.T) {
	for _, name := range []string{"a.txt.gz", "a.txt.zst"} {
		for _, lines := range []int{10, 200_000} {
			files{}.enter(t)
			packed := pack(t, name, strings.Repeat("a line\n", lines))
			must(t, os.WriteFile(name, packed[:len(packed)-5], 0o600))
			got, err := read(t, options{SkipBad: true}, name)
			expect(t, got, err, "error: "+name+": the file is cut short")
		}
	}
}
