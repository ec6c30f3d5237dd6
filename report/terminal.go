package report

import (
	"bytes"
	"strings"

	"github.com/fatih/color"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"replcheck/checks"
)

// terminal lays text out for a person. It wraps at spaces only, so a name is never cut.
type terminal struct {
	out *bytes.Buffer
	Style
}

// paint colours text that is already plain.
func (t terminal) paint(text string, attributes ...color.Attribute) string {
	if !t.Color || len(attributes) == 0 {
		return text
	}
	c := color.New(attributes...)
	c.EnableColor()
	return c.Sprint(text)
}

var severityColors = map[checks.Severity][]color.Attribute{
	checks.Critical: {color.FgRed, color.Bold},
	checks.Warning:  {color.FgYellow, color.Bold},
	checks.Note:     {color.FgCyan},
}

func (t terminal) severity(s checks.Severity) string {
	return t.paint(strings.ToUpper(s.String()), severityColors[s]...)
}

func (t terminal) line(text string) {
	t.out.WriteString(strings.TrimRight(inert(text), " "))
	t.out.WriteByte('\n')
}

// paragraph writes text after prefix, and hangs its later lines under its first.
func (t terminal) paragraph(prefix, text string, attributes ...color.Attribute) {
	indent := width(prefix)
	for _, line := range wrap(Plain(text), t.Width-indent) {
		t.line(prefix + t.paint(line, attributes...))
		prefix = spaces(indent)
	}
}

// code writes SQL unwrapped, so that it can be pasted. Wide SQL gives up its indent first.
func (t terminal) code(indent int, sql string) {
	const leastIndent = 3
	lines := codeLines(sql)
	indent = max(min(indent, t.Width-widest(lines)), leastIndent)
	for _, line := range lines {
		t.line(spaces(indent) + t.paint(line, color.FgGreen))
	}
}

func (t terminal) heading(text string) { t.paragraph("", text, color.Bold) }

// table writes plain cells in columns, or as one block a row where the columns do not fit.
func (t terminal) table(header []string, rows [][]string) error {
	fits, err := t.columns(header, rows)
	if !fits {
		t.blocks(header, rows)
	}
	return err
}

// columns writes a table if it fits the width, and otherwise nothing.
func (t terminal) columns(header []string, rows [][]string) (fits bool, err error) {
	var drawn bytes.Buffer
	table := tablewriter.NewTable(&drawn,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Symbols:  tw.NewSymbols(tw.StyleASCII),
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.Lines{ShowHeaderLine: tw.On}},
		})),
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithHeaderAlignment(tw.AlignLeft),
		tablewriter.WithPadding(tw.Padding{Right: "  ", Overwrite: true}))
	table.Header(header)
	if err := table.Bulk(rows); err != nil {
		return false, err
	}
	if err := table.Render(); err != nil {
		return false, err
	}
	lines := strings.Split(strings.TrimRight(drawn.String(), "\n"), "\n")
	if width(lines[0]) > t.Width {
		return false, nil
	}
	for _, line := range lines {
		t.line(line)
	}
	return true, nil
}

func (t terminal) blocks(header []string, rows [][]string) {
	labels := widest(header)
	for i, row := range rows {
		if i > 0 {
			t.line("")
		}
		for column, cell := range row {
			if cell != "" {
				t.paragraph(pad(header[column], labels+2), cell)
			}
		}
	}
}

func wrap(text string, limit int) []string {
	var lines []string
	start, used := 0, 0
	for at := 0; at < len(text); {
		word, _, _ := strings.Cut(text[at:], " ")
		if used > 0 && word != "" && used+width(word) > limit {
			lines = append(lines, text[start:at-1])
			start, used = at, 0
		}
		used += width(word) + 1
		at += len(word) + 1
	}
	return append(lines, text[start:])
}

// width counts terminal cells, leaving colour codes out.
func width(text string) int {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return twwidth.Width(text)
	}
	return len(text)
}

func widest(texts []string) int {
	most := 0
	for _, text := range texts {
		most = max(most, width(text))
	}
	return most
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

func pad(text string, cells int) string { return text + spaces(cells-width(text)) }
