package report

import (
	"bytes"
	"fmt"
	"strings"
)

var (
	azureMessage  = strings.NewReplacer("%", "%AZP25", "\r", "%0D", "\n", "%0A")
	azureProperty = strings.NewReplacer("%", "%AZP25", "]", "%5D", ";", "%3B")
)

// writeAzure writes Azure Pipelines logging commands, which know only errors and warnings.
func writeAzure(out *bytes.Buffer, r *Report, _ Style) error {
	for _, a := range r.annotations() {
		level := "warning"
		if a.fails {
			level = "error"
		}
		fmt.Fprintf(out, "##vso[task.logissue type=%s;", level)
		if a.file != "" {
			fmt.Fprintf(out, "sourcepath=%s;linenumber=%d;columnnumber=%d;", azureProperty.Replace(Plain(a.file)), a.line, a.column)
		}
		fmt.Fprintf(out, "code=%s;]%s\n", a.check, azureMessage.Replace(logCommands.Replace(a.message)))
	}
	fmt.Fprintln(out, r.verdict())
	return nil
}
