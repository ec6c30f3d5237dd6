package flow

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"replcheck/internal/facts"
	"replcheck/internal/tsql"
)

// traits are the ways in which a module, or any that it uses, may matter to its callers.
// They are told from words alone, those in strings too, so they err toward mattering.
type traits uint8

const (
	handlesVersions traits = 1 << iota // a rowversion counter, or a column that may hold a version
	takesVersion                       // a parameter that may hold one
	changesSession                     // an application lock, or a transaction that it does not both begin and end
	sharesTemp                         // a temporary table that it does not create
	takesRows                          // it changes or locks rows that exist
	executesText                       // dynamic SQL
)

var traitWords = map[string]traits{
	"@@dbts": handlesVersions, "min_active_rowversion": handlesVersions,
	"sp_getapplock": changesSession, "sp_releaseapplock": changesSession,
	"update": takesRows, "delete": takesRows, "merge": takesRows, "updlock": takesRows, "xlock": takesRows, "tablockx": takesRows,
	"sp_executesql": executesText,
}

// library is what the traces of one schema share. It is filled as they ask.
type library struct {
	schema *facts.Schema
	costs  sync.Map // by module

	mutex sync.Mutex
	words map[string]*word
}

// word stands for all the columns, modules and synonyms of one name.
type word struct {
	traits  traits
	modules []*facts.Module
	targets []string // of the synonyms
	users   []*word
	read    bool
}

func isWordBreak(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_@#$", r)
}

// named is the entry for a name. One of several words goes by its longest.
func (l *library) named(name string) *word {
	key := strings.ToLower(slices.MaxFunc(append(strings.FieldsFunc(name, isWordBreak), ""), func(a, b string) int { return len(a) - len(b) }))
	if l.words[key] == nil {
		l.words[key] = &word{}
	}
	return l.words[key]
}

func (l *library) listWords() {
	l.words = map[string]*word{}
	for text, traits := range traitWords {
		l.named(text).traits = traits
	}
	for _, table := range l.schema.Tables {
		for _, column := range table.Columns {
			if column.Type == "binary" || column.IsRowversion() || column.CastOf != "" && table.HoldsRowversion(column.Name) {
				l.named(column.Name).traits |= handlesVersions
			}
		}
	}
	for _, module := range l.schema.Modules {
		if module.Kind != facts.Script && module.Kind != facts.Statement {
			w := l.named(module.Name.Name)
			w.modules = append(w.modules, module)
		}
	}
	for _, synonym := range l.schema.Synonyms {
		w := l.named(synonym.Name.Name)
		w.targets = append(w.targets, synonym.Target)
	}
}

func (l *library) traitsOf(module *facts.Module) traits {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.words == nil {
		l.listWords()
	}
	start := &word{modules: []*facts.Module{module}}
	if module.Definition() != nil {
		start = l.named(module.Name.Name)
	}
	if start.read {
		return start.traits
	}
	start.read = true
	reached := []*word{start}
	for i := 0; i < len(reached); i++ { // the list grows
		reached = append(reached, l.read(reached[i])...)
	}
	for i := 0; i < len(reached); i++ { // and again, with each user that gains a trait
		for _, user := range reached[i].users {
			if reached[i].traits&^user.traits != 0 {
				user.traits |= reached[i].traits
				reached = append(reached, user)
			}
		}
	}
	return start.traits
}

// read gives a word the traits of its own modules, and returns the words in them that are still to be read.
func (l *library) read(w *word) (unread []*word) {
	var created map[string]bool
	scan := func(text string) {
		for field := range strings.FieldsFuncSeq(text, isWordBreak) {
			field = strings.ToLower(field)
			if field[0] == '#' && !created[field] {
				w.traits |= sharesTemp
			}
			used := l.words[field]
			if used == nil {
				continue
			}
			if w.traits |= used.traits; len(used.users) == 0 || used.users[len(used.users)-1] != w {
				used.users = append(used.users, w)
			}
			if !used.read {
				used.read, unread = true, append(unread, used)
			}
		}
	}
	for _, target := range w.targets {
		scan(target)
	}
	for _, module := range w.modules {
		var own traits
		own, created = statementTraits(module)
		w.traits |= own
		for token := range tsql.Tokens(module.Text) {
			if token.Kind != tsql.TokenComment && token.Kind != tsql.TokenSymbol {
				scan(token.Text(module.Text))
			}
		}
	}
	return unread
}

// statementTraits finds what words alone do not show, and the temporary tables that a module creates.
func statementTraits(module *facts.Module) (found traits, created map[string]bool) {
	created = map[string]bool{}
	if definition := module.Definition(); definition != nil && slices.ContainsFunc(definition.Params, func(param *tsql.VarDecl) bool {
		return param.Type != nil && slices.Contains([]string{"binary", "varbinary", "timestamp", "rowversion"}, strings.ToLower(param.Type.Name))
	}) {
		found |= takesVersion
	}
	begins, commits := false, false
	tsql.WalkStmts(module.Body(), func(stmt tsql.Stmt) bool {
		switch s := stmt.(type) {
		case *tsql.Transaction:
			begins, commits = begins || s.Kind == tsql.BeginTransaction, commits || s.Kind == tsql.CommitTransaction
		case *tsql.CreateTable:
			created[strings.ToLower(s.Name.Object)] = true
		case *tsql.Select:
			if into := firstSpec(s.Query).Into; into != nil {
				created[strings.ToLower(into.Object)] = true
			}
		case *tsql.ExecString:
			found |= executesText
		case *tsql.Exec:
			if s.Proc.IsVariable() {
				found |= executesText
			}
		}
		return true
	})
	if begins != commits {
		found |= changesSession
	}
	return found, created
}
