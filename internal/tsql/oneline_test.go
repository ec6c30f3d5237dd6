package tsql

import "testing"

func TestOneLineDropsCommentsButNotTheirLookalikes(t *testing.T) {
	const sql, want = " q.State -- it's waiting\r\n\t= /* or */ '--' AND [a--\nb]>0 -- end", "q.State = '--' AND [a-- b]>0"
	if got := OneLine(sql); got != want {
		t.Errorf("got %q", got)
	}
}
