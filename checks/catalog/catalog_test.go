package catalog_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"replcheck/checks"
	"replcheck/checks/catalog"
	"replcheck/internal/tsql"
)

func TestEveryCheckHasItsPage(t *testing.T) {
	name := regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)+$`)
	seen := map[string]bool{}
	for _, check := range catalog.All() {
		if !name.MatchString(check.ID) || seen[check.ID] {
			t.Errorf("%q is malformed or listed twice", check.ID)
		}
		seen[check.ID] = true
		help := []string{check.Help.Why, check.Help.Quiet, check.Help.Confirm, check.Help.Fix}
		if check.Title == "" || check.Severity == 0 || slices.Contains(help, "") {
			t.Errorf("%s lacks its title, its severity or a part of its help", check.ID)
		}
		for _, text := range help {
			if sql := sqlIn(text); len(tsql.Parse(sql).Unparsed) > 0 {
				t.Errorf("%s: this SQL on its page does not parse:\n%s", check.ID, sql)
			}
		}
		for _, threshold := range check.Thresholds {
			if threshold.Meaning == "" || threshold.Unit == "" {
				t.Errorf("%s: %s lacks its unit or its meaning", check.ID, threshold.Name)
			}
		}
	}
}

func sqlIn(help string) string {
	var sql strings.Builder
	for line := range strings.Lines(help) {
		if strings.HasPrefix(line, "\t") {
			sql.WriteString(line)
		}
	}
	return sql.String()
}

func TestLinksNameChecksOfTheCatalog(t *testing.T) {
	for cause, consequences := range checks.Overruled {
		for _, consequence := range consequences {
			if !slices.ContainsFunc(checks.Links, func(link checks.Link) bool {
				return slices.Contains(link.Causes, cause) && slices.Contains(link.Consequences, consequence)
			}) {
				t.Errorf("%s overrules %s, and no link joins them", cause, consequence)
			}
		}
	}
	for _, link := range checks.Links {
		for _, id := range slices.Concat(link.Causes, link.Consequences) {
			if _, err := catalog.Find(id); err != nil {
				t.Error(err)
			}
		}
	}
}
