package tsql

import "strings"

// ident parses one identifier.
func (p *parser) ident() string {
	if !p.atName() {
		p.expected("a name")
	}
	return p.takeValue()
}

// anyIdent parses an identifier where even a keyword can only be a name, as after a dot.
func (p *parser) anyIdent() string {
	if p.atWord() && (p.at(tWord) || !p.startsLine()) {
		return p.take()
	}
	return p.ident()
}

func (p *parser) variable() string {
	if !p.at(tVariable) {
		p.expected("a variable")
	}
	return p.take()
}

func (p *parser) identOrVariable() string {
	if p.at(tVariable) {
		return p.take()
	}
	return p.ident()
}

// keyword parses any word and returns it in upper case.
func (p *parser) keyword() string {
	if !p.atWord() {
		p.expected("a keyword")
	}
	return strings.ToUpper(p.take())
}

// name parses a name of one to four parts, any but the last of which may be empty.
func (p *parser) name() Name {
	start := p.tok.start
	var buffer [nameParts]string
	parts := append(buffer[:0], p.namePart())
	for len(parts) < len(buffer) && p.accept(tDot) {
		parts = append(parts, p.namePart())
	}
	if parts[len(parts)-1] == "" {
		p.expected("a name")
	}
	return nameOf(p.from(start), parts)
}

// namePart parses a part of a dotted name, which is empty in db..table.
func (p *parser) namePart() string {
	switch {
	case p.at(tDot):
		return ""
	case p.prevEnd > 0 && p.src[p.prevEnd-1] == '.':
		return p.anyIdent()
	}
	return p.ident()
}

// nameOf makes a Name of the last four parts.
func nameOf(span Span, parts []string) Name {
	var four [nameParts]string
	parts = parts[max(len(parts)-len(four), 0):]
	copy(four[len(four)-len(parts):], parts)
	return Name{span, four[0], four[1], four[2], four[3]}
}

func (p *parser) nameOrVariable() Name {
	if p.at(tVariable) {
		return Name{Span: p.tokenSpan(), Object: p.take()}
	}
	return p.name()
}

// columnName parses a column in a column list, where a qualifier is allowed and ignored.
func (p *parser) columnName() string {
	name := p.namePart()
	for p.accept(tDot) {
		name = p.namePart()
	}
	return name
}

// optionalColumns parses a column list, if there is one.
func (p *parser) optionalColumns() []string {
	if !p.at(tOpen) || p.atQuery() {
		return nil
	}
	return parenList(p, p.columnName)
}

// atPlainName reports whether the token is a name that does not start the next statement.
func (p *parser) atPlainName() bool {
	return p.at(tQuoted) || p.at(tWord) && !p.atWordStatement()
}

// alias parses [AS] alias, if there is one.
func (p *parser) alias() string {
	if p.accept(kAs) {
		if p.at(tString) {
			return p.takeValue()
		}
		return p.ident()
	}
	if p.atPlainName() && !p.atWindowClause() {
		return p.takeValue()
	}
	return ""
}

// typeSynonyms maps the ISO spellings of several words to SQL Server's names, longest first.
var typeSynonyms = []struct {
	words []string
	name  string
}{
	{[]string{"NATIONAL", "CHARACTER", "VARYING"}, "nvarchar"},
	{[]string{"NATIONAL", "CHAR", "VARYING"}, "nvarchar"},
	{[]string{"NATIONAL", "CHARACTER"}, "nchar"},
	{[]string{"NATIONAL", "CHAR"}, "nchar"},
	{[]string{"NATIONAL", "TEXT"}, "ntext"},
	{[]string{"CHARACTER", "VARYING"}, "varchar"},
	{[]string{"CHAR", "VARYING"}, "varchar"},
	{[]string{"NCHARACTER", "VARYING"}, "nvarchar"},
	{[]string{"NCHAR", "VARYING"}, "nvarchar"},
	{[]string{"BINARY", "VARYING"}, "varbinary"},
	{[]string{"DOUBLE", "PRECISION"}, "float"},
	{[]string{"CURSOR", "VARYING"}, "CURSOR"},
	{[]string{"CURSOR"}, "CURSOR"},
}

func (p *parser) dataType() *DataType {
	start := p.tok.start
	t := &DataType{Name: p.typeSynonym()}
	if t.Name == "" {
		name := p.name()
		t.Schema, t.Name = name.Schema, name.Object
		if t.Schema != "" {
			p.acceptWord("VARYING")
		}
	}
	if p.at(tOpen) && !p.atQuery() {
		t.Args = parenList(p, p.typeArgument)
	}
	t.Span = p.from(start)
	return t
}

func (p *parser) typeSynonym() string {
	for _, synonym := range typeSynonyms {
		if p.acceptPhrase(synonym.words...) {
			return synonym.name
		}
	}
	return ""
}

// typeArgument parses a length, MAX, or xml's [CONTENT | DOCUMENT] collection.
func (p *parser) typeArgument() string {
	if p.at(tInteger) {
		return p.take()
	}
	start := p.tok.start
	if p.name(); p.atName() {
		p.name()
	}
	return p.from(start).Text(p.src)
}
