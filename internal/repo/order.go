package repo

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// stage is when a file is replayed. Within a stage, files go in natural order.
type stage int

const (
	cleanUpStage stage = iota // uninstall.sql would otherwise leave nothing to check
	preDeployStage
	tableStage // files in no order: those that create a table go first
	unorderedStage
	numberedStage // 001_init.sql, 2024-01-31-add.sql, v1.2/orders.sql
	flywayStage   // by version, whatever the folder
	codeStage     // a procedure's own file is newer than the migrations beside it
	repeatableStage
	postDeployStage
)

var (
	flywayVersion  = regexp.MustCompile(`^[vb](\d+(?:[._]\d+)*)__`)
	flywayUndo     = regexp.MustCompile(`^u\d+(?:[._]\d+)*__`)
	undoFolder     = regexp.MustCompile(`(?:^|/)(?:undo|rollbacks?|down|revert)/[^/]*$`)
	undoSuffix     = regexp.MustCompile(`^(?:(.*)([._ -]))?(?:down|undo|rollback)$`)
	leadingNumber  = regexp.MustCompile(`^\D*\d+`)
	cleanUpName    = regexp.MustCompile(`^(?:uninstall|tear-?down|drop[._ -]?(?:all|schema|db|database|objects|tables|$))`)
	preDeployName  = regexp.MustCompile(`pre[._ -]?deploy|(?:^|/)beforemigrate`)
	postDeployName = regexp.MustCompile(`post[._ -]?deploy|(?:^|/)aftermigrate`)
)

// shortPaths gives each file's path below the folder that all share, in lower case and with no extension.
func shortPaths(files []*file) map[*file]string {
	var shared []string
	paths := map[*file][]string{}
	for _, f := range files {
		if f.path == "" {
			continue
		}
		parts := strings.Split(strings.ToLower(filepath.ToSlash(strings.TrimSuffix(f.path, filepath.Ext(f.path)))), "/")
		if folders := parts[:len(parts)-1]; len(paths) == 0 {
			shared = folders
		} else {
			n := 0
			for n < min(len(shared), len(folders)) && shared[n] == folders[n] {
				n++
			}
			shared = shared[:n]
		}
		paths[f] = parts
	}
	short := make(map[*file]string, len(paths))
	for f, parts := range paths {
		short[f] = strings.Join(parts[len(shared):], "/")
	}
	return short
}

// withoutUndoScripts leaves out the scripts that take a migration back. A name
// such as 007_shut_down counts only if another file has the same number.
func withoutUndoScripts(files []*file) []*file {
	short := shortPaths(files)
	numberOf := func(f *file) string { return path.Dir(short[f]) + "/" + leadingNumber.FindString(path.Base(short[f])) }
	sharing := map[string]int{}
	for _, f := range files {
		sharing[numberOf(f)]++
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *file) bool {
		name := path.Base(short[f])
		switch {
		case f.named && len(files) == 1 || f.project != nil || f.failure != nil:
			return false
		case flywayUndo.MatchString(name) || undoFolder.MatchString(short[f]):
			return true
		}
		parts := undoSuffix.FindStringSubmatch(name)
		if parts == nil || flywayVersion.MatchString(name) || strings.HasPrefix(name, "r__") {
			return false
		}
		return parts[1] == "" || leadingNumber.MatchString(name) && (parts[2] == "." || sharing[numberOf(f)] > 1)
	})
}

func stageOf(f *file, short string) stage {
	name := path.Base(short)
	switch {
	case f.role == preDeploy:
		return preDeployStage
	case f.role == postDeploy:
		return postDeployStage
	case flywayVersion.MatchString(name):
		return flywayStage
	case strings.HasPrefix(name, "r__"):
		return repeatableStage
	case strings.Contains(short, "deploy") || strings.Contains(short, "migrate"):
		if numbered := strings.IndexFunc(name, unicode.IsDigit) == 0; numbered && name == short {
			return numberedStage // 007_post_deploy_fix is one of a series
		} else if preDeployName.MatchString(short) {
			return preDeployStage
		} else if postDeployName.MatchString(short) {
			return postDeployStage
		}
	}
	if f.isNamedAfterObject() {
		short = path.Dir(short)
	}
	switch {
	case f.project == nil && strings.ContainsFunc(short, unicode.IsDigit):
		return numberedStage
	case cleanUpName.MatchString(name) && f.opening.defines != definesCode:
		return cleanUpStage
	case f.opening.defines == definesTable:
		return tableStage
	case f.opening.defines == definesCode:
		return codeStage
	}
	return unorderedStage
}

func inDeploymentOrder(files []*file) []*file {
	type place struct {
		stage stage
		key   []string
	}
	short := shortPaths(files)
	places := make(map[*file]place, len(files))
	migrations := false
	for _, f := range files {
		p := place{stageOf(f, short[f]), naturalKey(withDatesSplit(short[f]))}
		switch name := path.Base(short[f]); p.stage {
		case flywayStage:
			p.key = naturalKey(versionOf(name))
		case repeatableStage:
			p.key = naturalKey(name)
		}
		places[f], migrations = p, migrations || p.stage == numberedStage || p.stage == flywayStage
	}
	for f, p := range places {
		if p.stage == codeStage && !migrations {
			places[f] = place{unorderedStage, p.key}
		}
	}
	slices.SortFunc(files, func(a, b *file) int {
		x, y := places[a], places[b]
		return cmp.Or(cmp.Compare(x.stage, y.stage), slices.Compare(x.key, y.key), cmp.Compare(a.path, b.path))
	})
	return files
}

// versionOf is the version in a lower-case Flyway name, or empty.
func versionOf(name string) string {
	if parts := flywayVersion.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	return ""
}

var compactDate = regexp.MustCompile(`(^|\D)(20\d\d)(0[1-9]|1[0-2])([0-3]\d)(\d\d)?(\d\d)?`)

// withDatesSplit makes 202401311200 sort among 20240131 and 2024-01-31.
func withDatesSplit(path string) string {
	if !strings.Contains(path, "20") {
		return path
	}
	return compactDate.ReplaceAllString(path, "$1$2-$3-$4-$5-$6-")
}

// naturalKey cuts a path into words and numbers that sort as strings. Numbers sort by value
// and after words, so 2 comes before 10, and 1_init before 1.1_fix.
func naturalKey(path string) []string {
	var key []string
	for path != "" {
		digits := len(path) - len(strings.TrimLeftFunc(path, unicode.IsDigit))
		letters := len(path) - len(strings.TrimLeftFunc(path, unicode.IsLetter))
		switch {
		case digits > 0:
			number := strings.TrimLeft(path[:digits], "0")
			key = append(key, "n"+string(rune(len(number)))+number)
		case letters > 0:
			key = append(key, "l"+path[:letters])
		case path[0] == '/':
			key = append(key, "/")
		}
		path = path[max(digits, letters, 1):]
	}
	return key
}
