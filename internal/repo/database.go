package repo

import (
	"path/filepath"
	"slices"
	"strings"

	"replcheck/internal/schema"
	"replcheck/internal/source"
	"replcheck/internal/tsql"
)

// opening is what a file begins with, which places it before it is parsed.
type opening struct {
	database string // the user database that it enters before it defines anything
	defines  definition
}

type definition int

const (
	definesOther definition = iota
	definesTable
	definesCode
)

var (
	systemDatabases = []string{"master", "model", "msdb", "tempdb", "distribution"}
	definitions     = map[string]definition{
		"TABLE": definesTable, "INDEX": definesOther, "OR": definesCode, "PROC": definesCode, "PROCEDURE": definesCode,
		"VIEW": definesCode, "FUNCTION": definesCode, "TRIGGER": definesCode,
	}
)

// openingOf reads up to the first CREATE or ALTER of a table or module.
func openingOf(batches []source.Text) opening {
	var o opening
	tokensLeft := 5000
	for _, batch := range batches {
		previous := ""
		for token := range tsql.Tokens(batch.String()) {
			if token.Kind == tsql.TokenComment {
				continue
			}
			text := token.Text(batch.String())
			word := ""
			if token.Kind == tsql.TokenWord {
				word = strings.ToUpper(text)
			}
			if previous == "USE" && o.database == "" && word != "HINT" {
				if name, err := tsql.ParseName(text); err == nil && !slices.Contains(systemDatabases, strings.ToLower(name.Object)) {
					o.database = name.Object
				}
			}
			if defines, ok := definitions[word]; ok && (previous == "CREATE" || previous == "ALTER") {
				if previous == "CREATE" || defines == definesCode {
					o.defines = defines
				}
				return o
			}
			if previous, tokensLeft = word, tokensLeft-1; tokensLeft == 0 {
				return o
			}
		}
	}
	return o
}

// homeDatabases says in which database each file starts: its project's, or the one
// that the nearest files with a USE agree on. The others start in the unnamed database.
func homeDatabases(r *schema.Replay, files []*file) map[*file]*schema.Database {
	r.Database("")
	homes := map[*file]*schema.Database{}
	projects := map[*project]*schema.Database{}
	used := map[string][]string{} // by folder, the databases that files in or below it enter
	for _, f := range files {
		if f.project != nil {
			if projects[f.project] == nil {
				projects[f.project] = r.NewDatabase(f.project.name)
				projects[f.project].ForcedParameterization = f.project.forced
			}
			homes[f] = projects[f.project]
		} else if name := f.opening.database; name != "" {
			for _, folder := range foldersAbove(f.path) {
				if !slices.ContainsFunc(used[folder], func(other string) bool { return strings.EqualFold(other, name) }) {
					used[folder] = append(used[folder], name)
				}
			}
		}
	}
	histories := separateHistories(r, files)
	for _, f := range files {
		if f.project != nil {
			continue
		}
		for _, folder := range foldersAbove(f.path) {
			if names := used[folder]; len(names) == 1 {
				homes[f] = r.Database(names[0])
			} else if homes[f] = histories[folder]; homes[f] == nil && len(names) == 0 {
				continue
			}
			break
		}
	}
	return homes
}

// separateHistories gives a database of its own to each folder whose Flyway versions
// clash with another's. Flyway refuses such a clash, so they cannot be one database.
func separateHistories(r *schema.Replay, files []*file) map[string]*schema.Database {
	histories := map[string]*schema.Database{}
	firstIn := map[string]string{}
	for _, f := range files {
		name, folder := strings.ToLower(filepath.Base(f.path)), filepath.Dir(f.path)
		version := versionOf(name)
		if version == "" || f.project != nil || name[0] != 'v' {
			continue
		}
		if other, clash := firstIn[version]; !clash {
			firstIn[version] = folder
		} else if other != folder {
			for _, own := range []string{other, folder} {
				if histories[own] == nil {
					histories[own] = r.NewDatabase("")
				}
			}
		}
	}
	return histories
}

// foldersAbove lists them from the nearest to the root.
func foldersAbove(path string) []string {
	var folders []string
	for folder := filepath.Dir(path); folder != path; folder, path = filepath.Dir(folder), folder {
		folders = append(folders, folder)
	}
	return folders
}
