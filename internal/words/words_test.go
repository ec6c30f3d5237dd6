package words

import (
	"testing"
	"time"
)

func TestPhrases(t *testing.T) {
	known := []string{"agent-stale", "agent-failed", "dbts-watermark"}
	for _, c := range [][2]string{
		{Duration(time.Second), "1 second"},
		{Duration(90 * time.Minute), "90 minutes"},
		{Duration(time.Hour), "1 hour"},
		{Duration(72 * time.Hour), "72 hours"},
		{Duration(14*24*time.Hour - time.Minute), "14 days"},
		{Count(999_999), "999,999"},
		{Count(60_040_000), "60 M"},
		{Count(1_250_000), "1.3 M"},
		{Plural(0, "index"), "0 indexes"},
		{Plural(2, "query"), "2 queries"},
		{Bytes(200 << 30), "200 GB"},
		{List([]string{"a", "b", "c"}), "a, b and c"},
		{List([]string{"a", "b", "c", "d", "e", "f"}), "a, b, c, d and 2 more"},
		{DidYouMean("Agent-Stael", known), "; did you mean agent-stale?"},
		{DidYouMean("dbts", known), "; did you mean dbts-watermark?"},
		{DidYouMean("colour", known), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
