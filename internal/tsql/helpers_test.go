package tsql

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// dump renders a tree on one line, leaving out spans and zero fields.
func dump(tree any) string {
	switch n := tree.(type) {
	case *Binary:
		return fmt.Sprintf("(%s %s %s)", dump(n.Left), n.Op, dump(n.Right))
	case *Unary:
		return fmt.Sprintf("(%s %s)", n.Op, dump(n.X))
	case *Variable:
		return n.Name
	case *ColumnRef:
		return strings.Join(append(slices.Clone(n.Qualifier), n.Name), ".")
	case *Literal:
		if n.Kind == LitString {
			return "'" + n.Value + "'"
		}
		return n.Value
	case Name:
		return n.Quoted()
	case *Name:
		return n.Quoted()
	case Option:
		return strings.TrimSuffix(n.Name+"="+n.Value, "=")
	case *DataType:
		return strings.TrimPrefix(n.Schema+".", ".") + n.Name + strings.TrimSuffix(dump(n.Args), "[]")
	}
	v := reflect.Indirect(reflect.ValueOf(tree))
	var parts []string
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i).Interface()))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "Span" && !value.IsZero() {
				parts = append(parts, field.Name+":"+dump(value.Interface()))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(tree)
}

// outline lists the types of a script's statements, nested ones in braces and
// batches apart, with the text of each that was not parsed.
func outline(script *Script) string {
	var batches []string
	for _, batch := range script.Batches {
		batches = append(batches, outlineList(script, batch.Stmts))
	}
	return strings.Join(batches, " | ")
}

func outlineList(script *Script, stmts []Stmt) string {
	var parts []string
	for _, stmt := range stmts {
		part := reflect.TypeOf(stmt).Elem().Name()
		if _, ok := stmt.(*Unparsed); ok {
			part = "«" + stmt.Pos().Text(script.Source) + "»"
		}
		var inner []Stmt
		WalkStmts([]Stmt{stmt}, func(s Stmt) bool {
			if s != stmt {
				inner = append(inner, s)
			}
			return s == stmt
		})
		if inner != nil {
			part += "{" + outlineList(script, inner) + "}"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

// parse parses text and checks what must hold for any input.
func parse(t *testing.T, text string) *Script {
	t.Helper()
	script := Parse(text)
	checkSpans(t, script, script)
	checkWalk(t, script)
	checkNothingLost(t, script)
	return script
}

func parseClean(t *testing.T, text string) *Script {
	t.Helper()
	script := parse(t, text)
	for _, u := range script.Unparsed {
		t.Fatalf("%q: at %d: %s", text, u.Err.Offset, u.Err.Reason)
	}
	return script
}

func checkSpans(t *testing.T, script *Script, parent Node) {
	t.Helper()
	Walk(parent, func(child Node) bool {
		if child == parent {
			return true
		}
		if span := child.Pos(); span.Start > span.End || !parent.Pos().Contains(span) {
			t.Fatalf("%q: %T %v lies outside %T %v", script.Source, child, span, parent, parent.Pos())
		}
		checkSpans(t, script, child)
		return false
	})
}

// checkWalk compares what Walk visits with what reflection can reach, and with the script's list of failures.
func checkWalk(t *testing.T, script *Script) {
	t.Helper()
	visited := map[Node]bool{}
	var unparsed []*Unparsed
	Walk(script, func(n Node) bool {
		if visited[n] {
			t.Fatalf("%q: Walk visits %T twice", script.Source, n)
		}
		visited[n] = true
		if u, ok := n.(*Unparsed); ok {
			unparsed = append(unparsed, u)
		}
		return true
	})
	if !slices.Equal(unparsed, script.Unparsed) {
		t.Fatalf("%q: the tree holds %s, the script lists %s", script.Source, dump(unparsed), dump(script.Unparsed))
	}
	eachPointer(reflect.ValueOf(script), func(n Node) {
		switch n.(type) {
		case *Name, *DataType, *Identity:
		default:
			if !visited[n] {
				t.Fatalf("%q: Walk misses %s", script.Source, dump(n))
			}
		}
	})
}

func eachPointer(v reflect.Value, visit func(Node)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return
		}
		if n, ok := v.Interface().(Node); ok {
			visit(n)
		}
		eachPointer(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			eachPointer(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			eachPointer(v.Field(i), visit)
		}
	}
}

// checkNothingLost requires that only separators and comments lie between top-level statements.
func checkNothingLost(t *testing.T, script *Script) {
	t.Helper()
	var end int32
	gap := func(next int32) {
		if next < end {
			t.Fatalf("%q: statements overlap at %d", script.Source, next)
		}
		text := script.Source[end:next]
		for token := range Tokens(text) {
			// Out of its line, a trailing "GO 2" reads as a word and a number.
			word := token.Text(text)
			if token.Kind != TokenComment && token.Kind != TokenGo && strings.Trim(word, ";GgOo0123456789") != "" {
				t.Fatalf("%q: %q belongs to no statement", script.Source, word)
			}
		}
	}
	for _, batch := range script.Batches {
		for _, stmt := range batch.Stmts {
			gap(stmt.Pos().Start)
			end = stmt.Pos().End
		}
	}
	gap(script.End)
}
