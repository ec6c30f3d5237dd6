package tsql

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the trees in testdata/trees")

// A file in testdata/trees holds paragraphs: a line of T-SQL, then the tree of each of its statements.
func treeFiles(t testing.TB) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("testdata/trees/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no tree files: %v", err)
	}
	files := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[path] = strings.ReplaceAll(string(content), "\r\n", "\n")
	}
	return files
}

func samplesIn(file string) []string {
	var samples []string
	for paragraph := range strings.SplitSeq(file, "\n\n") {
		sample, _, _ := strings.Cut(paragraph, "\n")
		samples = append(samples, sample)
	}
	return samples
}

func allSamples(t testing.TB) []string {
	t.Helper()
	var samples []string
	for _, file := range treeFiles(t) {
		samples = append(samples, samplesIn(file)...)
	}
	return samples
}

func TestTrees(t *testing.T) {
	for path, want := range treeFiles(t) {
		var paragraphs []string
		for _, sample := range samplesIn(want) {
			paragraph := sample + "\n"
			for _, stmt := range parseClean(t, sample).Batches[0].Stmts {
				paragraph += "\t" + dump(stmt) + "\n"
			}
			paragraphs = append(paragraphs, paragraph)
		}
		got := strings.Join(paragraphs, "\n")
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}

func TestLetterCaseAndSpacingDoNotMatter(t *testing.T) {
	respace := func(space string) func(string) string {
		return func(text string) string {
			var spaced strings.Builder
			var end int32
			for token := range Tokens(text) {
				if token.Start > end {
					spaced.WriteString(space)
				}
				spaced.WriteString(token.Text(text))
				end = token.End
			}
			return spaced.String()
		}
	}
	variants := []func(string) string{
		strings.ToLower, strings.ToUpper,
		respace("\r\n"), respace("\r"), respace("\u00a0\u3000"), respace("/* a /* ' */ */"), respace(" -- \uFFFD\n"),
	}
	for _, sample := range allSamples(t) {
		want := outline(parseClean(t, sample))
		for _, variant := range variants {
			if got := outline(parseClean(t, variant(sample))); got != want {
				t.Errorf("%q: got %s, want %s", variant(sample), got, want)
			}
		}
	}
}

// Whatever is cut off, nothing is lost, and a cut inside parentheses is noticed.
func TestEveryPrefix(t *testing.T) {
	for _, sample := range allSamples(t) {
		depth := 0
		for token := range Tokens(sample) {
			switch token.Text(sample) {
			case "(":
				depth++
			case ")":
				depth--
			}
			if prefix := sample[:token.End]; len(parse(t, prefix).Unparsed) == 0 && depth > 0 {
				t.Errorf("%q was accepted", prefix)
			}
		}
	}
}

func TestSpans(t *testing.T) {
	const text = "  UPDATE t /* c */ SET a = (b + 1) ; -- d\nIF 1 = 1 PRINT 'é'; ELSE IF 2 = 2 RETURN;"
	script := parseClean(t, text)
	var got []string
	WalkList(script.Batches[0].Stmts, func(n Node) bool {
		got = append(got, n.Pos().Text(text))
		return true
	})
	for _, comment := range script.Comments {
		got = append(got, comment.Text(text))
	}
	want := []string{
		"UPDATE t /* c */ SET a = (b + 1)", "t", "a = (b + 1)", "a", "(b + 1)", "b + 1", "b", "1",
		"IF 1 = 1 PRINT 'é'; ELSE IF 2 = 2 RETURN", "1 = 1", "1", "1", "PRINT 'é'", "'é'",
		"IF 2 = 2 RETURN", "2 = 2", "2", "2", "RETURN",
		"/* c */", "-- d",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if script.Statements != 5 {
		t.Errorf("counted %d statements, want 5", script.Statements)
	}
}

func TestParseExpr(t *testing.T) {
	filter, err := ParseExpr("([Done]=(0) AND ([At] IS NULL AND a OR b))")
	if got, want := dump(Operands(filter, OpAnd)), "[(Done = Paren{X:0}), ((IsNull{X:At} AND a) OR b)]"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	for _, text := range []string{"", "a =", "a b", "(a", "a; DROP TABLE t", "'a"} {
		if e, err := ParseExpr(text); err == nil || e != nil {
			t.Errorf("ParseExpr(%q) = %v, %v; want an error", text, e, err)
		}
	}
}

func TestParseName(t *testing.T) {
	for text, want := range map[string]string{
		"t": "[t]", " dbo . [a.b]]] ": "[dbo].[a.b]]]", `"x y".t`: "[x y].[t]", "tempdb..#t": "[tempdb]..[#t]",
		"a.b.c.d": "[a].[b].[c].[d]", "Order": "[Order]", "dbo.Order": "[dbo].[Order]", "go": "[go]", "@t": "[@t]",
		"dbo.Order Details.2nd": "[dbo].[Order Details].[2nd]", "$(Db)..my-table": "[$(Db)]..[my-table]",
		"": "", "a.": "", "[a] b": "", "a; b": "", "a.b.c.d.e": "", "[a": "", "[]": "",
	} {
		name, err := ParseName(text)
		if (err != nil) != (want == "") || err == nil && name.Quoted() != want {
			t.Errorf("ParseName(%q) = %s, %v; want %q", text, name.Quoted(), err, want)
		}
	}
}
