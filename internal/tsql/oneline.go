package tsql

import "strings"

// OneLine respells SQL without its comments and line breaks. A line comment would swallow the rest.
func OneLine(sql string) string {
	var line strings.Builder
	var end int32
	for token := range Tokens(sql) {
		if token.Kind == TokenComment {
			continue
		}
		if token.Start > end {
			line.WriteByte(' ')
		}
		line.WriteString(token.Text(sql))
		end = token.End
	}
	return strings.Join(strings.Fields(line.String()), " ")
}
