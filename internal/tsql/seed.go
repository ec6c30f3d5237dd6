package tsql

// LargeScript is the size in bytes from which a script's tree keeps only the first of a run
// of INSERTs that differ in nothing but their literals. The others are parsed and counted.
const LargeScript = 1 << 20

// repeatsSeed reports whether two statements insert only literals, into the same columns of one lasting table.
func (p *parser) repeatsSeed(previous, stmt Stmt) bool {
	head := func(s *Insert) string { return p.src[s.Start:s.Rows[0][0].Pos().Start] }
	first, isInsert := previous.(*Insert)
	next, ok := stmt.(*Insert)
	return isInsert && ok && len(first.Rows) > 0 && next.IsSeed() && next.Outputs == nil && head(first) == head(next)
}

// IsSeed reports whether the statement inserts nothing but literals into a lasting table.
func (s *Insert) IsSeed() bool {
	if target, ok := s.Target.(*TableRef); !ok || target.Name.IsTemp() || target.Name.IsVariable() {
		return false
	}
	for _, row := range s.Rows {
		for _, value := range row {
			if !isLiteral(value) {
				return false
			}
		}
	}
	return len(s.Rows) > 0
}

func isLiteral(e Expr) bool {
	switch e := e.(type) {
	case *Cast:
		return isLiteral(e.X)
	case *Unary:
		return isLiteral(e.X)
	}
	_, ok := e.(*Literal)
	return ok
}
