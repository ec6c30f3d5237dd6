package tsql

import "strings"

func (p *parser) create() Stmt {
	if p.atModule() {
		return p.module()
	}
	before := p.lexer
	start := p.tok.start
	p.want(kCreate)
	switch {
	case p.accept(kTable), p.acceptPhrase("EXTERNAL", "TABLE"):
		return p.createTable(start)
	case p.acceptWord("TYPE"):
		return p.createType(start)
	case p.acceptWord("SCHEMA"):
		return p.createSchema(start)
	case p.acceptWord("SYNONYM"):
		name := p.name()
		p.want(kFor)
		target := p.name()
		return &CreateSynonym{p.from(start), name, target}
	}
	if index := p.createIndex(start); index != nil {
		return index
	}
	p.lexer = before
	return p.passedDefinition()
}

func (p *parser) alter() Stmt {
	start := p.tok.start
	switch {
	case p.atModule():
		return p.module()
	case p.acceptPhrase("ALTER", "TABLE"):
		return p.alterTable(start)
	case p.acceptPhrase("ALTER", "INDEX"):
		return p.alterIndex(start)
	case p.acceptPhrase("ALTER", "SCHEMA"):
		return p.transferSchema(start)
	}
	return p.passedDefinition()
}

var objectKinds = map[string]ObjectKind{
	"TABLE": KindTable, "VIEW": KindView, "PROC": KindProcedure, "PROCEDURE": KindProcedure,
	"FUNCTION": KindFunction, "TRIGGER": KindTrigger, "SYNONYM": KindSynonym, "TYPE": KindType,
	"SEQUENCE": KindSequence, "SCHEMA": KindSchema, "DATABASE": KindDatabase, "INDEX": KindIndex,
}

// objectKind returns the kind of object that the token names.
func (l *lexer) objectKind() (ObjectKind, bool) {
	kind, ok := objectKinds[strings.ToUpper(l.text())]
	return kind, ok
}

func (p *parser) drop() Stmt {
	start := p.tok.start
	ahead := p.peek()
	if ahead.atPhrase("EXTERNAL", "TABLE") {
		ahead.next()
	}
	kind, ok := ahead.objectKind()
	if longer, _ := ahead.passedObject(); !ok || len(longer.words) > 1 { // DATABASE SCOPED CREDENTIAL
		return p.passedDefinition()
	}
	p.lexer = ahead.peek()
	if kind == KindIndex {
		return p.dropIndex(start)
	}
	s := &Drop{Kind: kind, IfExists: p.ifExists()}
	s.Names = commaList(p, p.name)
	switch {
	case kind == KindTrigger && p.accept(kOn):
		p.triggerTarget()
	case kind == KindSchema:
		p.acceptAny("CASCADE", "RESTRICT")
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) ifExists() bool { return p.acceptPhrase("IF", "EXISTS") }

func (p *parser) createType(start int32) *CreateType {
	s := &CreateType{Name: p.name()}
	switch {
	case p.accept(kFrom):
		s.Base, s.Null = p.dataType(), p.nullability()
	case p.acceptPhrase("EXTERNAL", "NAME"):
		p.name()
	default:
		p.want(kAs)
		p.want(kTable)
		s.Table = p.tableDef()
		p.withOptions()
	}
	s.Span = p.from(start)
	return s
}

// createSchema parses a schema and its elements, which run up to the first semicolon.
func (p *parser) createSchema(start int32) *CreateSchema {
	s := &CreateSchema{}
	if !p.is("AUTHORIZATION") {
		s.Name = p.ident()
	}
	if p.acceptWord("AUTHORIZATION") {
		p.ident()
	}
	s.Span = p.from(start)
	for s.End == p.prevEnd && p.atSchemaElement() {
		element := p.statement()
		s.Elements, s.End = append(s.Elements, element), element.Pos().End
	}
	return s
}

func (p *parser) atSchemaElement() bool {
	return p.at(kGrant) || p.at(kDeny) || p.at(kRevoke) || p.at(kCreate) && p.nextIsWord("TABLE", "VIEW")
}

func (p *parser) transferSchema(start int32) *TransferSchema {
	s := &TransferSchema{Schema: p.ident(), Class: "OBJECT"}
	p.wantWord("TRANSFER")
	if p.acceptPhrase("XML", "SCHEMA", "COLLECTION") {
		s.Class = "XML SCHEMA COLLECTION"
		p.want(tScope)
	} else if p.nextIs(tScope) {
		s.Class = p.keyword()
		p.next()
	}
	s.Object = p.name()
	s.Span = p.from(start)
	return s
}

func (p *parser) enableTrigger() *EnableTrigger {
	start := p.tok.start
	s := &EnableTrigger{Enable: p.keyword() == "ENABLE"}
	p.wantWord("TRIGGER")
	if !p.accept(kAll) {
		s.Triggers = commaList(p, p.name)
	}
	p.want(kOn)
	s.Table = p.triggerTarget()
	s.Span = p.from(start)
	return s
}
