package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"
)

const overview = `replcheck finds what is wrong with SQL Server replication, root cause first.

  replcheck demo
  replcheck scan -S host,1433 -U user
  replcheck lint path/to/schema

Commands
%s
Exit codes
  0  passed                        2  wrong usage or configuration
  1  a finding reaches --fail-on   3  something could not be checked

replcheck COMMAND --help lists a command's flags. replcheck --version prints the version.
`

func writeOverview(out io.Writer, commands []*cli.Command) error {
	var list strings.Builder
	for _, command := range commands {
		fmt.Fprintf(&list, "  %-11s %s\n", command.Name, command.Usage)
	}
	_, err := fmt.Fprintf(out, overview, list.String())
	return err
}

// writeHelp lists flags in the order that they were declared, sqlcmd's letter first.
func writeHelp(out io.Writer, command *cli.Command) error {
	page := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(page, "replcheck %s: %s\n\n  %s\n", command.Name, command.Usage, strings.ReplaceAll(command.UsageText, "\n", "\n  "))
	group := ""
	for _, flag := range command.Flags {
		if heading := flag.(cli.CategorizableFlag).GetCategory(); heading != group {
			group = heading
			fmt.Fprintf(page, "\n%s\n", group)
		}
		spelling := "    --" + flag.Names()[0]
		if names := flag.Names(); len(names) > 1 {
			spelling = "-" + names[1] + ", --" + names[0]
		}
		usage := flag.(cli.DocGenerationFlag).GetUsage()
		if quoted := strings.Split(usage, "`"); len(quoted) == 3 {
			spelling += " " + quoted[1]
		}
		fmt.Fprintf(page, "  %s\t%s\n", spelling, strings.ReplaceAll(usage, "`", ""))
	}
	return page.Flush()
}
