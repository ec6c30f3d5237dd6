package report

import (
	"bytes"
	"fmt"
	"strings"

	"replcheck/checks"
)

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// writeGitHub writes GitHub Actions workflow commands.
func writeGitHub(out *bytes.Buffer, r *Report, _ Style) error {
	for _, a := range r.annotations() {
		level := "warning"
		if a.fails {
			level = "error"
		} else if a.severity == checks.Note {
			level = "notice"
		}
		fmt.Fprintf(out, "::%s ", level)
		if a.file != "" {
			fmt.Fprintf(out, "file=%s,line=%d,col=%d,", githubProperty.Replace(Plain(a.file)), a.line, a.column)
		}
		fmt.Fprintf(out, "title=%s::%s\n", a.check, githubMessage.Replace(a.message))
	}
	fmt.Fprintln(out, r.verdict())
	return nil
}
